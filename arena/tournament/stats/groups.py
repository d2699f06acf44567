"""Comparing algorithms, each a group of training seeds, over one or more leaderboards.

This follows Agarwal et al. 2021 (rliable) and Gorsane et al. 2022 (marl-eval): min-max normalised
scores, their interquartile mean, and a bootstrap that resamples runs within each task.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from arena.tournament.stats.intervals import RISK
from arena.tournament.summary import GroupRow, Interval, Leaderboard

RESAMPLES = 2000
FEW_RUNS = 5
MOST_RIVALS = 12
"""Each group is set against this many of the best, so that cost grows only with the groups."""

Runs = list[tuple[np.ndarray, np.ndarray]]
"""For each task, the normalised scores [runs] of one group, and their standard errors."""


def interquartile_mean(tasks: Sequence[np.ndarray]) -> np.ndarray:
    """[...] from each task's scores [..., runs]. Tasks weigh the same, whatever their runs."""
    scores = np.concatenate(tasks, axis=-1)
    shares = np.concatenate([np.full(task.shape[-1], 1 / task.shape[-1]) for task in tasks])
    ranking = scores.argsort(axis=-1)
    ends = (shares / len(tasks))[ranking].cumsum(axis=-1).clip(0.25, 0.75)
    inside = np.diff(ends, prepend=0.25)
    return 2 * (inside * np.take_along_axis(scores, ranking, axis=-1)).sum(axis=-1)


def improvement(own: Sequence[np.ndarray], other: Sequence[np.ndarray]) -> np.ndarray:
    """[...]: the probability that a run of `own` beats a run of `other`, averaged over tasks."""
    leads = (
        np.sign(mine[..., :, None] - theirs[..., None, :]).mean(axis=(-2, -1))
        for mine, theirs in zip(own, other, strict=True)
    )
    return 0.5 + np.mean(list(leads), axis=0) / 2


def _resample(runs: Runs, random: np.random.Generator) -> list[np.ndarray]:
    """Each task's scores [1 + RESAMPLES, runs]: as seen, then with runs and episodes redrawn."""
    tasks = []
    for scores, errors in runs:
        drawn = random.integers(len(scores), size=(RESAMPLES, len(scores)))
        tasks.append(np.vstack([scores, random.normal(scores[drawn], errors[drawn])]))
    return tasks


def _interval(values: np.ndarray) -> Interval:
    low, high = np.quantile(values[1:], [RISK / 2, 1 - RISK / 2])
    return Interval(value=values[0], low=low, high=high)


def compare(groups: Mapping[str, Runs]) -> list[GroupRow]:
    """The groups by interquartile mean, best first."""
    random = np.random.default_rng(0)
    drawn = {name: _resample(groups[name], random) for name in sorted(groups)}
    iqms = {name: _interval(interquartile_mean(tasks)) for name, tasks in drawn.items()}
    ranked = sorted(drawn, key=lambda name: -iqms[name].value)
    return [
        GroupRow(
            name=name,
            runs=min(task.shape[1] for task in drawn[name]),
            iqm=iqms[name],
            mean=_interval(np.mean([task.mean(axis=1) for task in drawn[name]], axis=0)),
            improvement={
                other: _interval(improvement(drawn[name], drawn[other]))
                for other in ranked[:MOST_RIVALS]
                if other != name
            },
        )
        for name in ranked
    ]


def compare_groups(
    tasks: Sequence[tuple[Leaderboard, Mapping[str, str]]],
) -> tuple[list[GroupRow], list[str]]:
    """Standings and notes, from each leaderboard and its entrants' groups. Others stand alone."""
    groups: dict[str, Runs] = {}
    marked = set()
    for board, group_of in tasks:
        scores = [standing.mean_score for standing in board.standings]
        floor, span = min(scores), np.ptp(scores) or 1
        members: dict[str, dict[str, tuple[float, float]]] = {}
        for row in board.standings:
            group = group_of.get(row.name, row.name)
            runs = members.setdefault(group, {})
            if row.other_rules:
                marked.add(group)
            # By key, since a copy of a run is not another run.
            runs[board.seating.entrants[row.name]] = (row.mean_score - floor, row.paired_error)
        for group, runs in members.items():
            means, errors = np.array(list(runs.values())).T / span
            groups.setdefault(group, []).append((means, errors))

    notes = []
    if absent := sorted(name for name, runs in groups.items() if len(runs) < len(tasks)):
        notes.append(f"Not compared overall, being absent from a leaderboard: {', '.join(absent)}.")
    standings = compare({name: runs for name, runs in groups.items() if name not in absent})
    declared = {group for _, group_of in tasks for group in group_of.values()}
    if few := sorted(declared.intersection(row.name for row in standings if row.runs < FEW_RUNS)):
        notes.append(
            f"With fewer than {FEW_RUNS} training seeds, an interval understates how much "
            f"another training run could differ: {', '.join(few)}."
        )
    return [row.model_copy(update={"other_rules": row.name in marked}) for row in standings], notes
