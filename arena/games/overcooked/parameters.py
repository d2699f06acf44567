"""The parameters of Overcooked: a kitchen, drawn in letters."""

from statistics import mode
from typing import Any

from pydantic import Field, field_validator

from arena.envs.rules import Horizon
from arena.files import Record

FLOOR, COUNTER, ONIONS, DISHES, POT, HATCH = range(6)
"""The tiles. A stack of onions or dishes never runs out."""
TILES = {" ": FLOOR, "X": COUNTER, "O": ONIONS, "D": DISHES, "P": POT, "S": HATCH}
STARTS = "12"
TILES |= dict.fromkeys(STARTS, FLOOR)
MAX_SIDE = 24
_NEEDED = {
    "1": "start for the first cook",
    "2": "start for the second cook",
    "O": "onions",
    "P": "pot",
    "D": "dishes",
    "S": "serving hatch",
}


class OvercookedParameters(Record):
    kitchen: tuple[str, ...] = ("XXPXX", "O  2O", "X1  X", "XDXSX")
    """Rows from north to south, as a list or a block of text. X is a counter, O onions, D dishes,
    P a pot, S the serving hatch and a space the floor. The cooks start on 1 and 2."""
    horizon: Horizon = 400
    jitter: float = Field(0, ge=0, le=1, strict=True)
    """The chance, for each cook and each pot, that it starts in a random state."""

    @field_validator("kitchen", mode="before")
    @classmethod
    def _split(cls, kitchen: Any) -> Any:
        return kitchen.rstrip().lstrip("\r\n").splitlines() if isinstance(kitchen, str) else kitchen

    @field_validator("kitchen")
    @classmethod
    def _check(cls, given: tuple[str, ...]) -> tuple[str, ...]:
        widths = [len(row.rstrip()) for row in given]
        if not given or max(len(given), *widths) > MAX_SIDE:
            raise ValueError(f"a kitchen has 3 to {MAX_SIDE} rows and columns.")
        width = mode(widths)
        # Editors leave spaces after a row. Only those inside the kitchen are floor.
        rows = tuple(row[: max(width, own)] for row, own in zip(given, widths, strict=True))
        for index, row in enumerate(rows):
            if fault := _fault(rows, index, width):
                raise ValueError(f"row {index + 1}, {row!r}, {fault}")
        in_reach = _in_reach(rows)
        for letter, meaning in _NEEDED.items():
            places = [index for index, row in enumerate(rows) if letter in row]
            if not places:
                raise ValueError(f"none of rows 1 to {len(rows)} has {letter!r}, the {meaning}.")
            if letter not in in_reach:
                raise ValueError(
                    f"row {places[0] + 1}, {rows[places[0]]!r}, has {letter!r}, the {meaning}, "
                    "where neither cook can get beside it. No soup could be served."
                )
        return rows


def _in_reach(rows: tuple[str, ...]) -> set[str]:
    """The letters that a cook can stand on or face, in a kitchen with a closed edge."""
    letters, width = "".join(rows), len(rows[0])
    pending = [cell for cell, letter in enumerate(letters) if letter in STARTS]
    reached = set(pending)
    while pending:
        cell = pending.pop()
        beside = {cell - width, cell - 1, cell + 1, cell + width} - reached
        reached |= beside
        pending += [other for other in beside if TILES[letters[other]] == FLOOR]
    return {letters[cell] for cell in reached}


def _fault(rows: tuple[str, ...], index: int, width: int) -> str | None:
    """What is wrong with one row, if anything."""
    row = rows[index]
    for column, letter in enumerate(row):
        if letter not in TILES:
            return (
                f"has the unknown letter {letter!r} in column {column + 1}. "
                "Use X, O, D, P, S, 1, 2 and spaces."
            )
    if len(row) != width:
        return f"has {len(row)} cells, but other rows have {width}."
    for column, letter in enumerate(row):
        on_edge = index in (0, len(rows) - 1) or column in (0, width - 1)
        if on_edge and TILES[letter] == FLOOR:
            return f"is open at the edge in column {column + 1}. Close it with a counter, X."
        if letter in STARTS and letter in "".join(rows[:index]) + row[:column]:
            return f"has a second {letter!r}. Each cook has one start."
    return None
