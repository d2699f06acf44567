import numpy as np
import pygame
import pytest

from arena.view import window


@pytest.fixture(autouse=True)
def private_folders(tmp_path, monkeypatch):
    monkeypatch.setenv("MARL_ARENA_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.chdir(tmp_path)


class Hands:
    """Posts real events to the window. A script yields the seconds that each frame takes."""

    def __init__(self, viewer):
        self.viewer = viewer

    def down(self, key, mod=0):
        pygame.event.post(pygame.Event(pygame.KEYDOWN, key=pygame.key.key_code(key), mod=mod))

    def up(self, key):
        pygame.event.post(pygame.Event(pygame.KEYUP, key=pygame.key.key_code(key), mod=0))

    def tap(self, key, mod=0):
        self.down(key, mod)
        self.up(key)

    def mouse(self, kind, point):
        pixel = tuple(round(part * self.viewer.canvas.scale) for part in point)
        pygame.event.post(pygame.Event(kind, pos=pixel, button=pygame.BUTTON_LEFT))

    def click(self, point):
        self.mouse(pygame.MOUSEBUTTONDOWN, point)
        self.mouse(pygame.MOUSEBUTTONUP, point)

    def spot(self, *command):
        return next(area.center for area, what in self.viewer.canvas.hotspots if what == command)

    def find(self, colour):
        """The middle, in points, of the pixels of one colour in the scene."""
        canvas, area = self.viewer.canvas, self.viewer.lens.camera.area
        rows, columns = np.nonzero((canvas.pixels() == colour).all(axis=-1))
        points = np.stack([columns, rows], axis=1) / canvas.scale
        inside = ((points > area.topleft) & (points < area.bottomright)).all(axis=1)
        return np.median(points[inside], axis=0)


@pytest.fixture
def drive(monkeypatch):
    """Run the real event loop, on a clock that a generator winds."""

    def run(viewer, script, size=(800, 450), closes=False):
        frames, finished = script(Hands(viewer)), []

        class Clock:
            def tick(self, rate):
                if (seconds := next(frames, None)) is None:
                    finished.append(True)
                    pygame.event.post(pygame.Event(pygame.QUIT))
                return 1000 * (seconds or 0)

        monkeypatch.setattr(pygame.time, "Clock", Clock)
        window.show(viewer, size)
        assert bool(finished) != closes

    return run
