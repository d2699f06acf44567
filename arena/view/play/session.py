"""Playing: a person takes a seat, board after board, and is rated against the zoo."""

from collections.abc import Sequence

from arena.errors import ArenaError
from arena.policies.entrants import load_entrants
from arena.scenario import Scenario
from arena.view.overlays.base import Lens
from arena.view.play import hud
from arena.view.play.boards import BoardHistory, PlayerRating, compare
from arena.view.play.live import LivePlay
from arena.view.play.person import Person
from arena.view.recording.episode import Episode
from arena.view.recording.lineup import Lineup, fill_seats, find_seat
from arena.view.screen.frame import Regions, agent_cards, draw_panel
from arena.view.viewer import WATCH_KEYS


class PlaySession(LivePlay):
    """Once a board is over, the keys review it as in watching."""

    def __init__(
        self,
        scenario: Scenario,
        lineup: Lineup = None,
        seat: int | str = 0,
        name: str = "you",
        seed: int | None = None,
        speed: float = 1,
        stepping: bool | None = None,
        fog: bool = False,
        *,
        steps: int | None = None,
        briefing: bool = False,
        kept: bool = True,
    ) -> None:
        """With no `seed`, it is the first that `name` has not played. Unless the game is `kept`,
        no boards are read or written."""
        spec, seat = scenario.spec, find_seat(scenario.spec, seat, scenario.rules.guide)
        self.history, self._kept = BoardHistory(name, scenario, spec.seats[seat].role), kept
        holders = fill_seats(scenario, lineup, {seat: Person(self.history.name, spec, seat)})
        self._rivals = [p for p in load_entrants(scenario) if self.history.role in p.roles(spec)]
        if kept:
            self.history.prepare()
            self.history.load()
        self.ratings: list[PlayerRating] = []
        self.failures: list[str] = []
        """Why any finished boards could not be kept."""
        super().__init__(
            scenario,
            holders,
            self.history.fresh_seed() if seed is None else seed,
            steps=steps,
            speed=speed,
            stepping=stepping,
            fog=fog,
            briefing=briefing,
        )

    def finish(self, episode: Episode) -> None:
        try:
            board = self.history.add(compare(self.played, episode, self.holders, self._rivals))
        except ArenaError as error:  # an outside game may fail on moves that no person made
            if not self._kept:
                raise
            path = self.history.keep_replay(episode)
            raise ArenaError(f"{error}\nYour board is not rated. Its replay is {path}") from error
        self.ratings = self.history.ratings()
        try:
            if self._kept:
                self.history.keep(board, episode)
        except ArenaError as error:
            self.failures.append(str(error))
            self.say(str(error))

    def next_seed(self, way: int) -> None:
        self.start(self.history.fresh_seed(self.episodes[0].seed + 1))

    def keys(self) -> Sequence[tuple[str, str]]:
        if self.live:
            return super().keys()
        return [*(row for row in WATCH_KEYS if row[0] not in ("X", "N")), ("N", "the next board")]

    def draw_afterwards(self, regions: Regions, lens: Lens) -> None:
        cards, note = agent_cards(lens, self.view)
        if lens.seat == self.seat:
            title, text = hud.headline(self.history.boards[-1]), hud.comparison(self.ratings)
            cards = [hud.result_card(title, text, self.ratings), *cards]
            note = self.turn_note or "Tab shows the others' view of the board."
        draw_panel(self.canvas, regions, lens, cards, note)
        self.draw_bars(regions, lens, [("n", "next board")])
