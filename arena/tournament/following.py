"""`--follow`: the entrants of a tournament, each time that a training run adds a snapshot."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from time import sleep

from arena.errors import ArenaError
from arena.files import at_home
from arena.policies.zoo import policy_files

POLL_SECONDS = 2


def _is_followed(text: str) -> bool:
    """A folder, or a path at which training may yet make one."""
    path = at_home(text)
    awaited = (
        "/" in text and not any(sign in text for sign in "=:") and path.suffix.lower() != ".onnx"
    )
    return path.is_dir() or awaited


def _snapshots(folder: Path) -> dict[str, Path]:
    """By name: a run's snapshots, those of each run in a folder, or the folder's own files."""
    places = [folder / "snapshots", *sorted(folder.glob("[!.]*/snapshots"))]
    if files := [file for place in places for file in policy_files(place)]:
        return {
            f"{file.parents[1].resolve().name}-{file.stem.rpartition('-')[2]}": file
            for file in files
        }
    return {file.stem: file for file in policy_files(folder)}


def follow(entrants: Sequence[str], waiting: Callable[[str], None]) -> Iterator[list[str]]:
    """Yield `entrants` with the folders' present files, and again whenever those change.

    It never ends. `waiting` is told what is being waited for.
    """
    folders = [text for text in entrants if _is_followed(text)]
    if not folders:
        raise ArenaError("--follow needs a folder to watch, such as that of a training run.")
    others, seen = [text for text in entrants if text not in folders], None
    while True:
        files = [item for text in folders for item in _snapshots(at_home(text)).items()]
        state = [(file, file.stat().st_mtime_ns) for _, file in files if file.is_file()]
        if state != seen:
            seen = state
            if files:
                yield [*others, *(f"{name}={file}" for name, file in files)]
            waiting(f"Waiting for new policies in {', '.join(folders)}. Ctrl-C stops.")
        sleep(POLL_SECONDS)
