"""The report as one HTML page that needs no other file and no network."""

import json
from collections.abc import Iterable
from typing import NamedTuple

import jinja2
import numpy as np
from matplotlib.colors import to_hex
from matplotlib.ticker import MaxNLocator

from arena.report import tables
from arena.report.figures import HEAT
from arena.report.tables import LeaderboardText
from arena.report.videos import Video
from arena.tournament.summary import Summary

MOST_PAIRS = 16
"""The table of pairs grows with the square of this. The CSV file has them all."""


class Scale:
    """Places values between 0 and 100, for a position in percent or a colour."""

    def __init__(self, values: Iterable[float | None], pad: float = 0.0) -> None:
        known = [value for value in values if value is not None]
        room = (max(known) - min(known)) * pad if max(known) > min(known) else 0.5
        self.low, self.high = min(known) - room, max(known) + room

    def __call__(self, value: float) -> float:
        return round(100 * (value - self.low) / (self.high - self.low), 2)

    @property
    def ticks(self) -> list[tuple[float, str]]:
        marks = MaxNLocator(5).tick_values(self.low, self.high)
        return [(self(mark), f"{mark:z.6g}") for mark in marks if 3 <= self(mark) <= 97]

    def heat(self, value: float) -> str:
        """The CSS of a cell in a heat map."""
        share = self(value) / 100
        return f"background:{to_hex(HEAT(share))};color:{'#fff' if share > 0.58 else '#1c2430'}"


class Section(NamedTuple):
    text: LeaderboardText
    videos: list[Video]
    video_problem: str

    @property
    def scores(self) -> Scale:
        rows = self.text.board.standings
        ends = [row.mean_score + way * (row.margin or 0) for row in rows for way in (-1, 1)]
        return Scale([*ends, *(row.self_play for row in rows)], pad=0.04)

    @property
    def cells(self) -> Scale:
        return Scale(np.ravel(self.text.board.cross_play).tolist())

    @property
    def headline(self) -> str:
        """Who may be the best."""
        rows = self.text.board.standings
        leaders = [self.text.label(row.name) for row in rows if row.rank_low == 1]
        if len(leaders) <= 1:
            claim = "scores best, but skill runs in cycles" if self.text.cycles else "is the best"
            return f"{self.text.label(rows[0].name)} {claim}"
        if len(leaders) > 3:
            return f"{leaders[0]} leads, but any of {len(leaders)} entrants may be the best"
        return f"{', '.join(leaders[:-1])} and {leaders[-1]} are not separated at the top"


def _outline(counts: list[int]) -> str:
    """A histogram as an SVG path, one unit to a bin and 100 high."""
    tops = (round(100 - max(100 * count / max(counts), 4 * (count > 0))) for count in counts)
    return "M0 100" + "".join(f"V{top}h1" for top in tops) + "V100Z"


def render(summary: Summary, sections: list[Section]) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("arena.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "line": tables.one_line,
        "percent": tables.percent,
        "outline": _outline,
        "thousands": "{:,}".format,
        "indented": lambda data: json.dumps(data, indent=2, ensure_ascii=False),
    }
    return environment.get_template("page.html.jinja").render(
        summary=summary,
        sections=sections,
        notes=tables.all_notes(summary),
        overall=tables.overall(summary),
        most_pairs=MOST_PAIRS,
        Scale=Scale,
        zip=zip,
    )
