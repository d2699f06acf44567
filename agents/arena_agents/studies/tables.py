"""A study's findings for people, and for other programs."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from arena.csv_files import write_csv
from arena.files import Record, write_file, write_json
from arena.report import exports
from arena.report.tables import ABSENT, MARKS, Table, decimals_for, one_line, table_of
from arena_agents.studies.findings import CrossPlay, Estimate, FinalResult, Findings
from arena_agents.studies.grid import Grid
from arena_agents.studies.jobs import read_result

TEXT = {"Scenario", "Condition", "Algorithm", "Against"}


def _show(value: Estimate | None, decimals: int, scale: float = 1, sign: str = "") -> str:
    if value is None:
        return ABSENT
    spread = "" if value.margin is None else f" ± {value.margin * scale:.{decimals}f}"
    return f"{value.mean * scale:{sign}z.{decimals}f}{spread}"


def _decimals(values: Sequence[Estimate | None]) -> int:
    return decimals_for([value.margin for value in values if value and value.margin])


def _lead(row: FinalResult | CrossPlay, decimals: int) -> dict[str, str]:
    lead = row.difference
    clear = lead is not None and lead.margin is not None and abs(lead.mean) > lead.margin
    return {
        "Difference": "* " * clear + _show(lead, decimals, sign="+"),
        "Against": row.baseline if lead else ABSENT,
    }


def _final(scenario: str, rows: list[FinalResult], episodes: int) -> Iterator[Table]:
    decimals = _decimals([row.mean_return for row in rows])
    cells = [
        {
            "Condition": row.condition,
            "Runs": str(row.runs),
            "Steps": f"{row.steps / 1e6:g}M",
            "Return": _show(row.mean_return, decimals),
            "SD": ABSENT if row.deviation is None else f"{row.deviation:.{decimals}f}",
            "Won, %": _show(row.win_rate, 1, 100),
        }
        | _lead(row, decimals)
        for row in rows
    ]
    caption = (
        f"The team's return in self-play on {episodes:,} fresh episodes a run, with 95% intervals "
        "and standard deviations over training seeds. Differences are paired by seed; * marks an "
        "interval that excludes zero, uncorrected for the number of comparisons."
    )
    if any(row.both_sides for row in rows):
        caption += " A policy on both sides meets only itself, so see cross-play for its strength."
    yield table_of(f"Final results on {scenario}", caption, cells, TEXT)

    continuous = any(row.prediction_metric == "r2" for row in rows)
    metric, digits, scale = ("R²", 3, 1) if continuous else ("Accuracy, %", 1, 100)
    cells = [
        {
            "Condition": row.condition,
            metric: _show(row.prediction, digits, scale),
            "Blind, %": _show(None if continuous else row.prediction_baseline, digits, scale),
            "CPU µs/step": _show(row.cpu_seconds_per_step, 1, 1e6),
            "Overhead": _show(row.overhead, 2),
        }
        for row in rows
    ]
    caption = "Overhead is training CPU time as a multiple of the baseline's."
    if any(row.prediction for row in rows):
        blind = "." if continuous else "; a blind guess always names the most frequent one."
        caption = f"Predictions are of the others' actions{blind} {caption}"
    yield table_of(f"Prediction and cost on {scenario}", caption, cells, TEXT)


def _cross_play(title: str, rows: list[CrossPlay]) -> Table:
    decimals = _decimals([row.strangers for row in rows])
    cells = [
        {
            "Condition": row.condition + " ‡" * row.mute,
            "Self-play": _show(row.self_play, decimals),
            "Own kind": _show(row.own_kind, decimals),
            "Gap": _show(row.gap, decimals, sign="+"),
            "Strangers": _show(row.strangers, decimals),
        }
        | _lead(row, decimals)
        for row in rows
    ]
    caption = (
        "A run's score in one seat or side, when the rest are held by itself, by its condition's "
        "runs from other seeds, or by every condition's runs from other seeds. The gap is "
        "self-play less own kind; the difference is with strangers. The 95% intervals are over "
        "training seeds and episodes."
    )
    if any(row.mute for row in rows):
        caption += f" ‡ {MARKS['‡']}."
    return table_of(f"Cross-play on {title}", caption, cells, TEXT)


def all_tables(findings: Findings) -> Iterator[Table]:
    for scenario, rows in groupby(findings.final, lambda row: row.scenario):
        yield from _final(one_line(scenario), list(rows), findings.test_episodes)
        played = [row for row in findings.cross_play if row.scenario == scenario]
        roles = dict.fromkeys(row.role for row in played)
        for role in roles:
            title = one_line(f"{scenario}, as {role}" if len(roles) > 1 else scenario)
            yield _cross_play(title, [row for row in played if row.role == role])


def failure_lines(findings: Findings) -> list[str]:
    return [
        one_line(f"Failed: {each.job} on {each.scenario}: {each.cause}")
        for each in findings.failures
    ]


def outline(grid: Grid) -> list[dict[str, Any]]:
    """What a study asks for, and how much of it is done."""
    rows = []
    for (scenario, name), cell in groupby(
        grid.runs, lambda run: (run.scenario.name, run.condition)
    ):
        runs = list(cell)
        rows.append(
            {
                "scenario": scenario,
                "condition": name,
                "algorithm": runs[0].plan.algorithm,
                "steps": runs[0].plan.config.steps,
                "runs": len(runs),
                "done": sum(bool(read_result(run, grid.study.test_episodes)) for run in runs),
            }
        )
    return rows


def outline_table(grid: Grid) -> Table:
    rows = outline(grid)
    cells = [
        {key.title(): one_line(v) if isinstance(v, str) else f"{v:,}" for key, v in row.items()}
        for row in rows
    ]
    left = sum(row["steps"] * (row["runs"] - row["done"]) for row in rows)
    return table_of(grid.folder.name, f"Unfinished runs have {left:,} steps in all.", cells, TEXT)


def _flat(row: Record) -> dict[str, Any]:
    """Each estimate as two columns, whether or not this row has it."""
    flat = {}
    for key, value in row:
        if type(row).model_fields[key].annotation in (Estimate, Estimate | None):
            flat[key], flat[f"{key}_margin"] = (value.mean, value.margin) if value else (None, None)
        else:
            flat[key] = value
    return flat


def write_tables(findings: Findings, figures: Sequence[str]) -> None:
    """`figures` are the pictures for the Markdown to show, by their paths from its folder."""
    folder, seeds = findings.out, ", ".join(map(str, findings.seeds))
    records: dict[str, Sequence[Record]] = {
        "final.csv": findings.final,
        "cross-play.csv": findings.cross_play,
        "runs.csv": findings.runs,
    }
    for name, rows in records.items():
        if rows:
            write_csv(folder / name, [_flat(row) for row in rows])
        else:
            (folder / name).unlink(missing_ok=True)
    tables = list(all_tables(findings))
    lead = f"{findings.description} Budget: {findings.budget or 'default'}. Seeds: {seeds}."
    parts = [
        f"# {exports.markdown_text(findings.study)}\n",
        f"{exports.markdown_text(one_line(lead.strip()))}\n",
        *(f"> {exports.markdown_text(line)}\n" for line in failure_lines(findings)),
        *map(exports.markdown, tables),
        *(f"![{path}]({path})\n" for path in figures),
    ]
    write_file(folder / "results.md", "\n".join(parts))
    write_file(folder / "results.tex", "\n".join(map(exports.latex, tables)))
    write_json(folder / "results.json", findings)
