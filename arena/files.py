"""Reading settings that people wrote, and writing files that are never left half done."""

import math
import os
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ConfigDict, ValidationError

from arena.errors import ArenaError, suggest

MAX_YAML_BYTES = 1 << 20
MAX_YAML_DEPTH = 32
MAX_YAML_VALUES = 100_000  # counted with aliases expanded


class Record(BaseModel):
    """Frozen settings that refuse unknown keys. A field's docstring is its help."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True
    )


ModelT = TypeVar("ModelT", bound=BaseModel)


def validate(
    model: type[ModelT], data: Any, source: object, context: dict[str, Any] | None = None
) -> ModelT:
    """Build `model` from `data`, or report all its problems by key, under the name `source`.

    The model's validators find `context` in their `info.context`.
    """
    try:
        built = model.model_validate(data, context=context)
    except ValidationError as error:
        problems = []
        for problem in error.errors():
            key = ".".join(map(str, problem["loc"]))
            if problem["type"] == "extra_forbidden":
                hint = suggest(key, model.model_fields) if len(problem["loc"]) == 1 else ""
                problems.append(f"unknown key {key!r}. {hint}".rstrip())
            else:
                cause = problem["msg"].removeprefix("Value error, ")
                problems.append(f"{key}: {cause}" if key else cause)
        raise ArenaError("\n".join(f"{source}: {problem}" for problem in problems)) from None
    for key in _booleans_as_numbers(data, built):
        raise ArenaError(f"{source}: {key.lstrip('.')}: expected a number, not yes or no.")
    return built


def _booleans_as_numbers(given: Any, built: Any, key: str = "") -> Iterator[str]:
    """The keys at which pydantic has taken `yes` for 1, or `no` for 0."""
    if isinstance(given, bool) and type(built) in (int, float):
        yield key
    elif isinstance(given, dict):
        for name, value in given.items():
            inner = built.get(name) if isinstance(built, dict) else getattr(built, str(name), None)
            yield from _booleans_as_numbers(value, inner, f"{key}.{name}")
    elif isinstance(given, list | tuple) and isinstance(built, list | tuple):
        for value, inner in zip(given, built, strict=False):
            if not isinstance(value, float):  # results hold millions
                yield from _booleans_as_numbers(value, inner, key)


class _Loader(yaml.SafeLoader):
    """PyYAML lets a repeated key win silently, and reads `3e-4` as text and `010` as 8.

    A YAML 1.2 parser would mend both, but would read the `no` of stored files as text.
    """

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        """Keys are compared as they were written, before any merge has added others."""
        node, seen = super().compose_mapping_node(anchor), set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    raise yaml.MarkedYAMLError(
                        problem=f"the key {key.value!r} appears twice", problem_mark=key.start_mark
                    )
                seen.add(key.value)
        return node

    def construct_object(self, node: yaml.Node, deep: bool = False) -> Any:
        unquoted = isinstance(node, yaml.ScalarNode) and node.style is None
        if unquoted and not node.tag.endswith((":bool", ":null")):
            return _number_or_text(node.value)
        return super().construct_object(node, deep)


def _number_or_text(text: str) -> int | float | str:
    """A number as Python reads it. People write counts as `2e6`, so that is a whole one."""
    with suppress(ValueError):
        return int(text)
    with suppress(ValueError):
        if math.isfinite(number := float(text)):
            is_count = "e" in text.lower() and number.is_integer() and abs(number) < 2**53
            return int(number) if is_count else number
    return text


def _check_limits(text: str | bytes) -> None:
    """Measure a document from its events, before anything is built from it."""
    values = 0
    anchored: dict[str | None, int] = {}
    opened: list[tuple[str | None, int]] = []
    for event in yaml.parse(text, _Loader):
        if tag := getattr(event, "tag", None):
            raise yaml.YAMLError(f"only plain data is read. Remove the tag {tag!r}.")
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, values))
            anchored[event.anchor] = MAX_YAML_VALUES  # used inside itself, it never ends
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start = opened.pop()
            anchored[anchor] = values - start
        values += anchored.get(event.anchor, 1) if isinstance(event, yaml.AliasEvent) else 1
        if len(opened) > MAX_YAML_DEPTH:
            raise yaml.YAMLError(f"nested deeper than the limit of {MAX_YAML_DEPTH} levels")
        if values > MAX_YAML_VALUES:
            raise yaml.YAMLError(f"expands past the limit of {MAX_YAML_VALUES:,} values")


def parse_yaml(text: str | bytes, source: object) -> Any:
    """Plain data from YAML or JSON text. Nothing in it is ever run."""
    try:
        _check_limits(text)
        return yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise ArenaError(f"{source}{line}: {error.problem}") from None
    except yaml.reader.ReaderError:
        raise ArenaError(f"{source}: not readable as text. Save it as UTF-8.") from None
    except (yaml.YAMLError, ValueError) as error:
        raise ArenaError(f"{source}: {error}") from None


def read_bytes(path: Path, limit: int) -> bytes:
    """A file's content, unless it is missing or longer than `limit` bytes."""
    try:
        if (size := path.stat().st_size) > limit:
            raise ArenaError(f"{path}: larger than the limit of {limit / 2**20:g} MB.")
        if not path.is_file():
            raise ArenaError(f"{path}: not a file.")
        with path.open("rb") as file:
            return file.read(size)  # a file of the system's may claim to be empty, and never end
    except OSError as error:
        raise ArenaError(f"{path}: {error.strerror}.") from None


def exists(path: Path | str) -> bool:
    """Unlike `Path.exists`, this never raises: a path that cannot be looked at is not there."""
    return os.path.exists(path)  # noqa: PTH110


def at_home(path: Path | str) -> Path:
    """With `~` spelt out. Unlike `Path.expanduser`, this does not raise on an unknown user."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def safe_name(text: str) -> str:
    """`text` as the name of a file, a folder or an entrant."""
    return re.sub(r"[^A-Za-z0-9+_.]+", "-", text)[:80].strip("-+_.") or "unnamed"


def read_yaml(path: Path) -> dict[str, Any]:
    """The `key: value` mapping in a YAML file."""
    data = parse_yaml(read_bytes(path, MAX_YAML_BYTES), path)
    if not isinstance(data, dict):
        raise ArenaError(f"{path}: expected lines of the form 'key: value'.")
    return data


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Yield a scratch path, with the same suffix, that replaces `path` if the block succeeds."""
    scratch = path.with_name(f".{path.stem}-{secrets.token_hex(4)}{path.suffix}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield scratch
            with scratch.open("rb+") as written:
                os.fsync(written.fileno())
            scratch.replace(path)
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        raise ArenaError(f"Cannot write {path}: {error.strerror or error}.") from None


def write_file(path: Path, content: str | bytes) -> None:
    """Replace `path` in one step. Text is written as UTF-8."""
    with atomic_path(path) as scratch:
        scratch.write_bytes(content.encode() if isinstance(content, str) else content)


def write_json(path: Path, record: BaseModel) -> None:
    write_file(path, record.model_dump_json(indent=2) + "\n")
