"""A few telling episodes, replayed and embedded in the page."""

import base64
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from arena.report.tables import LeaderboardText
from arena.tournament.results import Results


class Video(NamedTuple):
    title: str
    caption: str
    source: str
    """A data URI."""


def _choose(results: Results, text: LeaderboardText) -> Iterator[tuple[str, np.void]]:
    role, (leader, *others) = text.board.seating.role, text.board.standings
    strangers = [name for name in text.board.panel if name not in (leader.name, *leader.copies)]
    typical = results.find("median", leader.name, (strangers or text.board.panel)[0], role)
    yield "The leader's typical episode", typical
    rival = next((row for row in others if row.rank > leader.rank), None)
    if rival and typical["seed"] - results.summary.settings.seed < rival.seeds:
        seed, partner = int(typical["seed"]), typical["partner"]
        yield "The runner-up on that seed", results.find(seed, rival.name, partner, role)
    yield "The leader's best episode", results.find("best", leader.name, role=role)
    yield "The leader's worst episode", results.find("worst", leader.name, role=role)


def make_videos(results: Results, text: LeaderboardText) -> Iterator[Video]:
    """Raises `ArenaError` if an entrant was not kept, or the scenario's code is not trusted."""
    from arena import view  # starts pygame

    for title, episode in _choose(results, text):
        replay = view.record(results.scenario, results.lineup(episode), int(episode["seed"]))
        with tempfile.TemporaryDirectory() as folder:
            view.save(replay, path := Path(folder, "episode.mp4"))
            data = base64.b64encode(path.read_bytes()).decode()
        caption = (
            f"{text.label(episode['entrant'])} {text.preposition} {text.label(episode['partner'])}"
            f", seed {episode['seed']}, score {text.number(episode['score'])}"
        )
        yield Video(title, caption, f"data:video/mp4;base64,{data}")
