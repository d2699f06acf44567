"""Results go to stdout; progress and errors go to stderr."""

import typer

from arena.terminal import printable


def show_error(error: Exception) -> None:
    typer.echo(f"{typer.style('Error:', fg='red', bold=True)} {printable(error)}", err=True)
