"""`arena list`."""

import typer

app = typer.Typer()
