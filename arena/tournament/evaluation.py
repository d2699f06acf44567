"""One entrant in every seat that it can take."""

import time
from html import escape
from pathlib import Path

import numpy as np

from arena import accuracy as predictions
from arena.accuracy import Accuracy, AccuracyMeter
from arena.envs.rules import Engine
from arena.envs.spec import joint_return, side_outcome
from arena.files import Record, validate
from arena.policies.entrants import Source, load_policy, other_rules
from arena.policies.scripted import script_or_random
from arena.rollout import Totals, rollout
from arena.scenario import Scenario, load_scenario
from arena.terminal import make_progress
from arena.tournament.batches import NamedOnFailure, batch_size, checked_tally
from arena.tournament.notebook import html_table
from arena.tournament.notes import OTHER_RULES, REPEATED_BATTLE, repeats_one_battle
from arena.tournament.settings import FirstSeed, SeedCount


class _Request(Record):
    episodes: SeedCount
    seed: FirstSeed


class RoleReturn(Record):
    player: str
    mean_return: float
    stderr: float | None


class Evaluation(Record):
    """What `evaluate` measured."""

    scenario: str
    engine: Engine
    entrant: str
    other_rules: bool
    seed: int
    episodes: int
    env_steps: int
    play_seconds: float
    mean_return: float
    """The team's: the sum over the entrant's seats, or the common reward counted once."""
    stderr: float | None
    """None for a single episode."""
    mean_reward_per_step: float
    mean_length: float
    win_rate: float | None = None
    draw_rate: float | None = None
    """In a duel, both rates count each episode from both sides."""
    roles: dict[str, RoleReturn] | None = None
    """Where there is more than one role."""
    prediction: Accuracy | None = None
    notes: list[str]

    def _repr_html_(self) -> str:
        shown = {"mean_return", "stderr", "mean_length", "win_rate", "draw_rate", "episodes"}
        table = html_table(f"{self.entrant} on {self.scenario}", [self.model_dump(include=shown)])
        return table + "".join(f"<p>{escape(note)}</p>" for note in self.notes)


def evaluate(
    scenario: Scenario | Path | str,
    entrant: Source,
    episodes: int = 1000,
    seed: int = 0,
    *,
    accuracy: bool = True,
    engine: Engine | None = None,
    trust_code: bool = False,
    progress: bool = False,
) -> Evaluation:
    """Measure one entrant, with it in every seat that it fits and the script in any others.

    Args:
        scenario: A built-in name, a file, an upstream id or a `Scenario`.
        entrant: A policy file, a zoo name, a function or a `Policy`.
        episodes: How many to play, one on each seed.
        seed: The first seed. The others follow it.
        accuracy: Whether to test a modelling policy's predictions of the others' actions.
        engine: `"kernel"`, or `"reference"` for the package that defines the game.
        trust_code: Whether a scenario may run the Python code that it names.
        progress: Whether to show a progress bar on stderr.

    Returns:
        The team's mean return with its standard error, and the game's other figures.

    Raises:
        ArenaError: If a setting is wrong, or the entrant does not fit or fails.
    """
    request = validate(_Request, {"episodes": episodes, "seed": seed}, "evaluate")
    episodes, seed = request.episodes, request.seed
    game = load_scenario(scenario, engine, trust_code)
    policy, env, spec = load_policy(entrant, game), game.make_env(), game.spec
    held = spec.seats_taken(policy.roles(spec))
    players = [
        NamedOnFailure(each)
        for each in ([policy] if held.all() else [policy, script_or_random(game)])
    ]
    meter = AccuracyMeter(spec, policy.name, policy.card.predictions)
    wanted = predictions.WANTED if accuracy and predictions.predicts(policy) else frozenset()

    batches, size, started = [], batch_size(env, players), time.perf_counter()
    with make_progress(progress) as bar:
        task = bar.add_task(f"Playing {episodes:,} episodes", total=episodes)
        for first in range(seed, seed + episodes, size):
            seeds = np.arange(first, min(first + size, seed + episodes))
            steps = rollout(env, players, np.where(held, 0, 1), seeds, wanted)
            if wanted:
                observers = np.tile(held, (len(seeds), 1))
                steps = meter.watch(steps, observers, np.ones_like(observers))
            batches.append(checked_tally(steps, seeds))
            bar.advance(task, len(seeds))
    seconds = time.perf_counter() - started

    totals = Totals._make(np.concatenate(parts) for parts in zip(*batches, strict=True))
    own_seats = np.flatnonzero(held).tolist()
    returns = joint_return(totals.returns, own_seats, spec.common_reward)
    by_role = {}
    for role, seats in spec.roles.items():
        earned = joint_return(totals.returns, seats, spec.common_reward)
        player = players[not held[seats[0]]].name
        by_role[role] = RoleReturn(player=player, mean_return=earned.mean(), stderr=_stderr(earned))
    notes = [OTHER_RULES.format(names=policy.name)] if other_rules(policy, game) else []
    if repeats_one_battle(game, policy.card.greedy, totals):
        notes.append(REPEATED_BATTLE.format(names=policy.name))
    wins = draws = None
    if spec.has_outcome:
        draws = np.mean(totals.outcomes == 0.5)
        won = side_outcome(spec.sides[own_seats[0]], totals.outcomes) == 1
        wins = (1 - draws) / 2 if spec.duel else won.mean()
    return Evaluation(
        scenario=game.name,
        engine=game.engine,
        entrant=policy.name,
        other_rules=other_rules(policy, game),
        seed=seed,
        episodes=episodes,
        env_steps=int(totals.lengths.sum()),
        play_seconds=seconds,
        mean_return=returns.mean(),
        stderr=_stderr(returns),
        mean_reward_per_step=returns.sum() / totals.lengths.sum(),
        mean_length=totals.lengths.mean(),
        win_rate=wins,
        draw_rate=draws,
        roles=by_role if len(by_role) > 1 else None,
        prediction=meter.result(),
        notes=notes,
    )


def _stderr(values: np.ndarray) -> float | None:
    return float(values.std(ddof=1) / np.sqrt(len(values))) if len(values) > 1 else None
