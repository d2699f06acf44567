from pathlib import Path

import imageio_ffmpeg
import numpy as np
import pytest
from PIL import Image

from arena import load_scenario
from arena.errors import ArenaError
from arena.rollout import rollout, tally
from arena.scenario import scenario_from_dict
from arena.view import frames, record, save
from tests.view.players import Explainer

SHORT = scenario_from_dict({"family": "navigation", "horizon": 4}, "short")
SIZE = (481, 271)


@pytest.fixture(scope="module")
def episode():
    return record(SHORT, Explainer(SHORT), 2)


def test_a_recorded_episode_is_the_one_that_a_tournament_would_play():
    scenario = load_scenario("foraging")
    episode = record(scenario, policy := Explainer(scenario), 9)
    totals = tally(rollout(scenario.make_env(), [policy], 0, [8, 9]))
    assert episode.length == totals.lengths[1]
    assert episode.returns[-1] == pytest.approx(totals.returns[1])


def test_arrays_for_notebooks(episode):
    assert (episode.attention.shape, episode.latent.shape) == ((4, 7, 8), (4, 7, 8))
    assert np.stack(list(frames(episode, size=SIZE))).shape == (5, 271, 481, 3)
    assert record(SHORT, "random").attention is None


def test_a_frame_does_not_depend_on_the_one_before(episode):
    *_, following = frames(episode, [1, 2, 2.5], size=SIZE)
    assert np.array_equal(following, next(frames(episode, [2.5], size=SIZE)))


def test_a_png_is_the_frame_of_its_step(episode):
    save(episode, "new folder/one.PNG", step=3, size=SIZE, seat="agent_2")
    with Image.open("new folder/one.PNG") as picture:
        assert np.array_equal(picture, next(frames(episode, [3], size=SIZE, seat=2)))


@pytest.mark.parametrize(("name", "count"), [("-a: b.gif", 4 + 1 + 20), ("%d.mp4", 6 + 1 + 30)])
def test_a_video_runs_from_the_first_moment_to_the_last(episode, name, count):
    save(episode, name, speed=4, size=SIZE)
    reader = imageio_ffmpeg.read_frames(str(Path(name).absolute()))
    width, height = next(reader)["size"]
    film = np.frombuffer(b"".join(reader), np.uint8).reshape(-1, height, width, 3)[:, :271, :481]
    assert len(film) == count
    first, last = (frame.astype(float) for frame in frames(episode, [0, 4], size=SIZE))
    assert abs(film[0] - first).mean() < abs(film[0] - last).mean()
    assert abs(film[-1] - last).mean() < min(abs(film[-1] - first).mean(), 4)
    assert [path.name for path in Path().iterdir()] == [name]


def test_a_video_that_ffmpeg_does_not_finish_leaves_the_old_file(episode, monkeypatch):
    def swallow(*args, **options):
        while True:
            yield

    Path("a.mp4").write_text("old")
    monkeypatch.setattr(imageio_ffmpeg, "write_frames", swallow)
    with pytest.raises(ArenaError, match="did not finish"):
        save(episode, "a.mp4", speed=8, size=SIZE)
    assert [path.read_text() for path in Path().iterdir()] == ["old"]


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("a.avi", {}, "End the name in .gif, .mp4, .png, .replay"),
        ("a.png", {"step": 5}, "runs from 0 to 4"),
        ("a.png", {"focus": 14}, "no entity 14"),
        ("a.gif", {"seat": 7}, "no seat 7. Give a number from 0 to 6"),
        ("a.gif", {"size": (10, 10)}, "must be from 320x180"),
        ("a.gif", {"speed": 0}, "speed must be"),
    ],
)
def test_bad_options_write_nothing(episode, name, options, message):
    with pytest.raises(ArenaError, match=message):
        save(episode, name, **options)
    assert not list(Path().iterdir())
