"""Comparing algorithms, each a group of training seeds, over one or more leaderboards.

This follows Agarwal et al. 2021 (rliable) and Gorsane et al. 2022 (marl-eval): min-max normalised
scores, their interquartile mean, and a bootstrap that resamples runs within each task. With a
handful of runs the bootstrap's percentiles are too narrow, so its spread sets a t interval instead.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtri, stdtrit

from arena.tournament.stats.intervals import RISK

RESAMPLES = 2000
MOST_RIVALS = 12
"""Each group is set against this many of the best, so that cost grows only with the groups."""


class Runs(NamedTuple):
    """One group on one task. Arrays are [runs]."""

    scores: np.ndarray
    errors: np.ndarray
    behaviours: np.ndarray | None = None
    """Equal for near-copies, which have the same luck in their episodes."""


class _Group(NamedTuple):
    tasks: Sequence[Runs]
    drawn: list[np.ndarray]
    """Each task's resamples."""


class Bounded(NamedTuple):
    value: float
    low: float
    high: float


class Comparison(NamedTuple):
    name: str
    runs: int
    iqm: Bounded
    mean: Bounded
    improvement: dict[str, Bounded]


def interquartile_mean(tasks: Sequence[np.ndarray]) -> np.ndarray:
    """[...] from each task's scores [..., runs]. Tasks weigh the same, whatever their runs."""
    scores = np.concatenate(tasks, axis=-1)
    shares = np.concatenate([np.full(task.shape[-1], 1 / task.shape[-1]) for task in tasks])
    ranking = scores.argsort(axis=-1)
    ends = (shares / len(tasks))[ranking].cumsum(axis=-1).clip(0.25, 0.75)
    inside = np.diff(ends, prepend=0.25)
    return 2 * (inside * np.take_along_axis(scores, ranking, axis=-1)).sum(axis=-1)


def improvement(own: np.ndarray, other: np.ndarray, doubts: tuple[Any, Any] = (0, 0)) -> np.ndarray:
    """[...]: how often one of the scores `own` [..., runs] beats one of `other`.

    Two that are no further apart than their `doubts` together tie, which counts half.
    """
    wins = _outscores(own - doubts[0], other + doubts[1])
    return 0.5 + (wins - _outscores(other - doubts[1], own + doubts[0])) / 2


def _outscores(own: np.ndarray, other: np.ndarray) -> np.ndarray:
    """The share of pairs that `own` wins outright. Sorting finds it without listing the pairs."""
    size = own.shape[-1]
    is_other = np.concatenate([own, other], axis=-1).argsort(axis=-1, kind="stable") >= size
    return (is_other.cumsum(axis=-1) * ~is_other).sum(axis=-1) / (size * other.shape[-1])


def _resample(runs: Runs, random: np.random.Generator) -> np.ndarray:
    """[1 + RESAMPLES, runs]: the scores as seen, and then with runs and episodes redrawn."""
    scores, errors, behaviours = runs
    drawn = random.integers(len(scores), size=(RESAMPLES, len(scores)))
    luck = random.normal(size=drawn.shape)
    if behaviours is not None:
        luck = luck[:, np.unique(behaviours, return_inverse=True)[1]]
    return np.vstack([scores, np.take_along_axis(scores + errors * luck, drawn, axis=1)])


def _on_scale(value: float, low: float, high: float) -> Bounded:
    return Bounded(*np.clip([value, min(low, value), max(high, value)], 0, 1).tolist())


def _t_interval(values: np.ndarray, runs: int) -> Bounded:
    """Resampling n runs shows only (n - 1) / n of their variance. One run shows only its error."""
    factor = (
        stdtrit(runs - 1, RISK / 2) * np.sqrt(runs / (runs - 1)) if runs > 1 else ndtri(RISK / 2)
    )
    width = -factor * values[1:].std()
    return _on_scale(values[0], values[0] - width, values[0] + width)


def _chance_interval(own: _Group, other: _Group) -> Bounded:
    """The probability of improvement, averaged over tasks.

    Runs that the episodes cannot tell apart tie, or else luck would decide between equal groups.
    Five wins of five resample to certainty, so the interval is no narrower than Wilson's.
    """
    z = -ndtri(RISK / 2)
    pairs = list(zip(own.tasks, other.tasks, strict=True))
    chance = float(
        np.mean([improvement(a.scores, b.scores, (z * a.errors, z * b.errors)) for a, b in pairs])
    )
    values = np.mean(list(map(improvement, own.drawn, other.drawn)), axis=0)
    low, high = np.quantile(values[1:], [RISK / 2, 1 - RISK / 2])
    sizes = ((len(a.scores), len(b.scores)) for a, b in pairs)
    if runs := sum(min((size for size in pair if size > 1), default=0) for pair in sizes):
        pull = z**2 / runs
        width = np.sqrt(pull * chance * (1 - chance) + pull**2 / 4)
        low = min(low, (chance + pull / 2 - width) / (1 + pull))
        high = max(high, (chance + pull / 2 + width) / (1 + pull))
    return _on_scale(chance, low, high)


def compare(groups: Mapping[str, Sequence[Runs]]) -> list[Comparison]:
    """The groups by interquartile mean, best first, from their normalised scores on each task."""
    random = np.random.default_rng(0)
    drawn = {name: [_resample(runs, random) for runs in groups[name]] for name in sorted(groups)}
    sizes = {name: sorted(len(each.scores) for each in runs) for name, runs in groups.items()}
    fewest = {name: next((size for size in own if size > 1), 1) for name, own in sizes.items()}
    iqms = {name: _t_interval(interquartile_mean(drawn[name]), fewest[name]) for name in drawn}
    ranked = sorted(drawn, key=lambda name: -iqms[name].value)
    return [
        Comparison(
            name,
            sizes[name][0],
            iqms[name],
            _t_interval(np.mean([task.mean(axis=1) for task in drawn[name]], axis=0), fewest[name]),
            {
                other: _chance_interval(
                    *(_Group(groups[each], drawn[each]) for each in (name, other))
                )
                for other in ranked[:MOST_RIVALS]
                if other != name
            },
        )
        for name in ranked
    ]
