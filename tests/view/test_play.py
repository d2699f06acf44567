import json
import signal

import numpy as np
import pygame
import pytest

from arena import load_scenario
from arena.errors import ArenaError
from arena.policies.base import Policy
from arena.scenario import scenario_from_dict
from arena.view import load_replay, record
from arena.view.drawing import theme
from arena.view.play.boards import home
from arena.view.play.briefing import sections
from arena.view.play.session import PlaySession
from arena.view.recording.predictions import predictions_about
from tests.view.players import Explainer

ON_SCREEN = {"left": (-1, 0), "right": (1, 0), "up": (0, -1), "down": (0, 1)}
SHORT = scenario_from_dict({"family": "spread", "horizon": 3}, "short")


def taken(game):
    names = [action.name for action in game.person.actions]
    return [names[action] for action in game.episodes[0].actions[:, game.seat]]


def count_down(game):
    while game.countdown > 0:
        yield 0.1


def finish(game, hands, key="space"):
    while game.live:
        hands.tap(key)
        yield 0.1


@pytest.mark.parametrize(
    ("scenario", "seat", "seed"),
    [
        (load_scenario("foraging"), 2, 5),
        (load_scenario("tag"), 3, 2),
        (load_scenario("meetup"), 4, 0),
        (scenario_from_dict({"family": "spread", "agents": 2, "continuous": True}, "forces"), 0, 1),
        (load_scenario("2s3z-duel"), 7, 0),  # the second side sees the battle turned
    ],
    ids=lambda value: getattr(value, "name", None),
)
@pytest.mark.parametrize("key", ON_SCREEN)
def test_each_key_moves_the_person_that_way_on_screen(drive, scenario, seat, seed, key):
    game = PlaySession(scenario, "scripted", seat, seed=seed, stepping=True)
    game.view.overlays = set()

    def script(hands):
        hands.tap("space")
        yield from [0.1] * 3
        before = hands.find(theme.PERSON)
        hands.tap(key)
        yield from [0.1] * 3
        hands.tap("space")  # a force shows in the position a step later
        yield from [0.1] * 3
        moved = hands.find(theme.PERSON) - before
        assert moved @ ON_SCREEN[key] > max(2, 0.5 * np.linalg.norm(moved))

    drive(game, script)
    assert game.length == 3


def test_a_grid_game_waits_for_the_key(drive):
    game = PlaySession(load_scenario("foraging"), "scripted")

    def script(hands):
        yield from [0.1] * 50
        assert game.length == 0
        for key in ("w", "e", "space", "return", "a"):
            hands.tap(key)
        yield 0

    drive(game, script)
    assert taken(game) == ["north", "load", "stay", "load", "west"]


def test_real_time_counts_down_keeps_short_taps_and_repeats_held_keys(drive):
    game = PlaySession(load_scenario("spread"), "scripted")

    def until(length):
        while game.length < length:
            yield 0.1

    def script(hands):
        hands.tap("down")  # too early
        yield from [0.1] * 29
        assert game.length == 0
        yield from until(1)
        hands.tap("left")  # both are over before the next frame
        hands.tap("up")
        yield from until(4)
        hands.down("right")
        yield from until(5)
        hands.down("right")  # the keyboard's own repeats
        hands.down("right")
        yield from until(6)
        hands.up("right")
        yield from until(7)
        hands.tap("h")
        yield from [0.1] * 10
        assert game.length == 7
        hands.tap("escape")
        for _ in range(4):
            hands.tap("+")
        yield from until(100)  # a person's board is longer than a tournament's

    drive(game, script)
    assert taken(game)[:7] == ["stay", "left", "up", "stay", "right", "right", "stay"]
    assert not game.live


def test_a_held_key_repeats_moves_but_not_commands(drive):
    game = PlaySession(SHORT, "random")

    def script(hands):
        for key in ("escape", "f", "left"):  # a second Esc would close the window
            for _ in range(6):
                hands.down(key)
                yield 0.1
        yield from [0.1] * 12
        hands.down("left")  # it has been down since before the end, and must not start the review
        yield 0

    drive(game, script)
    assert (taken(game), game.view.fog, game.view.time) == (["left"] * 3, True, 3)


@pytest.mark.parametrize("predicting", [False, True])
def test_the_controls_stay_under_the_pointer(drive, predicting):
    game = PlaySession(SHORT, Explainer(SHORT) if predicting else "random", stepping=True)

    def script(hands):
        hands.click(spot := hands.spot("act", 4))
        yield from [0.1] * 2
        assert (taken(game), hands.spot("act", 4)) == (["up"], spot)

    drive(game, script)


def test_forces_follow_the_mouse_and_add_up_over_keys(drive):
    game = PlaySession(load_scenario("navigation"), "scripted", 2, seed=1)

    def step():
        length = game.length
        while game.length == length:
            yield 0.1
        return game.episodes[0].actions[-1, 2]

    def script(hands):
        yield from count_down(game)
        hands.down("up")
        hands.down("left")
        assert (yield from step()).tolist() == [-1, 1]
        hands.up("up")
        hands.up("left")
        assert (yield from step()).tolist() == [0, 0]
        hands.tap("left")
        hands.down("right")
        assert (yield from step()).tolist() == [-1, 0]
        assert (yield from step()).tolist() == [1, 0]
        hands.up("right")
        hands.click(game.lens.place(2) + pygame.Vector2(35, 35))
        assert (yield from step()) == pytest.approx([0.5, -0.5], abs=0.03)

    drive(game, script)


def test_attacks_by_key_and_by_click_and_only_when_legal(drive):
    game = PlaySession(load_scenario("2s3z"), "scripted", stepping=True)

    def targets():
        actions = zip(game.person.actions, game.legal, strict=True)
        return [action.target for action, legal in actions if legal and action.target]

    def last_target():
        return game.person.actions[game.episodes[0].actions[-1, 0]].target

    def script(hands):
        hands.tap("5")
        yield 0
        assert (game.length, game.toast) == (0, "Not available now: attack 5")
        while len(targets()) < 2:
            hands.tap("right")
            yield 0.1
        hands.tap(str(wanted := targets()[-1]))
        yield from [0.1] * 2
        assert last_target() == wanted
        hands.click(game.lens.place(wanted := targets()[0]))
        yield 0.1
        assert last_target() == wanted
        length = game.length
        hands.tap("m")  # in real time the order stands
        while game.length == length:
            yield 0.1
        assert last_target() == wanted
        game.speed = 8
        while game.live:
            yield 0.1

    drive(game, script)
    assert game.episodes[0].outcome in (0, 1)


def test_fog_shows_only_what_the_seat_observes(drive):
    game = PlaySession(load_scenario("foraging-partial"), "scripted", seed=1, fog=True)

    def visible():
        pixels, lens, scale = game.canvas.pixels(), game.lens, game.canvas.scale
        spots = [(lens.place(e) - (lens.radius(e) / 2,) * 2) * scale for e in range(6)]
        return {e for e, (x, y) in enumerate(spots) if pixels[int(y), int(x)].max() > 150}

    def script(hands):
        observed = set(game.episodes[0].slots[0, 0].tolist()) - {-1}
        assert visible() == observed != set(range(6))
        hands.tap("f")
        yield 0
        assert visible() == set(range(6))

    drive(game, script)


def test_the_panel_scores_what_the_others_predicted_of_the_person(drive):
    game = PlaySession(SHORT, Explainer(SHORT), 1, stepping=True)

    def script(hands):
        for key in ("left", "up", "left"):  # the explainer always expects `left`
            hands.tap(key)
            yield 0.1

    drive(game, script)
    predictions = predictions_about(game.episodes[0], 1)
    assert predictions.observer.tolist() == [0, 2] * 3
    assert [predictions.accuracy(step) for step in range(3)] == pytest.approx([1, 1 / 2, 2 / 3])


def test_boards_are_compared_kept_and_rated(drive):
    game = PlaySession(SHORT, "random", 1, name="Ada", stepping=True)

    def script(hands):
        for _ in range(2):
            yield from finish(game, hands, "left")
            hands.tap("n")
            yield 0
        hands.tap("up")  # the third is never finished
        yield 0

    drive(game, script)
    boards = [json.loads(path.read_text()) for path in sorted(home().rglob("*.json"))]
    assert [board["seed"] for board in boards] == [0, 1]
    for board, path in zip(boards, sorted(home().rglob("*.replay")), strict=True):
        assert load_replay(path)[0].returns[-1, 1] == board["score"]
        for rival in board["rivals"]:
            episode = record(SHORT, ["random", rival["name"], "random"], board["seed"])
            assert rival["score"] == episode.returns[-1, 1]
    assert [row.name for row in game.ratings] == ["scripted", "random", "Ada"]

    again = PlaySession(SHORT, "random", 1, name=" ada ", stepping=True)
    assert (again.episodes[0].seed, len(again.history.rated())) == (2, 2)
    assert PlaySession(SHORT, "random", 1, name="Bo").episodes[0].seed == 0


@pytest.mark.parametrize(("name", "seat"), [("2s3z", 0), ("2s3z-duel", 5)])
def test_wins_stand_beside_the_scores_of_a_battle(name, seat):
    game = PlaySession(scenario := load_scenario(name), "scripted", seat, speed=8)
    while game.live:
        game.run(1)
    for row in game.ratings:
        if not row.personal:
            lineup = ["scripted"] * len(scenario.spec.seats)
            lineup[seat] = row.name
            outcome = abs(record(scenario, lineup).outcome - bool(seat))
            assert (row.latest.outcome, row.win_rate) == (outcome, outcome == 1)
    (board,) = PlaySession(scenario, "scripted", seat).history.boards
    assert board.outcome == abs(game.episodes[0].outcome - bool(seat))


def test_a_second_attempt_is_not_rated_and_a_damaged_board_is_left_out(drive):
    for _ in range(2):
        game = PlaySession(SHORT, "random", seed=7, stepping=True)
        drive(game, lambda hands, game=game: finish(game, hands))
    assert (len(game.history.boards), len(game.history.rated())) == (2, 1)
    (damaged := game.history.folder / "cut.json").write_text('{"format": 1, "pla')
    history = PlaySession(SHORT, "random").history
    assert (len(history.boards), history.unreadable) == (2, [damaged])


def test_ctrl_c_closes_the_window_and_keeps_the_finished_boards(drive):
    game = PlaySession(SHORT, "random", stepping=True)

    def script(hands):
        yield from finish(game, hands)
        signal.raise_signal(signal.SIGINT)
        yield from [0.1] * 3

    drive(game, script, closes=True)
    assert len(PlaySession(SHORT, "random").history.boards) == 1
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


@pytest.mark.parametrize(
    "name", ["../../up", "/", "CON", "李 雷", "a" * 999, "\x1b[2J\udcff", "random"]
)
def test_any_name_stays_inside_the_players_folder(drive, name):
    game = PlaySession(SHORT, "random", name=name, stepping=True)
    drive(game, lambda hands: finish(game, hands))
    (board,) = home().parent.rglob("*.json")
    assert board.parents[2] == home() / "players"
    assert len(game.ratings) == 3


def test_a_home_that_cannot_be_written_is_refused_before_play(tmp_path):
    (tmp_path / "home").touch()
    with pytest.raises(ArenaError, match="Set MARL_ARENA_HOME"):
        PlaySession(SHORT)


def test_the_briefing_waits_for_a_key_which_does_not_play(drive, written):
    game = PlaySession(load_scenario("tag"), "scripted", "runner", stepping=True, briefing=True)

    def script(hands):
        hands.tap("left alt")
        yield from [0.1] * 40
        assert game.briefing
        words = " ".join(written)
        assert "You are runner 3" in words and "Against you: scripted in 3 seats." in words
        assert "boundary" in words and "200 steps" in words
        hands.down("left")
        hands.down("left")  # the keyboard's own repeat
        yield 0.1
        assert (game.briefing, game.length) == (False, 0)

    drive(game, script)


def test_a_longer_board_keeps_the_zoo_and_compares_at_that_length():
    game = PlaySession(load_scenario("spread"), "mappo", steps=40, speed=8)
    while game.live:
        game.run(1)
    (board,) = game.history.boards
    assert game.episodes[0].names == ("you", "mappo", "mappo") and board.steps == game.length == 40
    longer = scenario_from_dict({"family": "spread", "horizon": 40}, "longer")
    rival = next(rival for rival in board.rivals if rival.name == "mappo")
    assert rival.score == record(longer, "zoo:spread/mappo").returns[-1, 0]


def test_a_fallen_player_can_skip_to_the_end(drive):
    game = PlaySession(load_scenario("2s3z"), "random", 2, stepping=True)

    def script(hands):
        while not game.out:
            assert game.live
            hands.tap("right" if game.legal[4] else "space")
            yield 0
        hands.tap("return")
        yield 0
        assert not game.live and game.view.time == game.length and game.history.boards

    drive(game, script)


def test_a_prediction_of_a_throw_is_shown_only_after_it(drive, written):
    class Counter(Policy):
        """It expects rock, then paper, then scissors."""

        name, memory_size, explanations = "counter", 1, frozenset({"predicted_actions"})

        def act(self, inputs, memory, wanted):
            odds = np.eye(3, dtype=np.float32)[memory[:, 0].astype(int) % 3]
            return {
                "logits": np.roll(odds, 1, 1) * 99,
                "predicted_actions": odds[:, None],
            }, memory + 1

    game = PlaySession(load_scenario("roshambo"), Counter())

    def script(hands):
        yield 0.1
        assert not any("%" in text for text in written)
        for key, expected in zip("rs", ("rock", "paper"), strict=True):
            hands.tap(key)
            yield from [0.1] * 2
            written.clear()
            game.draw()
            assert [t for t in written if t.endswith(" 100%") and "·" not in t] == [
                f"{expected} 100%"
            ]

    drive(game, script)
    assert game.episodes[0].rewards[:, 0].tolist() == [-1, 0]


def test_in_a_game_of_turns_the_person_waits_and_may_click_only_legal_moves(drive):
    pytest.importorskip("pettingzoo.classic.tictactoe.tictactoe")
    game = PlaySession(load_scenario("pz-classic-tictactoe-v3"), "random", 1)

    def script(hands):
        while game.live:
            assert not game.out
            if game.acting:
                offered = {what[1] for _, what in game.canvas.hotspots if what[0] == "act"}
                assert offered == set(np.flatnonzero(game.legal).tolist())
                played = game.length
                hands.click(hands.spot("act", wanted := max(offered)))
                yield 0
                assert game.episodes[0].actions[played, 1] == wanted
            yield 0.1

    drive(game, script)
    assert game.history.boards[0].score == 1 - game.episodes[0].outcome


def test_a_known_game_of_turns_gives_its_goal_and_names_the_latest_move():
    pytest.importorskip("pettingzoo.classic.tictactoe.tictactoe")
    game = PlaySession(load_scenario("pz-classic-tictactoe-v3"), "random", 0)
    told = dict(sections(game.episodes[0], 0, "", waits=True))
    assert "three" in told["Goal"] and "crosses" in told["Rules"] and "draw" in told["Scoring"]
    assert game.turn_note == "Your move."
    game.press("4")
    assert game.turn_note == "you: middle centre. The others are to move."
    game.run(1)
    reply = game.person.actions[game.episodes[0].actions[1, 1]].name
    assert game.turn_note == f"random: {reply}. Your move."


def test_a_game_that_takes_the_space_bar_leaves_no_action_without_a_key():
    game = PlaySession(load_scenario("overcooked-cramped"), "random")
    keys = {button.key: button.label for button in game.controls.buttons(game.legal)}
    assert (keys["Space"], keys["E"]) == ("interact", "stay")
    assert [purpose for key, purpose in game.controls.help_rows() if key == "Space"] == ["interact"]


def test_the_game_has_been_compiled_before_the_clock_starts(monkeypatch):
    spread, stepped = load_scenario("spread"), []
    step = (kind := type(spread.make_env())).step
    monkeypatch.setattr(kind, "step", lambda *given: stepped.append(1) or step(*given))
    game = PlaySession(spread, "random", briefing=True)
    assert (len(stepped), game.length) == (1, 0)


def test_the_briefing_gives_a_boards_time_at_the_chosen_speed(written):
    PlaySession(load_scenario("spread"), "random", speed=0.5, briefing=True).draw()
    assert "100 steps, or 40 seconds." in " ".join(written)
