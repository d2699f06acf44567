"""The window and its event loop."""

import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import pygame

from arena.errors import ArenaError
from arena.view.screen.frame import DEFAULT_SIZE, make_canvas
from arena.view.viewer import Viewer

FRAME_RATE = 60
IDLE_RATE = 30
"""How often a second a still window looks for events. It draws nothing meanwhile."""
LONGEST_FRAME = 0.1
"""In seconds. After a stall the game goes on from where it was."""
SMALLEST = (800, 450)
_ALIASES = {"enter": "return", "[+]": "+", "=": "+", "[-]": "-", "f1": "h", "/": "h", "?": "h"}
_ALIASES |= {f"[{digit}]": str(digit) for digit in range(10)}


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


def _dispatch(viewer: Viewer, event: pygame.Event, down: set[str]) -> bool:
    """Pass an event on, and note the keys that are `down`. Gives whether anything has changed."""
    if event.type in (pygame.KEYDOWN, pygame.KEYUP):
        key = pygame.key.name(event.key)
        key = _ALIASES.get(key, key)
        if event.type == pygame.KEYUP:
            down.discard(key)
            viewer.release(key)
        else:
            chord = f"ctrl+{key}" if event.mod & (pygame.KMOD_CTRL | pygame.KMOD_GUI) else key
            if key not in down or viewer.repeats(chord):
                viewer.press(chord, shift=bool(event.mod & pygame.KMOD_SHIFT))
            down.add(key)
    elif event.type == pygame.MOUSEBUTTONDOWN and event.button == pygame.BUTTON_LEFT:
        viewer.click(pygame.Vector2(event.pos) / viewer.canvas.scale)
    elif event.type == pygame.MOUSEBUTTONUP and event.button == pygame.BUTTON_LEFT:
        viewer.release("mouse")
    elif event.type == pygame.MOUSEMOTION:
        return viewer.drag(pygame.Vector2(event.pos) / viewer.canvas.scale)
    elif event.type == pygame.MOUSEWHEEL:
        viewer.zoom(event.y)
    elif event.type in (pygame.QUIT, pygame.WINDOWCLOSE):
        viewer.open = False
    else:
        return event.type in (pygame.WINDOWEXPOSED, pygame.WINDOWSIZECHANGED)
    return True


def show(viewer: Viewer, size: tuple[int, int] = DEFAULT_SIZE) -> None:
    """Run `viewer` in a window until that is closed."""
    require_display()
    title = f"marl-arena: {viewer.episodes[0].scenario}".replace("\0", "")
    window = pygame.Window(title, size, resizable=True)
    window.minimum_size = SMALLEST
    pygame.key.set_repeat(300, 90)
    clock, busy, fullscreen, down = pygame.time.Clock(), True, False, set[str]()
    try:
        with _interrupt_closes():
            while viewer.open:
                if changed := window.size != viewer.canvas.size or busy:
                    if window.size != viewer.canvas.size:
                        viewer.canvas = make_canvas(window.size)
                    viewer.draw()
                    window.get_surface().blit(viewer.canvas.picture, (0, 0))
                    window.flip()
                seconds = clock.tick(FRAME_RATE if changed else IDLE_RATE) / 1000
                touched = [_dispatch(viewer, event, down) for event in pygame.event.get()]
                busy = viewer.update(min(seconds, LONGEST_FRAME)) or any(touched)
                if fullscreen != viewer.fullscreen:
                    fullscreen = viewer.fullscreen
                    window.set_fullscreen(desktop=True) if fullscreen else window.set_windowed()
    finally:
        window.destroy()
        pygame.display.quit()
