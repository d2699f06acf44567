"""Tables of plain text. The terminal, the page, Markdown and LaTeX each escape them."""

import math
from collections.abc import Sequence
from statistics import median
from typing import NamedTuple

from arena.terminal import printable

ABSENT = "–"  # noqa: RUF001
MARKS = {
    "†": "made for other rules",
    "‡": "mute: it cannot exchange messages with strangers",
    "*": "on the panel, so it also meets itself",
    "≈": "an estimate, not the plain mean of its episodes",
    "§": "the row's card says that it trained with this partner",
}


def decimals_for(margins: list[float]) -> int:
    """Enough for two digits of a typical interval."""
    typical = median(margins or [0])
    return min(max(1 - math.floor(math.log10(typical)), 0), 6) if typical > 1e-9 else 3


class Table(NamedTuple):
    title: str
    caption: str
    header: list[str]
    rows: list[list[str]]
    text_columns: tuple[int, ...] = (0,)
    """The rest hold numbers."""


def one_line(text: object) -> str:
    return printable(text).replace("\n", "\\n")


def percent(share: float | None) -> str:
    return ABSENT if share is None else f"{share:.1%}"


def table_of(title: str, caption: str, rows: list[dict[str, str]], text: set[str]) -> Table:
    """A table without the columns that have nothing in them."""
    header = [name for name in rows[0] if any(row[name] != ABSENT for row in rows)]
    columns = tuple(index for index, name in enumerate(header) if name in text)
    return Table(title, caption, header, [[row[name] for name in header] for row in rows], columns)


def in_words(items: Sequence[str]) -> str:
    """As in "a, b and c"."""
    return f"{', '.join(items[:-1])} and {items[-1]}" if len(items) > 1 else items[0]
