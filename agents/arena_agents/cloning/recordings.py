"""From replays, a person's boards and arrays to the decisions that a clone learns from."""

import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from arena.envs.spec import Spec
from arena.errors import ArenaError, suggest
from arena.files import at_home, exists
from arena.policies.inputs import first_inputs
from arena.scenario import Scenario
from arena.view.play.boards import boards_folder
from arena.view.recording.episode import Episode
from arena.view.recording.replay import SUFFIX, load_replay

PLAYER = "player:"
ARRAY_SUFFIX = ".npz"
MAX_ARRAY_BYTES = 4 << 30
"""For one file's arrays, unpacked."""
STRETCH_STEPS = 50
"""Neighbouring steps are nearly the same, so they are held out together, this many at a time."""

Source = Path | str | Episode | Mapping[str, Any]


class RecordedDecisions(NamedTuple):
    """D choices, each by one seat at one moment."""

    obs: np.ndarray
    """float32 [D, columns]."""
    legal: np.ndarray
    """bool [D, A]."""
    actions: np.ndarray
    """int64 [D], or float32 [D, A]."""
    seat: np.ndarray
    """int64 [D]."""
    stretch: np.ndarray
    """int64 [D]: equal for the decisions of one short stretch of one recording."""


def read_decisions(
    scenario: Scenario, sources: Iterable[Source], entrant: str | None, columns: np.ndarray
) -> RecordedDecisions:
    """All that the `sources` hold, with only some `columns` of each observation."""
    found, stretches = [], 0
    first = first_inputs(scenario.make_env())[0].obs[0]
    for name, recording in (each for source in sources for each in _recordings(scenario, source)):
        try:
            if isinstance(recording, Episode):
                recording = _arrays_of(recording, scenario.spec, entrant)
            decisions = _checked(recording, scenario.spec)
            _check_constants(decisions.obs, first, scenario.spec)
        except ValueError as error:
            raise ArenaError(f"{name} cannot be cloned for {scenario.name}: {error}.") from None
        obs, stretch = decisions.obs.take(columns, axis=1), decisions.stretch + stretches
        found.append(decisions._replace(obs=obs.astype(np.float32), stretch=stretch))
        stretches = stretch.max(initial=stretches - 1) + 1
    if not stretches:
        whose = f" by {entrant!r}" if entrant else ""
        raise ArenaError(f"The sources hold no play{whose} to imitate.")
    return RecordedDecisions._make(map(np.concatenate, zip(*found, strict=True)))


def _recordings(scenario: Scenario, source: Source) -> Iterator[tuple[object, Episode | Mapping]]:
    """Each with what to call it in a message."""
    if isinstance(source, Episode | Mapping):
        yield "An episode" if isinstance(source, Episode) else "The arrays", source
        return
    path = at_home(source)
    if isinstance(source, str) and source.startswith(PLAYER):
        name = source.removeprefix(PLAYER)
        path = boards_folder(name, scenario)
        if not any(path.glob(f"*{SUFFIX}")):
            raise ArenaError(
                f"{name!r} has no boards in {scenario.name}. "
                f"Play some with `arena play {scenario.name} --name NAME`."
            )
    if not exists(path):
        raise ArenaError(f"{path}: no such file. For a person's boards, give {PLAYER}NAME.")
    if path.is_dir():
        for file in sorted(path.rglob("[!.]*")):
            if file.suffix.lower() in (SUFFIX, ARRAY_SUFFIX) and file.is_file():
                yield from _recordings(scenario, file)
    elif path.suffix.lower() == ARRAY_SUFFIX:
        yield path, _read_arrays(path)
    else:
        yield from ((path, episode) for episode in load_replay(path))


def _read_arrays(path: Path) -> dict[str, np.ndarray]:
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_ARRAY_BYTES:
                raise ArenaError(f"{path}: past the limit of {MAX_ARRAY_BYTES >> 30} GB. Split it.")
        with np.load(path, allow_pickle=False) as arrays:
            return dict(arrays)
    except (zipfile.BadZipFile, zlib.error, ValueError, EOFError, OSError, MemoryError) as error:
        raise ArenaError(
            f"{path}: not a file of plain arrays from numpy.savez ({error})."
        ) from None


def _arrays_of(episode: Episode, spec: Spec, entrant: str | None) -> dict[str, np.ndarray]:
    """Those of the named entrant's seats, or else of the person's, or else of all."""
    theirs, ours = ([(s.role, s.obs_size) for s in each.seats] for each in (episode.spec, spec))
    if theirs != ours:
        raise ValueError(f"it is a game of {episode.scenario}, which has other seats")
    seats = np.arange(len(ours))
    if entrant is not None:
        imitated = np.array(episode.names) == entrant
    else:
        imitated = seats >= 0 if episode.person is None else seats == episode.person
    arrays = {"obs": episode.obs[:-1], "legal": episode.legal[:-1], "actions": episode.actions}
    return arrays | {"active": episode.active[:-1] & imitated}


def _checked(arrays: Mapping[str, Any], spec: Spec) -> RecordedDecisions:
    """Raises `ValueError` unless they are arrays [T, N, ...] of this game."""
    shapes = {
        "obs": (spec.obs_size,),
        "actions": (spec.action_size,) if spec.continuous else (),
        "legal": (spec.action_size,),
        "active": (),
    }
    for name in arrays.keys() - shapes.keys():
        if name != "rewards":
            raise ValueError(f"unknown array {name!r}. {suggest(str(name), shapes)}".rstrip("."))
    if not {"obs", "actions"} <= arrays.keys():
        raise ValueError("it needs the arrays 'obs' and 'actions'")
    given = {name: np.asarray(arrays[name]) for name in shapes if name in arrays}
    steps, seats = (*given["actions"].shape, 0)[0], len(spec.seats)
    if given["obs"].shape == (steps, seats, *(spec.seats[0].obs_shape or ())):
        given["obs"] = given["obs"].reshape(steps, seats, -1)
    for name, values in given.items():
        if values.shape != (wanted := (steps, seats, *shapes[name])):
            raise ValueError(f"{name} has the shape {list(values.shape)}, not {list(wanted)}")
        if values.dtype.kind not in "biuf":
            raise ValueError(f"{name} does not hold numbers")

    time, seat = np.nonzero(given.get("active", np.ones((steps, seats))))
    obs, actions = given["obs"][time, seat], given["actions"][time, seat]
    legal = spec.own_actions[seat]
    if "legal" in given:
        legal &= given["legal"][time, seat].astype(bool)
    if not (np.isfinite(obs).all() and np.isfinite(actions).all()):
        raise ValueError("it holds NaN or infinite numbers")
    if not spec.continuous:
        allowed = ((actions[:, None] == np.arange(spec.action_size)) & legal).any(axis=1)
        for row in np.flatnonzero(~allowed)[:1]:
            raise ValueError(
                f"seat {seat[row]} cannot take action {actions[row]} in step {time[row]}"
            )
    actions = actions.astype(np.float32 if spec.continuous else np.int64)
    return RecordedDecisions(obs, legal, actions, seat, time // STRETCH_STEPS)


def _check_constants(obs: np.ndarray, first: np.ndarray, spec: Spec) -> None:
    """Two maps of one size have observations of one shape, but differ in what never changes."""
    if len(obs) and (varying := spec.seats[0].varying) is not None:
        differs = (obs != first).all(axis=0)
        differs[list(varying)] = False
        if differs.any():
            raise ValueError("its observations show another map")
