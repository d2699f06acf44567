"""`arena clone` from start to finish."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from arena.errors import ArenaError
from arena.files import at_home, validate
from arena.scenario import Scenario, load_scenario
from arena.terminal import make_progress
from arena.view.recording.episode import Episode
from arena_agents.cloning.fitting import CloneSettings, CloningExamples, Fitting
from arena_agents.cloning.recordings import STRETCH_STEPS, Source, read_decisions
from arena_agents.cloning.waiting import Waiting, playing_networks, waiting_action
from arena_agents.config import ACTORS, Config, make_config
from arena_agents.exporting.export import export
from arena_agents.networks.agent import AgentNetwork
from arena_agents.process import tuned_torch
from arena_agents.team import Team

NETWORK_SETTINGS = ("actor", "encoder", "width", "geometry")


class Clone(NamedTuple):
    """A clone's file, and how well it predicts the held-out decisions."""

    path: Path
    decisions: int
    """How many the sources held."""
    held_out: int
    accuracy: float
    """How often its likeliest action was the one taken. For continuous actions, R²."""
    baseline_accuracy: float
    """The same for always guessing the commonest legal action, or the mean one."""
    loss: float
    """The mean of -log(its probability of the action taken)."""
    baseline_loss: float
    """The same for guessing from the actions' overall distribution."""


def clone(
    scenario: Scenario | Path | str,
    sources: Source | Iterable[Source],
    out: Path | str,
    *,
    entrant: str | None = None,
    seed: int = 0,
    settings: Mapping[str, Any] | None = None,
    overwrite: bool = False,
    progress: bool = False,
) -> Clone:
    """Train a policy to imitate recorded play, and write it as a policy file.

    Args:
        scenario: The game that was played.
        sources: One or more of: a `.replay` file or an `Episode`; `"player:NAME"`, for that
            person's kept boards; an `.npz` file or a dictionary with the arrays `obs` [T, N, O]
            and `actions` [T, N], and optionally `active` and `legal`; a folder of such files.
        out: The policy file to write.
        entrant: Whose seats to imitate in replays. By default the person's or, where no person
            played, all of them.
        seed: Decides the first weights, the batches and what is held out.
        settings: Any of the fields of `CloneSettings`, and of `actor`, `encoder`, `width` and
            `geometry` with their own settings.
        overwrite: Whether an unrelated policy at `out` may be replaced.
        progress: Whether to show a progress bar.

    Returns:
        The file's path, and the clone's accuracy and loss on play that it did not learn from.

    Raises:
        ArenaError: If a source is damaged or of another game, if there is too little play, if a
            setting is wrong, or if `out` holds an unrelated policy.
    """
    scenario, out = load_scenario(scenario), at_home(out)
    spec, (options, config) = scenario.spec, _settings(settings or {})
    listed = [sources] if isinstance(sources, str | Path | Episode | Mapping) else sources
    with tuned_torch(threads=1):
        _check_conflicts(scenario, config)
        columns = AgentNetwork(config.team(spec), config).features.kept.numpy()
        found = read_decisions(scenario, listed, entrant, columns)
        roles = [role for role, seats in spec.roles.items() if np.isin(seats, found.seat).any()]
        torch.manual_seed(seed)
        parts = _split(found.stretch, options.held_out)  # first, so that no setting changes it
        agent = AgentNetwork(Team(spec, roles), config)
        role_of = np.array([(*roles, seat.role).index(seat.role) for seat in spec.seats])
        examples = CloningExamples(*map(torch.from_numpy, (*found[:3], role_of[found.seat])))
        taught, watched, tested = map(examples.take, parts)
        if len(taught.role.unique()) < len(roles):
            raise ArenaError(f"There is too little play for each of {', '.join(roles)}.")
        waiting = None
        if (action := waiting_action(agent.team, taught.actions)) is not None:
            waiting = Waiting(action=action, sharpness=options.sharpness, haste=options.haste)
            # Its file reweighs the actions without knowing which are legal, so it must learn that.
            taught = taught._replace(legal=torch.ones_like(taught.legal))
        fitting = Fitting(agent, taught, options)
        with make_progress(progress) as bar:
            task = bar.add_task("cloning", total=None)
            fitting.fit(watched, lambda loss: bar.update(task, description=f"cloning  {loss:.3f}"))
        result = Clone(out, len(found.obs), len(tested.obs), *fitting.measure(tested))

    network = {name: value for name, value in config if name in _network_settings(config)}
    facts = {"network": network, "waiting": waiting and dict(waiting), "measured": _figures(result)}
    networks, memory_size = playing_networks(agent, waiting)
    export(
        networks,
        scenario,
        out,
        memory_size=memory_size,
        roles=roles,
        playtest=False,
        overwrite=overwrite,
        algorithm="clone",
        hyperparameters=dict(options) | facts,
        seed=seed,
    )
    return result


def _figures(result: Clone) -> dict[str, float]:
    return {name: round(value, 4) for name, value in result._asdict().items() if name != "path"}


def _network_settings(config: Config) -> list[str]:
    actor, encoder, *_ = config.parts()
    return [*NETWORK_SETTINGS, *actor.Settings.model_fields, *encoder.Settings.model_fields]


def _settings(given: Mapping[str, Any]) -> tuple[CloneSettings, Config]:
    chosen = make_config({name: given[name] for name in NETWORK_SETTINGS if name in given})
    network = {name: given[name] for name in _network_settings(chosen) if name in given}
    rest = {name: value for name, value in given.items() if name not in network}
    return validate(CloneSettings, rest, "Settings"), make_config(network)


def _check_conflicts(scenario: Scenario, config: Config) -> None:
    actor, reasons = ACTORS[config.actor], config.conflicts(scenario.spec)
    if actor.remembers or actor.talks:
        reasons = ["a clone decides from one observation, so its actor cannot remember or talk"]
    if reasons:
        raise ArenaError("\n".join(f"Cannot clone on {scenario.name}: {why}." for why in reasons))


def _split(stretch: np.ndarray, share: float) -> tuple[Tensor, Tensor, Tensor]:
    """Masks of the decisions to learn from, to stop by, and to measure on."""
    distinct, index = torch.from_numpy(stretch).unique(return_inverse=True)
    if len(distinct) < 3:
        raise ArenaError(
            f"There is too little play to hold any out. Give at least three recordings, or over "
            f"{2 * STRETCH_STEPS} steps."
        )
    part = torch.randperm(len(distinct))[index] // max(1, round(share * len(distinct)))
    return part > 1, part == 1, part == 0
