"""Caveats that go wherever the results go."""

from collections.abc import Mapping, Sequence, Set

import numpy as np

from arena.rollout import Totals
from arena.scenario import Scenario
from arena.tournament.summary import Leaderboard, Player

OTHER_RULES = "Made for other rules with the same shapes, according to the card: {names}."
REPEATED_BATTLE = (
    "Every seed starts alike here, so a greedy team repeats nearly one battle, and its figures "
    "say little about any other: {names}. Set `jitter` in the scenario to vary the starts."
)
MUTE = "A policy whose seats exchange messages is mute when it holds only one: {names}."
MIXED_PLATFORMS = (
    "Episodes were played on more than one platform ({names}). They are all valid, but one may "
    "not replay bit for bit on another."
)


def repeats_one_battle(scenario: Scenario, greedy: bool, self_play: Totals) -> bool:
    """Whether starts are fixed and the policy is greedy, by its card or by how it played."""
    if not scenario.rules.fixed_start:
        return False
    # Turn order alone moves the end of a battle by a few steps; sampled actions move it by more.
    lengths = self_play.lengths[self_play.lengths < scenario.spec.horizon]
    alike = len(lengths) >= 32 and np.std(lengths) < 0.05 * np.mean(lengths)
    return greedy or bool(alike)


def scenario_notes(
    players: Mapping[str, Player],
    boards: Sequence[Leaderboard],
    repeating: Set[str],
    platforms: Set[str],
) -> list[str]:
    concerned = {
        OTHER_RULES: {name for name, player in players.items() if player.other_rules},
        MUTE: {row.name for board in boards for row in board.standings if row.mute},
        REPEATED_BATTLE: repeating,
        MIXED_PLATFORMS: platforms if len(platforms) > 1 else set(),
    }
    return [
        note.format(names=", ".join(sorted(names))) for note, names in concerned.items() if names
    ]
