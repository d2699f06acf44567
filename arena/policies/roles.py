"""Roles as users name them."""

from collections.abc import Iterable

from arena.envs.spec import Spec
from arena.errors import ArenaError, suggest


def seats_of(spec: Spec, roles: Iterable[str]) -> list[int]:
    """The `seat` inputs that a policy gets when it plays `roles`, in order."""
    seats = set()
    for role in roles:
        if role not in spec.roles:
            raise ArenaError(f"Unknown role {role!r}. {suggest(role, spec.roles)}")
        seats.update(spec.seat_inputs[spec.roles[role]].tolist())
    return sorted(seats)
