"""Whole episodes of random play: resets, steps, rewards, observations and legal actions."""

from collections.abc import Iterator
from contextlib import ExitStack
from typing import NamedTuple

import numpy as np

from arena.policies.random import RandomPolicy
from arena.rollout import rollout
from arena.scenario import load_scenario
from arena.tournament.batches import batch_size
from benchmarks.setting import Setting
from benchmarks.table import Row, Target
from benchmarks.timing import Peer, clocked, one_core


class Game(NamedTuple):
    name: str
    package: str | None
    """The one that defines the game, if it can be installed."""
    target: Target | None = None
    jax_batches: tuple[int, ...] = ()
    jax_target: Target | None = None


GAMES = (
    Game("spread", "mpe2", Target("at least", 1000), (64, 4, 16, 256, 1024), Target("at least", 5)),
    Game("foraging", "lbforaging", Target("at least", 300)),
    Game("overcooked-ring", None, None, (256, 16, 64, 1024, 4096), Target("at least", 3)),
    Game("2s3z", "SMAClite", Target("at least", 100), (16, 4, 64), Target("at least", 1)),
    Game("mmm2", "SMAClite", Target("at least", 100)),
    Game("27m_vs_30m", "SMAClite"),
    Game("bane_vs_bane", "SMAClite"),
)


def episodes(name: str) -> Iterator[int]:
    """A tournament's batch, again and again. Its actions are drawn once, in the warm-up."""
    env = load_scenario(name).make_env()
    seeds = np.arange(batch_size(env, []))
    plan = [step.actions for step in rollout(env, [RandomPolicy(env.spec)], 0, seeds)]
    while True:
        env.reset(seeds)
        env.observe()
        for actions in plan:
            feedback = env.step(actions)
            env.observe()
            if (over := feedback.terminated | feedback.truncated).any():
                env.keep(np.flatnonzero(~over))
        yield sum(map(len, plan))


@one_core()
def compare(game: Game, setting: Setting) -> list[Row]:
    with ExitStack() as stack:
        package = jax = None
        if game.package and (game.package != "SMAClite" or setting.smaclite):
            peer = Peer("packages", game.name, path=setting.smaclite or "")
            package = stack.enter_context(peer).side()
        if game.jax_batches:
            jax, jax_name = setting.jax_play(stack, game.jax_batches, game.name)
        # One battle of a large map takes SMAClite seconds.
        pace = setting.pace if game.target or game.jax_target else setting.pace._replace(rounds=1)
        ours, theirs, jitted = pace.rates(clocked(episodes(game.name)), package, jax)
    row, rows = Row(f"`{game.name}` kernel", ours), []
    if game.package:
        rows.append(row._replace(peer=game.package, theirs=theirs, target=game.target))
    if game.jax_batches:
        rows.append(row._replace(peer=jax_name, theirs=jitted, target=game.jax_target))
    return rows


def measure(setting: Setting) -> list[Row]:
    return [row for game in GAMES for row in compare(game, setting)]
