"""A memory of what follows what, for games that show the other's last action.

It keeps counts of both players' actions by what came just before. Each way to pick an action from
those counts is an expert. An expert is scored by how well its pick, turned by each offset, has
lately foretold the other: so one that models the agent itself exposes an opponent who does too.
"""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

DEPTH = 4
CONTEXTS = (
    *((0, 0, False), (1, 0, False), (0, 1, False), (1, 1, False), (2, 0, False), (0, 2, False)),
    *((2, 1, False), (1, 2, False), (2, 2, False), (3, 0, False), (0, 3, False), (4, 0, False)),
    *((0, 4, False), (0, 1, True)),
)
"""How many of its own and the other's last actions each holds, and whether it tells odd steps."""
SUMS = (
    *(((), ()), ((1,), ()), ((), (1,)), ((0, 1), ()), ((), (0, 1)), ((0, 0, 1), ())),
    *(((), (0, 0, 1)), ((1,), (1,)), ((-1,), (1,)), ((1,), (-1,)), ((-1,), (-1,))),
    *(((2, -1), ()), ((), (2, -1)), ((), (-1,))),
)
"""Experts that need no counts: factors on its own and on the other's last actions, latest first."""
FAST_FADING = 0.7
SCORE_FADINGS = (0.75, 0.93, 0.985, 0.998)
SHARPNESS = 2.5
GROUPS = 7
"""For each player: all counts, recent counts, and all net of the action before. Then SUMS."""
MOST_ACTIONS = 5


def _padded(own: tuple[int, ...], other: tuple[int, ...], odd: int = 0) -> list[int]:
    return [*own, *[0] * (DEPTH - len(own)), *other, *[0] * (DEPTH - len(other)), odd]


class Tallies(nn.Module):
    """Over rows [B, ...]. It has nothing to learn."""

    def __init__(self, actions: int, shown_action: int) -> None:
        super().__init__()
        self.actions, self.shown = actions, shown_action
        places, starts = [], [0]
        for own, other, odd in CONTEXTS:
            values = [actions**digit for digit in range(own + other + 1)]
            places.append(_padded(tuple(values[:own]), tuple(values[own:-1]), odd * values[-1]))
            starts.append(starts[-1] + values[-1] * (1 + odd))

        def constant(value: object) -> Tensor:
            return nn.Buffer(torch.as_tensor(value, dtype=torch.float32), persistent=False)

        self.places, self.starts = constant(places), constant(starts[:-1])
        self.sums = constant([_padded(*factors) for factors in SUMS])
        self.fadings = constant([1, FAST_FADING] * 2)
        self.score_fadings = constant(SCORE_FADINGS)
        self.ids = nn.Buffer(torch.arange(actions), persistent=False)

        experts, horizons = len(CONTEXTS), len(SCORE_FADINGS)
        self.shapes = {
            "steps": (1,),
            "recent": (2 * DEPTH + 1,),
            "counts": (starts[-1], 4 * actions),
            "picks": (GROUPS, actions, experts),
            "scores": (GROUPS, horizons, actions * experts),
            "margins": (horizons, actions),
        }
        self.memory_size = sum(map(math.prod, self.shapes.values()))
        self.size = (GROUPS + 1) * horizons * (actions + 1) + (experts + horizons) * actions + 1

    def _rows(self, recent: Tensor) -> Tensor:
        """int64 [B, C, 4 A]: each context's row of the counts, as `gather` takes it."""
        rows = functional.linear(recent, self.places, self.starts).long()
        return rows[..., None].expand(-1, -1, 4 * self.actions)

    def _one_hot(self, numbers: Tensor) -> Tensor:
        return (numbers.long()[..., None] % self.actions == self.ids).float()

    def forward(
        self, obs: Tensor, seat: Tensor, last_action: Tensor, memory: Tensor
    ) -> tuple[Tensor, Tensor]:
        """The summary [B, size] and the next memory."""
        parts = memory.split([math.prod(shape) for shape in self.shapes.values()], dim=1)
        steps, recent, counts, picks, scores, margins = (
            part.unflatten(1, shape)
            for part, shape in zip(parts, self.shapes.values(), strict=True)
        )
        seen = obs[:, self.shown : self.shown + self.actions]
        other, own = seen.argmax(1, keepdim=True), last_action[:, None].clamp(min=0)
        started = seen.sum(1, keepdim=True)

        rows, played = self._rows(recent), self._one_hot(own[:, 0]) * started
        news = torch.stack([seen, seen, played, played], dim=1)[:, None]
        touched = counts.gather(1, rows).unflatten(2, (4, -1)) * self.fadings[:, None] + news
        counts = counts.scatter(1, rows, touched.flatten(2))

        # Scores are in standard deviations of what luck alone would give.
        by_offset = ((other - self.ids) % self.actions)[:, None, :, None].expand_as(picks)
        fading = self.score_fadings[:, None]
        gain = (1 - fading**2).sqrt() * self.actions / math.sqrt(self.actions - 1)
        scores = torch.addcmul(
            scores * fading, picks.gather(2, by_offset).flatten(2)[:, :, None], gain
        )
        margin = (self._one_hot(other - own) - 1 / self.actions) * started[..., None]
        margins = margins * fading + margin * gain

        older_own, older_other = recent[:, : DEPTH - 1], recent[:, DEPTH:-2]
        recent = torch.cat(
            [own.float(), older_own, other.float(), older_other, 1 - recent[:, -1:]], 1
        )
        now = counts.gather(1, self._rows(recent)).transpose(1, 2).unflatten(1, (4, -1))
        picks, steps = self._pick(now, recent), steps + 1

        shares = (now[:, 0] - now[:, 0].mean(1, keepdim=True)) / (
            now[:, 0].sum(1, keepdim=True) + 3
        )
        summary = (*self._vote(picks, scores), shares, margins.div(4).tanh(), steps / (steps + 50))
        kept = (steps, recent, counts, picks, scores, margins)
        return tuple(torch.cat([part.flatten(1) for part in each], 1) for each in (summary, kept))  # type: ignore[return-value]

    def _pick(self, counts: Tensor, recent: Tensor) -> Tensor:
        """[B, GROUPS, A, C] from `counts` [B, 4, A, C]: each expert's choice, less chance."""
        whole = counts[:, ::2]
        sums = self._one_hot(functional.linear(recent, self.sums)).transpose(1, 2)
        values = torch.cat([counts, whole - whole.roll(1, dims=2), sums[:, None]], dim=1)
        best = (values - values.amax(2, keepdim=True)).sign() + 1
        return best / best.sum(2, keepdim=True) - 1 / self.actions

    def _vote(self, picks: Tensor, scores: Tensor) -> tuple[Tensor, ...]:
        """What the best experts expect, and how good they are: in each group, and over all."""
        turned = torch.cat([picks.roll(offset, dims=2) for offset in range(self.actions)], dim=3)
        weights = (SHARPNESS * scores).softmax(dim=-1)
        votes, merit = weights @ turned.mT, (weights * scores).sum(-1, keepdim=True)
        lead = (SHARPNESS * merit).softmax(dim=1)
        votes = torch.cat([votes, (lead * votes).sum(1, keepdim=True)], dim=1)
        merit = torch.cat([merit, (lead * merit).sum(1, keepdim=True)], dim=1)
        trust = merit.square() / (merit.square() + 16)
        return 4 * votes * trust, 2 * trust - 0.5
