"""The error that users' mistakes raise, and help in wording it."""

from collections.abc import Iterable
from difflib import get_close_matches


class ArenaError(Exception):
    """A problem that the user can fix. The message names the input, the cause and the remedy."""


def suggest(word: str, choices: Iterable[str]) -> str:
    """A sentence that offers the closest choice, or lists them all if none is close."""
    known = sorted(choices)
    if close := get_close_matches(word, known, n=1):
        return f"Did you mean {close[0]!r}?"
    return f"Choose from: {', '.join(known)}."
