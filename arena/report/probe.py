"""A probe's findings as tables and as a figure."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from rich.console import Console

from arena.accuracy import Accuracy
from arena.files import at_home, write_json
from arena.probing.findings import Ablation, LatentMap, ProbeFindings, Share
from arena.report.figures import ACCENT, INK, save
from arena.report.tables import ABSENT, Table, one_line, percent
from arena.report.terminal import print_table
from arena.terminal import printable

LATENT = "With another latent"
HIDDEN = "With one entity hidden"
IDENTIFIED = "Partner told from the latent"
BELIEFS = "Belief is what the other attends to"


def print_probe(findings: ProbeFindings, console: Console) -> None:
    heading = (
        f"{findings.entrant} on {findings.scenario}: {findings.episodes:,} episodes with each of "
        f"{len(findings.partners)} partners"
    )
    console.print(printable(heading), style="bold")
    console.print(
        f"Its own seats earn {findings.mean_return:.4g}, where random play earns "
        f"{findings.random_return:.4g}."
    )
    for table in _tables(findings):
        print_table(table, console)
    for note in findings.notes:
        console.print(printable(note), style="yellow")


def write_probe(findings: ProbeFindings, folder: Path) -> None:
    """Write `probe.json`, and the figure as `probe.svg` and `probe.pdf`."""
    write_json(at_home(folder) / "probe.json", findings)
    if any(_panels(findings)):
        save(partial(_draw, findings), at_home(folder) / "probe")


def _tables(findings: ProbeFindings) -> Iterator[Table]:
    for title, ablations in _ablations(findings).items():
        rows = [
            [each.name, f"{each.mean_return:.4g}", f"{each.change:+.3g} ± {each.margin:.2g}"]
            for each in ablations
        ]
        caption = "A change within its 95% interval of 0 may be luck."
        yield Table(title, caption, ["", "Return", "Change"], rows)
    if findings.accuracy:
        rows = []
        for each in findings.accuracy:
            counted = [part for part in each.by_time if part]
            ends = (_value(counted[end]) if counted else ABSENT for end in (0, -1))
            baseline = _value(each.overall.model_copy(update={"value": each.overall.baseline}))
            rows.append([one_line(each.partner), *ends, _value(each.overall), baseline])
        header = ["Partner", "At first", "At the end", "Overall", "Chance"]
        caption = "Chance is always naming that partner's most frequent, or mean, action."
        yield Table(_accuracy_title(findings), caption, header, rows)
    if shares := _shares(findings):
        rows = [
            [name, f"{percent(share.value)} ± {percent(share.margin)}", percent(share.chance)]
            for name, share in shares.items()
        ]
        yield Table("What it knows", "", ["", "Right", "Chance"], rows)


def _value(accuracy: Accuracy) -> str:
    return f"{accuracy.value:.2f}" if accuracy.metric == "r2" else percent(accuracy.value)


def _accuracy_title(findings: ProbeFindings) -> str:
    return (
        "R² of predictions" if findings.accuracy[0].overall.metric == "r2" else "Actions predicted"
    )


def _ablations(findings: ProbeFindings) -> dict[str, list[Ablation]]:
    tests = {LATENT: findings.latent, HIDDEN: findings.attention}
    return {title: ablations for title, ablations in tests.items() if ablations}


def _shares(findings: ProbeFindings) -> dict[str, Share]:
    identified = findings.latent_map.identified if findings.latent_map else None
    shares = {IDENTIFIED: identified, BELIEFS: findings.beliefs}
    return {name: share for name, share in shares.items() if share}


def _panels(findings: ProbeFindings) -> Iterator[Callable[[Axes], None]]:
    for title, ablations in _ablations(findings).items():
        yield partial(_draw_returns, findings, title, ablations)
    if findings.accuracy:
        yield partial(_draw_accuracy, findings)
    if findings.latent_map:
        yield partial(_draw_map, findings.partners, findings.latent_map)
    if findings.beliefs:
        yield partial(_draw_beliefs, findings.beliefs)


def _draw(findings: ProbeFindings) -> Figure:
    panels = list(_panels(findings))
    figure = Figure(figsize=(3.4 * len(panels), 3.4), layout="constrained")
    for panel, axes in zip(panels, figure.subplots(1, len(panels), squeeze=False)[0], strict=True):
        panel(axes)
    named = {
        label: handle
        for axes in figure.axes
        for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    if named:
        figure.legend(named.values(), named, loc="outside lower center", ncols=5, frameon=False)
    return figure


def _draw_returns(
    findings: ProbeFindings, title: str, ablations: list[Ablation], axes: Axes
) -> None:
    names = ["as it is", *(each.name.replace(" ", "\n") for each in ablations)]
    returns = [findings.mean_return, *(each.mean_return for each in ablations)]
    axes.errorbar(names, returns, [0, *(each.margin for each in ablations)], fmt="o", color=INK)
    axes.axhline(findings.mean_return, color=INK, linewidth=0.5)
    _mark_chance(axes, findings.random_return, "random play")
    axes.margins(x=0.15)
    axes.set(title=title, ylabel="Return")


def _draw_accuracy(findings: ProbeFindings, axes: Axes) -> None:
    for each in findings.accuracy:
        colour = f"C{findings.partners.index(each.partner)}"
        values = [part.value if part else np.nan for part in each.by_time]
        axes.plot(findings.steps, values, color=colour, label=one_line(each.partner))
        axes.axhline(each.overall.baseline, color=colour, linestyle=":", linewidth=0.8)
    axes.set(title=f"{_accuracy_title(findings)} (dotted: chance)", xlabel="Step")


def _draw_map(partners: list[str], latents: LatentMap, axes: Axes) -> None:
    points, labels, share = np.array(latents.points), np.array(latents.partners), latents.identified
    for index, name in enumerate(partners):
        x, y = points[labels == name][:500].T  # more would only fill the file
        axes.scatter(x, y, s=8, color=f"C{index}", alpha=0.7, linewidths=0, label=one_line(name))
    verdict = f"Partner told in {share.value:.0%} (chance {share.chance:.0%})"
    axes.set(title="Each episode's mean latent", xlabel=verdict, xticks=[], yticks=[])


def _draw_beliefs(share: Share, axes: Axes) -> None:
    axes.bar(0, share.value, yerr=share.margin, color=ACCENT)
    _mark_chance(axes, share.chance, "chance")
    axes.set(title=BELIEFS, xlim=(-1.2, 1.2), ylim=(0, 1), xticks=[], ylabel="Share of beliefs")


def _mark_chance(axes: Axes, level: float, label: str) -> None:
    axes.axhline(level, color=INK, linestyle=":", linewidth=0.8)
    axes.text(1, level, label, ha="right", va="bottom", transform=axes.get_yaxis_transform())
