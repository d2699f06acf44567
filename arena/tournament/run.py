"""A whole tournament, from what the user asked for to stored results."""

from collections.abc import Iterable, Mapping
from contextlib import closing
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import version
from pathlib import Path
from platform import python_version
from typing import Any

from arena.envs.rules import Engine
from arena.errors import ArenaError
from arena.execution.scheduler import Scheduler
from arena.files import at_home
from arena.policies.base import Policy
from arena.policies.entrants import Source, as_list
from arena.policies.onnx.policy import OnnxPolicy
from arena.scenario import Scenario
from arena.terminal import make_progress
from arena.tournament.batches import batch_size
from arena.tournament.config import TournamentSetup, read_setup
from arena.tournament.jobs import JobContext, Participants
from arena.tournament.overall import compare_groups
from arena.tournament.results import Results
from arena.tournament.roster import FileKeys, Roster, gather, storable
from arena.tournament.runner import ScenarioRunner, make_schedules
from arena.tournament.schedule import Schedule
from arena.tournament.store import Store
from arena.tournament.summary import Summary

PACKAGES = ("marl-arena", "onnxruntime", "numpy", "numba", "scipy", "openskill")


def run_tournament(
    scenario: Scenario | Path | str | Mapping[str, Any],
    entrants: Iterable[Source] | Source | None = None,
    *,
    seeds: int | None = None,
    seed: int | None = None,
    budget: int | None = None,
    tolerance: float | None = None,
    panel: Iterable[Source] | Source | None = None,
    accuracy: bool | None = None,
    out: Path | str | None = None,
    workers: int | None = None,
    cluster: str | None = None,
    batch: int | None = None,
    engine: Engine | None = None,
    trust_code: bool = False,
    progress: bool = False,
    command: str | None = None,
) -> Results:
    """Rank entrants by how they play with, or against, strangers.

    Args:
        scenario: A built-in name, a file, an upstream id or a `Scenario`. It may also be a
            tournament file or its content, which the other arguments add to or override.
        entrants: Policy files, folders of them, zoo names, functions or `Policy` objects. Text may
            be written as `NAME=PATH`. By default the zoo, `random` and `scripted`.
        seeds: Play exactly this many seeds. By default play goes on until the ranking is settled.
        seed: The first seed, by default 0.
        budget: The most episodes to spend on a scenario, stored ones included. By default the cost
            of 2,048 rounds for everyone.
        tolerance: A difference in score too small to matter. By default a tenth of the standard
            deviation of one episode's score.
        panel: Fixed partners to measure everyone by, given as entrants are, or `"strangers"` for
            the zoo's held-out partners. By default the entrants are each other's partners.
        accuracy: Whether to test modelling policies' predictions about each partner.
        out: The folder for the results. Episodes that it already holds are not played again.
            Without one, nothing is kept.
        workers: How many processes play, by default one for each core.
        cluster: The address of a dask scheduler, whose workers then play.
        batch: How many episodes are played at once. Like `workers`, it changes only the speed.
        engine: `"kernel"`, or `"reference"` for the package that defines the game.
        trust_code: Whether a scenario may run the Python code that it names.
        progress: Whether to show a progress bar on stderr.
        command: What the results record as their command. By default this call.

    Returns:
        The leaderboards, every episode, and the means to replay one.

    Raises:
        ArenaError: If a setting is wrong, an entrant does not fit or fails, or `out` cannot be
            written. The episodes that were finished stay in `out`.
    """
    if (workers is not None and workers < 1) or (batch is not None and batch < 1):
        raise ArenaError("'workers' and 'batch' must be at least 1.")
    given = {
        "seeds": seeds,
        "seed": seed,
        "budget": budget,
        "tolerance": tolerance,
        "accuracy": accuracy,
    }
    overrides = {key: value for key, value in given.items() if value is not None}
    if isinstance(entrants, Mapping) or isinstance(panel, Mapping):
        raise ArenaError("Give entrants as a list. To name one, write 'NAME=PATH'.")
    entrants, panel = as_list(entrants), as_list(panel)
    setup = read_setup(scenario, entrants, panel, overrides, engine, trust_code)
    folder = None if out is None else at_home(out)
    rosters, schedules = _gather_all(setup, FileKeys(folder))
    options = {"entrants": entrants or None, "panel": panel or None, "engine": engine}
    options |= setup.settings.model_dump(include=set(overrides))
    command = storable(command or _call(scenario, options))

    games: dict[str, Participants] = {}
    for roster in rosters:  # two scenarios of a suite may be one game
        game = games.setdefault(roster.game, Participants(roster.scenario, {}))
        game.policies.update(roster.policies)
    files = [
        (key, policy.name, policy.data)
        for game in games.values()
        for key, policy in game.policies.items()
        if isinstance(policy, OnnxPolicy)
    ]
    contests, runners = [], []
    with (
        closing(Scheduler(JobContext(games), workers, cluster)) as scheduler,
        make_progress(progress) as bar,
    ):
        store = Store(folder, create=True)
        run = store.begin_run(command, files)
        for roster, own in zip(rosters, schedules, strict=True):
            size = batch or batch_size(roster.scenario.make_env(), roster.policies.values())
            runners.append(ScenarioRunner(roster, setup.settings, store, scheduler, bar, size))
            contests.append(runners[-1].run(own))

    tasks = [
        (board, entered.groups)
        for contest, entered in zip(contests, setup.entries, strict=True)
        for board in contest.leaderboards
    ]
    overall = len(contests) > 1 or setup.entries[0].groups
    groups, notes = compare_groups(tasks) if overall else ([], [])
    summary = Summary(
        command=command,
        tournament_file=setup.file,
        finished=datetime.now(UTC).isoformat(timespec="seconds"),
        versions=_versions(),
        settings=setup.settings,
        contests=contests,
        groups=groups,
        notes=notes,
        new_episodes=sum(runner.new_episodes for runner in runners),
        new_env_steps=sum(runner.new_env_steps for runner in runners),
        play_seconds=sum(runner.play_seconds for runner in runners),
        rating_seconds=sum(runner.rating_seconds for runner in runners),
    )
    store.finish_run(run, summary.model_dump_json())
    return Results(store, summary, {roster.scenario.name: roster for roster in rosters})


@cache
def _versions() -> dict[str, str]:
    return {name: version(name) for name in PACKAGES} | {"python": python_version()}


def _gather_all(
    setup: TournamentSetup, file_keys: FileKeys
) -> tuple[list[Roster], list[list[Schedule]]]:
    """Check every scenario's entrants before any is played, and report all problems together."""
    rosters, schedules, problems = [], [], []
    for scenario, entrants, panel, groups in setup.entries:
        try:
            rosters.append(gather(scenario, entrants, panel, groups, file_keys))
            schedules.append(make_schedules(rosters[-1], setup.settings))
        except ArenaError as error:
            problems.append(f"In {scenario.name!r}: {error}" if setup.entries[1:] else str(error))
    if problems:
        raise ArenaError("\n".join(problems))
    return rosters, schedules


def _call(scenario: object, options: Mapping[str, Any]) -> str:
    """The call in Python. An object, which text cannot give, appears as its name in brackets."""

    def show(value: Any) -> str:
        if isinstance(value, list):
            return f"[{', '.join(map(show, value))}]"
        if isinstance(value, Scenario | Policy) or callable(value):
            return f"<{getattr(value, 'name', None) or getattr(value, '__name__', 'function')}>"
        return repr(str(value) if isinstance(value, Path) else value)

    given = (f"{key}={show(value)}" for key, value in options.items() if value is not None)
    return f"arena.run_tournament({', '.join([show(scenario), *given])})"
