"""From a study to its runs, all checked before any starts."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from math import prod
from pathlib import Path
from typing import Any

from arena.errors import ArenaError, suggest
from arena.files import at_home, safe_name, validate
from arena.scenario import SUFFIXES, Scenario, builtin_files, load_scenario, scenario_from_dict
from arena.tournament.config import find_entrants
from arena.tournament.roster import MAX_ENTRANTS
from arena_agents.config import Config
from arena_agents.presets import PRESETS
from arena_agents.runs import PLAN_FILE, TrainingPlan, read_plan, write_plan
from arena_agents.studies.study import MAX_RUNS, Budget, Condition, Study, read_study
from arena_agents.training import make_plan

DEFAULT_OUT = Path("results", "studies")


@dataclass(frozen=True)
class StudyRun:
    scenario: Scenario
    condition: str
    plan: TrainingPlan
    folder: Path
    """Shared by every condition and study that asks for the same plan."""

    @property
    def name(self) -> str:
        return f"{self.condition}-seed{self.plan.seed}"

    @property
    def policy(self) -> Path:
        return self.folder / f"{self.folder.name}.onnx"

    @property
    def entrant(self) -> str:
        return f"{self.name}={self.policy}"


@dataclass
class Grid:
    study: Study
    budget: str | None
    folder: Path
    """Where the report goes."""
    sources: dict[str, str] = field(default_factory=dict)
    """What to load each scenario from, by its name."""
    baselines: dict[str, str] = field(default_factory=dict)
    """By condition."""
    runs: list[StudyRun] = field(default_factory=list)


class _StoredRuns:
    """The runs that a folder holds, found by what they are and not by who asked for them."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._stored: dict[Path, dict[str, Path]] = {}

    @staticmethod
    def _key(plan: TrainingPlan, scenario: Scenario) -> str:
        # The pool counts by its order and digests, wherever its files lie.
        incidental: Any = dict.fromkeys(("format", "scenario", "given", "code"), True)
        incidental["config"] = {"pool"}
        facts = [
            scenario.fingerprint,
            [*plan.pool],
            plan.model_dump(mode="json", exclude=incidental),
            *sorted((plan.code or {}).items()),
        ]
        return hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()[:8]

    def place(self, plan: TrainingPlan, scenario: Scenario) -> Path:
        stem = self._root / safe_name(scenario.name) / f"{plan.algorithm}-seed{plan.seed}"
        if stem not in self._stored:
            # Keys are worked out afresh, so a setting added in a later release loses no run.
            self._stored[stem] = {}
            for path in sorted(stem.parent.glob(f"{stem.name}-*/{PLAN_FILE}")):
                try:
                    old = read_plan(path.parent)
                    game = scenario_from_dict(old.scenario, path)
                    if old.code is None and plan.code and game.fingerprint == scenario.fingerprint:
                        # Its code was not recorded. From now on, at least, an edit is noticed.
                        old = old.model_copy(update={"code": plan.code})
                        write_plan(path.parent, old)
                    key = self._key(old, game)
                except ArenaError:  # if it is wanted, that run will fail and say why
                    continue
                self._stored[stem].setdefault(key, path.parent)
        key = self._key(plan, scenario)
        return self._stored[stem].get(key, stem.with_name(f"{stem.name}-{key}"))


class _Problems(dict[str, set[str]]):
    """What is wrong with a study, each thing once, with the budgets under which it is."""

    def add(self, problem: str, budget: str = "") -> None:
        self.setdefault(problem, set()).add(budget)

    def lines(self, budgets: Iterable[str]) -> Iterator[str]:
        for problem, under in self.items():
            general = "" in under or under == set(budgets)
            yield problem if general else f"{problem} (budget: {', '.join(sorted(under))})"

    def unless_known(self, where: str, kind: str, name: str | None, known: Sequence[str]) -> None:
        if name is not None and name not in known:
            self.add(f"{where}: unknown {kind} {name!r}. {suggest(name, set(known))}")

    @contextmanager
    def caught(self, where: str, budget: str = "") -> Iterator[None]:
        try:
            yield
        except ArenaError as error:
            for line in str(error).splitlines():
                self.add(f"{where}: {line.removeprefix('Settings: ')}", budget)


def plan_study(
    source: Path | str,
    budget: str | None = None,
    seeds: int | Sequence[int] | None = None,
    only: str | Sequence[str] = (),
    out: Path | str | None = None,
    trust_code: bool = False,
) -> Grid:
    """The runs of one budget, on all scenarios or `only` some.

    The whole study is checked, and all problems are raised together.
    """
    study, path = read_study(source)
    budget = budget or next(iter(study.budgets), None)
    if budget is not None and budget not in study.budgets:
        remedy = suggest(budget, study.budgets) if study.budgets else "It names none."
        raise ArenaError(f"{path}: there is no budget {budget!r}. {remedy}")
    budgets = study.budgets or {"": Budget()}
    asked = validate(Budget, {"seeds": seeds}, "--seeds").seeds
    chosen = sorted(set(asked or budgets[budget or ""].seeds or study.seeds))
    given = {name: each or Condition() for name, each in study.conditions.items()}
    size = len(chosen) * sum(
        prod(map(len, each.grid.values())) * len(each.scenarios or study.scenarios)
        for each in given.values()
    )
    if size > MAX_RUNS:
        raise ArenaError(f"{path}: {size:,} runs are past the limit of {MAX_RUNS:,}. Split it.")

    root = at_home(out or DEFAULT_OUT).resolve()
    only = [only] if isinstance(only, str) else sorted(only)
    parts = [study.name, budget or "default", *([safe_name("+".join(only))] if only else [])]
    grid = Grid(study, budget, root / "-".join(parts))
    problems, stored = _Problems(), _StoredRuns(root / "runs")
    scenarios = _scenarios(grid, path.parent, trust_code, problems)
    conditions = _conditions(grid, given, problems)
    for name, each in budgets.items():
        problems.unless_known(f"budgets.{name}", "preset", each.base, [*PRESETS])
        for text in each.scenarios:  # a set of budgets may serve studies of other scenarios
            known = [*study.scenarios, *grid.sources, *builtin_files()]
            problems.unless_known(f"budgets.{name}", "scenario", text, known)

    for text in only:
        problems.unless_known("--scenario", "scenario", text, [*study.scenarios, *grid.sources])

    for text, scenario in scenarios.items():
        wanted = not only or text in only or scenario.name in only
        here = {name: c for name, c in conditions.items() if text in (c.scenarios or [text])}
        for name, condition in here.items():
            if (baseline := grid.baselines[name]) in conditions.keys() - here.keys():
                problems.add(f"conditions.{name}: its baseline {baseline!r} is not run on {text}.")
            for called, each in budgets.items():
                with problems.caught(f"conditions.{name}", budget=called):
                    plan = _plan(study, each, condition, scenario, text, path.parent)
                    if unused := plan.config.unused(scenario.spec, condition.settings):
                        raise ArenaError(
                            f"{plan.algorithm} makes no use of {', '.join(unused)} on {text}. "
                            "Remove the setting, or change algo."
                        )
                    for seed in chosen if wanted and called == (budget or "") else ():
                        own = plan.model_copy(update={"seed": seed})
                        grid.runs.append(StudyRun(scenario, name, own, stored.place(own, scenario)))
        if study.tournament_seeds and len(here) * len(chosen) > MAX_ENTRANTS:
            problems.add(
                f"{len(here) * len(chosen):,} runs on {text} are past a tournament's limit of "
                f"{MAX_ENTRANTS:,}. Split the study, or set tournament_seeds to 0."
            )
    if problems:
        raise ArenaError("\n".join(f"{path}: {line}" for line in problems.lines(budgets)))
    return grid


def _scenarios(grid: Grid, folder: Path, trusted: bool, problems: _Problems) -> dict[str, Scenario]:
    """By the text that the study gives. Files are found from the study's folder."""
    scenarios = {}
    for text in grid.study.scenarios:
        is_file = text.lower().endswith(SUFFIXES)
        source = str((folder / at_home(text)).absolute()) if is_file else text
        with problems.caught("scenarios"):
            scenario = load_scenario(source, grid.study.engine, trusted)
            if safe_name(scenario.name) in map(safe_name, grid.sources):
                raise ArenaError(f"two are named like {scenario.name!r}. Rename or remove one.")
            scenarios[text], grid.sources[scenario.name] = scenario, source
    return scenarios


def _conditions(
    grid: Grid, given: dict[str, Condition], problems: _Problems
) -> dict[str, Condition]:
    """With every grid of settings spelt out."""
    found = [
        (name if name == parent else safe_name(name), condition)
        for parent, each in given.items()
        for name, condition in each.combinations(parent)
    ]
    for name, count in Counter(name for name, _ in found).items():
        if count > 1:
            problems.add(f"conditions: {count} are named {name!r}. Rename one.")
    conditions = dict(found)
    problems.unless_known("baseline", "condition", grid.study.baseline, [*conditions])
    for name, each in conditions.items():
        grid.baselines[name] = each.baseline or grid.study.baseline or found[0][0]
        problems.unless_known(f"conditions.{name}", "baseline", each.baseline, [*conditions])
        for text in each.scenarios:
            problems.unless_known(f"conditions.{name}", "scenario", text, grid.study.scenarios)
    return conditions


def _plan(
    study: Study, budget: Budget, condition: Condition, scenario: Scenario, text: str, folder: Path
) -> TrainingPlan:
    algo = condition.algo or ""
    layers = [
        {"snapshots": 1},  # each costs an export, and a study reads none
        *(PRESETS[name].settings for name in (budget.base, algo) if name and name in PRESETS),
        study.settings,
        budget.settings,
        budget.scenarios.get(text) or budget.scenarios.get(scenario.name, {}),
        condition.settings,
    ]
    settings = {key: layer[key] for layer in layers for key in layer}
    if pool := validate(Config, {"pool": settings.get("pool")}, "Settings").pool:
        settings["pool"] = find_entrants(pool, folder, scenario.name)
    return make_plan(scenario, algo, 0, settings, tuned=False)
