"""Writing CSV that a spreadsheet can open safely."""

import csv
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from arena.files import atomic_path


def inert(value: Any) -> Any:
    """A spreadsheet would run text that starts like a formula, unless an apostrophe leads it."""
    risky = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{value}" if risky else value


def write_rows(path: Path, header: Sequence[str], rows: Iterable[Iterable[Any]]) -> None:
    with atomic_path(path) as scratch, scratch.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(header)
        writer.writerows(rows)


def write_csv(path: Path, records: Sequence[Mapping[str, Any]]) -> None:
    write_rows(path, list(records[0]), (map(inert, record.values()) for record in records))
