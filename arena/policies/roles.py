"""Roles and actions as users name them."""

from collections.abc import Iterable

from arena.envs.spec import Seat, Spec
from arena.errors import ArenaError, suggest


def seats_of(spec: Spec, roles: Iterable[str]) -> list[int]:
    """The `seat` inputs that a policy gets when it plays `roles`, in order."""
    seats = set()
    for role in roles:
        if role not in spec.roles:
            raise ArenaError(f"Unknown role {role!r}. {suggest(role, spec.roles)}")
        seats.update(spec.seat_inputs[spec.roles[role]].tolist())
    return sorted(seats)


def action_order(actions: Iterable[str | int] | None, seat: Seat) -> list[int]:
    """The scenario's index for each of a network's actions, which are given by name or index."""
    names = [action.name for action in seat.actions]
    if actions is None:
        return list(range(len(names)))
    indices = {str(index): index for index in range(len(names))}
    indices |= {name: index for index, name in enumerate(names)}
    order = [indices.get(str(action).strip(), -1) for action in actions]
    if sorted(order) != list(range(len(names))):
        raise ArenaError(
            f"--actions must list each of these once, in the graph's order: {','.join(names)}"
        )
    return order
