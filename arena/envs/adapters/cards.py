"""Which parts of the pictures of PettingZoo's card games a player must not see."""

from typing import Any

import numpy as np

from arena.envs.scene import Secret

COLOURS = {"R": "red", "Y": "yellow", "G": "green", "W": "white", "B": "blue"}

_POKER_ROWS = ((0.05, 0.25), (0.75, 0.95))
"""Where the hands of even and of odd seats lie, as fractions of the picture's height."""


def hanabi_secrets(game: Any, image: np.ndarray) -> list[Secret]:
    """Each player's own cards, labelled with the hints that they have had."""
    layout, (height, width) = game._renderer, image.shape[:2]
    hands = str(game.hanabi_env.game_state).partition("Hands:")[2].split("-----")
    secrets = []
    for seat, hand in enumerate(hands):
        # A card's line reads `R1 || X1|RYGWB1`: the card, what was hinted, and what is possible.
        hints = [line.split("||")[1].strip()[:2] for line in hand.splitlines() if "||" in line]
        top = layout.header_h + layout.fireworks_h + seat * layout.hand_row_h + 8
        for place, hint in enumerate(reversed(hints)):
            right = width - layout.pad - place * (layout.card_w + layout.hand_gap)
            corners = right - layout.card_w, top, right, top + layout.card_h
            label = f"{COLOURS.get(hint[0], '?')} {hint[1].replace('X', '?')}"
            secrets.append(Secret(seat, _fractions(corners, width, height), label))
    return secrets


def poker_secrets(game: Any, image: np.ndarray) -> list[Secret]:
    """Each player's cards, from all the others. They are all that fills the height of a row."""
    (height, width), seats = image.shape[:2], range(len(game.possible_agents))
    secrets = []
    for row, (top, bottom) in enumerate(np.array(_POKER_ROWS) * height):
        filled = (image[int(top) : int(bottom)] != image[0, 0]).any(axis=-1).mean(axis=0) > 0.85
        edges = np.flatnonzero(np.diff(filled, prepend=False, append=False)).reshape(-1, 2)
        for owner, cards in zip(
            seats[row::2], np.array_split(edges, len(seats[row::2])), strict=True
        ):
            area = _fractions((cards.min(), top, cards.max(), bottom), width, height)
            secrets += [Secret(seat, area) for seat in seats if seat != owner]
    return secrets


def _fractions(
    corners: tuple[float, ...], width: int, height: int
) -> tuple[float, float, float, float]:
    left, top, right, bottom = map(float, corners)
    return left / width, top / height, right / width, bottom / height
