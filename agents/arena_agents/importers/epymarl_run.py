"""What EPyMARL's folders and Sacred's config say about a set of weights."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from arena.errors import ArenaError
from arena.files import MAX_YAML_BYTES, exists, read_bytes, validate
from arena.scenario import SUFFIXES, Scenario, as_builtin, load_scenario

WEIGHTS = "agent.th"

_RUN_NAME = re.compile(r"(?P<name>[^/]+?)_seed(?P<seed>\d+)_(?P<env>.+)_\d{4}-\d\d-\d\d[^/]*")
_GREEDY = {"iql", "vdn", "qmix"}
_SAMPLING = {"coma", "ia2c", "ippo", "maa2c", "maddpg", "mappo", "pac_sarsa", "pac_sarsa_dcg"}

# Runs whose configs agree on these import alike, whichever of them the weights came from.
_DECISIVE = (
    *("action_selector", "agent", "common_reward", "env_args", "mac"),
    *("obs_agent_id", "obs_last_action", "test_greedy"),
)
_HARMLESS_ENV_ARGS = {"key", "map_name", "pretrained_wrapper", "seed", "time_limit", "use_cpp_rvo2"}
_PRIVATE_SETTING = re.compile(r"path|wandb")


@dataclass(frozen=True)
class Run:
    """All that is known about a training run. Anything may be missing."""

    name: str | None = None
    seed: int | None = None
    env: str | None = None
    config: dict[str, Any] = field(default_factory=dict)
    config_path: Path | None = None

    @property
    def env_args(self) -> dict[str, Any]:
        return self.config.get("env_args", {})

    @property
    def hyperparameters(self) -> dict[str, Any]:
        """The config, less the paths and accounts that a shared file should not give away."""
        return {
            key: value for key, value in self.config.items() if not _PRIVATE_SETTING.search(key)
        }

    @property
    def greedy(self) -> bool | None:
        """Whether EPyMARL takes the best action at test time. None if there is no telling."""
        if not self.config:
            family = (self.name or "").removesuffix("_ns")
            return family in _GREEDY if family in _GREEDY | _SAMPLING else None
        if self.config.get("mac") == "maddpg_mac":
            return False
        selectors = {
            "epsilon_greedy": True,
            "soft_policies": False,  # whatever test_greedy says
            "multinomial": bool(self.config.get("test_greedy", True)),
        }
        return selectors.get(str(self.config.get("action_selector")))

    def scenario(self, trust_code: bool, given: Scenario | None) -> Scenario:
        """The game that it trained on. Raises `ArenaError` if that is not settled.

        What only a config could tell is taken, without one, from the game `given` by the user.
        """
        if not self.env:
            raise ArenaError("Neither a Sacred config nor the folder's name gives the environment.")
        if unknown := sorted(self.env_args.keys() - _HARMLESS_ENV_ARGS):
            raise ArenaError(f"The run changed {self.env} with {', '.join(unknown)}.")
        if Path(self.env).suffix.lower() in SUFFIXES:
            raise ArenaError(f"The run names the file {self.env}, which is not read on its word.")
        scenario = load_scenario(self.env, trust_code=trust_code)
        changes, own_limit = {}, scenario.spec.horizon
        if given and not self.config and given.rules.family == scenario.rules.family:
            changes = given.rules.model_dump(include={"common_reward", "horizon"})
        if scenario.rules.family == "foraging" and "common_reward" in self.config:
            changes["common_reward"] = self.config["common_reward"]
        # SMAClite has no limit but EPyMARL's. Elsewhere the earlier of the two counts.
        limit = self.env_args.get("time_limit")
        if isinstance(limit, int) and (limit < own_limit or scenario.rules.family == "combat"):
            changes["horizon"] = limit
        fields = scenario.rules.model_dump() | changes
        rules = validate(type(scenario.rules), fields, self.config_path)
        return as_builtin(replace(scenario, rules=rules))


def find_weights(path: Path, step: int | str) -> dict[int | None, Path]:
    """The files to import, by step where that is known. `step` is a number, `last` or `all`."""
    if not exists(path):
        raise ArenaError(f"{path}: no such file or folder.")
    saved: dict[int | None, Path]
    if path.is_file() or exists(path / WEIGHTS):
        file = path if path.is_file() else path / WEIGHTS
        folder = file.resolve().parent.name
        saved = {int(folder) if folder.isdecimal() else None: file}
    else:
        files = {
            int(f.parent.name): f for f in path.glob(f"*/{WEIGHTS}") if f.parent.name.isdecimal()
        }
        saved = {number: files[number] for number in sorted(files)}
    if not saved:
        runs = sorted({str(file.parent.parent) for file in path.rglob(WEIGHTS)})
        choices = "\n  ".join(["Name one of these runs:", *runs[:20]])
        raise ArenaError(
            f"{path}: not an {WEIGHTS}, a step's folder or a run's folder. "
            f"{choices if runs else 'EPyMARL saves them only with save_model=True.'}"
        )
    if step == "all":
        return saved
    if step == "last":
        return dict([saved.popitem()])
    if not str(step).isdecimal() or int(step) not in saved:
        choices = ", ".join([*(str(each) for each in saved if each is not None), "last", "all"])
        raise ArenaError(f"{path}: no step {step!r} is saved here. Choose from: {choices}.")
    return {int(step): saved[int(step)]}


def describe_run(weights: Path, config: Path | None) -> Run:
    """The run behind a file of weights, from `config` or else from the folders around it."""
    if config:
        return _from_config(config)
    step = weights.resolve().parent
    # A slash in the environment's id splits the run's name over two folders.
    for depth, top in enumerate(step.parents[:2], 1):
        if named := _RUN_NAME.fullmatch("/".join(step.parent.parts[-depth:])):
            run = Run(named["name"], int(named["seed"]), named["env"])
            return _with_config(run, step, top.parent.parent / "sacred" / named["name"])
    beside = [path for path in _beside(step) if exists(path)]
    return _from_config(beside[0]) if beside else Run()


def _beside(step: Path) -> list[Path]:
    """Where people put a copy of the config: with the weights, or in the run's folder."""
    folders = [step, step.parent] if step.name.isdecimal() else [step]
    return [folder / "config.json" for folder in folders]


def _from_config(path: Path) -> Run:
    try:
        config = json.loads(read_bytes(path, MAX_YAML_BYTES))
    except (ValueError, RecursionError):
        raise ArenaError(f"{path}: not valid JSON. Give Sacred's own config.json.") from None
    env_args = config.get("env_args") if isinstance(config, dict) else None
    if not isinstance(env_args, dict):
        raise ArenaError(f"{path}: not an EPyMARL config, as it has no 'env_args'.")
    name, seed = config.get("name"), config.get("seed")
    env = env_args.get("map_name") or env_args.get("key")
    return Run(
        name and str(name), seed if isinstance(seed, int) else None, env and str(env), config, path
    )


def _with_config(run: Run, step: Path, sacred: Path) -> Run:
    """Only name, seed and environment link weights to a config, so several configs may match."""
    candidates = []
    for path in [*_beside(step), *sorted(sacred.rglob("config.json"))]:
        with suppress(ArenaError):  # absent, or left damaged by a run that was killed
            candidates.append(_from_config(path))
    matches = [each for each in candidates if _identity(each) == _identity(run)]
    if not matches:
        return run
    first = matches[0]
    differing = {
        key
        for other in matches
        for key in first.config | other.config
        if other.config.get(key) != first.config.get(key)
    }
    if decisive := sorted(differing.intersection(_DECISIVE)):
        raise ArenaError(
            f"{len(matches)} Sacred configs have this run's name, seed and environment, and differ "
            f"in {', '.join(decisive)}. Choose one with --config:"
            + "".join(f"\n  {match.config_path}" for match in matches)
        )
    agreed = {key: value for key, value in first.config.items() if key not in differing}
    return Run(first.name, first.seed, first.env, agreed, first.config_path)


def _identity(run: Run) -> tuple[str | None, int | None, str]:
    # Copying to Windows or through a zip file replaces the colons in a folder's name.
    return run.name, run.seed, re.sub(r"[^a-zA-Z0-9]", "", run.env or "")
