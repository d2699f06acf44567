"""A training run from start to finish: plan it, resume it, log it, and export what it learnt."""

import time
from collections.abc import Callable, Mapping
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

from arena.envs.code import changed_code
from arena.errors import ArenaError, suggest
from arena.execution.workers import core_count
from arena.files import at_home, exists, safe_name, validate
from arena.policies.base import Policy
from arena.policies.onnx.writing import write_policy
from arena.scenario import Scenario, load_scenario
from arena.terminal import make_console, make_progress
from arena_agents import runs
from arena_agents.config import make_config
from arena_agents.metrics import MetricsLog
from arena_agents.populations.growth import Growth
from arena_agents.populations.lineups import Lineups
from arena_agents.populations.pool import Member, Pool, load_pool
from arena_agents.populations.start import WarmStart, load_start
from arena_agents.presets import PRESETS
from arena_agents.process import find_device, memory_explained, tuned_torch
from arena_agents.trainer import Trainer, training_scenario

CHECKPOINT_SECONDS = 20
LOG_POINTS = 500


def train(
    scenario: Scenario | Path | str,
    algo: str = "mappo",
    *,
    steps: int | None = None,
    seed: int = 0,
    out: Path | str | None = None,
    settings: Mapping[str, Any] | None = None,
    pool: Pool = (),
    init: Policy | Path | str | None = None,
    device: str = "cpu",
    threads: int = 1,
    workers: int | None = None,
    progress: bool = False,
    pause: Callable[[int], bool] = lambda steps: False,
) -> Path:
    """Train a policy, and write it as a policy file.

    If `out` already holds this run, it goes on from its last checkpoint, up to `steps`.

    Args:
        scenario: The game: a built-in name, a file, an upstream id or a `Scenario`.
        algo: The name of a preset. `arena list` shows them.
        steps: Environment steps to train for. By default, the preset's or the scenario's.
        seed: Decides the first weights, the episodes and the batches.
        out: The run's folder. By default, `runs/SCENARIO-ALGO-seedSEED`.
        settings: Changes to the preset and to the scenario's own settings, by name.
        pool: Co-players beside those of the setting `pool`. They may be Python policies, and a
            dictionary gives each its weight.
        init: A run's folder or one of our policy files, whose weights the run starts from.
        device: A torch device for the networks, such as "cuda". The game stays on the CPU.
        threads: How many cores the networks may use.
        workers: How many processes train a population's partners, or step an outside game. By
            default, one for each core.
        progress: Whether to show a progress bar, and to name settings that have no effect.
        pause: Called with the steps so far, after each update. Once it returns true, the run is
            saved and stops.

    Returns:
        The path of the policy file or, if the run was paused, of its checkpoint.

    Raises:
        ArenaError: Before anything is written, if a setting is wrong or does not suit the game, or
            if `out` holds another run. Later, if training diverges or runs out of memory.
    """
    scenario = load_scenario(scenario)
    asked = dict(settings or {}) | ({} if steps is None else {"steps": steps})
    start = None if init is None else load_start(init, scenario)
    plan, members = _plan(scenario, algo, seed, asked, True, pool, start)
    # `unused` sees only the settings, which do not hold the members that come from Python.
    judged = plan.config.model_copy(update={"pool": tuple(plan.pool)})
    if progress and (unused := judged.unused(scenario.spec, asked)):
        make_console(stderr=True).print(f"Note: this run makes no use of {', '.join(unused)}.")
    default_name = f"{safe_name(scenario.name)}-{algo}-seed{seed}"
    folder = Path("runs", default_name) if out is None else at_home(out)
    if exists(folder / runs.PLAN_FILE):
        plan = _continued(folder, plan, scenario, [policy for policy, _ in members])

    with tuned_torch(threads), memory_explained():
        game, cores = runs.as_begun(scenario, plan), workers or core_count()
        trainer = Trainer(game, plan.config, seed, find_device(device), members, cores)
        if start:
            start.fill(trainer.learner.agent)  # if it does not fit, nothing has been written yet
        growth = Growth(scenario, plan, folder, partial(train, device=device, workers=1))
        with closing(trainer.env), runs.claimed(folder):
            if resumed := (folder / runs.CHECKPOINT_FILE).exists():
                runs.load_checkpoint(folder, trainer)
            runs.write_plan(folder, plan)
            growth.train_population(trainer.lineups, workers, progress)
            growth.catch_up(trainer.lineups)
            if start and not resumed:
                trainer.inherited = start.trained_with
                trainer.start_from(start.fill)
            return _run(trainer, scenario, plan, folder, growth, progress, pause)


def make_plan(
    scenario: Scenario, algo: str, seed: int, settings: Mapping[str, Any], tuned: bool = True
) -> runs.TrainingPlan:
    """Check everything that can be checked before training starts.

    `settings` win over the preset's, which win over the scenario's. Those apply only if `tuned`.
    """
    return _plan(scenario, algo, seed, settings, tuned, (), None)[0]


def _plan(
    scenario: Scenario,
    algo: str,
    seed: int,
    settings: Mapping[str, Any],
    tuned: bool,
    pool: Pool,
    start: WarmStart | None,
) -> tuple[runs.TrainingPlan, list[Member]]:
    if algo not in PRESETS:
        raise ArenaError(f"Unknown algorithm {algo!r}. {suggest(algo, PRESETS)}")
    preset, suited = PRESETS[algo], {}
    if tuned and not preset.published:
        suited = {**scenario.rules.training_settings(scenario.engine), **scenario.training}
        make_config(suited, f"{scenario.name}: training")
    config = make_config(
        {**suited, **(start.settings if start else {}), **preset.settings, **settings}
    )
    training_scenario(scenario, config)
    if conflicts := config.conflicts(scenario.spec):
        raise ArenaError(
            "\n".join(f"Cannot train {algo} on {scenario.name}: {why}." for why in conflicts)
        )
    game = {"scenario": scenario.to_dict(), "rules_version": scenario.rules.version}
    facts: dict[str, Any] = game | {"engine": scenario.engine, "algorithm": algo}
    members = load_pool(scenario, config.pool, pool)
    Lineups(scenario, config, members)
    facts["code"] = scenario.rules.code_digests()
    facts["pool"] = {policy.name: policy.digest for policy, _ in members}
    facts["weights"] = {policy.name: weight for policy, weight in members if weight != 1}
    facts["started_from"] = {start.name: start.digest} if start else {}
    choices = {"seed": seed, "config": config, "given": tuple(settings)}
    return validate(runs.TrainingPlan, facts | choices, "Settings"), members


def _continued(
    folder: Path, plan: runs.TrainingPlan, scenario: Scenario, pool: list[Policy]
) -> runs.TrainingPlan:
    """The stored plan, perhaps with more steps or with the pool's files in another place.

    It must agree with all that either plan asked for.
    """
    stored = runs.read_plan(folder)
    if not (exists(folder / runs.CHECKPOINT_FILE) or any(folder.rglob("*.onnx"))):
        return plan  # that run failed or was stopped before it had anything to lose
    pairs = {
        key: (getattr(stored, key), getattr(plan, key))
        for key in ("algorithm", "seed", "engine", "weights")
    }
    pairs["init"] = list(stored.started_from), list(plan.started_from)
    pairs["pool"] = list(stored.pool), list(plan.pool)  # members are drawn by their place
    for key in sorted({*stored.given, *plan.given} - {"steps", "pool"}):
        pairs[key] = getattr(stored.config, key, None), getattr(plan.config, key, None)
    differences = [f"{key} {old!r}, not {new!r}" for key, (old, new) in pairs.items() if old != new]
    if runs.stored_scenario(folder, stored).fingerprint != scenario.fingerprint:
        differences.append(f"other rules ({stored.scenario.get('name')!r})")
    known = [member for member in pool if member.name in stored.pool]
    if changed := [one.name for one in known if not one.answers_to(stored.pool[one.name])]:
        differences.append(f"a pool in which {', '.join(changed)} has since changed")
    if stored.code is not None and (edited := changed_code(stored.code, plan.code or {})):
        differences.append(f"a game whose code has since changed ({', '.join(edited)})")
    steps = (plan if "steps" in plan.given else stored).config.steps
    if steps < stored.config.steps:
        differences.append(f"{stored.config.steps:,} steps, which can only be raised")
    if differences:
        raise ArenaError(
            f"{folder} holds another run, with {'; '.join(differences)}. Choose another --out."
        )
    config = stored.config.model_copy(update={"steps": steps, "pool": plan.config.pool})
    return stored.model_copy(update={"config": config, "code": plan.code})


def _run(
    trainer: Trainer,
    scenario: Scenario,
    plan: runs.TrainingPlan,
    folder: Path,
    growth: Growth,
    visible: bool,
    pause: Callable[[int], bool],
) -> Path:
    config, name, agent = plan.config, folder.resolve().name, trainer.learner.agent
    snapshots = folder / "snapshots"
    saved_at, paused = time.monotonic(), False
    snapshot_at = max(runs.list_snapshots(folder), default=0)

    def snapshot_due() -> bool:
        return _passed_mark(snapshot_at, trainer.steps, config.steps, config.snapshots)

    def snapshot_path() -> Path:
        return snapshots / f"{name}-{trainer.steps}.onnx"

    with (
        closing(MetricsLog(folder, trainer.steps)) as log,
        make_progress(visible) as bar,
    ):
        task = bar.add_task(name, total=config.steps, completed=trainer.steps)
        while trainer.steps < config.steps:
            # These weights are already saved, so if their export fails, resuming tries it again.
            if snapshot_due():
                runs.export_agent(agent, scenario, plan, trainer.get_extra_state(), snapshot_path())
                snapshot_at = trainer.steps
                growth.catch_up(trainer.lineups)
            if paused:
                return folder / runs.CHECKPOINT_FILE

            before, started, cpu = trainer.steps, time.perf_counter(), time.process_time()
            metrics = trainer.iterate()
            played = trainer.steps - before
            speed = played / (time.perf_counter() - started)
            metrics["time/steps_per_second"] = speed
            metrics["time/cpu_seconds_per_step"] = (time.process_time() - cpu) / played
            status = f"{name}  return {metrics['episode/return']:.2f}  {speed:,.0f} steps/s"
            bar.update(task, completed=trainer.steps, description=status)

            if _passed_mark(before, trainer.steps, config.steps, LOG_POINTS):
                log.add(trainer.steps, metrics)
            finished = trainer.steps >= config.steps
            paused = not finished and pause(trainer.steps)
            overdue = time.monotonic() - saved_at > CHECKPOINT_SECONDS
            if finished or paused or overdue or snapshot_due():
                log.flush()
                runs.save_checkpoint(folder, trainer)
                saved_at = time.monotonic()
    policy = runs.export_agent(
        agent, scenario, plan, trainer.get_extra_state(), folder / f"{name}.onnx"
    )
    write_policy(policy.read_bytes(), snapshot_path(), overwrite=True)
    return policy


def _passed_mark(before: int, after: int, total: int, marks: int) -> bool:
    """Whether one of `marks` evenly spaced points up to `total` lies between two step counts."""
    return before * marks // total < after * marks // total
