"""`arena tournament`, `evaluate` and `report`."""

import typer

app = typer.Typer()
