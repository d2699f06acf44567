"""Episodes of a stored tournament, played again from their seed and line-up."""

from typing import Literal

import numpy as np

from arena.errors import ArenaError
from arena.tournament import Results
from arena.view.recording.episode import Episode, play_out


def tournament_episode(
    results: Results,
    which: Literal["best", "worst", "median"] | int = "best",
    entrant: str | None = None,
    partner: str | None = None,
    role: str | None = None,
) -> tuple[Episode, int]:
    """An episode picked by its score or its seed, and the seat of the entrant it counted for."""
    row = results.find(which, entrant, partner, role)
    episode = play_out(results.scenario, results.lineup(row), int(row["seed"]))
    stored = [row[f"return_{seat}"] for seat in range(len(episode.names))]
    if not np.allclose(episode.returns[-1], stored, rtol=1e-3, atol=1e-3):
        raise ArenaError(
            f"Seed {episode.seed} does not play out here as it did in the tournament. Another kind "
            "of CPU or version of onnxruntime can round differently: open the results where they "
            "were made, and bring the episode over with --save FILE.replay."
        )
    return episode, int(row["seat"])
