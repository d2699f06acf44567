"""One scenario's learning curves, trajectories and attention."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from arena import view
from arena.csv_files import write_csv
from arena.report import figures
from arena.report.tables import one_line
from arena.tournament.stats.intervals import margin
from arena_agents.studies.grid import StudyRun
from arena_agents.studies.jobs import CURVE_POINTS, Measurements

COLOURS = colormaps["tab10"].colors  # type: ignore[attr-defined]
DASHES = ("-", "--", ":", "-.")
COLUMNS = 3

Curves = dict[str, dict[str, np.ndarray]]
"""By metric and condition: the steps, the mean over seeds and its margin, as [3, points]."""


def _curves(done: Sequence[tuple[StudyRun, Measurements]]) -> Curves:
    logged: dict[str, dict[str, list[list[float]]]] = {}
    for run, result in done:
        for tag, values in result.curves.items():
            logged.setdefault(tag, {}).setdefault(run.condition, []).append(values)
    lengths = {run.condition: run.plan.config.steps for run, _ in done}
    curves: Curves = {tag: {} for tag in logged}
    for tag, conditions in logged.items():
        for name, runs in conditions.items():
            steps = (np.arange(CURVE_POINTS) + 0.5) / CURVE_POINTS * lengths[name]
            width = margin(np.var(runs, axis=0, ddof=min(len(runs) - 1, 1)), len(runs))
            curves[tag][name] = np.array([steps, np.mean(runs, axis=0), width])
    return curves


def _draw_curves(scenario: str, curves: Curves) -> Figure:
    """The end of the return has a panel of its own, as early gains dwarf the final differences."""
    names = list(curves["episode/return"])
    panels = [("episode/return", 0), ("episode/return", CURVE_POINTS // 2)]
    panels += [(tag, 0) for tag in curves if tag.startswith(("episode/win_rate", "model/"))]
    columns, rows = min(len(panels), COLUMNS), -(-len(panels) // COLUMNS)
    figure = Figure(figsize=(3.4 * columns, 2.5 * rows + 0.8), layout="constrained")
    for index, (tag, first) in enumerate(panels, 1):
        axes = figure.add_subplot(rows, columns, index)
        for name, lines in curves[tag].items():
            (steps, mean, width), (lap, hue) = lines[:, first:], divmod(names.index(name), 10)
            axes.plot(steps, mean, DASHES[lap % len(DASHES)], color=COLOURS[hue], label=name)
            if np.isfinite(width).all():
                axes.fill_between(
                    steps, mean - width, mean + width, color=COLOURS[hue], alpha=0.15, linewidth=0
                )
        title = tag.removeprefix("episode/").replace("/", ": ").replace("_", " ").capitalize()
        axes.set(title=title + ", second half" * bool(first), xlabel="Environment steps")
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.locator_params(axis="x", nbins=5)
    figure.suptitle(f"Training on {scenario}: mean and 95% interval over seeds")
    legend = figure.axes[0].get_legend_handles_labels()
    figure.legend(*legend, loc="outside lower center", ncols=columns + 2, frameon=False)
    return figure


def _draw_paths(axes: Axes, episode: view.Episode) -> None:
    seats = len(episode.names)
    for index, entity in enumerate(episode.scenes[0].entities):
        x, y = episode.positions[:, index].T
        if entity.kind == "agent":
            playing = index < seats and not episode.spec.seats[index].scripted
            colour = COLOURS[index % 10] if playing else figures.INK
            axes.plot(x, y, "-" if playing else ":", color=colour, linewidth=1.2)
            axes.plot(x[0], y[0], "o", color=colour, mfc="white", markersize=4)
            axes.plot(x[-1], y[-1], "o", color=colour, markersize=5)
        else:
            axes.plot(x[0], y[0], "x", color=figures.INK, markersize=7, zorder=3)
    axes.set(xticks=[], yticks=[], aspect="equal")
    axes.set_xlabel(f"Return {episode.spec.team_return(episode.returns[-1:])[0]:z.2f}")
    axes.spines[:].set(visible=True, color="0.8")


def _draw_trajectories(episodes: Mapping[str, list[view.Episode]], starts: int) -> Figure:
    figure = Figure(figsize=(2.5 * len(episodes), 2.6 * starts + 0.4), layout="constrained")
    grid = figure.subplots(starts, len(episodes), sharex="row", sharey="row", squeeze=False)
    for column, (name, played) in zip(grid.T, episodes.items(), strict=True):
        column[0].set_title(name)
        for axes, episode in zip(column, played, strict=True):
            _draw_paths(axes, episode)
    for row in grid:
        limits = np.array([row[0].get_xlim(), row[0].get_ylim()])
        (x, y), reach = limits.mean(axis=1), np.ptp(limits, axis=1).max() / 2
        row[0].set(xlim=(x - reach, x + reach), ylim=(y - reach, y + reach))
    figure.suptitle("Each row has one start. Agents go from ○ to ●")
    return figure


def write_figures(
    done: Sequence[tuple[StudyRun, Measurements]], starts: int, folder: Path
) -> list[Path]:
    """Write one scenario's figures, and return those that a page can show."""
    scenario, curves = done[0][0].scenario, _curves(done)
    records = [
        {"metric": tag, "condition": name, "steps": round(steps), "mean": mean}
        | {"margin": width if np.isfinite(width) else None}
        for tag, conditions in curves.items()
        for name, lines in conditions.items()
        for steps, mean, width in lines.T.tolist()
    ]
    write_csv(folder / "curves.csv", records)
    figures.save(partial(_draw_curves, one_line(scenario.name), curves), folder / "curves")
    written = [folder / "curves.svg"]
    if not starts:
        return written

    # The first seed and the first starts, so that no picture is picked for its looks.
    episodes: dict[str, list[view.Episode]] = {}
    for run, _ in done:
        if run.condition not in episodes:
            episodes[run.condition] = [view.record(scenario, run.entrant, s) for s in range(starts)]
    if episodes[done[0][0].condition][0].scenes[0].entities:
        figures.save(partial(_draw_trajectories, episodes, starts), folder / "trajectories")
        written.append(folder / "trajectories.svg")
    for name, played in episodes.items():
        for episode in played if played[0].attention is not None else ():
            written.append(folder / f"attention-{name}-{episode.seed}.png")
            view.save(episode, written[-1], episode.length // 5, overlays="attention,trails")
    return written
