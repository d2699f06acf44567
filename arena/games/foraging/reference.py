"""Level-based foraging on lbforaging, the package that defines it."""

from collections.abc import Sequence
from typing import Any

import lbforaging.foraging
import numpy as np
from gymnasium import spaces

from arena.envs.adapters.base import ReferenceEnv, Transition
from arena.envs.adapters.tuples import AdaptedTuples
from arena.games.foraging.env import ForagingEnv
from arena.games.foraging.kernels import FEATURES, STAY, World
from arena.games.foraging.parameters import ForagingParameters


def _build(rules: ForagingParameters) -> Any:
    instance = lbforaging.foraging.ForagingEnv(
        players=rules.players,
        min_player_level=rules.min_player_level,
        max_player_level=rules.max_player_level,
        min_food_level=rules.min_food_level,
        max_food_level=rules.max_food_level,
        field_size=(rules.rows, rules.columns),
        max_num_food=rules.foods,
        sight=rules.reach,
        # It would transition its own time limit as termination, so the adapter's must come first.
        max_episode_steps=rules.horizon + 1,
        force_coop=rules.coop,
        penalty=rules.penalty,
    )
    if rules.rows != rules.columns:
        # It checks observations against bounds in which rows and columns are swapped.
        unbounded = spaces.Box(-1, np.inf, instance.observation_space[0].shape)
        instance.observation_space = spaces.Tuple([unbounded] * rules.players)
    return instance


class ReferenceForaging(ReferenceEnv, AdaptedTuples):
    def __init__(self, rules: ForagingParameters) -> None:
        self._kernel = ForagingEnv(rules)
        self._first_fields: dict[Any, np.ndarray] = {}
        self._actions: dict[Any, list[int]] = {}
        super().__init__("lbforaging", lambda: _build(rules), self._kernel.spec)

    def _restart(self, instance: Any, seed: int) -> Transition:
        transition = super()._restart(instance, seed)
        self._first_fields[instance] = instance.field.copy()
        self._actions[instance] = [STAY] * self._kernel.rules.players
        return transition

    def _advance(self, instance: Any, actions: list[Any], active: list[bool]) -> Transition:
        self._actions[instance] = actions
        return super()._advance(instance, actions, active)

    def mirror(self, instances: Sequence[Any]) -> ForagingEnv:
        rules = self._kernel.rules
        entities = np.zeros((len(instances), rules.players + rules.foods, FEATURES), np.int32)
        for row, instance in enumerate(instances):
            cells = np.argwhere(self._first_fields[instance]).tolist()
            listed = [(*player.position, player.level) for player in instance.players]
            listed += [(*cell, instance.field[*cell]) for cell in cells]
            entities[row, : len(listed)] = listed
        totals = np.array([self._first_fields[instance].sum() for instance in instances], np.int32)
        actions = np.array([self._actions[instance] for instance in instances])
        self._kernel.start_from(World(entities, totals), actions)
        return self._kernel
