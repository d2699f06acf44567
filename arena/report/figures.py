"""Figures for papers, as SVG and PDF."""

import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from arena.files import atomic_path
from arena.report.history import histories
from arena.report.leaderboard import LeaderboardText
from arena.report.overall import label as group_label
from arena.report.tables import MARKS
from arena.tournament.summary import Summary

MOST_ROWS = 30
"""More would not fit a page. The tables have them all."""
LONGEST_LABEL = 48
INK, ACCENT, SECOND = "#1c2430", "#2563a8", "#c2620a"
HEAT = LinearSegmentedColormap.from_list("heat", ["#f6f8fb", "#a9cbe8", "#3b82c4", "#12355f"])

_STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # a name with dollar signs stays text
    "text.usetex": False,
    "svg.fonttype": "none",
    "pdf.fonttype": 42,  # publishers refuse the default, Type 3
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlelocation": "left",
}


def save(draw: Callable[[], Figure], stem: Path) -> None:
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the SVG still holds the text
        figure = draw()
        for suffix in (".svg", ".pdf"):
            with atomic_path(stem.with_suffix(suffix)) as scratch:
                figure.savefig(scratch, bbox_inches="tight")


def _short(labels: Sequence[str]) -> list[str]:
    """Very long labels lose their middle, unless that is what tells them apart."""
    half = LONGEST_LABEL // 2
    cut = [
        each if len(each) <= LONGEST_LABEL else f"{each[:half]}…{each[-half:]}" for each in labels
    ]
    return cut if len(set(cut)) == len(set(labels)) else list(labels)


def _rows(title: str, labels: Sequence[str], width: float = 4.5) -> tuple[Figure, Axes, int]:
    """Axes with one row for each of the first labels, from the top, and how many those are."""
    count = min(len(labels), MOST_ROWS)
    figure = Figure(figsize=(width, 0.3 + 0.28 * count))
    axes = figure.add_axes((0, 0, 1, 1))
    axes.set_yticks(range(count), _short(labels[:count]))
    axes.set_ylim(count - 0.5, -0.5)
    axes.set_title(title if count == len(labels) else f"{title}: the best {count} of {len(labels)}")
    return figure, axes, count


def _entrants(text: LeaderboardText, width: float = 4.5) -> tuple[Figure, Axes, int]:
    return _rows(text.title, [text.label(row.name) for row in text.board.standings], width)


def leaderboard(text: LeaderboardText) -> Figure:
    figure, axes, count = _entrants(text)
    rows = text.board.standings[:count]
    axes.errorbar(
        [row.mean_score for row in rows],
        range(count),
        xerr=[row.margin or 0 for row in rows],
        fmt="o",
        markersize=4,
        color=ACCENT,
        label="score, 95% interval",
    )
    alone = np.array([row.self_play for row in rows], float)
    axes.plot(alone, range(count), "D", markersize=4, mfc="none", color=SECOND, label="self-play")
    ranges = axes.secondary_yaxis("right")
    ranges.set_yticks(range(count), [text.rank_range(row) for row in rows])
    ranges.set_ylabel("Rank range")
    axes.set_xlabel(f"Score\n{text.legend()}".strip())
    axes.grid(axis="y", alpha=0.25)
    axes.legend(frameon=False, loc="lower right", bbox_to_anchor=(1, 1), borderaxespad=0.2)
    return figure


def cross_play(text: LeaderboardText) -> Figure:
    panel = text.board.panel[:MOST_ROWS]
    figure, axes, count = _entrants(text, width=0.2 + 0.55 * len(panel))
    means = np.array([row[: len(panel)] for row in text.board.cross_play[:count]], float)
    axes.pcolormesh(range(len(panel)), range(count), means, cmap=HEAT, edgecolor="white")
    low, high = np.nanmin(means), np.nanmax(means)
    for (row, column), mean in np.ndenumerate(means):
        if not np.isnan(mean):
            colour = "white" if mean - low > 0.55 * (high - low) else INK
            shown = text.with_margin(
                mean, None, text.cell_mark(text.board.standings[row], panel[column])
            )
            axes.text(column, row, shown, ha="center", va="center", size=7, color=colour)
    labels = _short([text.label(name) for name in panel])
    axes.set_xticks(range(len(panel)), labels, rotation=40, ha="right", rotation_mode="anchor")
    axes.set_xlabel(f"{text.other.capitalize()}\n{text.cell_legend}".strip())
    axes.spines[:].set_visible(False)
    return figure


def distributions(text: LeaderboardText) -> Figure:
    figure, axes, count = _entrants(text)
    for row, counts in enumerate(np.array(text.board.histograms[:count])):
        base = row + 0.42
        tops = base - 0.85 * counts / counts.max()
        axes.stairs(tops, text.board.bin_edges, baseline=base, fill=True, color=ACCENT, alpha=0.8)
    axes.set_xlabel(f"Score in one episode\n{text.legend()}".strip())
    return figure


def history(text: LeaderboardText) -> Figure:
    figure = Figure(figsize=(5.5, 2.8))
    axes, lines, runs = figure.add_axes((0, 0, 1, 1)), [], histories(text)
    for snapshots in runs.values():
        steps, scores, margins = np.array(
            [(steps, row.mean_score, row.margin or 0) for steps, row in snapshots]
        ).T
        lines += axes.plot(steps, scores, "o-", markersize=3, linewidth=1.2)
        colour = lines[-1].get_color()
        axes.fill_between(steps, scores - margins, scores + margins, color=colour, alpha=0.2, lw=0)
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.set(title=text.title, xlabel="Training steps", ylabel="Score, with its 95% interval")
    axes.grid(alpha=0.25)
    axes.legend(lines[:MOST_ROWS], _short(list(runs)[:MOST_ROWS]), frameon=False)
    return figure


def overall(summary: Summary) -> Figure:
    labels = [group_label(row) for row in summary.groups]
    figure, axes, count = _rows("Overall", labels)
    iqms = [row.iqm for row in summary.groups[:count]]
    lows, highs = [iqm.low for iqm in iqms], [iqm.high for iqm in iqms]
    axes.hlines(range(count), lows, highs, color=ACCENT, alpha=0.45, linewidth=9)
    axes.plot([iqm.value for iqm in iqms], range(count), "|", color=INK, markersize=11)
    legend = f"\n† {MARKS['†']}." if any(row.other_rules for row in summary.groups) else ""
    axes.set_xlabel(f"Interquartile mean of normalised scores, 95% interval{legend}")
    return figure
