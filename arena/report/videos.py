"""A few telling episodes, replayed and embedded in the page."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from arena.errors import ArenaError
from arena.report.leaderboard import LeaderboardText
from arena.tournament.results import Results

SECONDS = 12
"""A longer episode is sped up to last about this long."""
MOST_STEPS = 1000
"""No more of an episode is recorded, nor more than the fastest speed can show in that time."""


class Video(NamedTuple):
    title: str
    caption: str
    source: str
    """A data URI."""


def _choose(results: Results, text: LeaderboardText) -> Iterator[tuple[str, np.void]]:
    board, role = text.board, text.board.seating.role
    leader = board.standings[0]
    rival = next(
        (row for row in board.standings if row.name not in (leader.name, *leader.copies)), None
    )
    met = [
        name
        for name, mean in zip(board.panel, board.cross_play[0], strict=True)
        if mean is not None
    ]
    own = [{row.name, *row.copies, *row.near_copies} for row in (leader, rival or leader)]
    partner = min(met, key=lambda name: (name in own[0], name in own[1]))  # a stranger to both
    typical = results.find("median", leader.name, partner, role)
    yield "The leader's typical episode", typical
    if rival:
        with suppress(ArenaError):  # it may have stopped before that seed
            same = results.find(int(typical["seed"]), rival.name, partner, role, typical["seat"])
            yield "The runner-up in its place", same
    yield (
        f"The leader's best episode {text.preposition} that {text.other}",
        results.find("best", leader.name, partner, role),
    )
    yield "The leader's worst episode of all", results.find("worst", leader.name, role=role)


def _caption(text: LeaderboardText, episode: np.void) -> str:
    """The picture gives returns per seat, so the caption does too."""
    seating = text.board.seating
    seats = next(station for station in seating.stations if station[0] == episode["seat"])
    held = f"seat {seats[0]}" if len(seats) == 1 else f"seats {', '.join(map(str, seats))}"
    earned = np.mean([episode[f"return_{seat}"] for seat in seats])
    result = {1.0: ", won", 0.5: ", drew", 0.0: ", lost"}.get(float(episode["outcome"]), "")
    return (
        f"{text.label(episode['entrant'])} in {held}, {text.preposition} "
        f"{text.label(episode['partner'])}, on seed {episode['seed']}: return {earned:z.3g}"
        f"{' per seat' * (len(seats) > 1)}{result}."
    )


def make_videos(results: Results, text: LeaderboardText) -> Iterator[Video]:
    """Raises `ArenaError` if an entrant was not kept, or the game is missing or not trusted."""
    from arena.view.recording.episode import Recording  # starts pygame
    from arena.view.saving import SPEEDS, video_uri

    scenario = results.scenario
    for title, episode in _choose(results, text):
        seed, caption = int(episode["seed"]), _caption(text, episode)
        recording = Recording(scenario, scenario.make_env(), results.lineup(episode), seed)
        steps = min(MOST_STEPS, int(SECONDS * SPEEDS[-1] * recording.episode().pace))
        for _ in range(steps):
            if not recording.finished:
                recording.advance()
        source, speed = video_uri(recording.episode(), SECONDS, seat=int(episode["seat"]))
        if episode["length"] > steps:
            caption += f" These are the first {steps:,} of its {episode['length']:,} steps."
        caption += f" At {speed:.1f} times the usual speed." * (speed > 1.05)
        yield Video(title, caption, source)
