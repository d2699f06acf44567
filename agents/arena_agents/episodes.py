"""Played episodes as tensors for learners."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from arena.envs.spec import Spec
from arena.rollout import Step, Totals
from arena_agents.networks.layers import MASKED, Packing, round_size
from arena_agents.team import Team


class Episodes(NamedTuple):
    """S moments, episode after episode, so that row + 1 follows row. Nothing is padded in time.

    An episode of L steps has L + 1 rows. The last holds the final observation, and no action.
    """

    time: Tensor
    """int64 [S]."""
    steps_left: Tensor
    """int64 [S], 0 in an episode's last row."""
    state: Tensor
    """float32 [S, state size], or [S, 0] if no critic needs it."""
    obs: Tensor
    """float32 [S, N, O], perhaps cut down to what can change. Any summary of history follows."""
    legal: Tensor
    """bool [S, N, A]."""
    has_future: Tensor
    """bool [S, N]: false once the game has ended or the seat has left, but not at a time limit."""
    acted: Tensor
    """bool [S, N]: whether anyone chose an action for the seat."""
    own: Tensor
    """bool [S, N]: whether the learner did."""
    actions: Tensor
    """int64 [S, N], or float32 [S, N, A] before clipping."""
    last_actions: Tensor
    """As policies were given them."""
    behaviour: Tensor
    """What each action was drawn from: log-probabilities [S, N, A], or mean and std [S, N, 2A]."""
    rewards: Tensor
    """float32 [S, N]."""
    modelled: Tensor
    """int64 [S, N, K]: the seats that each seat makes predictions about, or -1."""

    def take(self, rows: Tensor) -> "Episodes":
        return Episodes._make(part.index_select(0, rows) for part in self)

    def of_seats(self, seats: list[int]) -> "Episodes":
        if len(seats) == self.obs.shape[1]:
            return self
        return Episodes(*self[:3], *(part[:, seats] for part in self[3:]))

    def starts(self) -> Tensor:
        """The first row of each episode."""
        return (self.time == 0).nonzero().squeeze(1)

    def whole(self, starts: Tensor) -> "Episodes":
        """The episodes that begin at the rows `starts`, in that order."""
        spans = self.steps_left[starts] + 1
        new_starts = spans.cumsum(0) - spans
        shifts = (starts - new_starts).repeat_interleave(spans)
        return self.take(torch.arange(len(shifts), device=starts.device) + shifts)

    def padded(self, rows: Tensor) -> Tensor:
        """`rows`, made up to a round size with the last row, in which nobody acts."""
        missing = round_size(len(rows)) - len(rows)
        return torch.cat([rows, rows.new_full((missing,), len(self.time) - 1)])

    def pack(self, starts: Tensor, final: bool) -> tuple[Tensor, Packing]:
        """The rows of some episodes in time order, longest first, for a recurrent network.

        `final` says whether to include each episode's last row.
        """
        lengths, order = (self.steps_left[starts] + final).sort(descending=True, stable=True)
        times = torch.arange(int(lengths[0]), device=starts.device)[:, None]
        running = times < lengths
        rows = (starts[order] + times)[running]
        present, later = self.has_future[rows], rows[len(starts) :]
        any_joins = (present[len(starts) :] & ~self.has_future[later - 1]).any()
        return rows, Packing(running.sum(dim=1).tolist(), present if any_joins else None)


def cut_down(steps: Iterable[Step], columns: np.ndarray) -> Iterator[Step]:
    """`steps` with only some `columns` of their observations, so that the rest is freed at once."""
    for step in steps:
        if len(columns) == step.after.obs.shape[-1]:
            yield step
            continue
        before, after = (
            moment._replace(obs=moment.obs.take(columns, axis=-1))
            for moment in (step.before, step.after)
        )
        yield step._replace(before=before, after=after)


def _behaviour(step: Step, continuous: bool) -> np.ndarray:
    """The outputs that the step's actions were drawn from, padded to the widest seat."""
    dense = np.zeros((*step.before.active.shape, 1 + continuous, step.before.legal.shape[-1]), "f4")
    by_row = dense.reshape(-1, *dense.shape[2:])
    for _, rows, outputs in step.decisions:
        for part, name in enumerate(("action", "action_std") if continuous else ("logits",)):
            if name in outputs:
                by_row[rows, part, : outputs[name].shape[1]] = outputs[name]
    return dense.reshape(*dense.shape[:2], -1)


def _rewards(step: Step, spec: Spec, shaping: float) -> np.ndarray:
    """[B, N]: what is learnt from. A side with a common reward shares its shaping too."""
    rewards, hints = step.feedback.rewards, step.feedback.shaping
    if hints is None or not shaping:
        return rewards
    if spec.common_reward:
        hints = hints @ (spec.sides[:, None] == spec.sides)
    return rewards + shaping * hints


def _modelled(team: Team, slots: np.ndarray | None, rows: int, count: int) -> np.ndarray:
    table = np.full((rows, len(team.spec.seats), count), -1)
    for seat in team.seats if count else ():
        others = team.spec.modelled_seats(seat, slots, count)
        table[:, seat, : others.shape[-1]] = others
    return table


def _fold_duel(episodes: Episodes, own: np.ndarray, with_enemy: bool) -> Episodes:
    """Each side of a duel in which the learner has a seat, as an episode of the first side.

    `own`, bool [S, N], marks its seats. `with_enemy` keeps the other side's seats, after those.
    """
    first_side = episodes.modelled.chunk(2, dim=1)[0]
    episodes = episodes._replace(modelled=first_side.repeat(1, 2, 1))
    sides, half = [], own.shape[1] // 2
    for seats in (torch.arange(2 * half), torch.arange(2 * half).roll(half)):
        side = episodes.take(torch.from_numpy(own)[:, seats[:half]].any(dim=1).nonzero()[:, 0])
        kept = seats if with_enemy else seats[:half]
        sides.append((*side[:3], *(part.index_select(1, kept) for part in side[3:])))
    return Episodes._make(map(torch.cat, zip(*sides, strict=True)))


def _with_history(obs: np.ndarray, steps: Sequence[Step], starts: np.ndarray) -> np.ndarray:
    """`obs` [S, N, O], followed by the summaries of history that the learner gave out.

    An episode's last row, in which nobody acts, keeps the summary of the one before.
    """
    given = [(step, made) for step in steps for made in step.decisions if "history" in made.outputs]
    if not given:
        return obs
    seats, width = obs.shape[1:]
    whole = np.zeros((len(obs), seats, width + given[0][1].outputs["history"].shape[1]), "f4")
    whole[..., :width] = obs
    for step, made in given:
        episode, seat = np.divmod(made.rows, seats)
        whole[starts[step.episodes[episode]] + step.time, seat, width:] = made.outputs["history"]
    last = np.append(starts[1:], len(obs)) - 1
    whole[last, :, width:] = whole[last - 1, :, width:]
    return whole


def gather_episodes(
    steps: Sequence[Step],
    totals: Totals,
    team: Team,
    own: np.ndarray,
    greedy: np.ndarray,
    models: bool,
    shaping: float,
) -> Episodes:
    """Rearrange a whole rollout.

    `own` and `greedy`, bool [B, N], mark the seats of the learner and of policies that do not
    sample. `models` says whether to record whom each seat predicts, and `shaping` is the weight of
    the game's shaping rewards.
    """
    spec, spans = team.spec, totals.lengths + 1
    starts = np.cumsum(spans) - spans
    episode = np.repeat(np.arange(len(spans)), spans)
    time = np.arange(spans.sum()) - starts[episode]
    steps_left = totals.lengths[episode] - time
    rows = np.concatenate([starts[step.episodes] + step.time for step in steps])

    def at_steps(parts: Sequence[np.ndarray]) -> np.ndarray:
        whole = np.zeros((len(time), *parts[0].shape[1:]), parts[0].dtype)
        whole[rows] = np.concatenate(parts)
        return whole

    def at_moments(field: str) -> np.ndarray:
        first = getattr(steps[0].before, field)
        whole = np.empty((len(time), *first.shape[1:]), first.dtype)
        whole[starts] = first
        whole[rows + 1] = np.concatenate([getattr(step.after, field) for step in steps])
        return whole

    acted = at_steps([step.before.active for step in steps])
    timed_out = at_steps([step.after.in_game & step.feedback.truncated[:, None] for step in steps])
    slots = None if steps[0].before.slots is None else at_moments("slots")
    has_state = steps[0].before.state is not None
    arrays = {
        "time": time,
        "steps_left": steps_left,
        "state": at_moments("state") if has_state else np.empty((len(time), 0), np.float32),
        "obs": _with_history(at_moments("obs"), steps, starts),
        "legal": at_moments("legal"),
        "has_future": acted | np.roll(timed_out, 1, axis=0),
        "acted": acted,
        "own": acted & own[episode],
        "actions": at_steps([step.draws for step in steps]),
        "last_actions": at_moments("last_actions"),
        "behaviour": at_steps([_behaviour(step, spec.continuous) for step in steps]),
        "rewards": at_steps([_rewards(step, spec, shaping) for step in steps]).astype(np.float32),
        "modelled": _modelled(team, slots, len(time), team.modelled_count * models),
    }
    episodes = Episodes(**{name: torch.from_numpy(array) for name, array in arrays.items()})

    behaviour, certain = episodes.behaviour, torch.from_numpy(greedy[episode])[..., None]
    if spec.continuous:
        behaviour[..., spec.action_size :] *= ~certain
    else:
        not_taken = episodes.actions[..., None] != torch.arange(spec.action_size)
        behaviour.clamp_(min=MASKED)  # a co-player may rule actions out with -inf
        behaviour.copy_(masked_log_softmax(behaviour, episodes.legal & ~(certain & not_taken)))
    return _fold_duel(episodes, own[episode], team.models_enemy) if spec.mirrored else episodes


def masked_log_softmax(logits: Tensor, legal: Tensor) -> Tensor:
    return torch.where(legal, logits, MASKED).log_softmax(dim=-1)
