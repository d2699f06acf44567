"""Results go to stdout; progress and errors go to stderr."""

from importlib.util import find_spec

import typer

from arena.errors import ArenaError
from arena.terminal import printable


def show_error(error: Exception) -> None:
    typer.echo(f"{typer.style('Error:', fg='red', bold=True)} {printable(error)}", err=True)


def format_warning(message: Warning | str, *place: object, **line: object) -> str:
    """A warning without the line of our source that gave it."""
    return f"Warning: {printable(message)}\n"


def require_torch() -> None:
    """The base install has no torch. Say how to get it before an import fails."""
    if not all(map(find_spec, ("torch", "onnxscript", "tensorboard"))):
        raise ArenaError('This command needs torch. In the checkout, run: pip install ".[train]"')
