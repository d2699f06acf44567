"""The `arena` command: thin wrappers over the library, each importing what it needs when run."""

import sys

import typer

from arena.cli import catalogue, compete, policies, sweep, train, view
from arena.cli.console import show_error
from arena.errors import ArenaError

app = typer.Typer(
    help="Find out which multi-agent RL checkpoint is really best, and why.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for module in (catalogue, compete, view, train, sweep, policies):
    app.add_typer(module.app)


def main() -> None:
    try:
        app(prog_name="arena")
    except (ArenaError, OSError) as error:
        show_error(error)
        sys.exit(2)
