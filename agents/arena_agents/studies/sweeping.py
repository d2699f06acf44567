"""A whole study: train what is missing, play the tournaments, and write the report."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from arena.errors import ArenaError
from arena.files import safe_name, write_json
from arena.report.build import write_report
from arena.report.leaderboard import leaderboard_texts
from arena.terminal import make_progress
from arena.tournament import run_tournament
from arena_agents.process import find_device
from arena_agents.studies.cross_play import cross_play
from arena_agents.studies.figures import write_figures
from arena_agents.studies.findings import (
    CrossPlay,
    Failure,
    Findings,
    final_results,
    run_result,
)
from arena_agents.studies.grid import Grid, StudyRun, plan_study
from arena_agents.studies.jobs import read_result
from arena_agents.studies.schedule import train_runs
from arena_agents.studies.tables import write_tables


def sweep(
    study: Path | str,
    budget: str | None = None,
    *,
    seeds: int | Sequence[int] | None = None,
    scenarios: str | Sequence[str] = (),
    out: Path | str | None = None,
    workers: int | None = None,
    cluster: str | None = None,
    device: str = "cpu",
    trust_code: bool = False,
    progress: bool = False,
    command: str | None = None,
) -> Findings:
    """Train a study's runs, play their tournaments, and write its report.

    Args:
        study: A study file, or a built-in study's name.
        budget: The name of one of the study's budgets. By default, its first.
        seeds: How many training seeds, or which. By default, the study's.
        scenarios: Only these of the study's scenarios. By default, all.
        out: Where runs and reports are kept, by default `results/studies`. Runs that it already
            holds are reused or resumed, whichever study made them.
        workers: How many processes. By default, one for each core.
        cluster: The address of a dask scheduler, whose workers then do the work.
        device: A torch device for training.
        trust_code: Whether a scenario may run the Python code that it names.
        progress: Whether to show progress bars.
        command: What the tournaments record as the command that played them.

    Returns:
        What the study shows. A run that fails is listed in `failures`, and left out of the rest.

    Raises:
        ArenaError: If the study or a setting is wrong, or `out` cannot be written.
    """
    if workers is not None and workers < 1:
        raise ArenaError("'workers' must be at least 1.")
    grid = plan_study(study, budget, seeds, scenarios, out, trust_code)
    if not cluster:
        find_device(device)
    write_json(grid.folder / "study.json", grid.study)  # an unwritable folder fails now
    episodes = grid.study.test_episodes
    causes = {}
    if missing := [run for run in grid.runs if not read_result(run, episodes)]:
        with make_progress(progress) as bar:
            causes = train_runs(missing, episodes, device, workers, cluster, bar)

    done, failures = [], []
    for run in grid.runs:
        if result := read_result(run, episodes):
            done.append((run, result))
        else:
            cause = causes.get(run.folder, f"its result has gone from {run.folder}.")
            failures.append(Failure(scenario=run.scenario.name, job=run.name, cause=cause))

    options = {"workers": workers, "cluster": cluster, "trust_code": trust_code}
    options["command"] = command or f"arena_agents.sweep({str(study)!r}, {grid.budget!r})"
    figures, played = [], []
    for scenario in grid.sources:
        own = [(run, result) for run, result in done if run.scenario.name == scenario]
        folder = grid.folder / safe_name(scenario)
        with _noting(failures, scenario, "the tournament"):
            if grid.study.tournament_seeds and len(own) > 1:
                played += _compete(grid, [run for run, _ in own], folder, progress, options)
        with _noting(failures, scenario, "the figures"):
            figures += write_figures(own, grid.study.pictures, folder) if own else []

    runs = [run_result(run, result, grid.study.measure) for run, result in done]
    findings = Findings(
        study=grid.study.name,
        description=grid.study.description,
        budget=grid.budget,
        seeds=sorted({run.plan.seed for run in grid.runs}),
        test_episodes=episodes,
        out=grid.folder,
        final=final_results(runs, grid.baselines),
        cross_play=played,
        runs=runs,
        failures=failures,
    )
    write_tables(findings, [path.relative_to(grid.folder).as_posix() for path in figures])
    return findings


@contextmanager
def _noting(failures: list[Failure], scenario: str, job: str) -> Iterator[None]:
    try:
        yield
    except ArenaError as error:
        failures.append(Failure(scenario=scenario, job=job, cause=str(error)))


def _compete(
    grid: Grid, runs: Sequence[StudyRun], folder: Path, progress: bool, options: dict[str, Any]
) -> list[CrossPlay]:
    """Every run plays with every other, in a tournament whose groups are the conditions."""
    groups: dict[str, list[str]] = {}
    for run in runs:
        groups.setdefault(run.condition, []).append(run.entrant)
    results = run_tournament(
        {"scenario": grid.sources[runs[0].scenario.name], "groups": groups},
        panel=[run.name for run in runs],
        seeds=grid.study.tournament_seeds,
        engine=grid.study.engine,
        out=folder / "tournament",
        progress=progress,
        **options,
    )
    write_report(results, videos=False)
    rows = []
    for text in leaderboard_texts(results.summary):
        rows += cross_play(text, results.chunks(role=text.board.seating.role), runs, grid.baselines)
    return rows
