"""A run's folder: what was asked for, the state to resume from, and the policies it gave."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

import torch
from filelock import FileLock, Timeout
from pydantic import Field, NonNegativeInt, PositiveInt

from arena.envs.adapters.rules import OutsideRules
from arena.errors import ArenaError, unknown_format
from arena.files import Record, at_home, atomic_path, read_yaml, validate, write_file
from arena.scenario import Scenario, load_scenario, scenario_from_dict
from arena_agents.config import LEARNERS, Config, make_config
from arena_agents.exporting.export import export
from arena_agents.networks.agent import AgentNetwork

PLAN_FILE = "run.json"
CHECKPOINT_FILE = "checkpoint.pt"


class TrainingPlan(Record):
    """Everything that decides a run's result."""

    format: Literal[1, 2] = 2
    """The version of the whole folder, its checkpoint included."""
    scenario: dict[str, Any]
    rules_version: PositiveInt = 1
    """That of the scenario's family when the run began."""
    engine: Literal["kernel", "reference"]
    algorithm: str
    seed: NonNegativeInt
    config: Config
    given: tuple[str, ...] = ()
    """The settings that were asked for. The rest are the preset's, in the release that began it."""
    pool: dict[str, str | None] = Field(default_factory=dict)
    """The digest of each co-player, by name."""
    weights: dict[str, float] = Field(default_factory=dict)
    """The weight of each co-player that has another than 1."""
    started_from: dict[str, str | None] = Field(default_factory=dict)
    """The same for the policy whose weights it began with."""
    code: dict[str, str] | None = None
    """The digests of the game's code. None: the run began before they were recorded."""


def read_plan(folder: Path) -> TrainingPlan:
    path = folder / PLAN_FILE
    if not path.is_file():
        raise ArenaError(f"{folder}: not a training run, as it holds no {PLAN_FILE}.")
    data = read_yaml(path)
    if data.get("format") not in (1, 2):
        raise unknown_format(path, data.get("format"))
    if isinstance(data.get("config"), dict):
        data["config"] = make_config(data["config"], path)
    return validate(TrainingPlan, data, path)


def stored_scenario(folder: Path, plan: TrainingPlan) -> Scenario:
    """The game that a run was trained on, unless its rules have changed since."""
    scenario = scenario_from_dict(plan.scenario, folder / PLAN_FILE)
    if plan.rules_version != scenario.rules.version:
        raise ArenaError(
            f"{folder} was trained under version {plan.rules_version} of the "
            f"{scenario.rules.family} rules, but this release has version "
            f"{scenario.rules.version}. Use the release that began it, or train anew with "
            "another --out."
        )
    return scenario


def as_begun(scenario: Scenario, plan: TrainingPlan) -> Scenario:
    """An outside game's rewards were each seat's own before `reward` existed, and critics too."""
    if "reward" in plan.scenario or not isinstance(scenario.rules, OutsideRules):
        return scenario
    return replace(scenario, rules=scenario.rules.model_copy(update={"reward": "individual"}))


@contextmanager
def claimed(folder: Path) -> Iterator[None]:
    """Hold a folder that is new, empty or this run's own, against other processes."""
    lock = FileLock(folder / ".lock", timeout=0)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if not (folder / PLAN_FILE).exists() and any(folder.glob("[!.]*")):
            raise ArenaError(
                f"{folder} holds files that are not a training run. Choose another --out."
            )
        lock.acquire()
    except Timeout:
        raise ArenaError(f"{folder}: another process is training there.") from None
    except OSError as error:
        raise ArenaError(f"Cannot write {folder}: {error.strerror}.") from None
    try:
        for scratch in folder.glob(".checkpoint-*.pt"):  # left by a kill while saving
            scratch.unlink()
        yield
    finally:
        lock.release()


def write_plan(folder: Path, plan: TrainingPlan) -> None:
    fields = plan.model_dump(mode="json") | {"format": 2}  # a resumed run gains its keys too
    write_file(folder / PLAN_FILE, json.dumps(fields, indent=2) + "\n")


def save_checkpoint(folder: Path, trainer: torch.nn.Module) -> None:
    # Through a Python file, a full disk is an OSError and not one of torch's internal errors.
    with atomic_path(folder / CHECKPOINT_FILE) as scratch, scratch.open("wb") as file:
        try:
            torch.save(trainer.state_dict(), file)
        except RuntimeError as error:
            raise OSError(error.__context__ or error) from error


def load_checkpoint(folder: Path, module: torch.nn.Module, prefix: str = "") -> dict[str, Any]:
    """Fill `module` from the entries that start with `prefix`, and return all entries."""
    path = folder / CHECKPOINT_FILE
    if not path.is_file():
        raise ArenaError(f"{folder}: this run has not saved a checkpoint yet.")
    try:
        state = torch.load(path, map_location="cpu", weights_only=True)
        part = {key.removeprefix(prefix): state[key] for key in state if key.startswith(prefix)}
        module.load_state_dict(part)
    except Exception:  # a damaged file can fail in almost any way
        raise ArenaError(
            f"{path}: damaged, or not a checkpoint of the run in {PLAN_FILE}. "
            f"The policies in {folder / 'snapshots'} can still be played."
        ) from None
    return state


def list_snapshots(folder: Path) -> dict[int, Path]:
    """The snapshots of the run in `folder` by their steps, the earliest first."""
    named = {path.stem.rpartition("-")[2]: path for path in folder.glob("snapshots/[!.]*.onnx")}
    return dict(sorted((int(steps), path) for steps, path in named.items() if steps.isdecimal()))


def export_agent(
    agent: AgentNetwork,
    scenario: Scenario,
    plan: TrainingPlan,
    state: Mapping[str, Any],
    path: Path,
    overwrite: bool = True,
) -> Path:
    """Write `agent` with its card. `state` is the trainer's extra state."""
    config = plan.config
    return export(
        agent.split(),
        scenario,
        path,
        memory_size=agent.file_memory,
        roles=agent.team.roles,
        playtest=False,
        overwrite=overwrite,
        algorithm=plan.algorithm,
        # The pool goes by its members' names: where their files lie is nobody else's business.
        hyperparameters=config.model_dump(mode="json") | {"pool": list(plan.pool)},
        trained_with=state.get("trained_with", plan.pool),
        started_from=plan.started_from,
        seed=plan.seed,
        steps=state["steps"],
        greedy=LEARNERS[config.learner].greedy(scenario.spec),
    )


def export_run(
    run: Path | str, out: Path | str, trust_code: bool = False, overwrite: bool = False
) -> Path:
    """Write the latest weights of a run, finished or not, as a policy file.

    Args:
        run: The run's folder.
        out: The policy file to write.
        trust_code: Whether the run's scenario may run the Python code that it names.
        overwrite: Whether an unrelated policy at `out` may be replaced.

    Returns:
        `out`.

    Raises:
        ArenaError: If the run has no checkpoint or a damaged one, if it needs an extension or rules
            that are not installed, or if `out` holds an unrelated policy.
    """
    folder = at_home(run)
    plan = read_plan(folder)
    scenario = load_scenario(stored_scenario(folder, plan), trust_code=trust_code)
    agent = AgentNetwork(plan.config.team(scenario.spec), plan.config)
    state = load_checkpoint(folder, agent, prefix="learner.agent.")
    return export_agent(agent, scenario, plan, state["_extra_state"], at_home(out), overwrite)
