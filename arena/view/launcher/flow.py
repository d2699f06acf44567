"""From the launcher to a game, and back."""

from collections.abc import Iterator

from arena.errors import ArenaError
from arena.view.launcher.games import GameEntry
from arena.view.launcher.page import Launcher
from arena.view.play.session import PlaySession
from arena.view.recording.episode import Episode, play_out
from arena.view.recording.lineup import fill_seats
from arena.view.saving import opening_view
from arena.view.screen.page import MessagePage, Page
from arena.view.viewer import Viewer


class Openers:
    """Makes the pages that the launcher leads to, and remembers the games that were played."""

    def __init__(self, name: str, speed: float = 1, fog: bool = False) -> None:
        self._name, self._speed, self._fog = name, speed, fog
        self.sessions: list[PlaySession] = []

    def play(self, game: GameEntry) -> Viewer:
        session = PlaySession(
            game.scenario,
            game.lineup,
            game.seat,
            self._name,
            speed=self._speed,
            fog=self._fog,
            briefing=True,
        )
        self.sessions.append(session)
        return session

    def watch(self, game: GameEntry) -> Viewer:
        holders = fill_seats(game.scenario, game.lineup)

        def record_seed(seed: int) -> list[Episode]:
            return [play_out(game.scenario, holders, seed)]

        episodes = record_seed(0)
        view = opening_view(episodes[0], seat=game.seat, fog=self._fog)
        return Viewer(episodes, view, self._speed, record_seed)


def launch(launcher: Launcher, openers: Openers) -> Iterator[Page]:
    """The launcher and whatever is chosen in it, by turns, until it is closed with no choice."""
    while True:
        yield launcher
        if launcher.choice is None:
            return
        game = launcher.selected
        yield MessagePage(game.scenario.name, "Loading the policies…")
        try:
            page = openers.play(game) if launcher.choice == "play" else openers.watch(game)
        except ArenaError as error:
            launcher.say(str(error))
        else:
            page.leaves_to = "games"
            yield page
        launcher.reopen()
