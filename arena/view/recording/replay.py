"""Replay files: a zip of JSON, plain arrays and pictures that holds all there is to show.

Opening one builds no environment and loads no policy, so it runs and reads nothing that it names.
"""

import io
import tokenize
import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from PIL import Image
from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, ValidationError

from arena.envs.guide import Guide
from arena.envs.scene import Scene, Sprite
from arena.envs.spec import Spec
from arena.errors import ArenaError, unknown_format
from arena.files import Record, at_home, atomic_path, read_bytes
from arena.view.recording.episode import OUTPUTS, Episode

SUFFIX = ".replay"
FORMAT = 2
"""Format 1 is the same but for what it lacks: sprites, guides, boundaries and events."""
INDEX = "replay.json"
MAX_BYTES = 512 << 20
"""For the file, and for all of it unpacked."""
MAX_INDEX_BYTES = 32 << 20
MAX_INDEX_VALUES = 1_000_000
"""A value of two bytes in the file can take hundreds once it is parsed, or found faulty."""
MAX_SCENE_SIZE = 1024
MAX_SPRITE_POINTS = 50_000
"""In one scene."""
MAX_SPRITE_TEXT = 40
MAX_PIXELS = 4096 * 4096
FURTHEST = 1e9
ARRAYS = ("obs", "legal", "active", "slots", "actions", "rewards")
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, LookupError, RuntimeError, OSError, OverflowError),
    *(ValueError, TypeError, SyntaxError, tokenize.TokenError, MemoryError),
    Image.DecompressionBombError,
)
"""What zipfile, NumPy and Pillow raise on bad bytes."""


class _Stored(Record):
    # An outside environment's actions may be unbounded. Scenes are checked after they are read.
    model_config = ConfigDict(
        arbitrary_types_allowed=True, allow_inf_nan=True, ser_json_inf_nan="constants"
    )


class _Facts(_Stored):
    """The fields of an `Episode` that are not arrays."""

    scenario: str
    spec: Spec
    seed: int = Field(ge=-(2**63), lt=2**63)
    names: tuple[str, ...]
    greedy: tuple[bool, ...]
    scenes: tuple[Scene, ...]
    outcome: Annotated[float, Field(ge=0, le=1)] | None
    person: int | None
    guide: Guide = Guide()


class _Version(BaseModel):
    format: int


class _Index(_Stored):
    format: int
    episodes: list[_Facts] = Field(min_length=1, max_length=2)
    sprites: tuple[Sprite, ...] = ()
    """Each distinct one. Scenes are stored without theirs."""
    drawn: list[list[list[NonNegativeInt]]] = []  # noqa: RUF012 - pydantic copies defaults
    """For each scene of each episode, which of them its entities show, and then its scenery."""


def _sprites(scene: Scene) -> list[Sprite]:
    return [*(entity.sprite for entity in scene.entities), *scene.scenery]


def _with_sprites(scene: Scene, sprites: list[Sprite]) -> Scene:
    count = len(scene.entities)
    pairs = zip(scene.entities, sprites[:count], strict=True)
    entities = tuple(replace(entity, sprite=sprite) for entity, sprite in pairs)
    return replace(scene, entities=entities, scenery=tuple(sprites[count:]))


def _pack(episodes: Sequence[Episode]) -> _Index:
    facts = [{name: getattr(episode, name) for name in _Facts.model_fields} for episode in episodes]
    numbers: dict[Sprite, int] = {}
    drawn = []
    if any(any(_sprites(scene)) for episode in episodes for scene in episode.scenes):
        for fields in facts:
            scenes = fields["scenes"]
            drawn.append(
                [[numbers.setdefault(s, len(numbers)) for s in _sprites(scene)] for scene in scenes]
            )
            fields["scenes"] = [
                _with_sprites(scene, [()] * len(scene.entities)) for scene in scenes
            ]
    listed = [_Facts(**fields) for fields in facts]
    return _Index(format=FORMAT, episodes=listed, sprites=tuple(numbers), drawn=drawn)


def _unpack(index: _Index) -> list[_Facts]:
    inline = (any(_sprites(scene)) for facts in index.episodes for scene in facts.scenes)
    _require(not any(inline), "a sprite is out of place")
    if not index.drawn:
        return index.episodes
    for shape in (shape for sprite in index.sprites for shape in sprite):
        _require(shape.points and _sensible(shape.points), "a sprite is absurd")
        sizes = 0 <= shape.width <= FURTHEST and len(shape.text) <= MAX_SPRITE_TEXT
        colours = 0 <= shape.alpha <= 1 and all(0 <= part <= 255 for part in shape.colour or ())
        _require(sizes and colours, "a sprite is absurd")
    points = [sum(len(shape.points) for shape in sprite) for sprite in index.sprites]
    listed = []
    for facts, drawn in zip(index.episodes, index.drawn, strict=True):
        scenes = []
        for scene, numbers in zip(facts.scenes, drawn, strict=True):
            total = sum(points[number] for number in numbers)
            _require(total <= MAX_SPRITE_POINTS, f"a scene has over {MAX_SPRITE_POINTS:,} points")
            scenes.append(_with_sprites(scene, [index.sprites[number] for number in numbers]))
        listed.append(facts.model_copy(update={"scenes": tuple(scenes)}))
    return listed


def save_replay(episodes: Sequence[Episode], path: Path) -> None:
    """Write one episode, or two that go side by side. Equal episodes give equal bytes."""
    members = {INDEX: _pack(episodes).model_dump_json(exclude_defaults=True).encode()}
    for pane, episode in enumerate(episodes):
        for name, values in (
            {name: getattr(episode, name) for name in ARRAYS} | episode.outputs
        ).items():
            np.save(packed := io.BytesIO(), values, allow_pickle=False)
            members[f"{pane}/{name}.npy"] = packed.getvalue()
        members |= {f"{pane}/{time}.png": picture for time, picture in enumerate(episode.pictures)}
    _check_size(path, {name: len(content) for name, content in members.items()})
    _check_values(path, members[INDEX])
    with atomic_path(path) as scratch, zipfile.ZipFile(scratch, "w") as archive:
        for name, content in members.items():
            member = zipfile.ZipInfo(name)  # with no time of day
            member.external_attr = 0o644 << 16
            archive.writestr(member, content, zipfile.ZIP_DEFLATED)


def _check_size(path: Path, sizes: dict[str, int]) -> None:
    if sum(sizes.values()) > MAX_BYTES or sizes[INDEX] > MAX_INDEX_BYTES:
        raise ArenaError(
            f"{path}: past the limit for a replay of {MAX_BYTES >> 20} MB unpacked, "
            f"{MAX_INDEX_BYTES >> 20} MB of it scenes. Save a video instead."
        )


def _check_values(path: Path, index: bytes) -> None:
    if sum(map(index.count, b",[{")) > MAX_INDEX_VALUES:
        raise ArenaError(
            f"{path}: past the limit for a replay of {MAX_INDEX_VALUES:,} values in its scenes. "
            "Save a video instead."
        )


def _cause(error: Exception) -> str:
    if not isinstance(error, ValidationError):
        return str(error).strip("'\"")[:200]
    if error.error_count() > 100:  # pydantic words all of them or none, at over a kilobyte each
        return f"{INDEX} has {error.error_count():,} faults"
    problem = error.errors()[0]
    return f"{'.'.join(map(str, problem['loc'])) or INDEX}: {problem['msg']}"[:200]


def load_replay(path: Path | str) -> list[Episode]:
    """Open a replay. It needs neither the game nor the policies.

    Args:
        path: A `.replay` file.

    Returns:
        Its episode, or the two that were side by side.

    Raises:
        ArenaError: If the file is missing, damaged, too large or from a later release.
    """
    path = at_home(path)
    content = read_bytes(path, MAX_BYTES)
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            _check_size(path, {member.filename: member.file_size for member in archive.infolist()})
            _check_values(path, index := _read(archive, INDEX))
            if (version := _Version.model_validate_json(index).format) not in (1, FORMAT):
                raise unknown_format(path, version)
            listed = _unpack(_Index.model_validate_json(index))
            episodes = [_read_episode(archive, pane, facts) for pane, facts in enumerate(listed)]
        _require(episodes[0].spec == episodes[-1].spec, "its two episodes are of different games")
    except _DAMAGE as error:
        raise ArenaError(
            f"{path}: not a replay, or a damaged one ({_cause(error)}). Copy it again, or save it "
            f"anew with `arena watch ... --save FILE{SUFFIX}`."
        ) from None
    return episodes


def _read(archive: zipfile.ZipFile, name: str) -> bytes:
    member = archive.getinfo(name)
    _require(member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED), "odd compression")
    with archive.open(member) as stream:
        return stream.read(member.file_size + 1)  # never unpack more than was declared


def _read_episode(archive: zipfile.ZipFile, pane: int, facts: _Facts) -> Episode:
    def array(name: str) -> np.ndarray:
        packed = io.BytesIO(_read(archive, f"{pane}/{name}.npy"))
        return np.lib.format.read_array(packed, allow_pickle=False)

    members = set(archive.namelist())
    moments = len(facts.scenes) if f"{pane}/0.png" in members else 0
    arrays: dict[str, Any] = {name: array(name) for name in ARRAYS}
    episode = Episode(
        **dict(facts),
        **arrays,
        pictures=tuple(_read(archive, f"{pane}/{time}.png") for time in range(moments)),
        outputs={name: array(name) for name in OUTPUTS if f"{pane}/{name}.npy" in members},
    )
    _check_scenes(episode)
    _check_seats(episode)
    _check_arrays(episode)
    return episode


def _require(condition: object, cause: str) -> None:
    if not condition:
        raise ValueError(cause)


def _sensible(numbers: object) -> bool:
    return bool((np.abs(np.array(numbers, np.float64)) <= FURTHEST).all())


def _check_scenes(episode: Episode) -> None:
    _require(len(episode.scenes) > 1, "it has no steps")
    count = len(episode.scenes[0].entities)
    crowd = max(count, len(episode.names), *(len(scene.effects) for scene in episode.scenes))
    _require(crowd <= MAX_SCENE_SIZE, f"it has over {MAX_SCENE_SIZE:,} entities, seats or shots")
    for scene in episode.scenes:
        west, south, east, north = scene.bounds
        bodies = [
            (e.x, e.y, e.radius, e.health or 0, e.shield or 0, e.sight or 0) for e in scene.entities
        ]
        ends = [end for effect in scene.effects for end in (effect.source, effect.target)]
        boxes = [scene.bounds, scene.boundary or scene.bounds, *scene.walls]
        _require(_sensible(boxes) and _sensible(bodies), "a place is absurd")
        _require(min(east - west, north - south) > 1e-6, "a scene has no area")
        _require(len(bodies) == count, "its scenes differ in their entities")
        _require(all(0 <= end < count for end in ends), "an effect is on no entity")
    for picture in episode.pictures:
        with Image.open(io.BytesIO(picture), formats=["PNG"]) as image:
            _require(image.width * image.height <= MAX_PIXELS, "a picture is too large")
            image.verify()


def _check_seats(episode: Episode) -> None:
    spec, entities = episode.spec, len(episode.scenes[0].entities)
    count = len(spec.seats)
    _require(0 < count == len(episode.names) == len(episode.greedy), "its seats do not add up")
    _require(entities == 0 or entities >= count, "a seat has no entity")
    _require(episode.person in (None, *range(count)), "the person has no seat")
    _require(all(len(ends) == spec.action_size for ends in spec.bounds or ()), "odd action bounds")
    for seat in spec.seats:
        targets = [action.target for action in seat.actions if action.target is not None]
        ways = [action.direction for action in seat.actions if action.direction]
        _require(seat.actions and _sensible(ways), "a seat's actions are absurd")
        _require(all(0 <= target < entities for target in targets), "an action is on no entity")
        if seat.layout:
            slots = seat.layout.slots
            columns = [c for slot in slots for c in (*slot.readout()[0], slot.presence or 0)]
            places = [part for slot in slots for part in slot.readout()[1:]]
            _require(
                episode.slots.ndim == 3 and 0 < len(slots) <= episode.slots.shape[2], "odd slots"
            )
            _require(all(0 <= column < spec.obs_size for column in columns), "odd layout")
            _require(entities and all(map(_sensible, [seat.layout.axes, *places])), "odd layout")


def _check_arrays(episode: Episode) -> None:
    spec, steps, seats = episode.spec, len(episode.scenes) - 1, len(episode.names)
    widest = max(len(seat.layout.slots) if seat.layout else 0 for seat in spec.seats)
    forms = {
        "obs": ("f", steps + 1, seats, spec.obs_size),
        "legal": ("b", steps + 1, seats, spec.action_size),
        "active": ("b", steps + 1, seats),
        "slots": ("i", steps + 1, seats, widest),
        "actions": ("f", steps, seats, spec.action_size)
        if spec.continuous
        else ("i", steps, seats),
        "rewards": ("f", steps, seats),
    }
    for name, form in forms.items():
        values = getattr(episode, name)
        _require((values.dtype.kind, *values.shape) == form, f"{name} has the wrong type or shape")
        _require(np.isfinite(values).all(), f"{name} is not finite")
    for name, values in episode.outputs.items():
        fits = values.dtype == np.float32 and values.shape[:2] == (steps, seats) and values.size
        _require(fits, f"{name} has the wrong type or shape")
    entities = len(episode.scenes[0].entities)
    _require(((episode.slots >= -1) & (episode.slots < entities)).all(), "a slot holds no entity")
    if not spec.continuous:
        counts = [len(seat.actions) for seat in spec.seats]
        _require(((episode.actions >= 0) & (episode.actions < counts)).all(), "an unknown action")
