"""What EPyMARL's folders and Sacred's config say about a set of weights."""

import re
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, PositiveInt

from arena.errors import ArenaError
from arena.files import exists, validate
from arena.importing.finding import find_files, only_one, read_json

WEIGHTS = "agent.th"

# Copying changes colons and spaces, adds " (1)" or " copy", and people cut the time off.
_TIME = r"[_ -]\d{4}-\d\d-\d\d[^/]*"
_COPY = r" \(\d+\)|(?: -)? [Cc]opy[^/]*"
_EPYMARL_NAME = re.compile(
    rf"(?P<name>[^/]+?)_seed(?P<seed>\d{{1,18}})_(?P<env>.+?)({_TIME}|{_COPY})?"
)
_PYMARL_NAME = re.compile(rf"(?P<name>[^/]+?)_{_TIME}")
_PACKAGE = re.compile(r"^(lbforaging|matrixgames|mpe|rware|vmas)(%3[Aa]|[^A-Za-z0-9]*)(?=[A-Zrv])")
_STEP = re.compile(rf"(\d{{1,18}})({_COPY})?")

_GREEDY = {"iql", "vdn", "qmix", "qatten", "qplex", "qtran"}
_SAMPLING = {"coma", "ia2c", "ippo", "maa2c", "maddpg", "mappo", "pac_sarsa", "pac_sarsa_dcg"}

# Runs whose configs agree on these import alike, whichever of them the weights came from.
_DECISIVE = (
    *("action_selector", "agent", "common_reward", "env", "env_args", "mac"),
    *("obs_agent_id", "obs_last_action", "test_greedy"),
)


class _Identity(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    name: str | None
    seed: int | None
    env: str | None


class _EnvArgs(BaseModel):
    """Any other key goes to the environment, and changes the game."""

    model_config = ConfigDict(extra="allow", coerce_numbers_to_str=True)

    key: Any = None
    map_name: Any = None
    time_limit: PositiveInt | None = None
    pretrained_wrapper: str | None = None
    seed: Any = None
    use_cpp_rvo2: Any = None


class SacredConfig(BaseModel):
    """The settings that bear on an import. Sweeps write 25 as `25.0` or `"25"`, which is read."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    env: str | None = None
    env_args: _EnvArgs = _EnvArgs()
    action_selector: str | None = None
    common_reward: bool | None = None
    obs_agent_id: bool | None = None
    obs_last_action: bool | None = None
    test_greedy: bool = True


@dataclass(frozen=True)
class SacredRun:
    """All that is known about a training run. Anything may be missing."""

    name: str | None = None
    seed: int | None = None
    env: str | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    config_path: Path | None = None

    @cached_property
    def config(self) -> SacredConfig:
        return validate(SacredConfig, self.settings, self.config_path)

    @property
    def greedy(self) -> bool | None:
        """Whether it takes the best action at test time. None if there is no telling."""
        if not self.settings:
            family = (self.name or "").removesuffix("_ns")
            if family.partition("_env=")[0] in _GREEDY:  # PyMARL2 adds its settings to the name
                return True
            return False if family in _SAMPLING else None
        if self.settings.get("mac") == "maddpg_mac":
            return False
        selectors = {
            "epsilon_greedy": True,
            "soft_policies": False,  # whatever test_greedy says
            "multinomial": self.config.test_greedy,
            "gumbel": self.config.test_greedy,
        }
        return selectors.get(str(self.config.action_selector))


def find_weights(path: Path, step: str) -> dict[int | None, Path]:
    """The files to import, by step where that is known. `step` is a number, `last` or `all`."""
    files = [path / WEIGHTS] if exists(path / WEIGHTS) else find_files(path, WEIGHTS)
    runs = (file.parent if _step_of(file) is None else file.parent.parent for file in files)
    only_one(path, runs, WEIGHTS, "EPyMARL saves them only with save_model=True.")
    # A step's own folder outranks a copy of it, whose name is longer.
    files.sort(key=lambda file: (_step_of(file) or 0, -len(file.parent.name)))
    saved = {_step_of(file): file for file in files}
    if step == "all":
        return saved
    if step == "last":
        return dict([saved.popitem()])
    if not step.isdecimal() or int(step) not in saved:
        choices = ", ".join([*(str(each) for each in saved if each is not None), "last", "all"])
        raise ArenaError(f"{path}: no step {step!r} is saved here. Choose from: {choices}.")
    return {int(step): saved[int(step)]}


def _step_of(weights: Path) -> int | None:
    match = _STEP.fullmatch(weights.absolute().parent.name) or _STEP.fullmatch(
        weights.resolve().parent.name
    )
    return int(match[1]) if match else None


def describe_run(weights: Path, config: Path | None) -> SacredRun:
    """The run behind a file of weights, from `config` or else from the folders around it."""
    if config:
        return _from_config(config)
    inner = weights.resolve().parent
    folder = inner if _step_of(weights) is None else inner.parent
    # Where people put a copy of the config: with the weights, or in the run's folder.
    beside = [path for each in (inner, folder) if exists(path := each / "config.json")]
    if beside:
        return _from_config(beside[0])
    # A slash in the environment's id splits the run's name over two folders.
    for depth, above in enumerate(folder.parents[:2], 1):
        name = "/".join(folder.parts[-depth:])
        if named := _EPYMARL_NAME.fullmatch(name):
            run = SacredRun(named["name"], int(named["seed"]), _PACKAGE.sub(r"\1:", named["env"]))
            return _with_config(run, above)
    if named := _PYMARL_NAME.fullmatch(folder.name):
        return _with_config(SacredRun(named["name"]), folder.parent)
    return SacredRun()


def _from_config(path: Path) -> SacredRun:
    settings = read_json(path)
    if not isinstance(settings.get("env_args"), dict):
        raise ArenaError(f"{path}: not an EPyMARL config, as it has no 'env_args'.")
    # The rest is checked only when it is used, so that a faulty config is not taken for absent.
    env = settings["env_args"].get("map_name") or settings["env_args"].get("key")
    run = validate(
        _Identity, {"name": settings.get("name"), "seed": settings.get("seed"), "env": env}, path
    )
    return SacredRun(run.name, run.seed, run.env, settings, path)


def _with_config(run: SacredRun, models: Path) -> SacredRun:
    """Only its folder's name links weights to a config, so several configs may match."""
    matches = []
    for sacred in (models.parent / "sacred", models / "sacred"):
        for path in sorted(sacred.rglob("config.json")):
            with suppress(ArenaError):  # left damaged by a run that was killed
                if _could_be(run, candidate := _from_config(path)):
                    matches.append(candidate)
    if not matches:
        return run
    first = matches[0]
    differing = {
        key
        for other in matches
        for key in first.settings | other.settings
        if other.settings.get(key) != first.settings.get(key)
    }
    if decisive := sorted(differing.intersection(_DECISIVE)):
        raise ArenaError(
            f"{len(matches)} Sacred configs fit this run's name, and differ in "
            f"{', '.join(decisive)}. Choose one with --config:"
            + "".join(f"\n  {match.config_path}" for match in matches[:20])
        )
    agreed = {key: value for key, value in first.settings.items() if key not in differing}
    return replace(first, settings=agreed, seed=None if "seed" in differing else first.seed)


def _could_be(named: SacredRun, run: SacredRun) -> bool:
    """PyMARL names a run's folder after the algorithm alone."""
    if named.env is None:
        return named.name == run.name
    return (named.name, named.seed, _letters(named.env)) == (run.name, run.seed, _letters(run.env))


def _letters(env: str | None) -> str:
    return re.sub(r"[^a-zA-Z0-9]", "", env or "")
