"""Groups of training seeds over all leaderboards, as a table and a verdict."""

from arena.report.tables import ABSENT, MARKS, Table, in_words, one_line
from arena.tournament.summary import GroupRow, Interval, Summary

MOST_NAMED = 4


def label(row: GroupRow) -> str:
    return one_line(row.name) + " †" * row.other_rules


def verdict(summary: Summary) -> str:
    best, *others = summary.groups
    if not others:
        return f"{label(best)} has no other algorithm to be compared with."
    level = [label(row) for row in others if row.iqm.high >= best.iqm.low]
    if not level:
        return f"{label(best)} is the best overall: its interval lies above all the others."
    rivals = in_words(level) if len(level) <= MOST_NAMED else f"{len(level)} others"
    those = "those" if len(level) > 1 else "that"
    return (
        f"No algorithm is shown to be the best: the interval of {label(best)} "
        f"overlaps {those} of {rivals}."
    )


def table(summary: Summary) -> Table | None:
    if not summary.groups:
        return None

    def show(interval: Interval | None) -> str:
        if interval is None:
            return ABSENT
        return f"{interval.value:z.2f} [{interval.low:z.2f}, {interval.high:z.2f}]"

    best = summary.groups[0].name
    rows = [
        [label(row), str(row.runs), *map(show, (row.iqm, row.mean, row.improvement.get(best)))]
        for row in summary.groups
    ]
    sentences = [
        "Scores are scaled from 0 (worst entrant) to 1 (best) on each leaderboard. IQM is their "
        "interquartile mean."
    ]
    if any(row.runs > 1 for row in summary.groups):
        sentences.append("The 95% intervals allow for the luck of training seeds and of episodes.")
    if any(row.runs == 1 for row in summary.groups):
        sentences.append(
            "With one run, the 95% interval allows only for the luck of episodes, and says nothing "
            "about another training run."
        )
    if any(row.other_rules for row in summary.groups):
        sentences.append(f"† {MARKS['†']}.")
    header = ["Algorithm", "Runs", "IQM", "Mean", f"P(beats {one_line(best)})"]
    return Table("Overall", " ".join(sentences), header, rows)
