"""`arena watch`, `play` and `replay`."""

import typer

app = typer.Typer()
