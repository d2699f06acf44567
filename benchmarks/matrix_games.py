"""One-step games for two, and fields of entrants whose true order is known by construction.

An entrant plays a numbered strategy, which it spells in the signs of a continuous action. Its
expected score is its skill, plus its partner's helpfulness, plus a term for the pair. The last is
always such that, by symmetry, it favours nobody among strangers, so the true order is by skill.
"""

from collections.abc import Set
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

import arena
from arena import noise
from arena.envs.base import BatchEnv, Feedback, Observation
from arena.envs.rules import Engine, Scripts
from arena.envs.spec import Action, Seat, Spec
from arena.policies.base import Inputs, Outputs
from arena.tournament import Results

BITS = 2 ** np.arange(8)
RARE_LOSS = 100


@dataclass
class Field:
    skills: np.ndarray
    """[K]: each strategy's true score, but for a constant."""
    pairs: np.ndarray | float = 0.0
    """[K, K]: what a row gains beside a column."""
    copies: np.ndarray | int = 1
    """[K]: how many near-copies of each are entered."""
    risks: np.ndarray | float = 0.0
    """[K]: the share of seeds on which it loses `RARE_LOSS`, which it makes up on the others."""
    deviation: float = 1.0
    duel: bool = False
    groups: dict[str, range] = field(default_factory=dict)


class MatrixEnv(BatchEnv):
    def __init__(self, field: Field) -> None:
        size, actions = len(field.skills), (Action("bit"),) * len(BITS)
        seats = tuple(Seat(f"seat-{n}", "agent", 1, actions, side=n * field.duel) for n in (0, 1))
        self.spec = Spec(seats, 1, 1, ((-1.0,) * len(BITS), (1.0,) * len(BITS)))
        self._field, self._risks = field, np.broadcast_to(field.risks, size)
        self._means = field.skills[:, None] + np.broadcast_to(field.pairs, (size, size))

    def reset(self, seeds: np.ndarray) -> None:
        self._keys = noise.seat_keys(seeds, 1, 0)

    def observe(self) -> Observation:
        return Observation(np.zeros((len(self._keys), 2, 1), np.float32))

    def step(self, actions: np.ndarray) -> Feedback:
        own = (actions > 0) @ BITS % len(self._means)  # random play spells any number
        other = own[:, ::-1]
        keys = self._keys[:, None] + (1 + own * 256 + other).astype(np.uint64)
        luck = noise.normals(keys.ravel(), 1).reshape(-1, 2) + noise.normals(self._keys, 1)
        unlucky = noise.uniforms(
            (self._keys[:, None] ^ (1 << 20) + own.astype(np.uint64)).ravel(), 1
        )
        rare = RARE_LOSS * (self._risks[own] - (unlucky.reshape(-1, 2) < self._risks[own]))
        rewards = self._means[own, other] + self._field.deviation * luck + rare
        if self._field.duel:
            rewards = rewards - rewards[:, ::-1]
        ended = np.ones(len(own), bool)
        return Feedback(rewards, ended, ~ended)

    keep = state = slots = scene = None  # type: ignore[assignment]


class Strategy(arena.Policy):
    def __init__(self, number: int, copy: int) -> None:
        self.digest = f"{number}.{copy}"
        self._action = np.where(number & BITS, 1, -1).astype(np.float32) * (1 - copy / 1000)

    def act(
        self, inputs: Inputs, memory: np.ndarray, wanted: Set[str]
    ) -> tuple[Outputs, np.ndarray]:
        return {"action": self._action[None].repeat(len(memory), axis=0)}, memory


def play(field: Field, entered: int | None = None, **options: Any) -> Results:
    """A real tournament of `field`, or of the first that are `entered`.

    The entrant `s3-1` is the second near-copy of strategy 3.
    """
    copies = np.broadcast_to(field.copies, len(field.skills))
    names = {f"s{n}-{copy}": (n, copy) for n, count in enumerate(copies) for copy in range(count)}

    @arena.register_game
    class Matrix(arena.Rules):
        scripts: ClassVar[Scripts] = {
            name: lambda _, own=own: Strategy(*own) for name, own in names.items()
        }
        family: str = "matrix"

        def make_env(self, engine: Engine) -> BatchEnv:
            return MatrixEnv(field)

    groups = {
        group: [name for name, (number, _) in names.items() if number in members]
        for group, members in field.groups.items()
    }
    tournament = {"scenario": "matrix", "entrants": list(names)[:entered], "groups": groups}
    return arena.run_tournament(tournament, **{"workers": 1, "batch": 1 << 15} | options)


def strategy(name: str) -> int:
    return int(name[1:].partition("-")[0])


def conventions(size: int) -> Field:
    """All tied. Some gain much from meeting themselves, and some are far better partners."""
    return Field(np.zeros(size), np.diag(np.resize([5, 0, 2], size)) + np.resize([0, 3], size))


def camps(*sizes: int, grouped: bool = False) -> Field:
    """All tied. Each plays well only with its own camp."""
    camp, ends = np.arange(len(sizes)).repeat(sizes), np.cumsum(sizes)
    groups = {f"camp-{n}": range(end - sizes[n], end) for n, end in enumerate(ends) if grouped}
    return Field(np.zeros(len(camp)), 1.0 * (camp[:, None] == camp), groups=groups)


def near_copies() -> Field:
    """Four tied conventions, entered 10, 6, 1 and 1 times."""
    return Field(np.zeros(4), 3 * np.eye(4), copies=np.array([10, 6, 1, 1]))


def rare_events(shortfall: float) -> Field:
    """Three of six lose 100 in 2% of episodes, and are in truth worse by `shortfall`."""
    risky = np.arange(6) % 2
    return Field(-shortfall * risky, risks=0.02 * risky, deviation=0.1)


def ladder(size: int) -> Field:
    """Tied pairs with conventions, and steps between them from a hair's breadth to a clear gap."""
    skills = np.resize([0.01, 0.03, 0.1, 0.3], size // 2).cumsum().repeat(2)
    return Field(skills, conventions(size).pairs)


def cycle(size: int) -> Field:
    """A duel, all tied. Each beats the next in a circle."""
    return Field(np.zeros(size), np.roll(np.eye(size), 1, axis=1), duel=True)
