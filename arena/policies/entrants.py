"""From what users type or pass to policies that are known to fit the scenario."""

import copy
import glob
import os
import re
from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from arena.errors import ArenaError, suggest
from arena.files import at_home, exists
from arena.policies.base import Policy
from arena.policies.function import FunctionPolicy
from arena.policies.importer import importers_of, misplaced
from arena.policies.onnx import graph
from arena.policies.onnx.policy import OnnxPolicy
from arena.policies.random import RandomPolicy
from arena.policies.scripted import scripted_policy
from arena.policies.validation import FirstStep
from arena.policies.zoo import own_fingerprints, policy_files, zoo
from arena.scenario import Scenario, load_scenario

Source = Policy | Path | str | Callable[..., Any]
"""A policy, a function, a file or folder, or a name. Text may be given as `name=source`."""

BASELINES = ("random", "scripted")
ZOO_PREFIX = "zoo:"


def load_policy(source: Source, scenario: Scenario | Path | str | None = None) -> Policy:
    """Load one policy and, given a scenario, check that it can play there.

    Args:
        source: A policy file, a folder that holds one, a `Policy`, a function or a name such as
            `zoo:spread/mappo`. With a scenario, also `random`, `scripted` or a name in its zoo.
        scenario: A scenario's name or file, or a `Scenario`.

    Returns:
        The policy.

    Raises:
        ArenaError: If `source` cannot be read, holds several policies, or does not fit `scenario`.
    """
    game = None if scenario is None else load_scenario(scenario)
    (name, origin), *others = _expand(source, game)
    if others:
        raise ArenaError(f"{source}: holds {len(others) + 1} policies, but one is needed. Name it.")
    policy = _load(name, origin, game)
    return _checked(policy, origin, FirstStep(game)) if game else policy


def load_entrants(
    scenario: Scenario | Path | str, sources: Iterable[Source] | Source | None = None
) -> list[Policy]:
    """The policies in `sources`; without any, the scenario's zoo, `random` and `scripted`.

    Each is checked against the scenario, and all problems are raised as one `ArenaError`.
    """
    game = load_scenario(scenario)
    problems, found = [], []
    for source in as_list(sources) or _everyone(game):
        try:
            found += _expand(source, game)
        except ArenaError as error:
            problems.append(str(error))

    policies, first_step, taken = [], FirstStep(game), dict[str, Source]()
    for name, origin in found:
        if name in taken:
            problems.append(
                f"Two entrants are named {name!r}: {_label(taken[name])} and {_label(origin)}. "
                "Rename one, or enter it as NAME=PATH."
            )
        taken.setdefault(name, origin)
        try:
            policies.append(_checked(_load(name, origin, game), origin, first_step))
        except ArenaError as error:
            problems.append(str(error))
    if len(problems) > 1:
        raise ArenaError("\n- ".join([f"{len(problems)} problems with the entrants:", *problems]))
    if problems:
        raise ArenaError(problems[0])
    return policies


def as_list(sources: Iterable[Source] | Source | None) -> list[Source]:
    """Wherever several entrants are taken, so is one alone, or none."""
    if isinstance(sources, Iterable) and not isinstance(sources, str):
        return list(sources)
    return [] if sources is None else [sources]


def renamed(policy: Policy, name: str) -> Policy:
    """`policy` under `name`. The caller's own object keeps the name that it has."""
    if policy.name != name:
        policy = copy.copy(policy)
        policy.name = name
    return policy


def other_rules(policy: Policy, scenario: Scenario) -> bool:
    """Whether the policy's card says that it was made for another game."""
    return policy.card.fingerprint not in {None, *own_fingerprints(scenario)}


def _everyone(scenario: Scenario) -> list[Source]:
    script = ["scripted"] if "scripted" in scenario.rules.scripts else []
    return [*zoo(scenario).values(), *(ZOO_PREFIX + name for name in ("random", *script))]


def _baselines(scenario: Scenario | None) -> list[str]:
    return list(dict.fromkeys([*BASELINES, *(scenario.rules.scripts if scenario else ())]))


def split_name(text: str, folder: Path = Path()) -> tuple[str | None, str]:
    """The name in `NAME=SOURCE`, or None, and the source.

    Sweep tools put "=" in the names of folders. So text is never split if it starts with a file or
    folder that exists in `folder`, or with a pattern that matches one.
    """
    name, _, rest = text.partition("=")
    first = str(at_home(text.partition("/")[0] or "/"))
    if not (name and rest) or exists(folder / first) or glob.glob(first, root_dir=folder):  # noqa: PTH207
        return None, text
    return name, rest


def matching(pattern: str, folder: Path = Path()) -> list[Path]:
    """What a glob finds from `folder`, in order. `*.onnx` finds `P.ONNX` too."""
    first, slash, rest = pattern.partition("/")
    if first.startswith("~"):  # a home's own name is no pattern
        first = glob.escape(str(at_home(first)))
    pattern = re.sub(r"(?i)\.onnx$", ".[oO][nN][nN][xX]", first + slash + rest)
    return sorted(folder / hit for hit in glob.glob(pattern, root_dir=folder, recursive=True))  # noqa: PTH207


def _expand(source: Source, scenario: Scenario | None) -> list[tuple[str, Source]]:
    """Each entrant in `source`: its name, and a policy, a file or the name of a baseline."""
    if isinstance(source, Policy):
        return [(source.name, source)]
    if callable(source):
        return _expand(FunctionPolicy(source), scenario)
    if isinstance(source, os.PathLike):
        return files_at(Path(source))
    if not isinstance(source, str) or not source:
        raise ArenaError(f"{source!r} is not an entrant. Give a path, a name or an arena.Policy.")

    name, rest = split_name(source)
    if name:
        inner = _expand(rest, scenario)
        return [(name if len(inner) == 1 else f"{name}-{own}", origin) for own, origin in inner]
    if source.startswith(ZOO_PREFIX):
        return [_from_zoo(source, scenario)]
    if Path(source).name != source or Path(source).suffix.lower() == ".onnx":
        return files_at(Path(source))

    known: dict[str, Source] = {name: name for name in _baselines(scenario)}
    known |= zoo(scenario) if scenario else {}
    if source in known:
        if policy_files(Path(source)):
            raise ArenaError(
                f"{source!r} is both a folder of policies and a built-in entrant. "
                f"Write ./{source} for the folder, or {ZOO_PREFIX}{source} for the other."
            )
        return [(source, known[source])]
    if exists(source):
        return files_at(Path(source))
    if scenario is None:
        raise ArenaError(
            f"{source}: no such file. A zoo name needs a scenario, as in {ZOO_PREFIX}spread/mappo."
        )
    nearby = [path.name for path in policy_files(Path())]
    borrow = f" {ZOO_PREFIX}SCENARIO/NAME borrows from another's zoo." * (not zoo(scenario))
    raise ArenaError(
        f"Unknown entrant {source!r}: not a file, a folder or a name in the zoo of "
        f"{scenario.name!r}. {suggest(source, [*known, *nearby])}{borrow}"
    )


def _from_zoo(source: str, scenario: Scenario | None) -> tuple[str, Source]:
    home, _, name = source.removeprefix(ZOO_PREFIX).rpartition("/")
    if name in _baselines(scenario):
        return name, name
    if not (game := home or scenario):
        raise ArenaError(f"{source}: say whose zoo, as in {ZOO_PREFIX}spread/{name}.")
    if name not in (entries := zoo(game)):
        raise ArenaError(f"{source}: not in the zoo. {suggest(name, [*entries, *BASELINES])}")
    return name, entries[name]


def files_at(path: Path) -> list[tuple[str, Source]]:
    """By name: a policy file, those in a folder, or one from each run in a folder of runs."""
    path = at_home(path)
    if not (exists(path) and path.is_dir()):
        return [(path.stem, path)]
    if inside := policy_files(path):
        return [(file.stem, file) for file in inside]
    runs = [(run, file) for run in sorted(path.glob("[!.]*/")) for file in _of_run(run)]
    if not runs:
        if found := importers_of(path):
            raise ArenaError(misplaced(path, found[0], "a folder of policy files"))
        raise ArenaError(
            f"{path}: no .onnx files in this folder, or in those directly inside it. "
            "Make some with `arena train` or `arena import`."
        )
    stems = Counter(file.stem for _, file in runs)
    return [(f"{run.name}-" * (stems[file.stem] > 1) + file.stem, file) for run, file in runs]


def _of_run(folder: Path) -> list[Path]:
    """The policies in one of a folder's folders. An unfinished run enters its latest snapshot."""
    snapshots = policy_files(folder / "snapshots")  # their names differ only in a count of steps
    return policy_files(folder) or sorted(snapshots, key=lambda file: len(file.name))[-1:]


def _load(name: str, origin: Source, scenario: Scenario | None) -> Policy:
    if isinstance(origin, Path):
        try:
            return OnnxPolicy(graph.read_model(origin).SerializeToString(), name, origin)
        except ArenaError as error:
            raise ArenaError(f"Entrant {name!r}: {error}") from None
    if not isinstance(origin, Policy):
        if scenario is None:
            raise ArenaError(f"{origin!r} needs a scenario: load_policy({origin!r}, scenario).")
        is_random = origin == "random"
        origin = (
            RandomPolicy(scenario.spec) if is_random else scripted_policy(scenario, str(origin))
        )
    return renamed(origin, name)


def _checked(policy: Policy, origin: Source, first_step: FirstStep) -> Policy:
    first_step.check(policy)
    if isinstance(origin, Policy):
        first_step.find_explanations(policy)
    return policy


def _label(origin: Source) -> str:
    return f"a {type(origin).__name__}" if isinstance(origin, Policy) else str(origin)
