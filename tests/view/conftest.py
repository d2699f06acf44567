import sys

import numpy as np
import pygame
import pytest

from arena.cli import main
from arena.view import window
from arena.view.drawing.canvas import Canvas
from arena.view.screen.page import Page


@pytest.fixture(autouse=True)
def private_folders(tmp_path, monkeypatch):
    monkeypatch.setenv("MARL_ARENA_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.chdir(tmp_path)


class Hands:
    """Posts real events to the window. A script yields the seconds that each frame takes."""

    viewer = None
    """The page that is showing."""

    def follow(self, pages):
        for self.viewer in [pages] if isinstance(pages, Page) else pages:
            yield self.viewer

    def until(self, kind):
        for _ in range(20):
            if isinstance(self.viewer, kind):
                return
            yield 0.1
        pytest.fail(f"{self.viewer} is showing")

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
        hands, finished = Hands(), []
        frames = script(hands)

        class Clock:
            ticks = 0

            def tick(self, rate):
                self.ticks += 1
                assert self.ticks < 1000, "the script is waiting for something that never comes"
                if (seconds := next(frames, None)) is None:
                    finished.append(True)
                    pygame.event.post(pygame.Event(pygame.QUIT))
                return 1000 * (seconds or 0)

        monkeypatch.setattr(pygame.time, "Clock", Clock)
        window.show(hands.follow(viewer), size)
        assert bool(finished) != closes

    return run


@pytest.fixture
def written(monkeypatch):
    """Every text that has been drawn."""
    texts, write = [], Canvas.text

    def spy(canvas, text, *args, **options):
        texts.append(text)
        return write(canvas, text, *args, **options)

    monkeypatch.setattr(Canvas, "text", spy)
    return texts


@pytest.fixture
def arena(monkeypatch, capsys):
    def run(line, *more):
        monkeypatch.setattr(sys, "argv", ["arena", *line.split(), *more])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, capsys.readouterr().err

    return run
