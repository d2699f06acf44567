"""Spread and tag on mpe2, the package that defines them."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from mpe2 import simple_spread_v4, simple_tag_v4

from arena.envs.adapters.base import ReferenceEnv
from arena.envs.adapters.parallel import AdaptedParallel
from arena.games.particles.env import ParticleEnv
from arena.games.particles.parameters import SpreadParameters, TagParameters
from arena.games.particles.physics import World


class ReferenceParticles(ReferenceEnv, AdaptedParallel):
    def __init__(self, rules: SpreadParameters | TagParameters, kernel: ParticleEnv) -> None:
        if isinstance(rules, SpreadParameters):
            game = partial(
                simple_spread_v4.parallel_env, N=rules.agents, local_ratio=rules.local_ratio
            )
        else:
            game = partial(
                simple_tag_v4.parallel_env,
                num_adversaries=rules.chasers,
                num_good=rules.runners,
                num_obstacles=rules.obstacles,
            )
        build = partial(game, max_cycles=rules.horizon, continuous_actions=rules.continuous)
        self._kernel = kernel
        super().__init__("mpe2", build, kernel.spec)

    def mirror(self, instances: Sequence[Any]) -> ParticleEnv:
        worlds = [instance.unwrapped.world for instance in instances]
        position = [[entity.state.p_pos for entity in world.entities] for world in worlds]
        velocity = [[agent.state.p_vel for agent in world.agents] for world in worlds]
        self._kernel.start_from(World(np.array(position), np.array(velocity)))
        return self._kernel
