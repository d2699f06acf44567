import io
import json
import zipfile
from contextlib import suppress
from dataclasses import fields
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from arena import load_scenario
from arena.errors import ArenaError
from arena.view import Episode, frames, load_replay, record, save
from arena.view.recording import replay
from tests.envs.games import game
from tests.view.players import Explainer

FIRST_RELEASE = Path(__file__).with_name("format-1.replay")
WITH_SPRITES = Path(__file__).with_name("format-2.replay")
FOOD = {"kind": "food", "x": 0, "y": 0, "radius": 1}


def members(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def header(shape, kind="<f4"):
    fields = {"descr": kind, "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(packed := io.BytesIO(), fields)
    return packed.getvalue()


def with_entities(entities):
    index = json.loads(members(FIRST_RELEASE)["replay.json"])
    index["episodes"][0]["scenes"][0]["entities"] = entities
    return json.dumps(index)


def rewrite(changes, original=FIRST_RELEASE):
    with zipfile.ZipFile("changed.replay", "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in (members(original) | changes).items():
            if isinstance(content, np.ndarray):
                np.save(packed := io.BytesIO(), content)
                content = packed.getvalue()
            if content is not None:
                archive.writestr(name, content)
    return "changed.replay"


@pytest.mark.parametrize(
    "name", ["navigation", "tag", "foraging-partial", "mmm2", "2s3z-duel", "overcooked"]
)
def test_a_replay_equals_its_episode(name):
    scenario = game(name, horizon=60) if name == "overcooked" else load_scenario(name)
    episode = record(scenario, Explainer(scenario), 3)
    save(episode, "one.replay")
    (loaded,) = load_replay("one.replay")
    for field in fields(Episode):
        np.testing.assert_equal(getattr(loaded, field.name), getattr(episode, field.name))
    drawn = [next(frames(e, [7.5], overlays="all", size=(640, 360))) for e in (episode, loaded)]
    assert np.array_equal(*drawn)
    save(loaded, "two.replay")
    assert Path("two.replay").read_bytes() == Path("one.replay").read_bytes()


def test_a_replay_of_the_first_format_still_opens():
    (episode,) = load_replay(FIRST_RELEASE)
    assert (episode.scenario, episode.length, episode.attention.shape) == ("short", 3, (3, 2, 4))


def test_a_replay_of_the_second_format_keeps_its_sprites_once_each():
    (episode,) = load_replay(WITH_SPRITES)
    first, last = episode.scenes[0], episode.scenes[-1]
    assert first.scenery[0] is last.scenery[0] and len(first.scenery[0]) == 24
    assert first.entities[0].sprite != last.entities[0].sprite != ()


@pytest.mark.parametrize(
    "shape",
    [
        {"points": []},
        {"points": [[float("nan"), 0]]},
        {"points": [[0, 0]], "width": -1},
        {"points": [[0, 0]], "colour": [0, 0, 256]},
        {"points": [[0, 0]], "text": "a" * 41},
        {"points": [[0, 0]] * 50_001},
    ],
    ids=range(6),
)
def test_an_absurd_sprite_is_refused(shape):
    index = json.loads(members(WITH_SPRITES)["replay.json"])
    index["sprites"][0] = [shape]
    with pytest.raises(ArenaError, match=r"sprite is absurd|over 50,000 points"):
        load_replay(rewrite({"replay.json": json.dumps(index)}, WITH_SPRITES))


def test_two_line_ups_share_a_file():
    save([record("spread", name) for name in ("random", "scripted")], "pair.replay")
    assert [episode.names[0] for episode in load_replay("pair.replay")] == ["random", "scripted"]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"replay.json": b'{"format": 3, "new": 1}'}, "format 3 is unknown here. Upgrade"),
        ({"replay.json": None}, "not a replay"),
        ({"replay.json": b"[" * 10_000}, "not a replay"),
        ({"0/obs.npy": None}, "obs.npy"),
        ({"0/obs.npy": np.array([{"pickled": 1}])}, "allow_pickle"),
        ({"0/slots.npy": np.full((4, 2, 4), 99)}, "a slot holds no entity"),
        ({"0/actions.npy": np.full((3, 2), 5)}, "an unknown action"),
        ({"0/rewards.npy": np.zeros((2, 2))}, "rewards has the wrong type or shape"),
        ({"0/latent.npy": np.zeros(3, np.float32)}, "latent has the wrong type or shape"),
        ({"0/0.png": b"GIF89a"}, "damaged"),
        ({"0/obs.npy": header((10**30,))}, "damaged"),
        ({"0/obs.npy": header((2**40,))}, "damaged"),
        ({"0/obs.npy": header((1,), ())}, "damaged"),
        ({"replay.json": with_entities([{}] * 1000)}, "has 4,000 faults"),
        ({"replay.json": with_entities([0] * 10**6)}, "limit for a replay of 1,000,000 values"),
        ({"replay.json": with_entities([FOOD] * 1025)}, "over 1,024 entities"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_replay_gets_a_message(changes, message):
    with pytest.raises(ArenaError, match=message):
        load_replay(rewrite(changes))


def test_the_limit_counts_unpacked_bytes(monkeypatch):
    monkeypatch.setattr(replay, "MAX_BYTES", 1 << 20)
    with pytest.raises(ArenaError, match="past the limit"):
        load_replay(rewrite({"0/obs.npy": bytes(2 << 20)}))


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=100)
@given(st.integers(0, FIRST_RELEASE.stat().st_size - 1), st.integers(0, 255), st.booleans())
def test_a_cut_or_corrupt_file_is_refused_or_unharmed(place, byte, cut):
    content = bytearray(FIRST_RELEASE.read_bytes())
    content[place] = byte
    Path("bad.replay").write_bytes(content[:place] if cut else content)
    with suppress(ArenaError):
        (episode,), (original,) = load_replay("bad.replay"), load_replay(FIRST_RELEASE)
        assert episode.scenes == original.scenes
        np.testing.assert_equal(episode.outputs, original.outputs)


def leaves(node):
    for key, child in node.items() if isinstance(node, dict) else enumerate(node):
        yield node, key
        if isinstance(child, dict | list):
            yield from leaves(child)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=100)
@given(st.data(), st.sampled_from([-1, 0, 99, 10**30, 1e300, float("nan"), "", None, [], True]))
def test_an_edited_index_is_refused_or_can_be_drawn(data, value):
    original = data.draw(st.sampled_from([FIRST_RELEASE, WITH_SPRITES]))
    index = json.loads(members(original)["replay.json"])
    places = list(leaves(index))
    node, key = places[data.draw(st.integers(0, len(places) - 1))]
    node[key] = value
    with suppress(ArenaError):
        episodes = load_replay(rewrite({"replay.json": json.dumps(index)}, original))
        assert next(frames(episodes, [0.5], overlays="all", size=(320, 180))).any()
