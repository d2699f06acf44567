"""Jitted episodes of JaxMARL's environments, with random actions or a network's.

python -m benchmarks.peers.jaxmarl_play SCENARIO [gru|mlp WIDTH]
"""

import sys
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
import jaxmarl
from jaxmarl.environments.overcooked import overcooked_layouts
from jaxmarl.environments.smax import map_name_to_scenario

from benchmarks.timing import serve

Episodes = Callable[[jax.Array], Any]
"""From a key for each episode to the sums of what they computed."""


def make_env(name: str) -> Any:
    if name == "spread":
        return jaxmarl.make("MPE_simple_spread_v3")
    if name == "overcooked-ring":
        return jaxmarl.make("overcooked", layout=overcooked_layouts["coord_ring"])
    return jaxmarl.make("HeuristicEnemySMAX", scenario=map_name_to_scenario(name))


def random_play(env: Any, batch: int) -> Episodes:
    """`step_env` spares it the reset that `step` computes at every step."""
    shape = env.max_steps, batch, env.num_agents
    plan = jax.random.randint(jax.random.key(0), shape, 0, env.action_space(env.agents[0]).n)
    masked = "SMAX" in type(env).__name__

    def shown(obs: Any, state: Any) -> Any:
        return [obs[agent] for agent in env.agents], masked and env.get_avail_actions(state)

    def episode(actions: jax.Array, key: jax.Array) -> Any:
        def step(carry: Any, chosen: jax.Array) -> Any:
            state, seen = carry
            moves = dict(zip(env.agents, chosen, strict=True))
            obs, state, rewards, dones, _ = env.step_env(key, state, moves)
            # XLA would never compute observations that nothing depends on.
            seen = jax.tree.map(jnp.add, seen, shown(obs, state))
            return (state, seen), (sum(rewards.values()), dones["__all__"])

        obs, state = env.reset(key)
        (_, seen), feedback = jax.lax.scan(step, (state, shown(obs, state)), actions)
        return seen, feedback

    return partial(jax.jit(jax.vmap(episode, (1, 0))), plan)


class Actor(nn.Module):
    """The layers of the arena's `gru` and `mlp` actors."""

    kind: str
    width: int
    actions: int

    @nn.compact
    def __call__(self, memory: jax.Array, inputs: jax.Array) -> tuple[jax.Array, jax.Array]:
        hidden = nn.relu(nn.Dense(self.width)(inputs))
        if self.kind == "gru":
            memory, hidden = nn.GRUCell(self.width)(memory, hidden)
        else:
            hidden = nn.relu(nn.Dense(self.width)(hidden))
        return memory, nn.Dense(self.actions)(hidden)


def network_play(env: Any, batch: int, kind: str, width: int) -> Episodes:
    actor = Actor(kind, width, env.action_space(env.agents[0]).n)
    seats = jnp.eye(env.num_agents).repeat(batch, axis=0)
    blank = jnp.zeros((len(seats), width if kind == "gru" else 0))

    def rows(obs: Any) -> jax.Array:
        return jnp.hstack([jnp.concatenate([obs[agent] for agent in env.agents]), seats])

    def episodes(weights: Any, keys: jax.Array) -> jax.Array:
        def step(carry: Any, key: jax.Array) -> Any:
            obs, state, memory = carry
            memory, logits = actor.apply(weights, memory, rows(obs))
            chosen = jax.random.categorical(key, logits).reshape(env.num_agents, batch)
            moves = dict(zip(env.agents, chosen, strict=True))
            obs, state, rewards, _, _ = jax.vmap(env.step_env)(keys, state, moves)
            return (obs, state, memory), sum(rewards.values())

        start = (*jax.vmap(env.reset)(keys), blank)
        return jax.lax.scan(step, start, jax.random.split(keys[0], env.max_steps))[1].sum(axis=0)

    inputs = env.observation_space(env.agents[0]).shape[0] + env.num_agents
    weights = actor.init(jax.random.key(0), blank[:1], jnp.zeros((1, inputs)))
    return partial(jax.jit(episodes), weights)


def play(name: str, network: list[str], batch: int) -> Iterator[int]:
    env = make_env(name)
    if network:
        episodes = network_play(env, batch, network[0], int(network[1]))
    else:
        episodes = random_play(env, batch)
    keys = jax.random.split(jax.random.key(0), batch)
    while True:
        jax.block_until_ready(episodes(keys))
        yield batch * env.max_steps


if __name__ == "__main__":
    serve(partial(play, sys.argv[1], sys.argv[2:]))
