"""One leaderboard as tables, with the labels and numbers that its sentences use too."""

from dataclasses import dataclass
from functools import cached_property

from arena.report.tables import ABSENT, MARKS, Table, decimals_for, one_line, percent, table_of
from arena.tournament.summary import Leaderboard, LeaderboardRow, ScenarioSummary, Summary

MOST_NAMED = 8
"""Of the players in a Nash mixture."""


@dataclass(frozen=True)
class LeaderboardText:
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

    @property
    def basis(self) -> str:
        return self.board.sampling.basis if self.board.sampling else "panel"

    @cached_property
    def _decimals(self) -> int:
        return decimals_for([row.margin or 0 for row in self.board.standings])

    def number(self, value: float | None, sign: str = "") -> str:
        return ABSENT if value is None else f"{value:{sign}z.{self._decimals}f}"

    def with_margin(self, value: float | None, margin: float | None, mark: str = "") -> str:
        spread = "" if value is None or margin is None else f" ± {self.number(margin)}"
        before, after = ("≈ ", mark[1:]) if mark.startswith("≈") else ("", mark)
        return before + self.number(value) + after + spread

    @cached_property
    def _marks(self) -> dict[str, str]:
        marks = {player.name: "†" * player.other_rules for player in self.contest.players}
        uneven = self.basis == "panel" and not all(row.on_panel for row in self.board.standings)
        for row in self.board.standings:
            marks[row.name] += "‡" * row.mute + "*" * (row.on_panel and uneven)
        return marks

    def label(self, name: str | None) -> str:
        """A name with its marks."""
        return ABSENT if name is None else f"{one_line(name)} {self._marks[name]}".rstrip()

    @cached_property
    def _most_seeds(self) -> int:
        return max(row.seeds for row in self.board.standings)

    def _corrected(self, row: LeaderboardRow) -> bool:
        """The first release corrected all the means of an entrant that stopped early."""
        return self.board.sampling is None and row.seeds < self._most_seeds

    def score_mark(self, row: LeaderboardRow) -> str:
        return "≈" * (row.adjusted or self._corrected(row))

    @cached_property
    def _trained_with(self) -> dict[str, set[str]]:
        panel = set(self.board.panel)
        return {each.name: panel.intersection(each.trained_with) for each in self.contest.players}

    def cell_mark(self, row: LeaderboardRow, partner: str) -> str:
        return "≈" * self._corrected(row) + "§" * (partner in self._trained_with[row.name])

    def legend(self, more: str = "") -> str:
        """What the marks on names mean, and any `more`."""
        used = "".join(self._marks.values()) + more
        return " ".join(f"{mark} {meaning}." for mark, meaning in MARKS.items() if mark in used)

    @property
    def cell_legend(self) -> str:
        rows = self.board.standings
        trained = any(self._trained_with[row.name] for row in rows)
        return self.legend("≈" * any(map(self._corrected, rows)) + "§" * trained)

    @staticmethod
    def rank_range(row: LeaderboardRow) -> str:
        alone = row.rank_low == row.rank_high
        return str(row.rank_low) if alone else f"{row.rank_low}{ABSENT}{row.rank_high}"

    def leaderboard(self) -> Table:
        outcomes, standings = self.board.seating.scores_outcomes, self.board.standings
        fitted = self.basis == "strangers"
        rows = [
            {
                "Rank": str(row.rank),
                "Range": self.rank_range(row),
                "Entrant": self.label(row.name),
                "Score": self.with_margin(row.mean_score, row.margin, self.score_mark(row)),
                "Of best": percent(row.share_of_best),
                "Won": percent(row.win_rate),
                "Drawn": percent(row.draw_rate if outcomes else None),
                "Return": f"{row.mean_return:.2f}" if outcomes else ABSENT,
                "Cross-play": self.number(row.cross_play if fitted and not outcomes else None),
                "Self-play": self.number(None if self.board.seating.duel else row.self_play),
                "mu": f"{row.mu:z.1f}",
                "sigma": f"{row.sigma:.1f}",
                "Seeds": f"{row.seeds:,}",
            }
            for row in standings
        ]
        sentences = [
            "The ranges hold together at 95%. They come from differences on shared boards, so they "
            "cannot be read off the 95% intervals on the scores."
        ]
        if fitted and self.board.seating.duel:
            sentences.append("In a score, the game against its own behaviour counts as level.")
        elif fitted:
            sentences.append(
                f"Cross-play is its mean {self.preposition} strangers. The score also allows for "
                f"the one {self.other} that it cannot have, which is itself."
            )
        if self.board.best_responses:
            sentences.append(
                f"“Of best” is its mean share of the best score known {self.preposition} each "
                f"{self.other}."
            )
        sentences.append(self.legend("".join(map(self.score_mark, standings))))
        return table_of("Leaderboard", " ".join(sentences).strip(), rows, {"Entrant"})

    @property
    def seats(self) -> str:
        """Who sits where in a cell of the cross-play matrix."""
        seating = self.board.seating
        if seating.duel:
            return "The row holds one side and the column the other, and they swap on every seed."
        places = [", ".join(map(str, station)) for station in seating.stations]
        held = f"seat{'s' * (len(seating.stations[0]) > 1)} {places[0]}"
        if len(places) > 1:
            held = f"one {'side' if seating.adversarial else 'seat'}, which changes with the seed"
        others = "the other seats" + " that the script does not" * bool(seating.scripted)
        return f"The row holds {held}, and the column holds {others}."

    def cross_play(self, margins: bool = True) -> Table:
        board = self.board
        rows = [
            [self.label(row.name)]
            + [
                self.with_margin(mean, width if margins else None, self.cell_mark(row, partner))
                for partner, mean, width in zip(board.panel, means, widths, strict=True)
            ]
            for row, means, widths in zip(
                board.standings, board.cross_play, board.cross_play_margin, strict=True
            )
        ]
        caption = self.cross_play_caption(margins)
        return Table("Cross-play", caption, ["Entrant", *map(self.label, board.panel)], rows)

    def cross_play_caption(self, margins: bool = True) -> str:
        interval = ", with its 95% interval" * margins
        lead = f"Each row's mean score {self.preposition} each column{interval}."
        return f"{lead} {self.seats} {self.cell_legend}".strip()

    def shares(self) -> Table | None:
        """Each cell as a share of the best known response to its column."""
        board = self.board
        known = [
            (at, best) for at, best in enumerate(board.best_responses or ()) if (best or 0) > 0
        ]
        if not known:
            return None
        rows = [
            [self.label(row.name)]
            + [
                percent((means[at] or 0) / (best or 1)) + self.cell_mark(row, board.panel[at])
                for at, best in known
            ]
            for row, means in zip(board.standings, board.cross_play, strict=True)
        ]
        rows.append(["(best known score)", *(self.number(best) for _, best in known)])
        caption = (
            f"Each row's score as a share of the best that any policy is known to reach "
            f"{self.preposition} that column. A better response passes 100%. {self.cell_legend}"
        )
        header = ["Entrant", *(self.label(board.panel[at]) for at, _ in known)]
        return Table("Shares", caption.strip(), header, rows)

    def partnership(self) -> Table:
        rows = [
            {
                "Entrant": self.label(row.name),
                "Self-play": self.number(row.self_play),
                "Cross-play": self.number(row.cross_play),
                "Gap": self.number(row.self_play_gap, "+"),
                f"As {self.other}": self.number(row.as_partner, "+"),
            }
            for row in self.board.standings
        ]
        caption = (
            f"The gap is self-play minus cross-play, the mean {self.preposition} others. "
            f"“As {self.other}” is how much more the others score {self.preposition} it than "
            f"{self.preposition} other strangers. {self.legend()}"
        )
        return table_of(f"{self.other.capitalize()}s", caption.strip(), rows, {"Entrant"})

    def nash(self) -> Table | None:
        if self.board.nash_weights is None:
            return None
        weights = dict(zip(self.board.panel, self.board.nash_weights, strict=True))
        rows = [
            [self.label(row.name), str(row.nash_rank), self.number(row.nash_score)]
            for row in sorted(self.board.standings, key=lambda row: row.nash_rank or 0)
        ]
        used = sorted(filter(weights.get, weights), key=lambda name: -weights[name])
        mixture = [f"{weights[name]:.0%} {self.label(name)}" for name in used[:MOST_NAMED]]
        mixture += [f"and {len(used) - MOST_NAMED} more"] * (len(used) > MOST_NAMED)
        caption = f"Scores against the hardest mixture of opponents ({', '.join(mixture)})."
        if self.basis != "panel":
            caption += (
                " Near-copies count as one opponent. The fewer the episodes, the noisier it is."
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
        subject = "the other seats'" if self.board.seating.duel else "each co-player's"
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
