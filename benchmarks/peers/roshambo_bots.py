"""A policy file against the 43 bots of the RoShamBo Programming Competitions, in OpenSpiel.

PEER_PYTHON benchmarks/peers/roshambo_bots.py checkpoints/roshambo/adaptive.onnx [MATCHES]

The interpreter needs open_spiel and onnxruntime, and nothing of the arena. A bot's name in place
of the file measures that bot. The bots draw from the C library's generator, which is not seeded.
"""

import sys
from collections.abc import Callable

import numpy as np
import onnxruntime
import pyspiel

THROWS = 1000
ONE_HOT = np.eye(4, 3, dtype=np.float32)  # the last row, for -1, is zeros

Player = Callable[[list, np.ndarray], list[int]]
"""From every match's state and last throws [matches, 2] to the next throws."""


def file_player(path: str, matches: int, seed: int) -> Player:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(path, options)
    shapes = {each.name: each.shape for each in session.get_inputs()}
    feeds = {"state": np.zeros((matches, shapes["state"][1]), np.float32)}
    random = np.random.default_rng(seed)

    def play(states: list, last: np.ndarray) -> list[int]:
        feeds["obs"] = ONE_HOT[last].reshape(matches, 6)
        feeds["seat"], feeds["last_action"] = np.zeros(matches, np.int64), last[:, 0].copy()
        logits, feeds["state"] = session.run(
            ["logits", "next_state"], {name: feeds[name] for name in shapes}
        )
        return (logits + random.gumbel(size=logits.shape)).argmax(axis=1).tolist()

    return play


def bot_player(names: list[str], seat: int) -> Player:
    bots = [pyspiel.make_roshambo_bot(seat, name, THROWS) for name in names]
    return lambda states, last: [bot.step(state) for bot, state in zip(bots, states, strict=True)]


def play_round(entrant: str, names: list[str], seed: int) -> np.ndarray:
    """The entrant's score in one match against each bot."""
    game = pyspiel.load_game(f"repeated_game(stage_game=matrix_rps(),num_repetitions={THROWS})")
    states, last = [game.new_initial_state() for _ in names], np.full((len(names), 2), -1)
    is_bot = entrant in names
    first = (
        bot_player([entrant] * len(names), 0) if is_bot else file_player(entrant, len(names), seed)
    )
    second = bot_player(names, 1)
    for _ in range(THROWS):
        last = np.array([first(states, last), second(states, last)]).T
        for state, throws in zip(states, last.tolist(), strict=True):
            state.apply_actions(throws)
    return np.array([state.returns()[0] for state in states])


def main(entrant: str, matches: str = "10") -> None:
    names = sorted(pyspiel.roshambo_bot_names())
    scores = np.array([play_round(entrant, names, seed) for seed in range(int(matches))])
    for name, score in zip(names, scores.mean(axis=0), strict=True):
        print(f"{name:20} {score:7.1f}")
    error = scores.mean(axis=1).std(ddof=1) / np.sqrt(len(scores))
    print(f"Mean over {len(names)} bots: {scores.mean():.1f} ± {error:.1f} (standard error)")


if __name__ == "__main__":
    main(*sys.argv[1:])
