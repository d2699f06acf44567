"""Battles behind the batched interface."""

import numpy as np

from arena.envs.base import BatchEnv, Feedback, Observation
from arena.envs.scene import Effect, Entity, Scene
from arena.games.combat import observation
from arena.games.combat.avoidance import make_scratch
from arena.games.combat.battle import (
    HEAL,
    NO_OP,
    NOBODY,
    SIGHT,
    TICKS_PER_STEP,
    make_field,
    make_units,
)
from arena.games.combat.movement import give_orders, take_positions
from arena.games.combat.parameters import CombatParameters
from arena.games.combat.seats import UnitNumbering
from arena.games.combat.terrain import find_walls
from arena.games.combat.ticks import run_ticks, shuffle_turns
from arena.games.combat.weapons import KILL_REWARD

WIN_REWARD = 200.0
FULL_RETURN = 20.0
"""The return of a win over enemies that regained nothing."""


class CombatEnv(BatchEnv):
    """`battles` holds a `UNIT` record for each episode and unit. Finished episodes stay in it."""

    def __init__(self, rules: CombatParameters) -> None:
        self.rules = rules
        self.field = make_field(rules)
        self.numbering = UnitNumbering(rules, self.field)
        self.spec = self.numbering.spec
        self._recruits = make_units(rules)
        self._scratch = make_scratch(self.field)
        self._walls = tuple(find_walls(rules.rows))
        enemies = self._recruits[self.field.foes[0]]
        worth = WIN_REWARD + (KILL_REWARD + enemies["max_hp"] + enemies["max_shield"]).sum()
        self._reward_unit = worth / FULL_RETURN

    def reset(self, seeds: np.ndarray) -> None:
        self._seeds, self._rows, self._time = np.array(seeds, np.int64), np.arange(len(seeds)), 0
        # Copied as bytes, since NumPy would copy records field by field.
        copies = np.tile(self._recruits.view(np.uint8), (len(seeds), 1))
        self.battles = copies.view(self._recruits.dtype)
        take_positions(self.battles, self.field, self._seeds, float(self.rules.jitter))

    def step(self, actions: np.ndarray, turns: np.ndarray | None = None) -> Feedback:
        """`turns`, int16 [B, ticks, U], replaces the random order in which units act."""
        self.give_orders(actions)
        self._time += 1
        if turns is None:
            turns = np.empty((len(actions), TICKS_PER_STEP, len(self._recruits)), np.int16)
            shuffle_turns(turns, self._seeds, self._time)
        earned, standing = self.run_ticks(turns)

        earned += WIN_REWARD * ~standing[:, ::-1]
        terminated = ~(standing[:, 0] & standing[:, 1])
        if self.rules.duel:
            outcome = 0.5 + 0.5 * standing[:, 0] - 0.5 * standing[:, 1]
        else:
            outcome = 1.0 - standing[:, 1]
        rewards = (earned / self._reward_unit).take(self.spec.sides, axis=1)
        truncated = ~terminated & (self._time >= self.spec.horizon)
        return Feedback(rewards, terminated, truncated, outcome)

    def give_orders(self, actions: np.ndarray) -> None:
        """The first half of a step."""
        # The kernels check no index.
        shape, count = (len(self._rows), len(self.spec.seats)), self.spec.action_size
        if actions.shape != shape or actions.min() < 0 or actions.max() >= count:
            raise ValueError(f"Expected actions of shape {shape}, from 0 to {count - 1}.")
        give_orders(self.battles, self._rows, self.field, np.ascontiguousarray(actions, np.int64))

    def run_ticks(self, turns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each side's raw reward, and whether it has a unit left: float64 and bool [B, 2]."""
        earned, standing = np.zeros((len(turns), 2)), np.zeros((len(turns), 2), bool)
        run_ticks(self.battles, self._rows, self.field, turns, self._scratch, earned, standing)
        return earned, standing

    def keep(self, rows: np.ndarray) -> None:
        self._rows, self._seeds = self._rows[rows], self._seeds[rows]

    def observe(self) -> Observation:
        shape = len(self._rows), len(self.spec.seats)
        obs = np.zeros((*shape, self.spec.obs_size), np.float32)
        legal = np.zeros((*shape, self.spec.action_size), bool)
        observation.observe(
            self.battles, self._rows, self.field, self.numbering.entries, obs, legal
        )
        return Observation(obs, legal, ~legal[..., NO_OP])

    def state(self) -> np.ndarray:
        state = np.zeros((len(self._rows), self.spec.state_size), np.float32)
        entries, cast = self.numbering.entries, self.numbering.cast
        observation.global_state(self.battles, self._rows, self.field, entries, cast, state)
        return state

    def slots(self) -> np.ndarray:
        return self.numbering.filled_slots(self.observe().obs)

    def scene(self, row: int) -> Scene:
        units, entities, effects = self.battles[self._rows[row]], [], []
        for entity, number in enumerate(self.numbering.cast):
            unit = units[number]
            alive, max_shield = bool(unit["alive"]), float(unit["max_shield"])
            entities.append(
                Entity(
                    "agent",
                    float(unit["position"].real),
                    float(unit["position"].imag),
                    float(unit["radius"]),
                    int(unit["side"]),
                    present=alive,
                    label=self.numbering.labels[number],
                    health=alive * float(unit["hp"] / unit["max_hp"]),
                    shield=alive * float(unit["shield"]) / max_shield if max_shield else None,
                    sight=SIGHT if unit["commanded"] else None,
                )
            )
            if unit["fired_at"] != NOBODY:
                target = int(self.numbering.entity[unit["fired_at"]])
                effects.append(Effect("heal" if unit["weapon"] == HEAL else "shot", entity, target))
        rows = self.rules.rows
        bounds = (0, 0, len(rows[0]), len(rows))
        return Scene(bounds, tuple(entities), walls=self._walls, effects=tuple(effects))
