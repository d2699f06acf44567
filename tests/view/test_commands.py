from pathlib import Path

import numpy as np
import pygame
import pytest

from arena import load_scenario, run_tournament
from arena.extensions import Registry
from arena.view import frames, load_replay, record, save
from arena.view.play.session import PlaySession

OUTSIDE = "mpe2.simple_speaker_listener_v4"


def test_watch_saves_a_replay_that_draws_the_same_picture(arena):
    watch, look = "watch tag random scripted --beside scripted --seed 4", "--seat 3 --step 9"
    assert arena(f"{watch} --save a.replay") == (0, "")
    assert arena(f"{watch} {look} --save a.png") == (0, "")
    assert arena(f"replay a.replay {look} --save b.png") == (0, "")
    assert Path("a.png").read_bytes() == Path("b.png").read_bytes()


def test_play_takes_keys_without_a_window_and_keeps_no_board(arena):
    assert arena("play foraging scripted --seat 1 --save a.replay --keys", "up e left") == (0, "")
    (episode,) = load_replay("a.replay")
    assert (episode.person, episode.actions[:, 1].tolist()) == (1, [1, 5, 3])
    assert arena("play foraging scripted --save a.png --keys up") == (0, "")
    assert sorted(path.name for path in Path().iterdir()) == ["a.png", "a.replay"]


@pytest.mark.parametrize(
    "line", ["play 2s3z scripted --keys up", "watch foraging-partial scripted"]
)
def test_fog_reaches_a_saved_video(arena, line):
    for name, flag in (("clear", ""), ("foggy", "--fog")):
        assert arena(f"{line} {flag} --speed 8 --size 320x180 --save {name}.gif") == (0, "")
    assert Path("clear.gif").read_bytes() != Path("foggy.gif").read_bytes()


def test_a_board_that_could_not_be_kept_is_reported_at_the_end(arena, monkeypatch):
    def play_with_the_folder_gone(game, size):
        game.history.folder.rmdir()
        game.history.folder.touch()
        game.press("space")
        while game.live:
            game.run(1)

    monkeypatch.setattr("arena.view.window.show", play_with_the_folder_gone)
    code, message = arena("play spread random")
    assert code == 2 and "Not every board was kept" in message and "Cannot write" in message


def test_a_stored_tournaments_episodes_open_by_score_or_seed(arena):
    rows = run_tournament("spread", ["random", "scripted"], seeds=6, workers=1, out="out").episodes
    own = rows[rows["entrant"] == "random"]
    for choice, row in [
        ("", rows[rows["score"].argmax()]),
        ("--pick worst --entrant random", own[own["score"].argmin()]),
        (
            "--seed 3 --entrant random --partner scripted",
            own[(own["seed"] == 3) & (own["partner"] == "scripted")][0],
        ),
    ]:
        assert arena(f"replay out {choice} --save a.replay") == (0, "")
        (episode,) = load_replay("a.replay")
        assert (episode.seed, episode.names[row["seat"]]) == (row["seed"], row["entrant"])
        assert episode.returns[-1, row["seat"]] == pytest.approx(row["score"])


@pytest.mark.parametrize("command", ["watch", "play"])
def test_with_no_display_the_message_points_to_save(arena, monkeypatch, command):
    pygame.display.quit()
    for name in ("SDL_VIDEODRIVER", "DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(pygame.display, "init", lambda: None)
    monkeypatch.setattr(pygame.display, "get_driver", lambda: "offscreen")
    code, message = arena(f"{command} spread")
    assert code == 2 and "no display" in message and "--save" in message


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("play spread --seat 3", "no seat '3'. Give a number from 0 to 2"),
        ("play spread --keys up", "needs --save"),
        ("play 2s3z scripted --keys 5 --save a.png", "'5', key 1, is no action"),
        (f"play {OUTSIDE} --fog", "No fog here"),
        ("watch spread random --step 1,x --save a.png", "such as 0,5,10"),
        ("watch spread random --scene-only", "need --save"),
        ("watch spread --size big", "such as 1280x720"),
        ("watch spread random --overlays latnet --save a.gif", "Did you mean 'latent'"),
        ("watch spread --save a.mov", "End the name in"),
        ("replay missing.replay", "missing.replay: No such file"),
        (f"replay {__file__}", "not a replay"),
    ],
)
def test_mistakes_end_with_a_message(arena, line, message):
    code, error = arena(line)
    assert code == 2 and message in error


def test_an_outside_environment_shows_its_own_picture():
    episode = record(OUTSIDE, "random")
    save(episode, "a.replay")
    (loaded,) = load_replay("a.replay")
    assert np.array_equal(loaded.scene(3).image, episode.scene(3).image)
    assert (next(frames(loaded, [3]))[120:600, 230:720] > 240).mean() > 0.8  # mpe2's is white


def test_an_outside_environment_is_played_by_the_numbers_of_its_actions(drive):
    game = PlaySession(load_scenario(OUTSIDE), seat=1)

    def script(hands):
        for key in ("4", "7", "2", "right", "down", "return"):  # it has no action 7
            hands.tap(key)
            yield 0.1

    drive(game, script)
    assert game.episodes[0].actions[:, 1].tolist() == [4, 2, 3]


def test_a_tilde_stands_for_the_home_folder(arena, monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path / "me"))
    assert arena("watch spread random --save ~/a.replay") == (0, "")
    assert arena("replay ~/a.replay --save ~/a.png") == (0, "")
    assert sorted(path.name for path in Path("me").iterdir()) == ["a.png", "a.replay"]


def test_a_replay_opens_without_its_game(arena, monkeypatch):
    assert arena("watch roshambo random --save a.replay") == (0, "")
    assert arena("replay a.replay --step 3,9 --theme light --save a.png") == (0, "")
    monkeypatch.setattr("arena.scenario.GAMES", Registry("family", "nothing.is.installed"))
    assert "unknown family" in arena("watch roshambo random --save b.png")[1]
    assert arena("replay a.replay --step 3,9 --theme light --save b.png") == (0, "")
    assert Path("a.png").read_bytes() == Path("b.png").read_bytes()
