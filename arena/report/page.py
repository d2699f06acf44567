"""The report as one HTML page that needs no other file and no network."""

import base64
import json
from collections.abc import Iterable
from typing import NamedTuple

import jinja2
from matplotlib.colors import to_hex
from matplotlib.ticker import MaxNLocator

from arena.report import history, overall, sentences, tables
from arena.report.figures import HEAT
from arena.report.leaderboard import LeaderboardText, all_notes
from arena.report.videos import Video
from arena.tournament.summary import Summary

COLUMNS = 10
"""In one matrix, so that it fits a sheet of A4. A wider one is continued below."""
MOST_CELLS = 1600
"""Past this, a matrix shows only its first columns. The CSV files have them all."""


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
    curves: bytes | None
    """The runs' histories as SVG."""

    @property
    def scores(self) -> Scale:
        rows = self.text.board.standings
        ends = [row.mean_score + way * (row.margin or 0) for row in rows for way in (-1, 1)]
        return Scale([*ends, *(row.self_play for row in rows)], pad=0.04)

    @property
    def cells(self) -> Scale:
        return Scale(mean for row in self.text.board.cross_play for mean in row)

    @property
    def column_parts(self) -> list[range]:
        """The columns of the cross-play matrix that are shown, in equal parts."""
        board = self.text.board
        shown = min(len(board.panel), max(MOST_CELLS // len(board.standings), COLUMNS))
        width = -(-shown // -(-shown // COLUMNS))
        return [range(first, min(first + width, shown)) for first in range(0, shown, width)]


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
        "base64": lambda data: base64.b64encode(data).decode(),
        "outline": _outline,
        "thousands": "{:,}".format,
        "indented": lambda data: json.dumps(data, indent=2, ensure_ascii=False),
    }
    return environment.get_template("page.html.jinja").render(
        summary=summary,
        sections=sections,
        notes=all_notes(summary),
        overall=overall,
        history=history,
        sentences=sentences,
        most_pairs=COLUMNS,
        Scale=Scale,
        zip=zip,
    )
