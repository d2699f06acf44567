"""The agents of EPyMARL, and of its relatives PyMARL and PyMARL2."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, ClassVar

from arena.errors import ArenaError
from arena.importing.checkpoint import Checkpoint
from arena.importing.layers import Activation, Gru
from arena.importing.network_importer import NetworkImporter
from arena.importing.training_game import (
    ORIGINAL_MPE_ACTIONS,
    OtherGame,
    TrainingGame,
    upstream_game,
    with_physics,
    with_rules,
)
from arena.importing.weights import Network, Weights
from arena.policies.importer import Contents, Flag, Imported, import_checkpoint
from arena.scenario import Scenario
from arena_agents.importers.epymarl_run import SacredRun, describe_run, find_weights
from arena_agents.importers.torch_files import read_state_dict

_RELU = Activation("relu")
_CHASERS_ONLY = ("PretrainedTag", "FrozenTag")  # wrappers that play the runner themselves
_KNOWN_PARTS = {
    "agent": ("rnn", "rnn_ns", "n_rnn", "rnn_ppo"),
    "mac": ("basic_mac", "non_shared_mac", "maddpg_mac", "n_mac", "dop_mac", "lica_mac", "ppo_mac"),
}
_OLD_MPE = re.compile(r"mpe:(?P<game>Simple[A-Za-z]*)-v0")
_STARCRAFT = ("sc2", "sc2v2", "sc2wrapped")


class EpymarlImporter(NetworkImporter):
    """Import an agent of EPyMARL, PyMARL or PyMARL2."""

    kind: ClassVar[str] = "an EPyMARL or PyMARL agent"
    path_help: ClassVar[str] = "An agent.th, a step's folder or a run's folder."

    step: Annotated[str, Flag(metavar="N|last|all")] = "last"
    """Which saved step."""
    config: Path | None = None
    """Sacred's config.json, if it is not found."""
    last_action: bool | None = None
    """Whether it had obs_last_action."""

    @classmethod
    def recognises(cls, contents: Contents) -> bool:
        return contents.holds("torch", "fc1.weight", "rnn.weight", "fc2.weight")

    def read(self, path: Path, scenario: Scenario | None) -> Sequence[Checkpoint]:
        files = find_weights(path, self.step)
        saved = {
            step: read_state_dict(file, "the network of an EPyMARL agent")
            for step, file in files.items()
        }
        run = describe_run(next(iter(files.values())), self.config)
        for key, known in _KNOWN_PARTS.items():
            if run.settings.get(key, known[0]) not in known:
                raise ArenaError(
                    f"{run.config_path}: {key} {run.settings[key]!r} is not one of EPyMARL's own, "
                    "nor a plain GRU of PyMARL2's. Export your module with `arena_agents.export`."
                )
        game, roles = self._game(run, scenario), self.roles or _roles(run)
        last_action = run.config.obs_last_action if self.last_action is None else self.last_action
        return [
            Checkpoint(
                weights.source,
                [_network(own) for own in _by_agent(weights)],
                game,
                run.greedy,
                roles,
                last_action=last_action,
                agent_id=run.config.obs_agent_id,
                action_order=ORIGINAL_MPE_ACTIONS if _OLD_MPE.fullmatch(run.env or "") else (),
                name=_file_name(run, step),
                algorithm=run.name,
                seed=run.seed,
                steps=step,
                settings=run.settings,
                config=run.config_path,
                notes=_caveats(run),
            )
            for step, weights in saved.items()
        ]

    def _game(self, run: SacredRun, asked: Scenario | None) -> TrainingGame:
        """What only a config could tell is taken, without one, from the game `asked` for."""
        config, limit = run.config, run.config.env_args.time_limit
        if config.env in _STARCRAFT:
            return OtherGame(f"{run.env} in StarCraft II ({config.env}), which is not SMAClite")
        if not run.env or config.env not in (None, "gymma", "smaclite"):
            return OtherGame(" ".join(filter(None, [config.env, run.env]))) if config.env else None
        arguments = dict(config.env_args.model_extra or {})
        if old := _OLD_MPE.fullmatch(run.env):
            name = re.sub(r"(?<!^)([A-Z])", r"_\1", old["game"]).lower()
            game = with_physics(upstream_game(name, arguments), "original")
        else:
            game = upstream_game(run.env, arguments, self.trust_code)
        if not isinstance(game, Scenario):
            return game
        if game.rules.foreign_code and not self.trust_code and asked:
            return OtherGame(run.env)

        rules, changes = game.rules, dict[str, Any]()
        if asked and not run.config_path and asked.rules.family == rules.family:
            changes = asked.rules.model_dump(include={"common_reward", "horizon"})
        if rules.family == "foraging" and config.common_reward is not None:
            changes["common_reward"] = config.common_reward
        # SMAClite and the old particles have no limit but EPyMARL's. Elsewhere the earlier counts.
        if limit and (old or rules.family == "combat" or limit < game.spec.horizon):
            changes["horizon"] = limit
        return with_rules(game, **changes)


def import_epymarl(
    path: Path | str, out: Path | str, scenario: Scenario | Path | str | None = None, **options: Any
) -> Imported:
    """Convert an agent of EPyMARL, as `arena.import_checkpoint("epymarl", ...)` does.

    Args:
        path: An `agent.th`, a step's folder or a run's folder.
        out: The policy file to write, or a folder for it.
        scenario: The game to play. By default, the one that the run's config names.
        **options: The flags of `arena import epymarl`, such as `step`.

    Returns:
        The files that were written, with notes on them.

    Raises:
        ArenaError: If the checkpoint cannot be read, or does not fit the scenario.
    """
    return import_checkpoint("epymarl", path, out, scenario, **options)


def _by_agent(weights: Weights) -> list[Weights]:
    """The one shared network in a file, or one for each agent."""
    agents = [weights.under(name) for name in weights.numbered("agents.")]
    if agents:
        weights.check_empty()
    return agents or [weights]


def _network(weights: Weights) -> Network:
    first = weights.linear("fc1")
    recurrent = "rnn.weight_ih" in weights
    middle = weights.recurrent("rnn", Gru) if recurrent else [weights.linear("rnn"), _RELU]
    norm = [weights.layer_norm("layer_norm")] if "layer_norm" in weights else []
    last = weights.linear("fc2")
    if "fc3" in weights:  # the value of PyMARL2's rnn_ppo
        weights.take("fc3.weight", 1, last.widths[0])
        weights.drop("fc3")
    return weights.network([first, _RELU, *middle, *norm, last])


def _roles(run: SacredRun) -> list[str] | None:
    wrapper = run.config.env_args.pretrained_wrapper
    if wrapper and wrapper not in _CHASERS_ONLY:
        raise ArenaError(f"The wrapper {wrapper!r} played some seats. Name the rest with --role.")
    return ["adversary"] if wrapper else None


def _file_name(run: SacredRun, step: int | None) -> str:
    name = re.sub(r"[^\w-]", "_", run.name or "agent")
    seed = "" if run.seed is None else f"-seed{run.seed}"
    return f"{name}{seed}{'' if step is None else f'-{step}'}"


def _caveats(run: SacredRun) -> list[str]:
    """Reasons why the returns in EPyMARL's logs may not be the arena's."""
    caveats = [] if run.config_path else ["No Sacred config was found."]
    if (run.env or "").startswith("pz-"):
        caveats.append("EPyMARL's logs leave out the last step's reward; the arena counts it.")
    if _OLD_MPE.fullmatch(run.env or ""):
        caveats.append("The old particle code scales its rewards otherwise than the arena does.")
    if run.settings.get("reward_scalarisation") == "mean":
        caveats.append("EPyMARL logged the mean over agents; the arena reports the sum.")
    if run.greedy and (epsilon := run.settings.get("evaluation_epsilon")):
        caveats.append(f"EPyMARL tested with epsilon {epsilon}; the arena takes no random actions.")
    return caveats
