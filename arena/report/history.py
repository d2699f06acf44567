"""A training run's history: the scores of those entrants that are snapshots of one run."""

import re
from collections import Counter, defaultdict

from arena.report.leaderboard import LeaderboardText
from arena.report.tables import Table, one_line
from arena.tournament.summary import LeaderboardRow

Snapshots = list[tuple[int, LeaderboardRow]]
"""Training steps and rows, the earliest first."""


def histories(text: LeaderboardText) -> dict[str, Snapshots]:
    """By run. Snapshots have the same algorithm and seed on their cards, and names that differ
    only in a final number. Three with no number also make a history."""
    players = {each.name: each for each in text.contest.players}
    runs: dict[tuple, dict[int, LeaderboardRow]] = defaultdict(dict)
    for row in text.board.standings:
        if (player := players[row.name]).steps is not None:
            numbered = re.fullmatch(r"(.*?)[-_]?\d+", row.name)
            stem = numbered[1] if numbered else None
            runs[stem, player.algorithm, player.seed].setdefault(player.steps, row)
    kept = {run: rows for run, rows in runs.items() if len(rows) > 1 + (run[0] is None)}
    names = {run: one_line(run[0] or run[1] or "run") for run in kept}
    repeats = Counter(names.values())
    named = {
        name + f" ({run[1]}, seed {run[2]})" * (repeats[name] > 1): sorted(kept[run].items())
        for run, name in names.items()
    }
    return {one_line(name): named[name] for name in sorted(named)}


def table(text: LeaderboardText) -> Table | None:
    rows = [
        [
            run,
            f"{steps:,}",
            text.with_margin(row.mean_score, row.margin, text.score_mark(row)),
            text.rank_range(row),
        ]
        for run, snapshots in histories(text).items()
        for steps, row in snapshots
    ]
    caption = "Each snapshot's score, with its 95% interval, against the steps that it trained for."
    caption += f" {text.legend(''.join(map(text.score_mark, text.board.standings)))}".rstrip()
    return Table("History", caption, ["Run", "Steps", "Score", "Range"], rows) if rows else None
