"""Members that a run trains for its own pool: a population, its past selves and exploiters."""

from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from arena.execution.scheduler import Scheduler
from arena.policies.entrants import load_policy
from arena.scenario import Scenario
from arena.terminal import make_progress
from arena_agents import runs
from arena_agents.config import POOL_SETTINGS, Config
from arena_agents.populations.lineups import Lineups
from arena_agents.populations.pool import Member

Train = Callable[..., Path]
"""`arena_agents.train`, which the run passes in as it is itself a call of it."""

PARTNER_SNAPSHOTS = 8
KEPT_SNAPSHOTS = (1, 3, 8)
"""Each partner joins after these eighths of its run: as a novice, half trained and at its best."""
EXPLOITER_WEIGHT = 2.0


def without_pool(config: Config) -> dict[str, Any]:
    """The settings of a run with the same networks and learner, but none of the co-players."""
    settings = config.model_dump(mode="json")
    return settings | {name: Config.model_fields[name].default for name in POOL_SETTINGS}


def _seeds(seed: int, count: int) -> list[int]:
    """Far from the small seeds of people's own runs, so that those stay strangers."""
    return np.random.default_rng([seed, 2**32]).integers(2**20, 2**31, count).tolist()


def _train_partner(train: Train, arguments: dict[str, Any], scenario: Scenario) -> None:
    train(scenario, **arguments)


class Growth:
    """Trains and seats a run's own members. Each is a run in a subfolder, so each resumes."""

    def __init__(
        self, scenario: Scenario, plan: runs.TrainingPlan, folder: Path, train: Train
    ) -> None:
        self._scenario, self._config, self._seed = scenario, plan.config, plan.seed
        self._folder, self._train = folder, train

    def train_population(self, lineups: Lineups, workers: int | None, visible: bool) -> None:
        """Train the self-play partners side by side, and seat some snapshots of each."""
        config = self._config
        if not (config.population and config.population_size):
            return
        plain = without_pool(config) | {"model": "none", "history": False}
        plain |= {"steps": config.population_steps, "snapshots": PARTNER_SNAPSHOTS}
        folders = [
            self._folder / "population" / f"partner{n}" for n in range(config.population_size)
        ]
        jobs = []
        for index, seed in enumerate(_seeds(self._seed, len(folders))):
            settings = plain | {
                "preferences": float(index % 2 and bool(self._scenario.spec.events))
            }
            if max(runs.list_snapshots(folders[index]), default=0) < config.population_steps:
                arguments = {"seed": seed, "out": folders[index], "settings": settings}
                jobs.append(partial(_train_partner, self._train, arguments))
        with (
            make_progress(visible) as bar,
            closing(Scheduler(self._scenario, workers, long_jobs=workers != 1)) as scheduler,
        ):
            task = bar.add_task("partners", total=len(folders), completed=len(folders) - len(jobs))
            scheduler.run(jobs, lambda _: bar.advance(task))
        for folder in folders:
            snapshots = list(runs.list_snapshots(folder).values())
            places = {(len(snapshots) * part - 1) // PARTNER_SNAPSHOTS for part in KEPT_SNAPSHOTS}
            for place in sorted(places):
                self._seat(lineups, snapshots[place], 1.0)

    def catch_up(self, lineups: Lineups) -> None:
        """Seat each snapshot so far, and train and seat the exploiters that are due."""
        config = self._config
        if not (config.past_selves or config.exploiters):
            return
        taken, seeds = runs.list_snapshots(self._folder), _seeds(self._seed, config.exploiters)
        snapshots = [path for steps, path in taken.items() if steps < config.steps]
        due = {
            config.snapshots * (number + 1) // (config.exploiters + 1): number
            for number in range(config.exploiters)
        }
        for count, snapshot in enumerate(snapshots, 1):
            if config.past_selves and f"self{count}" not in lineups.pool:
                self._seat(lineups, snapshot, config.past_selves, f"self{count}")
            if count in due and (name := f"exploiter{due[count]}") not in lineups.pool:
                out = self._folder / "exploiters" / name
                if not (path := out / f"{name}.onnx").exists():
                    # Every other one starts further back, to find what the learner has forgotten.
                    start = snapshots[0] if due[count] % 2 else snapshot
                    settings = without_pool(config) | {
                        "steps": config.exploiter_steps,
                        "snapshots": 1,
                    }
                    arguments = {"seed": seeds[due[count]], "out": out, "settings": settings}
                    self._train(self._scenario, pool=[snapshot], init=start, **arguments)
                self._seat(lineups, path, EXPLOITER_WEIGHT)

    def _seat(self, lineups: Lineups, path: Path, weight: float, name: str | None = None) -> None:
        policy = load_policy(path, self._scenario)
        policy.name = name or policy.name
        lineups.join(Member(policy, weight))
