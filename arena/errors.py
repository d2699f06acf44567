"""The error that users' mistakes raise, and help in wording it."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class ArenaError(Exception):
    """A problem that the user can fix. The message names the input, the cause and the remedy."""


def suggest(word: str, choices: Iterable[str]) -> str:
    """A sentence that offers the closest choice, or lists them all if none is close."""
    known = sorted(choices)
    if close := get_close_matches(word, known, n=1):
        return f"Did you mean {close[0]!r}?"
    return f"Choose from: {', '.join(known)}."


def unknown_format(source: object, version: object) -> ArenaError:
    """The refusal of a file that a later release wrote."""
    return ArenaError(f"{source}: format {version!r} is unknown here. Upgrade marl-arena.")


def describe_failure(error: BaseException) -> str:
    """What went wrong in someone else's code, which may even have tried to end the program."""
    if isinstance(error, SystemExit):
        return f"it called sys.exit({error.code!r})"
    return str(error) if isinstance(error, ArenaError) else f"{type(error).__name__}: {error}"


@contextmanager
def no_exit(subject: str) -> Iterator[None]:
    """Someone else's `sys.exit(0)` would otherwise end a command in silence, as a success."""
    try:
        yield
    except SystemExit as error:
        raise ArenaError(f"{subject} failed: {describe_failure(error)}.") from error
