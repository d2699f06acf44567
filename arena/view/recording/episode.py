"""One episode of T steps and N seats, with all that it takes to draw and explain it."""

import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np
from PIL import Image

from arena.accuracy import count_given
from arena.envs.base import BatchEnv
from arena.envs.guide import Guide
from arena.envs.scene import Scene
from arena.envs.spec import Spec, side_outcome
from arena.policies.base import EXPLANATIONS, PREDICTIONS, Policy
from arena.policies.card import misordered
from arena.rollout import Moment, Step, observe, rollout
from arena.scenario import Scenario, load_scenario
from arena.view.drawing.camera import between
from arena.view.recording.lineup import Lineup, distinct, fill_seats, seat_names

WANTED = EXPLANATIONS | {"scenes", "slots"}
OUTPUTS = (*sorted(EXPLANATIONS), "logits", "action", "action_std")


@dataclass(frozen=True, eq=False)
class Episode:
    """Moment t comes before step t. What a policy gives in a step is about that moment."""

    scenario: str
    spec: Spec = field(repr=False)
    seed: int
    names: tuple[str, ...]
    """The entrant in each seat."""
    greedy: tuple[bool, ...] = field(repr=False)
    """Whether each seat takes its best action instead of sampling."""
    scenes: tuple[Scene, ...] = field(repr=False)
    """One for each of the T + 1 moments."""
    pictures: tuple[bytes, ...] = field(repr=False)
    """An outside environment's picture of each moment, as PNG; otherwise none."""
    obs: np.ndarray = field(repr=False)
    """float32 [T + 1, N, O]."""
    legal: np.ndarray = field(repr=False)
    """bool [T + 1, N, A]."""
    active: np.ndarray = field(repr=False)
    """bool [T + 1, N]."""
    slots: np.ndarray = field(repr=False)
    """int64 [T + 1, N, M]: the scene entity in each slot of each seat's layout, or -1."""
    actions: np.ndarray = field(repr=False)
    """int64 [T, N], or float32 [T, N, A]."""
    rewards: np.ndarray = field(repr=False)
    """float64 [T, N]."""
    outputs: dict[str, np.ndarray] = field(repr=False)
    """float32 [T, N, ...] under a policy file's names, NaN where a seat gave none."""
    outcome: float | None = None
    """1 if side 0 won, 0.5 for a draw, otherwise 0. None if the game has no winner."""
    person: int | None = None
    """The seat that a person played."""
    guide: Guide = field(default_factory=Guide, repr=False)

    @property
    def length(self) -> int:
        return len(self.actions)

    @property
    def pace(self) -> float:
        """Steps a second at normal speed."""
        lengthy = self.pictures and self.spec.horizon > 100
        return self.guide.pace or (1.5 if self.spec.turn_based else 10 if lengthy else 4)

    @property
    def attention(self) -> np.ndarray | None:
        """float32 [T, N, M]. Weight [t, n, m] is on the entity `slots[t, n, m]`."""
        return self.outputs.get("attention")

    @property
    def latent(self) -> np.ndarray | None:
        """float32 [T, N, Z]."""
        return self.outputs.get("latent")

    @cached_property
    def returns(self) -> np.ndarray:
        """float64 [T + 1, N]: each seat's rewards so far, at each moment."""
        return np.pad(self.rewards.cumsum(axis=0), ((1, 0), (0, 0)))

    @cached_property
    def positions(self) -> np.ndarray:
        """float64 [T + 1, E, 2]: where the scene's E entities are."""
        places = [[(entity.x, entity.y) for entity in scene.entities] for scene in self.scenes]
        return np.array(places, np.float64).reshape(len(places), len(places[0]), 2)

    def scene(self, time: float) -> Scene:
        """The scene at any `time` from 0 to T, in steps, with the shots of the step under way."""
        moment, share = divmod(min(time, self.length), 1)
        scene = self.scenes[int(moment)]
        if self.pictures:
            with Image.open(io.BytesIO(self.pictures[int(moment)]), formats=["PNG"]) as picture:
                return replace(scene, image=np.asarray(picture.convert("RGB")))
        if moment == self.length:
            return scene
        return between(scene, self.scenes[int(moment) + 1], share)

    def unseen(self, seat: int, moment: int) -> set[int]:
        """The entities that are not in a seat's observation. Without a layout, nobody can tell."""
        if self.spec.seats[seat].layout is None or not self.active[moment, seat]:
            return set()
        seen = {seat, *self.slots[moment, seat].tolist()}
        return set(range(len(self.scenes[moment].entities))) - seen

    def modelled_seats(self, seat: int) -> np.ndarray:
        """int64 [T + 1, K]: whom the predictions of `seat` are about."""
        given = (self.outputs[name][:, seat] for name in PREDICTIONS & self.outputs.keys())
        count = max((count_given(values) for values in given if values.ndim > 1), default=0)
        return self.spec.modelled_seats(seat, self.slots, count)

    def output(self, name: str, seat: int) -> np.ndarray | None:
        """One seat's output [T, ...] less its padding. None unless it gave one of its shape."""
        if (name, seat) not in self._trimmed:
            self._trimmed[name, seat] = self._trim(name, seat)
        return self._trimmed[name, seat]

    @cached_property
    def _trimmed(self) -> dict[tuple[str, int], np.ndarray | None]:
        return {}

    def _trim(self, name: str, seat: int) -> np.ndarray | None:
        if name not in self.outputs:
            return None
        values, spec, own = self.outputs[name][:, seat], self.spec, self.spec.seats[seat]
        values = np.where(np.isfinite(values), values, np.nan)
        given = ~np.isnan(values)
        slots = len(own.layout.slots) if own.layout else 0
        others = len(self.modelled_seats(seat)[0])
        shape = {
            "attention": (slots,),
            "beliefs": (slots, slots),
            "latent": (int(given.any(axis=0).sum()),),
            "predicted_actions": (others, spec.action_size),
            "predicted_obs": (others, spec.obs_size),
            "predicted_rewards": (others,),
        }.get(name, (len(own.actions),))
        if values.ndim != len(shape) + 1 or not (given.any() and all(shape)):
            return None
        if name in EXPLANATIONS and np.nan_to_num(values[:, shape[0] :]).any():
            return None  # more than padding is left over, so its rows mean something else
        values = values[(slice(None), *map(slice, shape))]
        if name in ("predicted_actions", "predicted_obs"):  # a narrow role may not pad them
            missing = shape[-1] - values.shape[-1]
            values = np.pad(values, ((0, 0), (0, 0), (0, missing)), constant_values=np.nan)
        return values if values.shape[1:] == shape else None


def own_outcome(spec: Spec, seat: int, outcome: float | None) -> float | None:
    """1 if the seat's side won, 0.5 for a draw, otherwise 0. None if the game has no winner."""
    if outcome is None or np.isnan(outcome):
        return None
    return float(side_outcome(spec.seats[seat].side, outcome))


def _stack(steps: Sequence[np.ndarray | None]) -> np.ndarray:
    """[T, N, ...] from each step's [1, N, ...], whose widths depend on who is still playing."""
    shape = np.max([values.shape[1:] for values in steps if values is not None], axis=0)
    stacked = np.full((len(steps), *shape), np.nan, np.float32)
    for time, values in enumerate(steps):
        if values is not None:
            stacked[time][tuple(map(slice, values.shape[1:]))] = values[0]
    return stacked


class Recording:
    """An episode while it is being played, one step at a time."""

    def __init__(
        self,
        scenario: Scenario,
        env: BatchEnv,
        holders: Sequence[Policy],
        seed: int,
        person: int | None = None,
    ) -> None:
        self._scenario, self._spec, self._holders = scenario, env.spec, holders
        self._seed, self._person = seed, person
        self._moments: list[Moment] = []
        self._scenes: list[Scene] = []
        self._pictures: list[bytes] = []
        self._actions: list[np.ndarray] = []
        self._rewards: list[np.ndarray] = []
        self._outputs: dict[str, list[np.ndarray | None]] = {name: [] for name in OUTPUTS}
        self._outcome: float | None = None
        self._misordered = [
            misordered(policy.card.predictions, seat)
            for policy, seat in zip(holders, env.spec.seats, strict=True)
        ]
        self.finished = False
        # A rollout shows nothing until its first step, and a person must see the board before it.
        env.reset(np.array([seed], np.int64))
        self._keep(observe(env, WANTED))
        self._steps: Iterator[Step] = rollout(env, *distinct(holders), [seed], WANTED)

    def _keep(self, moment: Moment) -> None:
        assert moment.scenes is not None
        scene: Scene = moment.scenes[0]
        if scene.image is not None:  # raw, a long episode's pictures would take gigabytes
            packed = io.BytesIO()
            Image.fromarray(scene.image).save(packed, "PNG", compress_level=1)
            self._pictures.append(packed.getvalue())
        self._scenes.append(replace(scene, image=None))
        self._moments.append(moment._replace(scenes=None))

    def advance(self) -> None:
        step = next(self._steps)
        if step.time == 0:  # an outside environment may not start the same way twice
            self._moments, self._scenes, self._pictures = [], [], []
            self._keep(step.before)
        self._keep(step.after)
        self._actions.append(step.actions[0])
        self._rewards.append(step.feedback.rewards[0])
        for name, history in self._outputs.items():
            history.append(values := step.output(name))
            if values is not None and name in PREDICTIONS:
                values[:, self._misordered] = np.nan
        _, terminated, truncated, outcome, *_ = step.feedback
        self.finished = bool(terminated[0] or truncated[0] or step.time + 1 == self._spec.horizon)
        if self.finished and outcome is not None and not np.isnan(outcome[0]):
            self._outcome = float(outcome[0])

    def acts(self, seat: int) -> bool:
        """Whether the seat acts in the coming step."""
        return bool(self._moments[-1].active[0, seat])

    def waits(self, seat: int) -> bool:
        """Whether the seat is in the game, but not to move."""
        waiting = self._moments[-1].waiting
        return waiting is not None and bool(waiting[0, seat])

    def episode(self) -> Episode:
        """All that has happened so far."""
        spec, seats = self._spec, len(self._spec.seats)
        obs, legal, active, slots = (
            np.concatenate([getattr(moment, part) for moment in self._moments])
            for part in ("obs", "legal", "active", "slots")
        )
        actions = np.array(self._actions, np.float32 if spec.continuous else np.int64)
        return Episode(
            scenario=self._scenario.name,
            spec=spec,
            seed=self._seed,
            names=seat_names(self._holders, self._scenario),
            greedy=tuple(policy.card.greedy for policy in self._holders),
            scenes=tuple(self._scenes),
            pictures=tuple(self._pictures),
            obs=obs,
            legal=legal,
            active=active,
            slots=slots,
            actions=actions.reshape(-1, seats, *([spec.action_size] if spec.continuous else [])),
            rewards=np.array(self._rewards, np.float64).reshape(-1, seats),
            outputs={
                name: _stack(history)
                for name, history in self._outputs.items()
                if any(values is not None for values in history)
            },
            outcome=self._outcome,
            person=self._person,
            guide=self._scenario.rules.guide,
        )


def play_out(scenario: Scenario, holders: Sequence[Policy], seed: int) -> Episode:
    """The episode that a policy for each seat plays from `seed`."""
    recording = Recording(scenario, scenario.make_env(), holders, seed)
    while not recording.finished:
        recording.advance()
    return recording.episode()


def record(scenario: Scenario | Path | str, lineup: Lineup = None, seed: int = 0) -> Episode:
    """Play one episode, and keep all that it takes to draw and explain it.

    Args:
        scenario: A built-in name, a file, an upstream id or a `Scenario`.
        lineup: One entrant, which fills every seat that it fits, or several, which take a role or
            a seat each. The zoo or the script takes the rest.
        seed: The episode's seed.

    Returns:
        The episode. A notebook shows it as a video.

    Raises:
        ArenaError: If an entrant cannot be loaded, or fits no free seat.
    """
    game = load_scenario(scenario)
    return play_out(game, fill_seats(game, lineup), seed)
