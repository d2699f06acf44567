import base64
import re
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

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
        ("a.avi", {}, "End the name in .gif, .mp4, .png, .svg, .pdf, .replay"),
        ("a.gif", {"step": [0, 1]}, "filmstrip of several steps must be a .png"),
        ("a.svg", {"step": [0, 9]}, "runs from 0 to 4"),
        ("a.pdf", {"step": [1] * 37}, "from 1 to 36"),
        ("a.png", {"theme": "blue"}, "dark or light"),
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


@pytest.mark.parametrize("options", [{}, {"step": [0, 2, 4], "large_type": True}])
def test_svg_and_pdf_hold_no_bitmap_and_show_what_a_png_does(episode, options):
    for name in ("a.svg", "a.pdf", "b.pdf"):
        save(episode, name, **options)
    tags = {element.tag.rpartition("}")[2] for element in ElementTree.parse("a.svg").iter()}
    assert "path" in tags and "image" not in tags
    clips = ElementTree.parse("a.svg").findall(".//{*}clipPath/{*}rect")
    assert min(float(clip.get("height")) for clip in clips) > 0  # or browsers show nothing
    pdf = Path("a.pdf").read_bytes()
    assert pdf == Path("b.pdf").read_bytes() and b"/Subtype /Image" not in pdf
    assert b"/Type3" not in pdf
    if not shutil.which("pdftoppm"):
        pytest.skip("nothing here draws a PDF")
    save(episode, "a.png", theme="light", **options)
    subprocess.run(["pdftoppm", "-png", "-singlefile", "a.pdf", "pdf"], check=True)
    with Image.open("a.png") as png, Image.open("pdf.png") as page:
        size = (png.width // 8, png.height // 8)
        one, other = (np.array(picture.resize(size), float) for picture in (png, page))
    assert one.mean() > 200 and abs(one - other).mean() < 0.3 * abs(one - one.mean()).mean()


def test_names_stay_text_in_a_vector_file(episode):
    name = r"--><script>$\nope$ &"
    save(replace(episode, names=(name,) * 7), "a.svg")
    assert not [e for e in ElementTree.parse("a.svg").iter() if e.tag.endswith("script")]


def test_a_filmstrips_tiles_are_its_steps_in_order(episode):
    save(episode, "a.png", step=[0, 4, 0], size=(912, 912))  # at one pixel a point
    with Image.open("a.png") as picture:
        first, second, third = (np.array(picture)[:300, left:][:, :300] for left in (0, 306, 612))
    assert abs(first.astype(int) - third).mean() < 0.1 * abs(first.astype(int) - second).mean()
    assert next(frames(episode, [0], scene_only=True, size=(900, 400))).shape == (400, 400, 3)


def test_a_notebook_shows_an_episode_as_a_video(episode):
    source = re.fullmatch(r'<video .*base64,(.*)"></video>', episode._repr_html_())[1]
    Path("a.mp4").write_bytes(base64.b64decode(source))
    assert imageio_ffmpeg.count_frames_and_secs("a.mp4")[0] == 24 + 1 + 30
