"""The ground: rows of open and blocked cells, the first at y = 0, and the walls that they form."""

from functools import cache
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator

from arena.files import read_yaml

OPEN, BLOCKED, CLIFF = "_", "X", "C"
CELLS = OPEN + BLOCKED + CLIFF
MAX_SIDE = 256
MAX_WALLS = 1024

Rows = tuple[str, ...]


def check_rows(rows: Rows) -> Rows:
    """`rows` with cliffs as plain blocked cells, which they behave like. Raises `ValueError`."""
    if not rows or not rows[0]:
        raise ValueError("the first row has no cells")
    if max(len(rows), len(rows[0])) > MAX_SIDE:
        raise ValueError(f"larger than the limit of {MAX_SIDE} cells each way")
    for number, row in enumerate(rows, 1):
        if len(row) != len(rows[0]):
            raise ValueError(f"row {number} has {len(row)} cells, but the first has {len(rows[0])}")
        if strange := row.lstrip(CELLS):
            raise ValueError(
                f"row {number} holds {strange[0]!r}. Use {OPEN} for an open cell, "
                f"and {BLOCKED} or {CLIFF} for a blocked one"
            )
    return tuple(row.replace(CLIFF, BLOCKED) for row in rows)


def _join_cells(row: Any) -> Any:
    cells = isinstance(row, list) and all(isinstance(cell, str) and len(cell) == 1 for cell in row)
    return "".join(row) if cells else row


Terrain = Annotated[
    tuple[Annotated[str, BeforeValidator(_join_cells)], ...], AfterValidator(check_rows)
]


def read_picture(text: str) -> Rows:
    """The rows of a terrain file, whose first line is the northernmost."""
    return check_rows(tuple(line.strip() for line in text.strip().splitlines()))[::-1]


@cache
def presets() -> dict[str, Rows]:
    """SMAClite's eight terrains, by name."""
    pictures = read_yaml(Path(__file__).with_name("terrain.yaml"))
    return {name: read_picture(picture) for name, picture in pictures.items()}


def find_walls(rows: Rows) -> list[tuple[int, int, int, int]]:
    """The blocked cells as rectangles (west, south, east, north), which may overlap.

    Their shapes and their order both affect how units move, so this is SMAClite's own cover and
    not the smallest one.
    """
    walls = []
    covered_up_to = [0] * len(rows[0])
    for south, row in enumerate(rows):
        for west, cell in enumerate(row):
            if cell == BLOCKED and covered_up_to[west] <= south:
                east, north = (row + OPEN).index(OPEN, west), south + 1
                while north < len(rows) and OPEN not in rows[north][west:east]:
                    north += 1
                walls.append((west, south, east, north))
                for column in range(west, east):
                    covered_up_to[column] = max(covered_up_to[column], north)
    return walls
