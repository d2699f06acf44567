"""`arena inspect` and `import`."""

import typer

app = typer.Typer()
