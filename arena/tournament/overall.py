"""The overall table: groups of training seeds, over all the leaderboards of a tournament."""

from collections.abc import Mapping, Sequence

import numpy as np

from arena.tournament.schedule import Sampling
from arena.tournament.stats.groups import Bounded, Runs, compare
from arena.tournament.stats.rating import places
from arena.tournament.summary import GroupRow, Interval, Leaderboard

FEW_RUNS = 5


def compare_groups(
    tasks: Sequence[tuple[Leaderboard, Mapping[str, str]]],
) -> tuple[list[GroupRow], list[str]]:
    """Rows and notes, from each leaderboard and its entrants' groups. Others stand alone."""
    groups: dict[str, list[Runs]] = {}
    marked = set()
    for board, group_of in tasks:
        scores = np.array([row.mean_score for row in board.standings])
        # Scaling up differences that are only rounding would make a winner of them.
        span = np.ptp(scores) if places(scores).any() else np.inf
        members: dict[str, dict[str, tuple[float, float, int]]] = {}
        sampling = board.sampling or Sampling.of_panel(board.seating)
        for row, lead in zip(board.standings, scores - scores.min(), strict=True):
            group, key = group_of.get(row.name, row.name), board.seating.entrants[row.name]
            if row.other_rules:
                marked.add(group)
            run = lead / span, row.paired_error / span, sampling.members[key].behaviour
            members.setdefault(group, {})[key] = run  # a copy of a run is not another run
        for group, runs in members.items():
            groups.setdefault(group, []).append(Runs(*np.array(list(runs.values())).T))

    def interval(bounded: Bounded) -> Interval:
        return Interval(**bounded._asdict())

    absent = sorted(name for name, runs in groups.items() if len(runs) < len(tasks))
    rows = [
        GroupRow(
            name=name,
            runs=runs,
            other_rules=name in marked,
            iqm=interval(iqm),
            mean=interval(mean),
            improvement={other: interval(chance) for other, chance in chances.items()},
        )
        for name, runs, iqm, mean, chances in compare(
            {name: runs for name, runs in groups.items() if name not in absent}
        )
    ]
    notes = []
    if absent:
        notes.append(f"Not compared overall, being absent from a leaderboard: {', '.join(absent)}.")
    declared = {group for _, group_of in tasks for group in group_of.values()}
    if few := sorted(declared.intersection(row.name for row in rows if row.runs < FEW_RUNS)):
        notes.append(
            f"Fewer than {FEW_RUNS} training seeds say little about how much another training run "
            f"could differ: {', '.join(few)}."
        )
    return rows, notes
