"""What a participant goes through: practice, boards with each hidden partner, and questions."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from pygame import FRect

from arena.policies.base import Policy
from arena.policies.scripted import script_or_random
from arena.scenario import Scenario
from arena.view.drawing import theme
from arena.view.drawing.widgets import CORNER, draw_button, large_button, paragraph
from arena.view.overlays.base import Lens
from arena.view.overlays.outcomes import return_card
from arena.view.play import hud
from arena.view.play.boards import seat_result
from arena.view.play.live import LivePlay
from arena.view.recording.episode import Episode
from arena.view.recording.replay import SUFFIX, save_replay
from arena.view.screen.frame import Regions, draw_panel, draw_timeline
from arena.view.screen.page import MessagePage, Page
from arena.view.user_study.folder import (
    SCALE,
    PlayedBoard,
    UserStudy,
    has_allies,
    seat_partner,
)


class BlindBoard(LivePlay):
    """One board under fixed conditions: no names, no outputs, no change of speed, no review."""

    def __init__(
        self,
        scenario: Scenario,
        holders: Sequence[Policy],
        seed: int,
        steps: int | None,
        names: Sequence[str],
        heading: str,
        keep: Callable[[Episode], None] | None = None,
        briefing: bool = False,
    ) -> None:
        """`names` are shown for the seats. `keep` is given the true episode the moment it ends."""
        self._names, self._heading, self._keep = tuple(names), heading, keep
        super().__init__(scenario, holders, seed, steps=steps, briefing=briefing)

    def shown(self, episode: Episode) -> Episode:
        return replace(episode, names=self._names, outputs={})

    def finish(self, episode: Episode) -> None:
        self.result = seat_result(episode.spec, self.seat, episode.returns[-1], episode.outcome)
        if self._keep:
            self._keep(episode)

    def press_other(self, key: str, shift: bool) -> None:
        self.briefing |= key in ("escape", "h")

    def press_afterwards(self, key: str, shift: bool) -> None:
        self.open &= key != "return"

    def draw_live_panel(self, regions: Regions, lens: Lens) -> None:
        cards = [self.controls.card(self.legal), return_card(lens)]
        draw_panel(self.canvas, regions, lens, cards, self.turn_note)

    def draw_live_bars(self, regions: Regions, lens: Lens) -> None:
        canvas, bottom = self.canvas, regions.bottom
        canvas.text(self._heading, regions.top.midleft, 17, bold=True)
        end = bottom.right
        if self.live:
            end = draw_button(canvas, (end, bottom.centery), "escape", "pause")
        line = FRect(bottom.topleft, (end - bottom.left - 12, bottom.height))
        draw_timeline(canvas, line, self.view.time, lens.episode.spec.horizon)

    def draw_afterwards(self, regions: Regions, lens: Lens) -> None:
        panel = regions.panel
        cards = [hud.result_card(hud.headline(self.result), self.turn_note)]
        draw_panel(self.canvas, regions, lens, cards, "")
        large_button(
            self.canvas, FRect(panel.left, panel.bottom - 40, panel.width, 40), "return", "Go on"
        )
        self.draw_live_bars(regions, lens)


class Question(Page):
    """No answer is suggested, and one counts only once it is confirmed."""

    def __init__(self, heading: str, statement: str) -> None:
        super().__init__()
        self.heading, self.statement, self.answer = heading, statement, 0

    def press(self, key: str, shift: bool = False) -> None:
        if key in map(str, range(1, SCALE + 1)):
            self.answer = int(key)
        elif key in ("left", "right") and self.answer:
            self.answer = min(max(self.answer + (1 if key == "right" else -1), 1), SCALE)
        elif key == "return" and self.answer:
            self.open = False

    def draw(self) -> None:
        canvas, area = self.canvas, FRect(0, 0, 620, 300)
        area.center = canvas.area.center
        canvas.clear()
        canvas.text(self.heading, (area.left, area.top + 8), 14, theme.MUTED)
        words = FRect(area.left, area.top + 26, area.width, 120)
        top = words.top + 22 + paragraph(canvas, words, self.statement, theme.TEXT, 21)
        width = (area.width + 8) / SCALE
        for value in range(1, SCALE + 1):
            box, on = (
                FRect(area.left + (value - 1) * width, top, width - 8, 58),
                value == self.answer,
            )
            canvas.fill(box, theme.SIDES[0] if on else theme.LINE, CORNER)
            ink = theme.BACKDROP if on else theme.TEXT
            canvas.text(str(value), box.center, 20, ink, "centre", True)
            canvas.hotspots.append((box, ("key", str(value))))
        canvas.text("strongly disagree", (area.left, top + 76), 13, theme.MUTED)
        canvas.text("strongly agree", (area.right, top + 76), 13, theme.MUTED, "right")
        button = FRect(area.left, top + 106, 190, 38)
        if self.answer:
            large_button(canvas, button, "return", "Go on")
        else:
            canvas.text("Press a number, or click it.", button.midleft, 13, theme.MUTED)


class Visit:
    """One participant's way through a study, from wherever they had got to."""

    def __init__(self, study: UserStudy, number: int | None, trust_code: bool = False) -> None:
        """With no `number`, a new participant is enrolled once they agree to start."""
        self.study, self.design = study, study.design
        self.scenario, self._partners = study.load(trust_code)
        self.person = None if number is None else study.participant(number)
        self._word = "partner" if has_allies(self.scenario, self.design.seat) else "opponent"
        self._briefed = False

    def pages(self) -> Iterator[Page]:
        design, word, count = self.design, self._word, len(self.design.partners)
        boards = f"{design.boards} board{'s' * (design.boards > 1)}"
        plan = f"You will play {boards} with each of {count} computer {word}s"
        plan += ", and say what you thought of each." if design.questions else "."
        yield MessagePage(
            "Welcome", f"{plan} You may stop at any time by closing the window.", "Start"
        )
        self.person = self.person or self.study.enrol()
        for turn in range(0 if self.person.boards else design.practice):
            trainer, heading = script_or_random(self.scenario), "Practice, which does not count"
            yield self._board(trainer, design.seed + turn, f"practice {word}", heading)
        for position in range(len(self.person.answers), count):
            label, partner = f"{word} {position + 1}", self._partners[self.person.order[position]]
            heading = f"{label.capitalize()} of {count}"
            yield MessagePage(
                heading, f"A different {word} from any so far." * bool(position), "Play"
            )
            for board in range(len(self.person.boards), (position + 1) * design.boards):
                title = f"{heading}, board {board % design.boards + 1} of {design.boards}"
                yield self._board(partner, self.person.first_seed + board, label, title, self._keep)
            answers = []
            for statement in design.questions:
                yield (question := Question(f"About {label}: how far do you agree?", statement))
                answers.append(question.answer)
            self._update(answers=[*self.person.answers, answers])
        yield MessagePage("Thank you", "That was the last one. Your results are saved.", "Close")

    def _board(
        self,
        partner: Policy,
        seed: int,
        label: str,
        heading: str,
        keep: Callable[[Episode], None] | None = None,
    ) -> BlindBoard:
        seat, sides = self.design.seat, self.scenario.spec.sides.tolist()
        names = [
            label if self._word == "opponent" or side == sides[seat] else "opponent"
            for side in sides
        ]
        names[seat], holders = "you", seat_partner(self.scenario, seat, partner)
        briefing, self._briefed = not self._briefed, True
        return BlindBoard(
            self.scenario, holders, seed, self.design.steps, names, heading, keep, briefing
        )

    def _update(self, **fields: object) -> None:
        assert self.person
        self.study.save(person := self.person.model_copy(update=fields))
        self.person = person

    def _keep(self, episode: Episode) -> None:
        assert self.person
        result = seat_result(episode.spec, self.design.seat, episode.returns[-1], episode.outcome)
        board = PlayedBoard(**dict(result), seed=episode.seed, steps=episode.length)
        self._update(boards=[*self.person.boards, board])
        name = f"board-{len(self.person.boards)}{SUFFIX}"
        save_replay([episode], self.study.folder_of(self.person.number) / name)
