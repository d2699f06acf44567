"""Who plays against whom in an outside environment, and how its rewards count."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from arena import noise
from arena.envs.base import BatchEnv

SAMPLE_EPISODES = 64
SAMPLE_STEPS = 1000
ENOUGH = 10
"""Steps that pay. Independent rewards of 1 and -1 would fit a pattern so often once in 1,000."""


class Scoring(NamedTuple):
    sides: Mapping[str, int] | None = None
    """By agent's name or kind. None: adversaries, if it has any, against the rest."""
    shared: bool = False
    """Whether all of a side are paid the same reward, which counts once."""
    winner: bool = False
    """Whether the side with the higher return wins."""
    doubt: str | None = None
    """Why play did not settle the above."""


def _sample(env: BatchEnv) -> list[np.ndarray]:
    """The rewards [T, N] of random episodes, until they are enough or plainly each seat's own."""
    spec, episodes, left = env.spec, [], SAMPLE_STEPS
    for seed in np.arange(SAMPLE_EPISODES)[:, None]:
        env.reset(seed)
        rewards = []
        for time in range(min(spec.horizon, left)):
            _, legal, active = env.observe()
            assert legal is not None and active is not None
            draws = noise.uniforms(noise.seat_keys(seed, len(spec.seats), time), spec.action_size)
            if spec.bounds is None:
                actions = (draws * legal).argmax(axis=-1) * active
            else:
                low, high = np.array(spec.bounds, np.float32)
                actions = (low + (high - low) * draws) * active[..., None]
            feedback = env.step(actions)
            rewards.append(feedback.rewards[0])
            if feedback.terminated[0] or feedback.truncated[0]:
                break
        episodes.append(np.array(rewards))
        left -= len(rewards)
        if not left or not (spec.turn_based or _may_be_tied(np.concatenate(episodes))):
            break
    return episodes


def _teams(rewards: np.ndarray) -> np.ndarray:
    """int64 [N]: the same number, counted from 0, for seats that were always paid alike."""
    alike = np.isclose(rewards[:, :, None], rewards[:, None]).all(axis=0)
    return np.unique(alike.argmax(axis=1), return_inverse=True)[1]


def _cancel(rewards: np.ndarray, teams: np.ndarray) -> bool:
    """Whether each row of `rewards` adds up to zero, over the seats or else over the teams."""
    once = rewards[:, np.unique(teams, return_index=True)[1]]
    slack = 1e-5 * np.abs(rewards).max()
    return any(np.abs(paid.sum(axis=1)).max() <= slack for paid in (rewards, once))


def _may_be_tied(rewards: np.ndarray) -> bool:
    teams = _teams(rewards)
    return not teams.any() or _cancel(rewards, teams)


def work_out(env: BatchEnv) -> Scoring:
    """What random play shows of the scoring of `env`, whose seats must get their own rewards."""
    names = [seat.name for seat in env.spec.seats]
    episodes = _sample(env)
    rewards, returns = np.concatenate(episodes), np.array([each.sum(axis=0) for each in episodes])
    teams, paying = _teams(rewards), int(rewards.any(axis=1).sum())
    alike = not teams.any()
    opposed = not alike and _cancel(returns if env.spec.turn_based else rewards, teams)

    if (alike or opposed) and paying < ENOUGH:
        return Scoring(doubt=f"only {paying} of {len(rewards):,} random steps were rewarded")
    if alike:  # a wage that never varies says nothing about whose deeds it pays for
        return Scoring(shared=bool(np.ptp(rewards)))
    if opposed:
        stakes = np.unique(np.abs(returns[:, 0][returns[:, 0] != 0]).round(6))
        only_at_end = not any(each[:-1].any() for each in episodes)
        winner = teams.max() == 1 and only_at_end and len(stakes) == 1
        sides = dict(zip(names, teams.tolist(), strict=True))
        return Scoring(sides, shared=len(set(teams)) < len(teams), winner=bool(winner))
    pair = env.spec.turn_based and len(names) == 2 and np.ptp(returns, axis=0).all()
    if pair and np.corrcoef(returns.T)[0, 1] < -0.8:
        return Scoring(doubt="one agent gains when the other loses, but not by as much")
    return Scoring()
