"""What is known of published environments that they do not say themselves."""

import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from arena.envs.adapters.cards import COLOURS, hanabi_secrets, poker_secrets
from arena.envs.adapters.scoring import Scoring
from arena.envs.guide import Guide, RoleGuide
from arena.envs.scene import Secret
from arena.envs.spec import Action


class KnownGame(NamedTuple):
    rivals: bool = False
    """Whether each agent is a side of its own."""
    scoring: Scoring = Scoring()
    horizon: int | None = None
    """More moves than a game can last."""
    actions: Callable[[Any], list[Action]] | None = None
    """Their meanings, from an unwrapped instance that has been reset."""
    secrets: Callable[[Any, Any], list[Secret]] | None = None
    """From an unwrapped instance and its picture."""
    training: Mapping[str, Any] = {}
    """Settings of `arena train` that suit it."""
    guide: Guide = Guide()


def _guide(goal: str, scoring: str, *notes: str) -> Guide:
    return Guide({"player": RoleGuide("player", goal, scoring)}, notes, open_moves=True)


def _to_win(goal: str, *notes: str) -> Guide:
    return _guide(goal, "A win scores 1, a draw 0.5 and a loss 0.", *notes)


def _named(*names: str) -> Callable[[Any], list[Action]]:
    return lambda game: [Action(name) for name in names]


def _columns(game: Any) -> list[Action]:
    edges = [(4 + 13 * column) / 99 for column in range(8)]
    # Counted from 0, like the keys that play them.
    return [Action(f"column {n}", area=(edges[n], 0, edges[n + 1], 1)) for n in range(7)]


def _cells(size: int, name: Callable[[int, int], str]) -> list[Action]:
    """Those of a square board, numbered down each column in turn."""
    return [
        Action(name(x, y), area=(x / size, y / size, (x + 1) / size, (y + 1) / size))
        for x in range(size)
        for y in range(size)
    ]


def _squares(game: Any) -> list[Action]:
    rows, columns = ("top", "middle", "bottom"), ("left", "centre", "right")
    return _cells(3, lambda x, y: f"{rows[y]} {columns[x]}")


def _points(game: Any) -> list[Action]:
    size = int(game.action_space(game.possible_agents[0]).n ** 0.5)
    return [*_cells(size, lambda x, y: f"column {x + 1}, row {y + 1}"), Action("pass")]


def _throws(game: Any) -> list[Action]:
    names = ["rock", "paper", "scissors", "Spock", "lizard"]
    count = game.action_space(game.possible_agents[0]).n
    return [Action(names[index] if index < len(names) else str(index)) for index in range(count)]


def _hanabi_moves(game: Any) -> list[Action]:
    """From OpenSpiel's own words, such as `(Play 0)` and `(Reveal player +1 color R)`."""
    state, moves = game.hanabi_env.game_state, []
    for index in range(game.action_space(game.possible_agents[0]).n):
        verb, *words, last = state.action_to_string(0, index).strip("()").split()
        if verb == "Reveal":
            whom = f" to player {words[1]}" if len(game.possible_agents) > 2 else ""
            moves.append(Action(f"hint {COLOURS.get(last, last + 's')}{whom}"))
        else:
            moves.append(Action(f"{verb.lower()} card {int(last) + 1}"))
    return moves


_BOARD = KnownGame(rivals=True, scoring=Scoring(winner=True))
# With little entropy, self-play narrows to a few lines of play and is lost outside them. A steep
# discount rewards taking a win at once, and blocking one.
_IN_A_ROW = _BOARD._replace(
    training={"steps": 1_000_000, "episodes": 128, "entropy": 0.2, "gamma": 0.5, "critic": "local"}
)
_POKER = KnownGame(
    rivals=True,
    actions=_named("call", "raise", "fold", "check"),
    secrets=poker_secrets,
    guide=_guide(
        "Win the pot: show the best hand, or be the last who has not folded.",
        "You score what you win or lose in one hand.",
        "The picture counts from 1, so its Player 1 is seat 0.",
    ),
)
_SHARED = KnownGame(scoring=Scoring(shared=True))

_GAMES = {
    "connect_four": _IN_A_ROW._replace(
        horizon=42,
        actions=_columns,
        guide=_to_win("Drop four of your counters into a line.", "Seat 0 is red, and moves first."),
    ),
    "tictactoe": _IN_A_ROW._replace(
        horizon=9,
        actions=_squares,
        guide=_to_win(
            "Get three of your marks in a line.", "Seat 0 has the crosses, and moves first."
        ),
    ),
    "go": _BOARD._replace(actions=_points),
    "chess": _BOARD,
    "rps": KnownGame(rivals=True, actions=_throws),
    "leduc_holdem": _POKER._replace(horizon=100),
    "texas_holdem": _POKER._replace(horizon=500),
    "texas_holdem_no_limit": _POKER._replace(
        actions=_named("fold", "check or call", "raise half the pot", "raise the pot", "all in")
    ),
    "hanabi": _SHARED._replace(
        horizon=1000,
        actions=_hanabi_moves,
        secrets=hanabi_secrets,
        guide=_guide(
            "Together, build a pile of each colour from 1 to 5.",
            "Each card on a pile scores 1, but losing the last life loses them all.",
            "You see every hand but your own, which shows what you have been told. A hint costs "
            "a token, a discard earns one, and a card that does not fit costs a life.",
        ),
    ),
    "simple_speaker_listener": _SHARED,
    "simple_crypto": KnownGame(scoring=Scoring(sides={"alice": 1, "bob": 1})),
}


def known_game(module: str) -> KnownGame | None:
    """The entry for a versioned module of PettingZoo's or mpe2's, if there is one."""
    match = re.fullmatch(r"(?:pettingzoo\.classic|mpe2)\.(\w+)_v\d+", module)
    return _GAMES.get(match[1]) if match else None
