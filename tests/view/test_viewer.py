from pathlib import Path

import numpy as np
import pygame
import pytest
from PIL import Image

from arena import load_scenario
from arena.view import load_replay, record
from arena.view.overlays import OVERLAYS
from arena.view.screen.pane import ViewState
from arena.view.viewer import Viewer
from tests.view.players import Explainer

NAVIGATION = load_scenario("navigation")


@pytest.fixture
def viewer():
    def record_seed(seed):
        return [record(NAVIGATION, Explainer(NAVIGATION), seed)]

    return Viewer(record_seed(0), ViewState(), record_seed=record_seed)


def test_playing_pausing_stepping_and_scrubbing(drive, viewer):
    view = viewer.view

    def script(hands):
        yield from [0.1] * 4
        assert view.time == pytest.approx(2)  # five steps a second
        hands.tap("space")
        yield from [0.1] * 2
        assert view.time == pytest.approx(2)
        for key, time in [("right", 3), ("right", 4), ("left", 3), ("end", 25), ("right", 25)]:
            hands.tap(key)
            yield 0.1
            assert view.time == time
        track = viewer._track
        hands.mouse(pygame.MOUSEBUTTONDOWN, track.move(1, 0).midleft)
        hands.mouse(pygame.MOUSEMOTION, (track.left + 0.4 * track.width, 0))
        hands.mouse(pygame.MOUSEBUTTONUP, (0, 0))
        hands.mouse(pygame.MOUSEMOTION, track.midright)
        yield 0.1
        assert view.time == 10
        for key in ("=", "=", "space"):
            hands.tap(key)
        yield 0.1
        assert view.time == pytest.approx(11)
        while viewer.playing:
            yield 0.1
        assert view.time == 25
        hands.tap("n")
        yield 0
        assert (viewer.episodes[0].seed, view.time) == (1, 0)

    drive(viewer, script)


def test_selecting_agents_and_picking_rows(drive, viewer):
    viewer.seek(0)

    def script(hands):
        hands.tap("tab", pygame.KMOD_SHIFT)
        yield 0
        assert viewer.view.seat == 6
        hands.click(viewer.lens.place(3))
        yield 0
        assert viewer.view.seat == 3
        rows = list(viewer.lens.slots)
        hands.click(hands.spot("focus", rows[-1]))
        yield 0
        assert viewer.view.focus == rows[-1]
        hands.tap("up")
        yield 0
        assert viewer.view.focus == rows[-2]

    drive(viewer, script)


def test_every_toggle_changes_the_scene_or_the_panel(drive, viewer):
    viewer.seek(3)
    viewer.view.overlays = set()

    def body():
        return viewer.canvas.pixels()[40:-40]

    def script(hands):
        plain = body()
        for overlay in OVERLAYS:
            hands.tap(overlay.key)
            yield 0
            assert (body() != plain).any(), overlay.name
            hands.click(hands.spot("key", overlay.key))
            yield 0
            assert (body() == plain).all(), overlay.name

    drive(viewer, script)


def test_the_camera_is_fixed_until_the_wheel_zooms_in_on_the_agent(drive, viewer):
    def script(hands):
        wide = viewer.lens.camera
        yield from [0.1] * 10
        assert viewer.lens.camera == wide
        pygame.event.post(pygame.Event(pygame.MOUSEWHEEL, y=20))
        yield 0
        close = viewer.lens.camera
        assert close.unit == pytest.approx(6 * wide.unit)
        assert viewer.lens.place(0).distance_to(close.area.center) < 0.01

    drive(viewer, script)


def test_a_paused_window_draws_nothing(drive, viewer, monkeypatch):
    viewer.seek(0)

    def script(hands):
        yield from [0.1] * 2
        monkeypatch.setattr(viewer, "draw", pytest.fail)
        hands.mouse(pygame.MOUSEMOTION, (50, 50))
        yield from [0.1] * 5

    drive(viewer, script)


def test_saving_never_overwrites(drive, viewer):
    def script(hands):
        for _ in range(2):
            hands.tap("s", pygame.KMOD_CTRL)
        hands.tap("f12")
        yield 0

    drive(viewer, script)
    names = ["navigation-seed0-2.replay", "navigation-seed0.png", "navigation-seed0.replay"]
    assert sorted(path.name for path in Path("replays").iterdir()) == names
    assert load_replay(Path("replays", names[0]))[0].length == 25
    with Image.open(Path("replays", names[1])) as picture:
        assert picture.size == (800, 450)


def test_side_by_side_runs_to_the_end_of_the_longer_episode(drive):
    episodes = [record("foraging", name, 2) for name in ("scripted", "random")]
    viewer = Viewer(episodes, ViewState(), speed=8)
    assert episodes[0].length < episodes[1].length
    assert np.array_equal(episodes[0].positions[0], episodes[1].positions[0])

    def script(hands):
        while viewer.playing:
            yield 0.1
        assert viewer.view.time == episodes[1].length
        hands.click(hands.spot("select", 1, 2))
        yield 0
        assert (viewer.lens.episode, viewer.lens.seat) == (episodes[1], 2)

    drive(viewer, script)
