"""Finding a run's files in the folder that a user names, and reading its config."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from arena.errors import ArenaError
from arena.files import MAX_YAML_DEPTH, read_bytes

MAX_CONFIG_BYTES = 32 << 20
"""Stable-Baselines3 keeps its last observations among its settings."""


def find_files(path: Path, pattern: str) -> list[Path]:
    """The file `path`, or those that match under the folder `path`, less hidden ones."""
    if not path.is_dir():
        return [path]
    return sorted(
        file
        for file in path.rglob(pattern)
        if not any(part.startswith(".") for part in file.relative_to(path).parts)
    )


def only_one(path: Path, found: Iterable[Path], what: str, remedy: str = "") -> Path:
    """The one run among `found` under `path`. `what` is the file that was looked for."""
    runs = sorted(set(found))
    if not runs:
        raise ArenaError(f"{path}: holds no {what}. {remedy}".rstrip())
    if len(runs) > 1:
        listing = "".join(f"\n  {run}" for run in runs[:20])
        raise ArenaError(f"{path}: holds {len(runs)} runs. Name one of these runs:{listing}")
    return runs[0]


def read_json(path: Path) -> dict[str, Any]:
    return parse_json(read_bytes(path, MAX_CONFIG_BYTES), path)


def parse_json(text: bytes, source: Path) -> dict[str, Any]:
    try:
        settings = json.loads(text)
    except (ValueError, RecursionError):
        settings = None
    if not isinstance(settings, dict):
        raise ArenaError(f"{source}: not a valid JSON object. Give the run's own, unchanged.")
    level: list[Any] = [settings]
    for _ in range(MAX_YAML_DEPTH):
        containers = (each.values() if isinstance(each, dict) else each for each in level)
        level = [inner for each in containers for inner in each if isinstance(inner, dict | list)]
    if level:
        raise ArenaError(f"{source}: nested deeper than the limit of {MAX_YAML_DEPTH} levels.")
    return settings
