"""The window and its event loop."""

import os
import signal
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import pygame

from arena.errors import ArenaError
from arena.view.screen.frame import COMPACT, DEFAULT_SIZE, make_canvas
from arena.view.screen.page import Page

FRAME_RATE = 60
IDLE_RATE = 30
"""How often a second a still window looks for events. It draws nothing meanwhile."""
LONGEST_FRAME = 0.1
"""In seconds. After a stall the game goes on from where it was."""
_ALIASES = {"enter": "return", "[+]": "+", "=": "+", "[-]": "-", "f1": "h", "/": "h", "?": "h"}
_ALIASES |= {f"[{digit}]": str(digit) for digit in range(10)}
_MODIFIERS = ("shift", "ctrl", "alt", "meta")


@contextmanager
def _quiet_wayland() -> Iterator[None]:
    """Without this variable libwayland prints an error. With a dead end it just finds nothing."""
    if os.environ.get("XDG_RUNTIME_DIR"):
        yield
        return
    os.environ["XDG_RUNTIME_DIR"] = os.devnull
    try:
        yield
    finally:
        del os.environ["XDG_RUNTIME_DIR"]


def require_display() -> None:
    """SDL falls back on drivers that show nothing. They count only if they were asked for."""
    try:
        with _quiet_wayland():
            pygame.display.init()
        unseen = pygame.display.get_driver() in ("offscreen", "dummy")
    except pygame.error:
        pass
    else:
        if not unseen or os.environ.get("SDL_VIDEODRIVER"):
            return
    raise ArenaError(
        "There is no display to open a window on. Write a file instead, with --save FILE.gif, "
        ".mp4 or .png, or connect with `ssh -X`."
    )


@contextmanager
def _interrupt_closes() -> Iterator[None]:
    """Make Ctrl-C close the window between frames, so that it never cuts a save short."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return

    def close(*_: object) -> None:
        signal.signal(signal.SIGINT, usual)  # a second one is not kept waiting
        pygame.event.post(pygame.Event(pygame.QUIT))

    usual = signal.signal(signal.SIGINT, close)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual)


class _Window:
    """It outlasts the pages that it shows, with its size and the keys that are down."""

    def __init__(self, size: tuple[int, int]) -> None:
        self.frame = pygame.Window("marl-arena", size, resizable=True)
        self.frame.minimum_size = COMPACT
        pygame.key.set_repeat(300, 90)
        self.open, self._fullscreen, self._down = True, False, set[str]()
        self._canvas, self._clock = make_canvas(size), pygame.time.Clock()

    def run(self, page: Page) -> None:
        """Until the page or the window closes."""
        self.frame.title = ": ".join(filter(None, ("marl-arena", page.title))).replace("\0", "")
        changed = True
        while self.open and page.open:
            if self.frame.size != self._canvas.size:
                self._canvas, changed = make_canvas(self.frame.size), True
            if changed:
                page.canvas = self._canvas
                page.draw()
                self.frame.get_surface().blit(self._canvas.picture, (0, 0))
                self.frame.flip()
            seconds = self._clock.tick(FRAME_RATE if changed else IDLE_RATE) / 1000
            touched = [self._dispatch(page, event) for event in pygame.event.get()]
            changed = page.update(min(seconds, LONGEST_FRAME)) or any(touched)

    def _press(self, page: Page, key: str, modifiers: int) -> None:
        chord = f"ctrl+{key}" if modifiers & (pygame.KMOD_CTRL | pygame.KMOD_GUI) else key
        repeated = key in self._down
        self._down.add(key)
        if chord in ("ctrl+q", "ctrl+c"):
            self.open = False
        elif key == "f11" and not repeated:
            self._fullscreen = not self._fullscreen
            self.frame.set_fullscreen(True) if self._fullscreen else self.frame.set_windowed()
        elif page.open and not key.endswith(_MODIFIERS) and (not repeated or page.repeats(chord)):
            page.press(chord, shift=bool(modifiers & pygame.KMOD_SHIFT))

    def _dispatch(self, page: Page, event: pygame.Event) -> bool:
        """Pass an event on. Gives whether anything has changed."""
        if event.type in (pygame.KEYDOWN, pygame.KEYUP):
            key = pygame.key.name(event.key)
            key = _ALIASES.get(key, key)
            if event.type == pygame.KEYDOWN:
                self._press(page, key, event.mod)
            else:
                self._down.discard(key)
                page.release(key)
        elif event.type == pygame.MOUSEBUTTONDOWN and event.button == pygame.BUTTON_LEFT:
            if page.open:
                page.click(pygame.Vector2(event.pos) / self._canvas.scale)
        elif event.type == pygame.MOUSEBUTTONUP and event.button == pygame.BUTTON_LEFT:
            page.release("mouse")
        elif event.type == pygame.MOUSEMOTION:
            return page.drag(pygame.Vector2(event.pos) / self._canvas.scale)
        elif event.type == pygame.MOUSEWHEEL:
            page.scroll(event.y)
        elif event.type in (pygame.QUIT, pygame.WINDOWCLOSE):
            self.open = False
        else:
            return event.type in (pygame.WINDOWEXPOSED, pygame.WINDOWSIZECHANGED)
        return True


def show(pages: Page | Iterable[Page], size: tuple[int, int] = DEFAULT_SIZE) -> None:
    """Show each page until it closes, and then ask for the next, until the window is closed."""
    require_display()
    window = _Window(size)
    try:
        with _interrupt_closes():
            for page in [pages] if isinstance(pages, Page) else pages:
                window.run(page)
                if not window.open:
                    break
    finally:
        window.frame.destroy()
        pygame.display.quit()
