"""What a study shows, as plain data. The training seed is the sampling unit throughout."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from statistics import fmean, stdev
from typing import Any, Literal

import numpy as np

from arena.files import Record
from arena.tournament.stats.intervals import margin_of
from arena_agents.studies.grid import StudyRun
from arena_agents.studies.jobs import Measurements

AVERAGED = (
    "mean_return",
    "reward_per_step",
    "win_rate",
    "prediction",
    "prediction_baseline",
    "cpu_seconds_per_step",
)
"""The figures of a `RunResult` that `FinalResult` gives as means over seeds."""


class Estimate(Record):
    mean: float
    margin: float | None
    """Half the width of a 95% t interval. None if there are too few seeds for one."""


class RunResult(Record):
    scenario: str
    condition: str
    seed: int
    steps: int
    side: int | None
    """The side that it plays. None if it plays both, and so earns what it also loses."""
    mean_return: float
    reward_per_step: float
    win_rate: float | None
    prediction_metric: Literal["accuracy", "r2"] | None
    prediction: float | None
    prediction_baseline: float | None
    cpu_seconds_per_step: float
    policy: Path


class FinalResult(Record):
    """One condition on one scenario, in self-play on fresh episodes."""

    scenario: str
    condition: str
    baseline: str
    runs: int
    steps: int
    both_sides: bool
    mean_return: Estimate
    deviation: float | None
    """The standard deviation of the return between training seeds."""
    difference: Estimate | None
    """Its return less the baseline's, on the seeds that both have, if they play the same side."""
    reward_per_step: Estimate
    win_rate: Estimate | None
    prediction_metric: Literal["accuracy", "r2"] | None
    prediction: Estimate | None
    prediction_baseline: Estimate | None
    cpu_seconds_per_step: Estimate
    overhead: Estimate | None
    """Its CPU time for a step, as a multiple of the baseline's."""


class CrossPlay(Record):
    """One condition's mean tournament scores, by who holds the other seats."""

    scenario: str
    role: str
    condition: str
    baseline: str
    mute: bool
    """Whether it exchanges messages in self-play, and cannot with any other run."""
    self_play: Estimate | None
    own_kind: Estimate | None
    """With the condition's runs from other seeds."""
    gap: Estimate | None
    """Self-play less `own_kind`."""
    strangers: Estimate | None
    """With every condition's runs from other seeds."""
    difference: Estimate | None
    """Its score with strangers, less the baseline's."""


class Failure(Record):
    scenario: str
    job: str
    cause: str


class Findings(Record):
    """What `sweep` returns, and `results.json` holds."""

    format: Literal[1] = 1
    study: str
    description: str
    budget: str | None
    seeds: list[int]
    test_episodes: int
    out: Path
    final: list[FinalResult]
    cross_play: list[CrossPlay]
    runs: list[RunResult]
    failures: list[Failure]


def estimate(values: Iterable[float | None]) -> Estimate | None:
    known = [value for value in values if value is not None]
    if len(known) < 2:
        return Estimate(mean=known[0], margin=None) if known else None
    return Estimate(mean=fmean(known), margin=margin_of(np.array(known)))


def run_result(run: StudyRun, result: Measurements, measure: str = "self-play") -> RunResult:
    test, guesses = result.evaluation, result.evaluation.prediction
    score = result.with_co_players if measure == "co-players" else None
    if score is not None:
        mixed = {"mean_return": score, "mean_reward_per_step": score / test.mean_length}
        test = test.model_copy(update=mixed | {"win_rate": None})
    spec = run.scenario.spec
    side, *more = {spec.sides[spec.roles[role][0]] for role in run.plan.config.trained_roles(spec)}
    both_sides = score is None and (bool(more) or spec.mirrored)
    return RunResult(
        scenario=run.scenario.name,
        condition=run.condition,
        seed=run.plan.seed,
        steps=run.plan.config.steps,
        side=None if both_sides else int(side),
        mean_return=test.mean_return,
        reward_per_step=test.mean_reward_per_step,
        win_rate=None if both_sides else test.win_rate,
        prediction_metric=guesses.metric if guesses else None,
        prediction=guesses.value if guesses else None,
        prediction_baseline=guesses.baseline if guesses else None,
        cpu_seconds_per_step=result.cpu_seconds_per_step,
        policy=run.policy,
    )


def final_results(runs: Sequence[RunResult], baselines: Mapping[str, str]) -> list[FinalResult]:
    cells: dict[tuple[str, str], dict[int, RunResult]] = {}
    for run in runs:
        cells.setdefault((run.scenario, run.condition), {})[run.seed] = run
    rows = []
    for (scenario, condition), cell in cells.items():
        own, baseline = list(cell.values()), baselines[condition]
        other = {} if baseline == condition else cells.get((scenario, baseline), {})
        pairs = [(cell[seed], other[seed]) for seed in cell if seed in other]
        means: dict[str, Any] = {
            key: estimate(getattr(run, key) for run in own) for key in AVERAGED
        }
        rows.append(
            FinalResult(
                scenario=scenario,
                condition=condition,
                baseline=baseline,
                runs=len(own),
                steps=own[0].steps,
                both_sides=own[0].side is None,
                prediction_metric=own[0].prediction_metric,
                deviation=stdev(run.mean_return for run in own) if own[1:] else None,
                difference=estimate(
                    a.mean_return - b.mean_return for a, b in pairs if a.side == b.side is not None
                ),
                overhead=estimate(
                    a.cpu_seconds_per_step / b.cpu_seconds_per_step
                    for a, b in pairs
                    if b.cpu_seconds_per_step
                ),
                **means,
            )
        )
    return rows
