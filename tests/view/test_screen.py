from dataclasses import replace

import numpy as np
import pytest
from pygame import FRect

from arena import load_scenario
from arena.view import record
from arena.view.drawing import world
from arena.view.overlays import attention
from arena.view.screen.events import events_before
from arena.view.screen.frame import draw_still, make_canvas
from arena.view.screen.pane import ViewState, draw_view, make_lens
from arena.view.screen.scores import appearances
from tests.envs.games import game
from tests.view.players import Explainer


@pytest.fixture
def texts(written):
    """What an episode's picture says."""

    def read(episode, **view):
        written.clear()
        draw_still(make_canvas((1280, 720)), [episode], ViewState(**view))
        return list(written)

    return read


def test_the_header_compares_one_seat_with_one_seat(texts):
    episode = record("spread", ["random", "scripted"])
    episode = replace(episode, rewards=np.tile([-1.0, -2, -4], (episode.length, 1)))
    shown = texts(episode, time=2)
    assert shown[:6] == [
        "random",
        "seat 0",
        "\N{MINUS SIGN}2",
        "scripted",
        "seats 1,2 · mean",
        "\N{MINUS SIGN}6",
    ]


def test_each_entrant_on_a_side_has_a_colour_of_its_own():
    episode = replace(record("tag", "scripted"), names=("a", "b", "a", "a"))
    first, second, third, runner = (shown.colour for shown in appearances(episode)[:4])
    assert first == third and len({first, second, runner}) == 3


def test_a_catch_is_marked_in_just_the_steps_that_pay_for_it_and_lingers(texts):
    episode = record("tag", ["scripted", "random"], 1)
    marked = [bool(events_before(episode, step + 1)) for step in range(episode.length)]
    assert marked == (episode.rewards[:, 0] > 0).tolist() and any(marked)
    first = marked.index(True) + 1
    seen = ["caught" in texts(episode, time=first + lag) for lag in (-0.5, 0, 1.5)]
    assert seen == [False, True, True]
    assert {"chaser", "runner", "boundary"} <= set(texts(episode))


def test_food_is_marked_with_what_it_paid():
    episode = record("foraging", "scripted")
    events = [event for step in range(episode.length) for event in events_before(episode, step + 1)]
    gains = [float(event.label) for event in events if event.label != "too heavy"]
    assert sum(gains) == pytest.approx(1, abs=0.02)


def test_a_landmark_keeps_its_letter_under_an_agent(texts):
    assert {"A", "B", "C"} <= set(texts(record("spread", "scripted"), time=25, overlays=set()))


def test_a_small_window_keeps_the_size_of_its_text():
    sizes = [(800, 450), (1000, 600), (1120, 630), (2240, 1260), (400, 225)]
    assert [make_canvas(size).scale for size in sizes] == [1, 1, 1, 2, 0.5]


def test_a_game_of_choices_shows_what_was_thrown(texts):
    episode = record(load_scenario("roshambo"), "random")
    step = int(np.argmax(episode.rewards[:, 0]))
    won, lost = (("rock", "paper", "scissors")[action] for action in episode.actions[step])
    assert {f"{won}  +1", f"{lost}  \N{MINUS SIGN}1"} <= set(texts(episode, time=step))


def test_a_small_picture_of_a_kitchen_keeps_its_tags_whole_and_its_cooks_uncovered(monkeypatch):
    badges, tokens = [], []
    monkeypatch.setattr(world, "_draw_badge", lambda canvas, _, *disc: badges.append(disc))
    monkeypatch.setattr(attention, "draw_token", lambda *given: tokens.append(given))
    kitchen = game("overcooked", horizon=1)
    episode = record(kitchen, Explainer(kitchen))
    lens = make_lens([episode], 0, view := ViewState(overlays={"attention"}), FRect(0, 0, 125, 100))
    draw_view(make_canvas((800, 450)), lens, view)
    assert badges and all(at.x + size <= 125 and at.y + size <= 100 for at, size in badges)
    assert not tokens
