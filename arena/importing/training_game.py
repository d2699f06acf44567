"""The game that a checkpoint trained on, and what its policy's card therefore says."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from arena.envs.rules import MAX_ENTITIES
from arena.envs.spec import Spec
from arena.errors import ArenaError
from arena.files import validate
from arena.policies.zoo import own_fingerprints
from arena.scenario import SUFFIXES, Scenario, as_builtin, load_scenario

ORIGINAL_MPE_ACTIONS = (0, 2, 1, 4, 3)
"""mpe2's index for each action of the original particle code, where 1 is +x and 3 is +y."""

_MPE_ARGUMENTS = {
    "N": "agents",
    "continuous_actions": "continuous",
    "local_ratio": "local_ratio",
    "max_cycles": "horizon",
    "num_adversaries": "chasers",
    "num_good": "runners",
    "num_obstacles": "obstacles",
}
_DRAWING_ARGUMENTS = {"dynamic_rescaling", "render_mode"}


@dataclass(frozen=True)
class OtherGame:
    """A game that the arena cannot play, though one of its scenarios may have the same shapes."""

    name: str
    """It finishes "It trained on ...", and is what the card records."""


TrainingGame = Scenario | OtherGame | None
"""None: nothing says."""


def upstream_game(
    env: str, arguments: Mapping[str, Any], trust_code: bool = False
) -> Scenario | OtherGame:
    """The game that a config names by an upstream id, made with `arguments`."""
    arguments = {key: arguments[key] for key in sorted(arguments.keys() - _DRAWING_ARGUMENTS)}
    listing = ", ".join(f"{key}={value}" for key, value in arguments.items())
    other = OtherGame(f"{env} with {listing}" if listing else env)
    if Path(env).suffix.lower() in SUFFIXES:
        return OtherGame(f"the file {env}, which is not read on a config's word")
    try:
        scenario = load_scenario(env, trust_code=trust_code)
        if not arguments:
            return scenario
        if not is_mpe(scenario) or not arguments.keys() <= _MPE_ARGUMENTS.keys():
            return other
        if scenario.rules.family == "pettingzoo":
            return with_rules(scenario, **_outside_changes(scenario, arguments))
        return with_rules(scenario, **{_MPE_ARGUMENTS[key]: arguments[key] for key in arguments})
    except ArenaError:
        return other


def _outside_changes(scenario: Scenario, arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Defaults are left out, as they would make the same game look like another."""
    given = dict(arguments)
    horizon = given.pop("max_cycles", None)
    if not given.get("continuous_actions", True):
        del given["continuous_actions"]
    if not all(
        isinstance(value, int | float) and value <= MAX_ENTITIES for value in given.values()
    ):
        raise ArenaError(f"{scenario.name}: cannot be made with {given}.")
    return {"kwargs": given} | (
        {} if horizon in (None, scenario.spec.horizon) else {"horizon": horizon}
    )


def with_rules(scenario: Scenario, **changes: Any) -> Scenario:
    """`scenario` with some of its parameters changed."""
    fields = scenario.rules.model_dump() | changes
    return as_builtin(
        replace(scenario, rules=validate(type(scenario.rules), fields, scenario.name))
    )


def with_physics(game: TrainingGame, physics: str) -> TrainingGame:
    """One of mpe2's games as older particle code plays it."""
    if not isinstance(game, Scenario):
        return game
    if "physics" not in type(game.rules).model_fields:
        return OtherGame(f"{game.name} under the {physics} physics")
    return with_rules(game, physics=physics)


def is_mpe(scenario: Scenario) -> bool:
    """Whether the game is one of mpe2's, on the arena's kernel or not."""
    rules = scenario.rules
    return rules.family in ("spread", "tag") or str(getattr(rules, "env", "")).startswith("mpe2.")


@dataclass(frozen=True)
class TargetScenario:
    """The scenario whose shapes a policy takes, and how its card differs from that scenario's."""

    scenario: Scenario
    card: Mapping[str, Any]
    notes: list[str]


def find_target(trained: TrainingGame, asked: Scenario | None, source: Path) -> TargetScenario:
    """Where the files say what it trained on, they outrank the user, so other rules get marked."""
    if isinstance(trained, Scenario):
        if asked is None or trained.fingerprint in own_fingerprints(asked):
            return TargetScenario(asked or trained, {}, [])
        if _shapes(asked.spec) == _shapes(trained.spec):
            note = (
                f"It trained under other rules than {asked.name!r} has"
                f"{_differences(trained, asked)}. Results there will mark it. Below, it plays by "
                "its own."
            )
            return TargetScenario(trained, {}, [note])
        trained = OtherGame(f"{trained.name}{_differences(trained, asked)}")
    if asked is None:
        reason = (
            f"It trained on {trained.name}. The arena has no such game, but can play it in one "
            "of the same shapes."
            if trained
            else "Its files do not say what it trained on."
        )
        raise ArenaError(f"{source}: name the scenario with --scenario. {reason}")
    if trained is None or asked.rules.foreign_code:  # the user's own code may be that very game
        return TargetScenario(asked, {}, [])
    fingerprint = hashlib.sha256(json.dumps(trained.name).encode()).hexdigest()[:16]
    card = {"scenario": trained.name, "fingerprint": fingerprint}
    note = f"It trained on {trained.name}. Results will mark it as made for other rules."
    return TargetScenario(asked, card | {"rules": None, "rules_version": None}, [note])


def _shapes(spec: Spec) -> tuple[bool, list[tuple[int, int]]]:
    return spec.continuous, [(seat.obs_size, len(seat.actions)) for seat in spec.seats]


def _differences(trained: Scenario, asked: Scenario) -> str:
    """Its own simple parameters that `asked` does not share, as a scenario file spells them."""
    own, theirs = (each.rules.model_dump(mode="json") for each in (trained, asked))
    listing = ", ".join(
        f"{key}: {str(value).lower()}"
        for key, value in own.items()
        if value != theirs.get(key, value) and not isinstance(value, dict | list)
    )
    return f" ({listing})" if listing and own["family"] == theirs["family"] else ""
