import pygame
import pytest

from arena.scenario import builtin_files
from arena.view.launcher.flow import Openers, launch
from arena.view.launcher.page import Launcher
from arena.view.play.session import PlaySession
from arena.view.viewer import Viewer


@pytest.fixture
def launcher():
    """With three games, so that no test waits for the pictures of all."""
    page = Launcher("play", "Ada")
    games = {game.scenario.name: game for game in page.games}
    assert games.keys() >= builtin_files().keys()
    page.games = [games[name] for name in ("spread", "roshambo", "tag")]
    return page


def test_from_the_launcher_through_a_board_and_back_to_a_rating(drive, launcher, written):
    def script(hands):
        for key in ("right", "s", "c"):
            hands.tap(key, pygame.KMOD_SHIFT)  # with Shift, the choices go backwards
        hands.tap("return")
        yield from hands.until(PlaySession)
        game = hands.viewer
        assert game.briefing and game.episodes[0].names == ("random", "Ada")
        hands.tap("space")
        for _ in range(100):
            hands.tap("r")
        yield 0.1
        assert not game.live
        written.clear()
        hands.click(hands.spot("key", "escape"))
        yield from hands.until(Launcher)
        assert {"Your rating", "1 board", "Ada"} <= set(written)
        hands.tap("escape")
        yield from [0.1] * 3

    drive(launch(launcher, Openers("Ada")), script, closes=True)


def test_clicks_choose_a_game_and_a_seat_to_watch(drive, launcher, written):
    def script(hands):
        hands.click(hands.spot("game", 2))
        yield from [0.1] * 3
        hands.click(hands.spot("seat", -1))
        yield 0.1
        assert "runner 3" in written
        hands.click(hands.spot("key", "w"))
        yield from hands.until(Viewer)
        assert (hands.viewer.episodes[0].scenario, hands.viewer.view.seat) == ("tag", 3)
        assert hands.viewer.episodes[0].person is None

    drive(launch(launcher, Openers("Ada")), script, size=(1280, 720))


def test_a_game_that_cannot_start_leads_back_with_the_reason(drive, launcher, tmp_path):
    (tmp_path / "home").touch()

    def script(hands):
        hands.tap("return")
        yield from [0.1] * 3
        assert hands.viewer is launcher and "Cannot keep boards" in launcher.toast

    drive(launch(launcher, Openers("Ada")), script)


@pytest.mark.parametrize("command", ["play", "watch"])
def test_a_bare_command_opens_the_launcher_and_refuses_flags_it_would_ignore(
    arena, monkeypatch, command
):
    shown = []
    monkeypatch.setattr("arena.view.window.show", lambda pages, size: shown.append(next(pages)))
    assert arena(f"{command} --size 900x500") == (0, "")
    assert shown[0].mode == command
    code, message = arena(f"{command} --seed 0")
    assert code == 2 and "--seed needs a SCENARIO" in message
