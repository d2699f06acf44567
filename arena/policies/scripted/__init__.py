"""Hand-coded players: a yardstick for every built-in game, from observations alone."""

from __future__ import annotations

from pkgutil import resolve_name
from typing import TYPE_CHECKING

from arena.errors import ArenaError

if TYPE_CHECKING:
    from arena.policies.base import Policy
    from arena.scenario import Scenario

SCRIPTS = {
    "spread": "landmarks:SpreadScript",
    "navigation": "landmarks:NavigationScript",
    "meetup": "landmarks:MeetupScript",
    "tag": "pursuit:TagScript",
    "predator-prey": "pursuit:PredatorPreyScript",
    "foraging": "foraging:ForagingScript",
    "combat": "combat:CombatScript",
}


def scripted_policy(scenario: Scenario) -> Policy:
    """The script that plays every role of `scenario`."""
    if scenario.rules.family not in SCRIPTS:
        raise ArenaError(
            f"Scenario {scenario.name!r} has no scripted player. Use 'random' or a policy file."
        )
    return resolve_name(f"{__name__}.{SCRIPTS[scenario.rules.family]}")(scenario)
