"""The wording and tables that the terminal, the page, Markdown and LaTeX all share.

Everything here is plain text. Each of those outputs escapes it in its own way.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from statistics import median
from typing import NamedTuple

from arena.terminal import printable
from arena.tournament.summary import Interval, Leaderboard, LeaderboardRow, ScenarioSummary, Summary

ABSENT = "–"  # noqa: RUF001
MARKS = {
    "†": "made for other rules",
    "‡": "mute: it cannot exchange messages with strangers",
    "*": "on the panel, so it also meets itself",
}


def decimals_for(margins: list[float]) -> int:
    """Enough for two digits of a typical interval."""
    typical = median(margins or [0])
    return min(max(1 - math.floor(math.log10(typical)), 0), 6) if typical > 1e-9 else 3


class Table(NamedTuple):
    title: str
    caption: str
    header: list[str]
    rows: list[list[str]]
    text_columns: tuple[int, ...] = (0,)
    """The rest hold numbers."""


def one_line(text: object) -> str:
    return printable(text).replace("\n", "\\n")


def percent(share: float | None) -> str:
    return ABSENT if share is None else f"{share:.1%}"


def table_of(title: str, caption: str, rows: list[dict[str, str]], text: set[str]) -> Table:
    """A table without the columns that have nothing in them."""
    header = [name for name in rows[0] if any(row[name] != ABSENT for row in rows)]
    columns = tuple(index for index, name in enumerate(header) if name in text)
    return Table(title, caption, header, [[row[name] for name in header] for row in rows], columns)


@dataclass(frozen=True)
class LeaderboardText:
    """One leaderboard in words and tables."""

    contest: ScenarioSummary
    board: Leaderboard

    @property
    def title(self) -> str:
        role = f", as {self.board.seating.role}" if len(self.contest.leaderboards) > 1 else ""
        return one_line(self.contest.name + role)

    @property
    def other(self) -> str:
        return "opponent" if self.board.seating.adversarial else "partner"

    @property
    def preposition(self) -> str:
        return "against" if self.board.seating.adversarial else "with"

    @cached_property
    def _decimals(self) -> int:
        return decimals_for([row.margin or 0 for row in self.board.standings])

    def number(self, value: float | None, sign: str = "") -> str:
        return ABSENT if value is None else f"{value:{sign}z.{self._decimals}f}"

    @cached_property
    def _marks(self) -> dict[str, str]:
        marks = {player.name: "†" * player.other_rules for player in self.contest.players}
        everyone_on_panel = all(row.on_panel for row in self.board.standings)
        for row in self.board.standings:
            marks[row.name] += "‡" * row.mute + "*" * (row.on_panel and not everyone_on_panel)
        return marks

    def label(self, name: str | None) -> str:
        """A name with its marks."""
        return ABSENT if name is None else f"{one_line(name)} {self._marks[name]}".rstrip()

    @property
    def legend(self) -> str:
        used = "".join(self._marks.values())
        return " ".join(f"{mark} {meaning}." for mark, meaning in MARKS.items() if mark in used)

    @property
    def meaning(self) -> str:
        seating, size = self.board.seating, len(self.board.panel)
        if seating.duel and seating.has_outcome:
            score = "the share of battles won, from both sides, with a draw as one half"
        elif seating.adversarial:
            score = "the return of its side"
        else:
            whose = "the team's return" if seating.common_reward else "the return of its own seat"
            score = f"{whose}, when the panel member holds the other seats"
        panel = f"each of a panel of {size}" if size > 1 else self.label(self.board.panel[0])
        return f"The rank measures play {self.preposition} {panel}. An entrant's score is {score}."

    @property
    def verdict(self) -> str:
        board = self.board
        if len(board.seating.players) == 1:
            return f"Played {board.standings[0].seeds:,} seeds. There is nobody to compare with."
        close = f"shown to be within {board.tolerance:g}"
        if not board.open_pairs:
            ending = f"every pair is separated or {close}."
        else:
            pairs = "1 pair is" if board.open_pairs == 1 else f"{board.open_pairs:,} pairs are"
            ending = f"{pairs} neither separated nor {close}."
        return {
            "settled": f"Settled: {ending}",
            "budget": f"The budget ended: {ending} A larger --budget continues from here.",
            "seeds": f"Played {board.standings[0].seeds:,} seeds, as asked: {ending}",
        }[board.stop]

    @staticmethod
    def rank_range(row: LeaderboardRow) -> str:
        alone = row.rank_low == row.rank_high
        return str(row.rank_low) if alone else f"{row.rank_low}{ABSENT}{row.rank_high}"

    def score(self, row: LeaderboardRow) -> str:
        spread = "" if row.margin is None else f" ± {self.number(row.margin)}"
        return self.number(row.mean_score) + spread

    def leaderboard(self) -> Table:
        duel = self.board.seating.duel
        rows = [
            {
                "Rank": str(row.rank),
                "Range": self.rank_range(row),
                "Entrant": self.label(row.name),
                "Score": self.score(row),
                "Won": percent(row.win_rate),
                "Drawn": percent(row.draw_rate if duel else None),
                "Return": f"{row.mean_return:.2f}" if duel else ABSENT,
                "Self-play": self.number(row.self_play),
                "mu": f"{row.mu:z.1f}",
                "sigma": f"{row.sigma:.1f}",
                "Seeds": f"{row.seeds:,}",
            }
            for row in self.board.standings
        ]
        caption = (
            "Rank follows OpenSkill's mu. Ranges hold together at 95%, and come from differences "
            "on shared seeds, so they are sharper than the 95% intervals on the scores."
        )
        return table_of("Leaderboard", f"{caption} {self.legend}".strip(), rows, {"Entrant"})

    def cross_play(self, margins: bool = True) -> Table:
        board = self.board
        rows = [
            [self.label(row.name)]
            + [
                self.number(mean)
                + (f" ± {self.number(width)}" if margins and width is not None else "")
                for mean, width in zip(means, widths, strict=True)
            ]
            for row, means, widths in zip(
                board.standings, board.cross_play, board.cross_play_margin, strict=True
            )
        ]
        caption = f"Each row's mean score {self.preposition} each column"
        caption += ", with its 95% interval." if margins else "."
        return Table("Cross-play", caption, ["Entrant", *map(self.label, board.panel)], rows)

    def partnership(self) -> Table:
        rows = [
            {
                "Entrant": self.label(row.name),
                "Self-play": self.number(row.self_play),
                "Cross-play": self.number(row.cross_play),
                "Gap": self.number(row.self_play_gap, "+"),
                f"As {self.other}": self.number(row.as_partner, "+"),
                "Worst score": self.number(row.worst_score),
                f"Worst {self.other}": self.label(row.worst_partner),
            }
            for row in self.board.standings
        ]
        caption = (
            f"The gap is self-play less the mean {self.preposition} others. “As {self.other}” is "
            f"how much more the others score {self.preposition} it than {self.preposition} "
            "other strangers."
        )
        return table_of(
            f"{self.other.capitalize()}s", caption, rows, {"Entrant", f"Worst {self.other}"}
        )

    def nash(self) -> Table | None:
        if self.board.nash_weights is None:
            return None
        weights = dict(zip(self.board.panel, self.board.nash_weights, strict=True))
        rows = [
            [self.label(row.name), str(row.nash_rank), self.number(row.nash_score)]
            for row in sorted(self.board.standings, key=lambda row: row.nash_rank or 0)
        ]
        mixture = ", ".join(
            f"{weight:.0%} {self.label(name)}" for name, weight in weights.items() if weight > 0.005
        )
        caption = (
            f"Scores against the hardest mixture of the panel ({mixture}). Entering near-copies "
            "of one entrant cannot sway this ranking."
        )
        return Table("Nash", caption, ["Entrant", "Nash rank", "Nash score"], rows)

    @property
    def cycles(self) -> list[str]:
        return [" beats ".join(map(self.label, [*loop, loop[0]])) for loop in self.board.cycles]

    def predictions(self) -> Table | None:
        if not (measured := self.board.predictions):
            return None
        discrete = measured[0].metric == "accuracy"
        show = percent if discrete else "{:z.3f}".format
        rows = [
            [
                *(self.label(each.entrant), self.label(each.partner)),
                *(show(each.value), show(each.baseline), f"{each.predictions:,}"),
            ]
            for each in measured
        ]
        metric, guess = ("Accuracy", "most frequent") if discrete else ("R²", "mean")
        subject = "its own side's" if self.board.seating.duel else "each co-player's"
        caption = (
            f"How well an entrant predicts {subject} actions. "
            f"The baseline always names the {guess} action."
        )
        header = ["Entrant", self.other.capitalize(), metric, "Baseline", "Predictions"]
        return Table("Prediction", caption, header, rows, (0, 1))


def leaderboard_texts(summary: Summary) -> list[LeaderboardText]:
    return [
        LeaderboardText(contest, board)
        for contest in summary.contests
        for board in contest.leaderboards
    ]


def all_notes(summary: Summary) -> list[str]:
    several = len(summary.contests) > 1
    notes = [
        f"{contest.name}: {note}" if several else note
        for contest in summary.contests
        for note in contest.notes
    ]
    return [one_line(note) for note in notes + summary.notes]


def group_label(name: str, other_rules: bool) -> str:
    return one_line(name) + " †" * other_rules


def overall(summary: Summary) -> Table | None:
    """The groups of training seeds, over all leaderboards."""
    if not summary.groups:
        return None

    def show(interval: Interval | None) -> str:
        if interval is None:
            return ABSENT
        return f"{interval.value:z.2f} [{interval.low:z.2f}, {interval.high:z.2f}]"

    best = summary.groups[0].name
    rows = [
        [
            group_label(row.name, row.other_rules),
            str(row.runs),
            *map(show, (row.iqm, row.mean, row.improvement.get(best))),
        ]
        for row in summary.groups
    ]
    caption = (
        "Scores are scaled from 0 (worst entrant) to 1 (best) on each leaderboard. IQM is their "
        "interquartile mean. The 95% intervals resample training seeds and episodes."
    )
    if any(row.other_rules for row in summary.groups):
        caption += f" † {MARKS['†']}."
    header = ["Algorithm", "Runs", "IQM", "Mean", f"P(beats {one_line(best)})"]
    return Table("Overall", caption, header, rows)
