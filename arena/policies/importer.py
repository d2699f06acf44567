"""The importer interface, and telling which importer a checkpoint needs."""

import zipfile
from abc import abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO, ClassVar, Literal, NamedTuple

from pydantic import ConfigDict

from arena.errors import ArenaError
from arena.extensions import Registry
from arena.files import Record, at_home, exists, validate
from arena.scenario import Scenario, load_scenario

_NAMES_BYTES = 1 << 20
_FILES_LOOKED_AT = 500


class Imported(NamedTuple):
    files: list[Path]
    """The policy files that were written."""
    scenario: Scenario
    """The game that they were made for."""
    notes: list[str]
    """How the checkpoint was understood, and how it played."""


class Flag(NamedTuple):
    """In a field's `Annotated` type: how the command line spells it, if not by its name."""

    name: str | None = None
    metavar: str | None = None
    panel: str | None = None


class Contents(NamedTuple):
    """What can be seen of a file without loading it."""

    format: Literal["torch", "zip", "safetensors", "onnx", "other"]
    names: bytes
    """A part of the file that spells out the names of its tensors or members."""

    def holds(self, format: str, *names: str) -> bool:
        """Whether the file is of `format`, and mentions every one of `names`."""
        return self.format == format and all(name.encode() in self.names for name in names)


class Importer(Record):
    """Turns one kind of checkpoint into policy files.

    A subclass's docstring is the help of its `arena import` command, and its fields are the flags.
    """

    model_config = ConfigDict(coerce_numbers_to_str=True)

    kind: ClassVar[str] = ""
    """What messages call the files that it `recognises`, such as "a JaxMARL checkpoint"."""
    path_help: ClassVar[str] = "The checkpoint."

    trust_code: bool = False
    """Let the scenario run the Python code that it names."""
    overwrite: bool = False
    """Replace an unrelated policy that has the same name."""

    @classmethod
    def recognises(cls, contents: Contents) -> bool:
        """Whether a file is one of this importer's, so that other commands can point here."""
        return False

    @abstractmethod
    def convert(self, path: Path, out: Path, scenario: Scenario | None) -> Imported:
        """Write the checkpoint at `path` to `out`. `scenario` is the one asked for, if any."""


IMPORTERS = Registry[type[Importer]]("importer", "marl_arena.importers")


def register_importer(name: str, importer: type[Importer]) -> type[Importer]:
    """Make an importer known to this process.

    Args:
        name: What follows `arena import`, and what `import_checkpoint` is given.
        importer: A subclass of `Importer`, usually through `NetworkImporter`.

    Returns:
        `importer`.

    Raises:
        ArenaError: If an installed importer already has that name.
    """
    return IMPORTERS.register(name, importer)


def import_checkpoint(
    importer: str,
    path: Path | str,
    out: Path | str,
    scenario: Scenario | Path | str | None = None,
    **options: Any,
) -> Imported:
    """Turn another framework's checkpoint into a policy file, as `arena import` does.

    Args:
        importer: The framework, such as "jaxmarl" or "sb3". `arena import --help` lists them.
        path: The checkpoint, or a folder that holds it.
        out: An `.onnx` file, or a folder for files that are named after their checkpoints.
        scenario: The game to play. By default the one that it trained on, if its files say.
        **options: The command's flags, such as `activation="tanh"` or `greedy=True`.

    Returns:
        The files, the game that they were made for, and notes on what was found.

    Raises:
        ArenaError: If the checkpoint is damaged, is of another kind, does not fit the scenario,
            or leaves open something that `options` must settle. Nothing is written then.
    """
    chosen = validate(IMPORTERS.require(importer), options, f"import {importer}")
    path, out = at_home(path), at_home(out)
    game = None if scenario is None else load_scenario(scenario, trust_code=chosen.trust_code)
    if not exists(path):
        raise ArenaError(f"{path}: no such file or folder.")
    try:
        return chosen.convert(path, out, game)
    except ArenaError:
        found = importers_of(path) if chosen.kind else []
        if not found or importer in found:
            raise
    raise ArenaError(misplaced(path, found[0], chosen.kind))


def misplaced(source: object, importer: str, expected: str) -> str:
    """What to say of a checkpoint that is `importer`'s, where another kind was `expected`."""
    kind = IMPORTERS[importer].kind or "a checkpoint"
    return f"{source}: {kind}, not {expected}. Convert it with `arena import {importer}`."


def importers_of(path: Path) -> list[str]:
    """The importers that recognise a file, or any of the first files under a folder."""
    files = [path]
    if path.is_dir():  # its ONNX files may be earlier imports, and say nothing of what it is
        inside = islice(path.rglob("*"), _FILES_LOOKED_AT)
        files = [file for file in inside if file.suffix.lower() != ".onnx"]
    seen = []
    for file in files:
        with suppress(OSError):
            if file.is_file():
                with file.open("rb") as opened:
                    seen.append(look_into(opened))
    return recognising(seen)


def recognising(files: Sequence[Contents]) -> list[str]:
    """The importers that recognise any of `files`."""
    return [name for name, each in IMPORTERS.loadable().items() if any(map(each.recognises, files))]


def look_into(file: BinaryIO) -> Contents:
    """Tell a file's format from its first bytes, and find its names. Nothing is unpickled."""
    head = file.read(_NAMES_BYTES)
    if head.startswith(b"PK\x03\x04"):
        with suppress(Exception), zipfile.ZipFile(file) as archive:  # damage raises many types
            if index := [name for name in archive.namelist() if name.endswith("/data.pkl")]:
                return Contents("torch", archive.open(index[0]).read(_NAMES_BYTES))
            return Contents("zip", "\n".join(archive.namelist()).encode())
        return Contents("zip", b"")
    if head.startswith((b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05")) and any(head[2:8]):
        return Contents("torch", head)
    if head[4:10] == b'\0\0\0\0{"':
        return Contents("safetensors", head)
    return Contents("onnx" if head.startswith(b"\x08") else "other", b"")
