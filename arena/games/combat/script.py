"""Focus fire. Points and vectors are complex numbers, x + iy, as the seat's own side sees them."""

from collections.abc import Set
from typing import NamedTuple

import numpy as np

from arena.games.combat.battle import (
    FIRST_ENGAGE,
    FIRST_MOVE,
    MOVES,
    SIGHT,
    STOP,
    TICK,
    TICKS_PER_STEP,
)
from arena.games.combat.formation import Recruit
from arena.games.combat.observation import ACROSS, ALONG, HP
from arena.games.combat.parameters import CombatParameters
from arena.games.combat.units import UnitType
from arena.games.combat.weapons import HEAL_RATE
from arena.policies.base import Inputs, Outputs, Policy, certain
from arena.policies.card import Card
from arena.scenario import Scenario

STEP_SECONDS = TICK * TICKS_PER_STEP
WALK_COST = 20.0
"""The weight of a cell of walking, against the logarithm of the time that a kill takes."""
WOUNDED = 0.5
"""A unit under fire falls back if it has less than this share of its neighbours' health."""
RELOADING = 0.3
"""The seconds of cooldown from which stepping away costs too little fire to matter."""
MARGIN = 2.0
"""In cells: the slack in judging who is threatened, who is covered and who has arrived."""

_WAYS = np.array(MOVES, np.complex64)


class UnitMemory(NamedTuple):
    """What a unit cannot observe and so keeps track of. Each is [R]."""

    east: np.ndarray
    north: np.ndarray
    """How far it reckons it has come from its starting place."""
    cooldown: np.ndarray
    health: np.ndarray
    homeward: np.ndarray
    """1 while it searches towards the attack point, 0 towards where the enemies started."""


class Sighting(NamedTuple):
    """The units in one side's slots. Each is [R, slots], and zero for a unit that is not seen."""

    offset: np.ndarray
    hp: np.ndarray
    shield: np.ndarray

    def distances(self, point: np.ndarray | int = 0) -> np.ndarray:
        """From `point` [R, 1], by default the observer. Infinite for a unit that is not seen."""
        return np.where(self.hp > 0, abs(self.offset - point), np.inf)


def _damage_rate(kind: UnitType, victim: UnitType) -> float:
    if kind.healer or victim.plane not in kind.valid_targets:
        return 0.0
    per_hit = max(kind.strength_against(victim) - victim.armor, 0.1)
    return kind.attacks * per_hit / max(kind.cooldown, 0.1)


def _centre(army: list[Recruit]) -> complex:
    return sum(complex(unit.x, unit.y) for unit in army) / len(army)


def _pick(values: np.ndarray, columns: np.ndarray) -> np.ndarray:
    return values[np.arange(len(values)), columns]


class CombatScript(Policy):
    """Attacks whichever enemy in range takes least time to kill for the harm it does.

    The wounded step back under fire, ranged units step away from melee while they reload, and
    healers tend the weakest. With no enemy in sight it patrols between the two armies' starts.
    """

    name = digest = "scripted"
    card = Card(greedy=True)
    memory_size = len(UnitMemory._fields)

    def __init__(self, scenario: Scenario) -> None:
        rules = scenario.rules
        assert isinstance(rules, CombatParameters)
        self._rules = rules
        allies, enemies = ([unit for unit in rules.recruits if unit.side == s] for s in (0, 1))

        def each(army: list[Recruit], field: str) -> np.ndarray:
            return np.array([getattr(unit.kind, field) for unit in army], np.float32)

        self._heals = each(allies, "healer") > 0
        self._stride = each(allies, "speed") * STEP_SECONDS
        self._enemy_stride = each(enemies, "speed") * STEP_SECONDS
        self._reload = each(allies, "cooldown")
        self._enemy_hp, self._enemy_shield = each(enemies, "hp"), each(enemies, "shield")
        shields = each(allies, "shield") * rules.ally_has_shields
        self._shield_share = shields / (shields + each(allies, "hp"))
        starts = np.array([complex(unit.x, unit.y) for unit in allies])
        beat = [_centre(enemies), _centre(allies) if rules.duel else complex(*rules.attack_point)]
        self._waypoints = (beat - starts[:, None]).astype(np.complex64)
        # The slot of each other ally, by observer.
        self._others = np.array([np.delete(range(len(allies)), own) for own in range(len(allies))])

        # These tables are [allies, enemies].
        dealt = np.array([[_damage_rate(a.kind, e.kind) for e in enemies] for a in allies])
        taken = np.array([[_damage_rate(e.kind, a.kind) for e in enemies] for a in allies])
        danger = taken.mean(axis=0) + HEAL_RATE * each(enemies, "healer") + 0.1
        self._worth = (dealt * danger).astype(np.float32)
        contact = each(allies, "radius")[:, None] + each(enemies, "radius")
        self._reach = each(allies, "attack_range")[:, None] + contact
        self._enemy_reach = np.where(taken > 0, each(enemies, "attack_range") + contact, -np.inf)
        outranges = self._reach > self._enemy_reach + 2 * self._stride[:, None]
        outruns = self._stride[:, None] >= self._enemy_stride
        self._kite_within = np.where(
            outranges & outruns, self._enemy_reach + self._enemy_stride + MARGIN, 0
        )

    def act(
        self, inputs: Inputs, memory: np.ndarray, wanted: Set[str]
    ) -> tuple[Outputs, np.ndarray]:
        seat, known = inputs.seat, UnitMemory(*memory.T)
        enemies, allies, health = self._read(inputs.obs, seat)
        distance = enemies.distances()
        gaps = np.maximum(distance - self._reach[seat], 0)
        victim, hunts, attacks = self._choose_victim(enemies, gaps, inputs)
        to_waypoint = self._waypoints[seat, known.homeward.astype(int)]
        to_waypoint = to_waypoint - (known.east + 1j * known.north)
        heading = np.where(hunts, _pick(enemies.offset, victim), to_waypoint)

        retreats = (known.cooldown > RELOADING) & self._is_chased(enemies, allies, distance, seat)
        retreats |= (health < known.health) & (health < WOUNDED * self._mean_health(allies, seat))
        threats = distance < self._enemy_reach[seat] + self._enemy_stride + MARGIN
        escape = -(threats * enemies.offset / np.maximum(distance, 0.1) ** 2).sum(axis=1)
        retreats &= escape != 0
        attacks &= ~retreats

        actions = self._walk(np.where(retreats, escape, heading), inputs.legal)
        actions = np.where(attacks, FIRST_ENGAGE + victim, actions)
        if self._heals.any():
            actions = self._tend(actions, self._heals[seat] & ~retreats, allies, inputs)

        stride, gap = self._stride[seat], _pick(gaps, victim)
        moves = (actions >= FIRST_MOVE) & (actions < FIRST_ENGAGE)
        travel = np.where(moves, _WAYS.take(actions - FIRST_MOVE, mode="clip") * stride, 0)
        travel += attacks * np.minimum(gap, stride) * heading / np.maximum(abs(heading), 0.1)
        fires = attacks & (gap < stride) & (known.cooldown < STEP_SECONDS)
        known = UnitMemory(
            known.east + travel.real,
            known.north + travel.imag,
            np.maximum(known.cooldown + fires * self._reload[seat] - STEP_SECONDS, 0),
            health,
            (known.homeward > 0) ^ (abs(to_waypoint) < MARGIN),
        )
        logits = certain(actions, inputs.legal.shape[1])
        return {"logits": logits}, np.stack(known, axis=1, dtype=np.float32)

    def _read(self, obs: np.ndarray, seat: np.ndarray) -> tuple[Sighting, Sighting, np.ndarray]:
        """The enemies, the other allies, and the observer's hit points and shield as a fraction."""
        rules, sightings, start = self._rules, [], len(MOVES)
        for count, shielded in (
            (len(self._enemy_hp), rules.enemy_has_shields),
            (len(self._heals) - 1, rules.ally_has_shields),
        ):
            width = HP + 1 + shielded + rules.num_unit_types
            blocks = obs[:, start : start + count * width].reshape(len(obs), count, width)
            offset = SIGHT * (blocks[..., ACROSS] + 1j * blocks[..., ALONG])
            # Where shields are not observed, hit points stand in for them.
            sightings.append(Sighting(offset, blocks[..., HP], blocks[..., HP + shielded]))
            start += count * width
        hp, shield = obs[:, start], obs[:, start + rules.ally_has_shields]
        return sightings[0], sightings[1], hp + (shield - hp) * self._shield_share[seat]

    def _choose_victim(
        self, enemies: Sighting, gaps: np.ndarray, inputs: Inputs
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each row's best enemy slot, whether there is one, and whether it can be attacked now."""
        life = enemies.hp * self._enemy_hp + enemies.shield * self._enemy_shield
        with np.errstate(divide="ignore"):
            cost = np.log((life + 1) / self._worth[inputs.seat]) + WALK_COST * gaps
        legal = inputs.legal[:, FIRST_ENGAGE : FIRST_ENGAGE + gaps.shape[1]] & np.isfinite(cost)
        attacks = legal.any(axis=1)
        victim = np.where(legal | ~attacks[:, None], cost, np.inf).argmin(axis=1)
        return victim, np.isfinite(_pick(cost, victim)), attacks

    def _is_chased(
        self, enemies: Sighting, allies: Sighting, distance: np.ndarray, seat: np.ndarray
    ) -> np.ndarray:
        """Whether an enemy that the unit outranges is near, with no ally well in front of it."""
        nearest = distance.argmin(axis=1)
        screen = allies.distances(_pick(enemies.offset, nearest)[:, None])
        exposed = _pick(distance, nearest) < screen.min(axis=1, initial=np.inf) + MARGIN
        return exposed & (distance < self._kite_within[seat]).any(axis=1)

    def _mean_health(self, allies: Sighting, seat: np.ndarray) -> np.ndarray:
        health = allies.hp + (allies.shield - allies.hp) * self._shield_share[self._others[seat]]
        return health.sum(axis=1) / np.maximum((allies.hp > 0).sum(axis=1), 1)

    @staticmethod
    def _walk(heading: np.ndarray, legal: np.ndarray) -> np.ndarray:
        """The legal move that is most nearly along `heading`."""
        possible = legal[:, FIRST_MOVE:FIRST_ENGAGE]
        progress = np.where(possible, (heading[:, None] * _WAYS.conj()).real, -np.inf)
        return np.where(possible.any(axis=1), FIRST_MOVE + progress.argmax(axis=1), STOP)

    def _tend(
        self, actions: np.ndarray, free: np.ndarray, allies: Sighting, inputs: Inputs
    ) -> np.ndarray:
        """`actions`, with the `free` healers healing, or else following, the weakest fighter."""
        rows = np.flatnonzero(free)
        slots, legal = self._others[inputs.seat[rows]], inputs.legal[rows]
        if slots.size == 0:
            return actions
        heals = np.minimum(FIRST_ENGAGE + slots, legal.shape[1] - 1)
        patients = (allies.hp[rows] > 0) & ~self._heals[slots]
        near = patients & np.take_along_axis(legal, heals, axis=1)
        weakest = np.where(patients, allies.hp[rows] + ~near, np.inf).argmin(axis=1)
        follow = self._walk(_pick(allies.offset[rows], weakest), legal)
        tended = np.where(_pick(near, weakest), _pick(heals, weakest), follow)
        actions = actions.copy()
        actions[rows] = np.where(patients.any(axis=1), tended, actions[rows])
        return actions
