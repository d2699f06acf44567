import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pygame
import pytest

from arena.envs.scene import Effect, Entity, Scene
from arena.view import draw_scene
from arena.view.drawing import theme
from arena.view.drawing.camera import POINTER, Camera, between, open_bounds
from arena.view.drawing.canvas import Canvas
from arena.view.drawing.pixels import PixelCanvas
from arena.view.drawing.world import appearances_of


def where(picture, colour):
    rows, columns = np.nonzero((picture == colour).all(axis=-1))
    return np.stack([columns, rows], axis=1)


def test_x_goes_right_and_y_goes_up():
    entities = (Entity("agent", 1, 3, 0.3), Entity("agent", 6, 1, 0.3, side=1))
    picture = draw_scene(Scene((0, 0, 8, 4), entities), 400)
    assert (picture.shape, picture.dtype) == ((200, 400, 3), np.uint8)
    assert where(picture, theme.SIDES[0]).mean(axis=0) == pytest.approx([50, 50], abs=1.5)
    assert where(picture, theme.SIDES[1]).mean(axis=0) == pytest.approx([300, 150], abs=1.5)


def test_gauges_are_as_long_as_they_are_full():
    def pixels(colour, **levels):
        scene = Scene((0, 0, 4, 4), (Entity("agent", 2, 2, 1, **levels),))
        return len(where(draw_scene(scene, 400), colour))

    for gauge, colour in (("health", theme.HEALTH), ("shield", theme.SHIELD)):
        share = pixels(colour, **{gauge: 0.25}) / pixels(colour, **{gauge: 1})
        assert share == pytest.approx(0.25, abs=0.03)


def test_shots_and_healing_join_their_entities_and_walls_are_drawn():
    scene = Scene((0, 0, 8, 4), (Entity("agent", 1, 2, 0.3), Entity("agent", 7, 2, 0.3)))
    plain = draw_scene(scene, 400)
    shot, heal = (
        draw_scene(replace(scene, effects=(Effect(kind, 0, 1),)), 400) for kind in ("shot", "heal")
    )
    for picture in (shot, heal):
        rows, _ = np.nonzero((picture != plain).any(axis=-1)[:, 100:300])
        assert len(rows) > 100 and abs(rows - 100).max() < 8
    assert (shot != heal).any()
    walled = draw_scene(replace(scene, walls=((3, 3, 5, 4),)), 400)
    assert where(walled, theme.WALL).mean(axis=0) == pytest.approx([199.5, 24.5], abs=0.5)


def test_of_two_kinds_of_one_size_the_more_numerous_are_discs():
    units = [Entity("agent", 0, 0, 1, label=kind) for kind in ("baneling", "zergling", "zergling")]
    looks = appearances_of(Scene((0, 0, 4, 4), tuple(units)))
    assert [look.outline is None for look in looks] == [False, True, True]


def test_a_large_unit_never_hides_a_small_one():
    units = Entity("agent", 2, 2, 0.5), Entity("agent", 2, 2, 1, side=1)
    assert len(where(draw_scene(Scene((0, 0, 4, 4), units), 200), theme.SIDES[0])) > 1000


@pytest.mark.parametrize(("cells", "written"), [(8, "Lv3 0"), (24, "Lv3 0"), (60, "0")])
def test_a_level_is_never_taken_for_an_agents_number(monkeypatch, cells, written):
    texts = []
    monkeypatch.setattr(Canvas, "text", lambda _, text, *__: texts.append(text))
    draw_scene(Scene((0, 0, cells, cells), (Entity("agent", 2, 2, 0.4, label="3"),)))
    assert texts == written.split()


def test_an_agent_outside_the_picture_takes_only_the_room_of_its_pointer():
    camera = Camera.fit((0, 0, 4, 4), pygame.FRect(0, 0, 400, 400))
    assert [camera.radius(Entity("agent", x, 2, 0.5)) for x in (3.5, 5)] == [50, POINTER]


def test_lines_in_one_stroke_are_not_joined():
    canvas = PixelCanvas((40, 40))
    canvas.clear()
    canvas.lines([], theme.TEXT)
    canvas.lines([[(5, 5), (35, 5)], [(5, 35), (35, 35)]], theme.TEXT, 2)
    assert set(where(canvas.pixels(), theme.TEXT)[:, 1].tolist()) == {4, 5, 34, 35}


def test_motion_between_steps():
    old = Scene((0, 0, 4, 4), (Entity("agent", 0, 0, 1, health=1), Entity("food", 3, 3, 1)))
    eaten = Entity("food", -1, -1, 1, present=False)
    new = replace(old, entities=(Entity("agent", 4, 2, 1, health=0), eaten))
    agent, food = between(old, new, 0.25).entities
    assert (agent.x, agent.y, agent.health) == (1, 0.5, 0.75)
    assert (food.x, food.y, food.present) == (3, 3, True)


def test_the_camera_leaves_out_solid_margins():
    walls = ((0, 0, 32, 8), (0, 24, 32, 32), (4, 12, 28, 13), (20, 8, 32, 12), (21, 12, 32, 24))
    assert open_bounds(Scene((0, 0, 32, 32), walls=walls)) == pytest.approx((0, 7, 22, 25), abs=0.2)


def test_an_outside_picture_keeps_its_shape():
    picture = draw_scene(Scene((0, 0, 1, 1), image=np.full((20, 40, 3), 200, np.uint8)), (100, 100))
    inside = np.nonzero(picture[..., 0] > 190)
    assert (inside[0].min(), inside[0].max(), inside[1].min(), inside[1].max()) == (25, 74, 0, 99)


def test_text_is_cut_to_its_room_and_survives_pygame_shutting_down():
    canvas = PixelCanvas((200, 40))
    assert 40 < canvas.text("a very long name\x00" * 999, (0, 20), room=60) <= 60
    pygame.quit()
    pygame.init()
    assert canvas.text("after the restart", (0, 20)) > 60


def test_importing_is_silent_and_needs_no_display():
    hidden = ("DISPLAY", "SDL_VIDEODRIVER", "PYGAME_HIDE_SUPPORT_PROMPT")
    env = {name: value for name, value in os.environ.items() if name not in hidden}
    code = "import arena.view, pygame; assert not pygame.display.get_init()"
    assert subprocess.check_output([sys.executable, "-c", code], env=env) == b""
