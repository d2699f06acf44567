"""What a person needs to be told to follow a game and to play it. Plain data, kept in replays."""

from dataclasses import dataclass, field
from typing import Annotated

from pydantic import Field

_Length = Annotated[float, Field(ge=-2, le=2)]
Stroke = tuple[_Length, _Length, _Length, _Length, _Length]
"""A line with round ends, in a picture that spans -1 to 1: x and y of each end, and its width."""


@dataclass(frozen=True)
class RoleGuide:
    """One role, in a player's words. The sentences address the player as "you"."""

    title: str
    """What screens and `--seat` call the role, such as "runner". Files keep the role's own name."""
    goal: str
    scoring: str


@dataclass(frozen=True)
class Guide:
    """The briefing before a game, and how the game is paced for a person. All of it is optional."""

    roles: dict[str, RoleGuide] = field(default_factory=dict)
    """By the name of the role in the game's `Spec`."""
    notes: tuple[str, ...] = ()
    """Up to four rules that the picture does not explain, a sentence or two each."""
    pace: Annotated[float, Field(ge=0.1, le=60)] | None = None
    """Steps a second at normal speed."""
    waits: bool | None = None
    """Whether the game waits for each key. By default, it does unless a seat can steer."""
    exact: bool = False
    """Whether one action too many or too few spoils a plan. Each press of a key is then one
    action, and only a direction repeats, once it has been held for a moment."""
    open_moves: bool = False
    """In a game of turns, whether all may know each move. The window then names the latest."""
    steps: int | None = None
    """How long a person's board is, where the rules' `horizon` would be over too soon."""
    keys: dict[str, str] = field(default_factory=dict)
    """A letter for each of the actions, by name, that has neither a direction nor a target."""
    icons: dict[str, tuple[Stroke, ...]] = field(default_factory=dict)
    """A picture of each action, by name, for a game in which there is nothing else to see. The
    screen then shows the seats' latest actions in place of the scene."""

    def title(self, role: str) -> str:
        """What to call `role` on the screen."""
        return self.roles[role].title if role in self.roles else role
