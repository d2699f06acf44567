"""The trained policies that come with the package: one folder for each built-in scenario."""

from functools import cache
from importlib.resources import files
from pathlib import Path

from arena.scenario import Scenario, builtin_files, load_scenario


def policy_files(folder: Path) -> list[Path]:
    """The `.onnx` files directly in a folder, less hidden ones such as those being written."""
    return sorted(path for path in folder.glob("[!.]*") if path.suffix.lower() == ".onnx")


def own_fingerprints(scenario: Scenario) -> set[str]:
    """The games whose policies are at home in `scenario`: itself, and the one that it varies."""
    return {scenario.fingerprint, Scenario(scenario.name, scenario.rules.base_game).fingerprint}


def zoo(scenario: Scenario | str) -> dict[str, Path]:
    """The zoo's files for a game, by name. It is the rules that count, not the scenario's name."""
    folders = zoo_folders(load_scenario(scenario))
    return {path.stem: path for folder in folders for path in policy_files(folder)}


def zoo_folders(scenario: Scenario, exact: bool = False) -> list[Path]:
    """The zoo's folders for a game and, unless `exact`, for the game that it varies."""
    wanted = {scenario.fingerprint} if exact else own_fingerprints(scenario)
    root = Path(str(files("arena.checkpoints")))
    return [
        root / name
        for name, source in builtin_files().items()
        if (root / name).is_dir() and _fingerprint(source) in wanted
    ]


@cache
def _fingerprint(builtin: Path) -> str:
    return load_scenario(builtin).fingerprint
