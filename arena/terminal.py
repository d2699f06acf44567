"""Writing to the terminal: users' text stays text, and progress stays off stdout."""

from rich.console import Console
from rich.progress import (
    BarColumn,
    Progress,
    TaskProgressColumn,
    TextColumn,
    TimeRemainingColumn,
)


def printable(text: object) -> str:
    """`text` with its control characters, but for line breaks, spelt out."""
    return "".join(
        char if char.isprintable() or char == "\n" else ascii(char)[1:-1] for char in str(text)
    )


def make_console(stderr: bool = False) -> Console:
    """A console that takes `[red]` and `:smile:` literally."""
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def make_progress(visible: bool) -> Progress:
    """A progress bar on stderr, after its task's description."""
    return Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeRemainingColumn(elapsed_when_finished=True),
        console=make_console(stderr=True),
        disable=not visible,
        refresh_per_second=4,
    )
