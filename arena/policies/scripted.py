"""The players that need no training: `random`, and each game's own scripts."""

from pkgutil import resolve_name

from arena.errors import ArenaError
from arena.policies.base import Policy
from arena.policies.random import RandomPolicy
from arena.scenario import Scenario


def scripted_policy(scenario: Scenario, name: str = "scripted") -> Policy:
    """One of the game's scripts, which plays every role of `scenario`."""
    if (script := scenario.rules.scripts.get(name)) is None:
        raise ArenaError(
            f"Scenario {scenario.name!r} has no {name} player. Use 'random' or a policy file."
        )
    policy = (resolve_name(script) if isinstance(script, str) else script)(scenario)
    vars(policy).update(name=name, _script=name)
    return policy


def script_name(policy: Policy) -> str | None:
    """Which of its game's scripts `policy` is, whatever it has been renamed to."""
    return vars(policy).get("_script")


def script_or_random(scenario: Scenario) -> Policy:
    """Who takes the seats that nobody else can. Outside environments have no script."""
    has_script = "scripted" in scenario.rules.scripts
    return scripted_policy(scenario) if has_script else RandomPolicy(scenario.spec)
