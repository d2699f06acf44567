"""Whom each leaderboard's entrants are scored with, and what each partner weighs."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from arena.policies.base import Policy
from arena.scenario import Scenario
from arena.tournament.likeness import find_behaviours
from arena.tournament.pairings import Seating, number_of
from arena.tournament.schedule import Basis, SampledPlayer, Sampling
from arena.tournament.stats.strangers import fair_weights, have_strangers


def make_samplings(
    scenario: Scenario,
    policies: Mapping[str, Policy],
    seatings: Sequence[Seating],
    grouped: Sequence[tuple[str, str]],
    named_panel: bool,
) -> Iterator[Sampling]:
    """One for each of `seatings`. `policies` are by key, and `grouped` holds (group, key)."""
    seats = [seat for at, seat in enumerate(scenario.spec.seats) if at not in seatings[0].scripted]
    if fixed := named_panel or len(seats) == 1:
        found, grouped = list(range(len(policies))), []
    else:
        found = find_behaviours(scenario, list(policies.values()), {seat.role for seat in seats})
    behaviour_of = dict(zip(policies, found, strict=True))
    group_of = {behaviour_of[key]: group for group, key in sorted(grouped)}

    def behaviours(pool: Sequence[str]) -> np.ndarray:
        return np.array([behaviour_of[key] for key in pool])

    def weights(pool: Sequence[str]) -> dict[str, float]:
        index = {key: place for place, key in enumerate(pool)}
        own = [(group, index[key]) for group, key in grouped if key in index]
        return dict(zip(pool, fair_weights(behaviours(pool), own).tolist(), strict=True))

    for seating in seatings:
        basis: Basis = "panel" if fixed else "everyone"
        if not fixed and have_strangers(behaviours(seating.players), behaviours(seating.panel)):
            basis = "strangers"
        as_entrant, as_partner = weights(seating.players), weights(seating.panel)
        numbers: dict[int, int] = {}
        members = {
            key: SampledPlayer(
                behaviour=numbers.setdefault(behaviour_of[key], len(numbers)),
                group=group_of.get(behaviour_of[key]),
                # An object without a digest has a new key in every run.
                ticket=number_of(policies[key].name if key.startswith("object-") else key),
                partner_weight=as_partner.get(key, 0),
                entrant_weight=as_entrant.get(key, 0),
            )
            for key in as_entrant | as_partner
        }
        yield Sampling(basis=basis, members=members)
