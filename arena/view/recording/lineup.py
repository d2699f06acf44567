"""From the entrants that someone names to a policy for every seat."""

from collections.abc import Iterable, Sequence
from functools import cache

from arena.envs.guide import Guide
from arena.envs.spec import Spec
from arena.errors import ArenaError, suggest
from arena.policies.base import Policy
from arena.policies.entrants import Source, as_list, load_entrants, load_policy, other_rules
from arena.policies.scripted import script_or_random
from arena.policies.zoo import zoo
from arena.scenario import Scenario
from arena.terminal import printable

Lineup = Iterable[Source] | Source | None

WATCHED_FIRST = ("atom", "atom-ppo", "mappo-am", "mappo")
PLAYED_FIRST = ("adaptive", "mappo-am", "atom", "atom-ppo", "fcp", "mappo")


def find_seat(spec: Spec, seat: int | str, guide: Guide) -> int:
    """The index of a seat, given its number, its name, or its role's name or title."""
    titles = {guide.title(role): seats[0] for role, seats in spec.roles.items()}
    known = titles | {role: seats[0] for role, seats in spec.roles.items()}
    known |= {own.name: index for index, own in enumerate(spec.seats)}
    known |= {str(index): index for index in range(len(spec.seats))}
    if str(seat) not in known:
        names = suggest(str(seat), [*titles, *(own.name for own in spec.seats)])
        raise ArenaError(
            f"There is no seat {seat!r}. Give a number from 0 to {len(spec.seats) - 1}, "
            f"or a name. {names}"
        )
    return known[str(seat)]


def by_preference(names: Iterable[str], favourites: Sequence[str]) -> list[str]:
    """`names` with the `favourites` first, in their order."""
    return sorted(names, key=lambda name: (*favourites, name).index(name))


def _stand_in(scenario: Scenario, role: str, favourites: Sequence[str]) -> Policy:
    """The best thing at hand for a role that nobody asked for."""
    spec = scenario.spec
    files = zoo(scenario) if role in spec.open_roles else {}
    for name in by_preference(files, favourites):
        if role in (policy := load_policy(files[name], scenario)).roles(spec):
            return policy
    return script_or_random(scenario)


def _load(scenario: Scenario, lineup: Lineup) -> list[Policy]:
    """Unlike a tournament, a line-up may name an entrant twice."""
    sources = as_list(lineup)
    loaded = {source: load_entrants(scenario, [source]) for source in dict.fromkeys(sources)}
    return [policy for source in sources for policy in loaded[source]]


def _share_seats(spec: Spec, entrants: list[Policy], seats: list[int]) -> dict[int, Policy]:
    """Share `seats` out: a role (in a duel, a side) to each entrant, or else a seat each."""
    free = [seat for seat in seats if seat in spec.open_seats]
    if len(entrants) == 1:
        roles = entrants[0].roles(spec)
        return {seat: entrants[0] for seat in free or seats if spec.seats[seat].role in roles}
    for offered in (free, seats):
        groups = [(spec.seats[seat].side, spec.seats[seat].role) for seat in offered]
        order = list(dict.fromkeys(groups))
        if len(entrants) == len(order):
            return {
                seat: entrants[order.index(group)]
                for seat, group in zip(offered, groups, strict=True)
            }
    if len(entrants) > len(seats):
        raise ArenaError(f"{len(entrants)} entrants were named for {len(seats)} free seats.")
    offered = free if len(entrants) <= len(free) else seats
    return {seat: entrants[min(turn, len(entrants) - 1)] for turn, seat in enumerate(offered)}


def fill_seats(
    scenario: Scenario, lineup: Lineup = None, taken: dict[int, Policy] | None = None
) -> list[Policy]:
    """A policy for each seat. The entrants in `lineup` share those that are not `taken`."""
    spec, taken = scenario.spec, taken or {}
    seats = [seat for seat in range(len(spec.seats)) if seat not in taken]
    entrants = _load(scenario, lineup)
    holders = _share_seats(spec, entrants, seats) if entrants else {}
    for entrant in entrants:
        if entrant not in holders.values():
            roles = " and ".join(entrant.roles(spec))
            raise ArenaError(f"Entrant {entrant.name!r} plays {roles}, and no such seat is free.")
    favourites = PLAYED_FIRST if taken else WATCHED_FIRST
    stand_in = cache(lambda role: _stand_in(scenario, role, favourites))
    for seat in seats:
        name, role = spec.seats[seat].name, spec.seats[seat].role
        if seat not in holders:
            holders[seat] = stand_in(role)
        elif role not in (fits := holders[seat].roles(spec)):
            raise ArenaError(
                f"Entrant {holders[seat].name!r} plays {' and '.join(fits)}, not seat {name}. "
                f"Name the entrants in the order of the roles: {', '.join(spec.roles)}."
            )
    return [(holders | taken)[seat] for seat in range(len(spec.seats))]


def distinct(holders: Sequence[Policy]) -> tuple[list[Policy], list[int]]:
    """The policies among `holders` and each seat's index into them, as `rollout` takes them."""
    policies = list(dict.fromkeys(holders))
    return policies, [policies.index(holder) for holder in holders]


def seat_names(holders: Sequence[Policy], scenario: Scenario) -> tuple[str, ...]:
    """Each seat's entrant. Namesakes are numbered, and those made for another game are marked."""
    namesakes: dict[str, list[object]] = {}
    names = []
    for policy in holders:
        known, identity = namesakes.setdefault(policy.name, []), policy.digest or policy
        if identity not in known:
            known.append(identity)
        rank = known.index(identity)
        name = f"{policy.name} ({rank + 1})" if rank else policy.name
        names.append(printable(name) + " (other rules)" * other_rules(policy, scenario))
    return tuple(names)
