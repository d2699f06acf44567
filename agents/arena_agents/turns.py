"""Games in which seats wait for their turns, laid out so that no learner need know of waiting."""

import torch
from torch.nn import functional

from arena.envs.spec import Spec
from arena_agents.episodes import Episodes


def has_waiting(episodes: Episodes, spec: Spec) -> bool:
    """Whether seats wait: by the game's word, or as one acts again or is paid after a pause."""
    if spec.turn_based:
        return True
    idle = ~episodes.acted
    if not spec.common_reward and episodes.rewards[idle].any():
        return True
    resumes = episodes.acted & idle.roll(1, dims=0)
    stretches = resumes.cumsum(dim=0)[episodes.steps_left == 0]
    return bool((stretches.diff(dim=0, prepend=torch.zeros_like(stretches[:1])) > 1).any())


def by_turns(episodes: Episodes) -> Episodes:
    """An episode for each of the learner's seats, made of the moments at which that seat moved.

    A step then leads from one of its moves to its next, and pays all that came between, so it is
    discounted once a turn. A row still holds what every seat saw at that moment, for critics.
    """
    ends = episodes.steps_left == 0
    seats, rows = (episodes.own | ends[:, None]).T.nonzero().T
    moved = ~(ends[rows] & ends[rows].roll(1))  # an end straight after an end has no move before it
    seats, rows = seats[moved], rows[moved]

    last = ends[rows]
    finals = last.nonzero().squeeze(1)
    spans = finals.diff(prepend=finals.new_tensor([-1]))
    steps_left = finals.repeat_interleave(spans) - torch.arange(len(rows))
    before = episodes.rewards.double().cumsum(dim=0) - episodes.rewards
    rewards = (before[rows.roll(-1)] - before[rows]).float() * ~last[:, None]
    mine = functional.one_hot(seats, episodes.own.shape[1]).bool()
    turns = episodes.take(rows)
    return turns._replace(
        time=(spans - 1).repeat_interleave(spans) - steps_left,
        steps_left=steps_left,
        has_future=turns.has_future & mine,
        own=turns.own & mine,
        rewards=rewards,
    )
