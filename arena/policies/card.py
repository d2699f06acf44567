"""The card: what a policy says about itself. Policy files hold it as JSON in their metadata."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal

from pydantic import NonNegativeInt, PositiveInt

from arena.envs.layout import Layout
from arena.files import Record

if TYPE_CHECKING:
    from collections.abc import Iterable

    from arena.envs.spec import Seat
    from arena.scenario import Scenario

METADATA_KEY = "marl-arena"

Order = Literal["seats", "slots"]
"""Whether predictions are about the other seats in order, or the observed agent slots."""


def prediction_order(seats: Iterable[Seat]) -> Order:
    return "slots" if any(seat.layout and seat.layout.anonymous for seat in seats) else "seats"


def misordered(order: Order | None, seat: Seat) -> bool:
    """Whether predictions in a card's `order` would be taken for other agents' in `seat`."""
    return order not in (None, prediction_order([seat]))


class RoleCard(Record):
    """A role's true widths, before padding."""

    obs_size: PositiveInt
    action_size: PositiveInt
    layout: Layout | None = None


class Card(Record):
    format: Literal[1, 2] = 2
    """Format 2 only adds keys, such as `trained_with`."""
    scenario: str | None = None
    rules: dict[str, Any] | None = None
    rules_version: int | None = None
    fingerprint: str | None = None
    """That of the scenario it was made for."""
    roles: dict[str, RoleCard] | None = None
    """The roles that it plays. None: any whose shapes fit."""
    algorithm: str | None = None
    hyperparameters: dict[str, Any] = {}  # noqa: RUF012 - pydantic copies defaults
    seed: int | None = None
    steps: NonNegativeInt | None = None
    """Environment steps of training."""
    trained_with: dict[str, str | None] = {}  # noqa: RUF012
    """The digest of each co-player that it met in training, by name. None for Python code."""
    started_from: dict[str, str | None] = {}  # noqa: RUF012
    """The same for the policy whose weights its training began with."""
    greedy: bool = False
    """Whether to take the best action instead of sampling."""
    predictions: Order | None = None
    """None: in whichever order the scenario's are."""
    networks: PositiveInt = 1
    """How many networks the file shares its seats among."""

    @classmethod
    def for_scenario(cls, scenario: Scenario, roles: list[str] | None = None, **facts: Any) -> Card:
        """The card of a policy that plays `roles` of `scenario`, by default its open ones."""
        spec = scenario.spec
        seats = [spec.seats[spec.roles[role][0]] for role in roles or spec.open_roles]
        return cls(
            scenario=scenario.name,
            rules=scenario.rules.model_dump(mode="json"),
            rules_version=scenario.rules.version,
            fingerprint=scenario.fingerprint,
            roles={
                seat.role: RoleCard(
                    obs_size=seat.obs_size, action_size=len(seat.actions), layout=seat.layout
                )
                for seat in seats
            },
            predictions=prediction_order(seats),
            **facts,
        )
