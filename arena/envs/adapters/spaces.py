"""Between Gymnasium's spaces and the arena's flat arrays."""

import math
from collections.abc import Mapping, Sequence
from functools import reduce
from typing import Any

import numpy as np
from gymnasium import spaces

from arena.envs.rules import MAX_ENTITIES
from arena.envs.spec import Action, ObsPart, Seat
from arena.errors import ArenaError, suggest

MASK = "action_mask"
MAX_OBS_SIZE = 1 << 20
MAX_ACTIONS = 1 << 16


class AgentSpaces:
    """One agent of an outside environment: its name, and its spaces seen as a seat's arrays."""

    def __init__(self, name: object, observations: spaces.Space, actions: spaces.Space) -> None:
        self.name = str(name)
        if isinstance(observations, spaces.Dict):
            # From pairs, since a mapping would be sorted and so flatten in another order.
            observations = spaces.Dict([item for item in observations.items() if item[0] != MASK])
        if not observations.is_np_flattenable:
            raise ArenaError(f"{self.name!r} observes {observations}, which has no fixed size.")
        self.observations, self.actions = observations, actions
        self.obs_size = spaces.flatdim(observations)
        self.continuous = isinstance(actions, spaces.Box)
        self.action_size = self._count_actions()
        if self.obs_size > MAX_OBS_SIZE or self.action_size > MAX_ACTIONS:
            raise ArenaError(
                f"{self.name!r} observes {self.obs_size:,} numbers and has {self.action_size:,} "
                f"actions. The limits are {MAX_OBS_SIZE:,} and {MAX_ACTIONS:,}."
            )

    def _count_actions(self) -> int:
        match self.actions:
            case spaces.Discrete(n=count):
                return int(count)
            case spaces.MultiDiscrete(nvec=counts):
                return math.prod(counts.ravel().tolist())
            case spaces.Box(shape=shape) as box if box.is_bounded() and box.dtype.kind == "f":
                return math.prod(shape)
        raise ArenaError(
            f"{self.name!r} acts in {self.actions}. "
            "Give it a Discrete, a MultiDiscrete or a bounded Box of floats."
        )

    @property
    def obs_shape(self) -> tuple[int, ...] | None:
        """That of a grid or a picture, also where it is the only item of a dictionary."""
        space = self.observations
        if isinstance(space, spaces.Dict) and len(space) == 1:
            (space,) = space.values()
        return space.shape if isinstance(space, spaces.Box) and len(space.shape) == 3 else None

    @property
    def obs_parts(self) -> tuple[ObsPart, ...]:
        keys = self.observations.items() if isinstance(self.observations, spaces.Dict) else ()
        return tuple(
            ObsPart(str(key), spaces.flatdim(part), int(part.start))
            if isinstance(part, spaces.Discrete)
            else ObsPart(str(key), spaces.flatdim(part))
            for key, part in keys
        )

    @property
    def action_parts(self) -> tuple[int, ...]:
        if isinstance(self.actions, spaces.MultiDiscrete):
            return tuple(self.actions.nvec.ravel().tolist())
        return ()

    def flatten(self, obs: Any) -> np.ndarray:
        if isinstance(obs, Mapping) and not isinstance(self.observations, spaces.Dict):
            # The space describes only the observation proper, and not the mask beside it.
            others = [value for key, value in obs.items() if key != MASK]
            obs = others[0] if len(others) == 1 else obs["observation"]
        flat = np.asarray(spaces.flatten(self.observations, obs))
        if len(flat) != self.obs_size:
            raise ValueError(f"{self.name!r} observed {len(flat)} numbers, not {self.obs_size}")
        return flat

    def legal(self, obs: Any, mask: Any) -> np.ndarray | bool:
        """Its legal actions, by the mask in `obs` or else the one that came beside it."""
        mask = obs.get(MASK, mask) if isinstance(obs, Mapping) else mask
        if mask is None or self.continuous:
            return True
        if isinstance(self.actions, spaces.MultiDiscrete) and isinstance(mask, tuple):
            mask = reduce(np.multiply.outer, mask)
        return np.asarray(mask, bool).reshape(self.action_size)

    def native(self, action: np.ndarray) -> Any:
        """An index, or a padded vector, as a member of its action space."""
        match self.actions:
            case spaces.Box(shape=shape, low=low, high=high, dtype=dtype):
                return action[: self.action_size].reshape(shape).astype(dtype).clip(low, high)
            case spaces.MultiDiscrete(nvec=counts, start=start):
                return start + np.reshape(np.unravel_index(action, counts.ravel()), counts.shape)
            case spaces.Discrete(start=start):
                return int(start + action)


def action_bounds(
    agents: Sequence[AgentSpaces],
) -> tuple[tuple[float, ...], tuple[float, ...]] | None:
    """The widest range of each dimension. Each agent's action is clipped again to its own."""
    boxes = [agent.actions for agent in agents if isinstance(agent.actions, spaces.Box)]
    if not boxes:
        return None
    if len(boxes) < len(agents):
        raise ArenaError("some agents' actions are discrete and some continuous. Use one kind.")
    dimensions = range(max(box.low.size for box in boxes))
    having = [[box for box in boxes if index < box.low.size] for index in dimensions]
    return (
        tuple(min(box.low.item(index) for box in having[index]) for index in dimensions),
        tuple(max(box.high.item(index) for box in having[index]) for index in dimensions),
    )


def _kind(name: str) -> str:
    """`adversary` from `adversary_0`."""
    return name.rstrip("0123456789").rstrip("_- ") or "agent"


def make_seats(agents: Sequence[AgentSpaces], sides: Mapping[str, int] | None) -> tuple[Seat, ...]:
    """Agents share a role if their names differ only in a number, and they match in all else.

    `sides` gives the side of agents by name or kind; any other is on side 0. Without it,
    adversaries, as PettingZoo names them, are on side 0 against the rest.
    """
    if not 0 < len(agents) <= MAX_ENTITIES:
        raise ArenaError(f"it has {len(agents):,} agents. The limit is 1 to {MAX_ENTITIES}.")
    kinds = {agent.name: _kind(agent.name) for agent in agents}
    if sides is None:
        opposed = any("adversary" in kind for kind in kinds.values())
        sides = {kind: int(opposed and "adversary" not in kind) for kind in kinds.values()}
    for name in sides.keys() - {*kinds, *kinds.values()}:
        raise ArenaError(f"sides: no agent {name!r}. {suggest(name, {*kinds, *kinds.values()})}")

    stated = [sides.get(name, sides.get(kind, 0)) for name, kind in kinds.items()]
    traits = [
        (kinds[agent.name], sorted(set(stated)).index(side), agent.obs_size, agent.action_size)
        for agent, side in zip(agents, stated, strict=True)
    ]
    seats = []
    for agent, trait in zip(agents, traits, strict=True):
        kind, side, *_ = trait
        alike = all(other == trait for other in traits if other[0] == kind)
        role = kind if alike else agents[traits.index(trait)].name
        actions = tuple(Action(str(index)) for index in range(agent.action_size))
        seats.append(
            Seat(
                agent.name,
                role,
                agent.obs_size,
                actions,
                side=side,
                obs_shape=agent.obs_shape,
                obs_parts=agent.obs_parts,
                action_parts=agent.action_parts,
            )
        )
    return tuple(seats)
