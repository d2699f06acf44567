"""The particle games. Spread and tag follow mpe2; the other three are the ATOM paper's tasks."""

from dataclasses import replace

import numpy as np

from arena.envs.layout import SlotKind
from arena.envs.spec import Action
from arena.games.particles import rewards
from arena.games.particles.env import AXES, DIRECTIONS, Body, ParticleEnv, SlotRule
from arena.games.particles.parameters import (
    LandmarkParameters,
    PredatorPreyParameters,
    SpreadParameters,
    TagParameters,
)

LANDMARK = Body("landmark", radius=0.05, solid=False)
ON_POLICY_SPAWN_RANGE = 0.8


def _only(kind: SlotKind, entity: int, position: bool = True, velocity: bool = False) -> SlotRule:
    return SlotRule(kind, range(entity, entity + 1), position, velocity)


def _nearest(kind: SlotKind, candidates: range, count: int, observer: int) -> list[SlotRule]:
    return [SlotRule(kind, candidates)] * min(count, len(candidates) - (observer in candidates))


class SpreadEnv(ParticleEnv):
    def __init__(self, rules: SpreadParameters) -> None:
        self.rules, self.velocity_first = rules, rules.physics != "mpe2"
        landmark = LANDMARK
        if rules.physics == "on-policy":
            landmark = replace(landmark, spawn_range=ON_POLICY_SPAWN_RANGE)
        bodies = [Body("agent", radius=0.15)] * rules.agents + [landmark] * rules.agents
        # mpe2 keeps two columns per other agent for messages that are never sent.
        super().__init__(rules, bodies, padding=2 * (rules.agents - 1))

    def _view(self, agent: int) -> list[SlotRule]:
        agents = self.rules.agents
        return [
            _only("self", agent),
            *(_only("landmark", landmark) for landmark in range(agents, 2 * agents)),
            *(_only("ally", other) for other in range(agents) if other != agent),
        ]

    def _rewards(self) -> np.ndarray:
        rules = self.rules
        return rewards.spread(
            self.world.position, self.bodies.radius, rules.agents, rules.local_ratio
        )


class TagEnv(ParticleEnv):
    boundary = (-0.9, -0.9, 0.9, 0.9)  # where the runner begins to pay

    def __init__(self, rules: TagParameters) -> None:
        self.rules, self.velocity_first = rules, rules.physics != "mpe2"
        self._agents = rules.chasers + rules.runners
        chaser = Body("agent", radius=0.075, acceleration=3.0, max_speed=1.0, role="adversary")
        runner = Body("agent", radius=0.05, acceleration=4.0, max_speed=1.3, side=1)
        obstacle = Body("obstacle", radius=0.2, spawn_range=0.9)
        if rules.physics == "on-policy":
            chaser = replace(chaser, acceleration=chaser.acceleration**2)
            runner = replace(runner, acceleration=runner.acceleration**2)
            obstacle = replace(obstacle, spawn_range=ON_POLICY_SPAWN_RANGE)
        bodies = [chaser] * rules.chasers + [runner] * rules.runners + [obstacle] * rules.obstacles
        super().__init__(rules, bodies)

    def _view(self, agent: int) -> list[SlotRule]:
        chasers = self.rules.chasers
        view = [_only("self", agent)]
        view += [_only("landmark", self._agents + index) for index in range(self.rules.obstacles)]
        for other in range(self._agents):
            if other != agent:
                kind: SlotKind = "ally" if (other < chasers) == (agent < chasers) else "enemy"
                view.append(_only(kind, other, velocity=other >= chasers))
        return view

    def _touch(self, one: Body, other: Body) -> str:
        return "caught" if one.side != other.side else ""

    def _rewards(self) -> np.ndarray:
        return rewards.tag(
            self.world.position, self.bodies.radius, self.rules.chasers, self._agents
        )


class NeighbourEnv(ParticleEnv):
    """Agents see their nearest neighbours, share a reward, and push along two axes."""

    anonymous = common_reward = True

    def _action_space(
        self, continuous: bool
    ) -> tuple[tuple[Action, ...], tuple[tuple[float, ...], tuple[float, ...]] | None]:
        return (AXES, ((-1.0, -1.0), (1.0, 1.0))) if continuous else (DIRECTIONS, None)


class NavigationEnv(NeighbourEnv):
    agent = Body("agent", radius=0.05)
    sees_own_position = True

    def __init__(self, rules: LandmarkParameters) -> None:
        self.rules = rules
        super().__init__(rules, [self.agent] * rules.agents + [LANDMARK] * rules.landmarks)

    def _view(self, agent: int) -> list[SlotRule]:
        rules = self.rules
        landmarks = range(rules.agents, rules.agents + rules.landmarks)
        return [
            _only("self", agent, position=self.sees_own_position),
            *_nearest("landmark", landmarks, rules.landmarks_seen, agent),
            *_nearest("ally", range(rules.agents), rules.agents_seen, agent),
        ]

    def _rewards(self) -> np.ndarray:
        agents = self.rules.agents
        return rewards.cover(self.world.position, self.bodies.radius, agents, agents)


class MeetupEnv(NavigationEnv):
    agent = Body("agent", radius=0.05, solid=False)
    # Heading for the landmark nearest the origin would solve the task without any teamwork.
    sees_own_position = False

    def _rewards(self) -> np.ndarray:
        return rewards.meetup(self.world.position, self.rules.agents)


class PredatorPreyEnv(NeighbourEnv):
    def __init__(self, rules: PredatorPreyParameters) -> None:
        self.rules = rules
        predator = Body("agent", radius=0.04, role="predator")
        prey = Body("agent", radius=0.05, acceleration=7.0, role="prey", side=1, scripted=True)
        super().__init__(rules, [predator] * rules.agents + [prey] * rules.prey)

    def _view(self, agent: int) -> list[SlotRule]:
        rules = self.rules
        hunts = agent < rules.agents
        prey = range(rules.agents, rules.agents + rules.prey)
        return [
            _only("self", agent),
            *_nearest("enemy" if hunts else "ally", prey, rules.prey, agent),
            *_nearest("ally" if hunts else "enemy", range(rules.agents), rules.agents_seen, agent),
        ]

    def _rewards(self) -> np.ndarray:
        team, agents = self.rules.agents, len(self.spec.seats)
        return rewards.cover(self.world.position, self.bodies.radius, team, agents)
