"""What the window shows, one at a time: a page that draws itself and is told of keys and clicks."""

from abc import ABC, abstractmethod

from pygame import FRect, Vector2

from arena.view.drawing import theme
from arena.view.drawing.canvas import Command
from arena.view.drawing.widgets import large_button, paragraph
from arena.view.screen.frame import DEFAULT_SIZE, make_canvas

TOAST_SECONDS = 3.5


class Page(ABC):
    """The window feeds it events and time for as long as it is `open`, and shows its `canvas`."""

    title = ""
    """For the window's frame."""

    def __init__(self) -> None:
        self.canvas, self.open = make_canvas(DEFAULT_SIZE), True
        self.toast, self._toast_seconds = "", 0.0

    @abstractmethod
    def draw(self) -> None: ...

    @abstractmethod
    def press(self, key: str, shift: bool = False) -> None: ...

    def repeats(self, key: str) -> bool:
        """Whether a key that is held down acts again and again."""
        return False

    def release(self, key: str) -> None:
        """A key, or "mouse", has come up."""
        return

    def click(self, point: Vector2) -> None:
        if command := self.canvas.command_at(point):
            self.obey(command)

    def obey(self, command: Command) -> None:
        """Do what a hotspot stands for."""
        if command[0] == "key":
            self.press(key := str(command[1]))
            self.release(key)

    def drag(self, point: Vector2) -> bool:
        """The pointer has moved. Gives whether that changed anything."""
        return False

    def scroll(self, notches: int) -> None:
        """The wheel has turned, away from the user if `notches` is positive."""
        return

    def say(self, text: str) -> None:
        self.toast, self._toast_seconds = text, TOAST_SECONDS

    def run(self, seconds: float) -> bool:
        """Let time pass. Gives whether the picture has changed."""
        return False

    def update(self, seconds: float) -> bool:
        """`run`, and let a message fade."""
        self._toast_seconds -= seconds
        if expired := bool(self.toast) and self._toast_seconds <= 0:
            self.toast = ""
        return self.run(seconds) or expired


class MessagePage(Page):
    """A few words and a `button`. With none it closes at once, to stay up while work is done."""

    def __init__(self, headline: str, text: str = "", button: str = "") -> None:
        super().__init__()
        self.headline, self.text, self.button = headline, text, button

    def press(self, key: str, shift: bool = False) -> None:
        self.open &= key != "return"

    def run(self, seconds: float) -> bool:
        self.open &= bool(self.button)
        return False

    def draw(self) -> None:
        canvas, area = self.canvas, FRect(0, 0, 540, 240)
        area.center = canvas.area.center
        canvas.clear()
        canvas.text(self.headline, (area.left, area.top + 16), 26, bold=True, room=area.width)
        used = paragraph(canvas, area.move(0, 50), self.text, theme.MUTED, 15)
        if self.button:
            place = FRect(area.left, area.top + 76 + used, 190, 38)
            large_button(canvas, place, "return", self.button)
