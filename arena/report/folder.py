"""Putting a report in a folder, where it touches only what an earlier report wrote."""

import hashlib
import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from pydantic import ValidationError

from arena.errors import ArenaError
from arena.files import Record, safe_name, write_json

LIST_FILE = ".marl-arena-report.json"

_FIRST_RELEASE_TOP = re.compile(r"overall\.(csv|tex|svg|pdf)|episodes(-\d[a-z\d-]*)?\.csv")
_FIRST_RELEASE_BOARD = re.compile(
    r"(leaderboard|cross-play)\.(csv|tex|svg|pdf)|distributions\.(svg|pdf)"
    r"|(partners|opponents|nash|prediction)\.tex|(pairs|prediction)\.csv"
)


class _Written(Record):
    format: Literal[1] = 1
    files: list[tuple[str, str]]
    """Each file's place in the folder, and the SHA-256 of what the report wrote there."""


def numbered_name(number: int, title: str) -> str:
    """A file name that is safe and unique, whatever the title."""
    return safe_name(f"{number}-{title.lower()}")


def _entry(folder: Path, path: Path) -> tuple[str, str]:
    with path.open("rb") as file:
        return path.relative_to(folder).as_posix(), hashlib.file_digest(file, "sha256").hexdigest()


def _first_release_files(folder: Path) -> list[Path]:
    """Its reports kept no list, but their results.json tells which files they wrote."""
    if b" marl-arena</title>" not in (folder / "index.html").read_bytes():
        return []
    data = json.loads((folder / "results.json").read_bytes())
    titles = [
        each["name"] + f", as {board['role']}" * (len(each["leaderboards"]) > 1)
        for each in data["scenarios"]
        for board in each["leaderboards"]
    ]
    inner = [folder / numbered_name(*each) for each in enumerate(titles, 1)]
    patterns = [(each, _FIRST_RELEASE_BOARD) for each in (inner if len(inner) > 1 else [folder])]
    return [folder / name for name in ("index.html", "results.json", "tables.md")] + [
        path
        for place, pattern in [(folder, _FIRST_RELEASE_TOP), *patterns]
        for path in place.glob("*")
        if pattern.fullmatch(path.name) and (data["groups"] or path.stem != "overall")
    ]


def _earlier(folder: Path) -> dict[str, str]:
    """The files that an earlier report wrote, and that nobody has changed since."""
    listed: set[tuple[str, str]] = set()
    with suppress(OSError, ValidationError, ValueError, LookupError, TypeError, RecursionError):
        if (folder / LIST_FILE).exists():
            listed = set(_Written.model_validate_json((folder / LIST_FILE).read_bytes()).files)
        else:
            listed = {
                _entry(folder, path) for path in _first_release_files(folder) if path.is_file()
            }
    inside = (name for name, _ in listed if (folder / name).resolve().is_relative_to(folder))
    present = {_entry(folder, folder / name) for name in inside if (folder / name).is_file()}
    return dict(present & listed)


def _write_list(folder: Path, files: set[tuple[str, str]]) -> None:
    write_json(folder / LIST_FILE, _Written(files=sorted(files)))


@contextmanager
def report_folder(folder: Path) -> Iterator[Path]:
    """Yield an empty folder, whose files replace the earlier report in `folder` on success.

    Raises:
        ArenaError: If one would replace a file that no report wrote. Nothing is then changed.
    """
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".report-", dir=folder) as scratch:
            yield Path(scratch)
            _move_in(Path(scratch).resolve(), folder.resolve())
    except OSError as error:
        raise ArenaError(f"Cannot write the report in {folder}: {error.strerror}.") from None


def _move_in(scratch: Path, folder: Path) -> None:
    new = dict(_entry(scratch, path) for path in sorted(scratch.rglob("*")) if path.is_file())
    earlier = _earlier(folder)
    if taken := [name for name in new if name not in earlier and os.path.lexists(folder / name)]:
        raise ArenaError(
            f"{folder}: the report would replace {', '.join(taken)}, which no report wrote, or "
            "which you have edited since. Nothing was changed. Move that away, or choose "
            "another --out."
        )
    _write_list(folder, {*earlier.items(), *new.items()})  # right, wherever this is interrupted
    for name in new:
        (folder / name).parent.mkdir(exist_ok=True)
        (scratch / name).replace(folder / name)
    for name in earlier.keys() - new.keys():
        (folder / name).unlink()
        with suppress(OSError):  # it holds something else
            (folder / name).parent.rmdir()
    _write_list(folder, set(new.items()))
