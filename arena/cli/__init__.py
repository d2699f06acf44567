"""The `arena` command: thin wrappers over the library, each importing what it needs when run."""

import sys
import warnings
from typing import Annotated

import typer

from arena.cli import catalogue, compete, policies, probe, sweep, train, user_study, view
from arena.cli.console import format_warning, show_error
from arena.errors import ArenaError

app = typer.Typer(
    help="Find out which multi-agent RL checkpoint is really best, and why.",
    no_args_is_help=True,
    add_completion=False,
    context_settings={"help_option_names": ["-h", "--help"]},
    pretty_exceptions_enable=False,
)
for module in (catalogue, compete, probe, view, user_study, train, sweep, policies):
    app.add_typer(module.app)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"marl-arena {version('marl-arena')}")
        raise typer.Exit


@app.callback()
def options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the release and exit.")
    ] = False,
) -> None: ...


def main() -> None:
    warnings.formatwarning = format_warning
    try:
        app(prog_name="arena")
    except (ArenaError, OSError) as error:
        show_error(error)
        sys.exit(2)
