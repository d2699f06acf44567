"""The picture tells all that a cook can observe."""

import numpy as np

from arena.games.overcooked.kernels import SOUP_REWARD
from arena.view import record
from arena.view.drawing.world import draw_scene
from tests.envs.games import game


def test_the_picture_changes_whenever_the_observation_does_and_marks_each_soup():
    kitchen = ["XXPXX", "O 1 X", "D2X S", "O   X", "XXXXX"]
    episode = record(game("overcooked", kitchen=kitchen, horizon=130), ["scripted", "random"], 1)
    moments = slice(90)  # the last steps are told apart only by the clock
    pictures = [draw_scene(scene, 200).tobytes() for scene in episode.scenes[moments]]
    observations = [obs.tobytes() for obs in episode.obs[moments, 0]]
    assert len({*pictures}) >= len({*observations}) > 50
    assert len({*zip(pictures, observations, strict=True)}) == len({*pictures})

    marks = [len(scene.effects) for scene in episode.scenes[1:]]
    assert np.array_equal(marks, episode.rewards[:, 0] / SOUP_REWARD) and any(marks)
    scene = episode.scenes[1 + marks.index(1)]
    assert scene.entities[scene.effects[0].target].label == "hatch"


def test_a_cook_has_turned_as_soon_as_its_step_begins():
    episode = record(game("overcooked", horizon=3), "scripted")
    before, during, after = (episode.scene(time).entities[1] for time in (0, 0.1, 1))
    assert before.sprite != during.sprite == after.sprite
