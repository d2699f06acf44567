import shutil

import numpy as np
import pytest

from arena import ArenaError, evaluate, load_policy, load_scenario, run_tournament
from arena.policies.random import RandomPolicy
from arena.rollout import rollout, tally
from arena.scenario import scenario_from_dict
from benchmarks import matrix_games as games
from tests import graphs
from tests.tournament.players import Clumsy, always


def play(*arguments, **options):
    return run_tournament(*arguments, **{"workers": 1} | options)


def by_name(results):
    return {row.name: row for row in results.leaderboard}


def test_a_ladder_comes_out_in_its_true_order():
    ladder = [Clumsy(share) for share in (0.0, 0.3, 0.5, 0.7, 1.0)]
    results = play("spread", ladder[::-1])
    assert [row.name for row in results.leaderboard] == [policy.name for policy in ladder]
    assert [(row.rank_low, row.rank_high) for row in results.leaderboard] == [
        (rank, rank) for rank in range(1, 6)
    ]
    assert results.contest.leaderboards[0].stop == "settled"
    assert np.all(np.diff([row.mu for row in results.leaderboard]) < 0)


def test_order_and_batch_size_change_nothing(nets):
    first = play("spread", [*nets, "random"], seeds=20)
    second = play("spread", ["random", *nets[::-1]], seeds=20, batch=7)
    assert first.summary.contests == second.summary.contests


def test_working_in_parts_changes_nothing_and_bounds_each_read(monkeypatch):
    field = games.cycle(3)
    whole = games.play(field, seeds=5, seed=3)
    monkeypatch.setattr("arena.tournament.schedule.CHUNK_ROUNDS", 2)
    for one, other in zip(
        whole.leaderboard, games.play(field, seeds=5, seed=3).leaderboard, strict=True
    ):
        assert (one.mean_score, one.margin) == pytest.approx((other.mean_score, other.margin))
    assert {len(chunk) for chunk in whole.chunks()} == {1, 2}


def test_copies_share_a_rank_and_count_once_on_the_panel(nets, tmp_path):
    alone = play("spread", nets, seeds=20)
    results = play("spread", [*nets, shutil.copy(nets[0], tmp_path / "twin.onnx")], seeds=20)
    one, twin = by_name(results)["a"], by_name(results)["twin"]
    assert (one.rank, one.mu, one.copies) == (twin.rank, twin.mu, ("twin",))
    assert (one.rank_low, one.rank_high) == (twin.rank_low, twin.rank_high)
    assert one.rank_low < one.rank_high
    assert one.mean_score == by_name(alone)["a"].mean_score
    assert results.contest.episodes == alone.contest.episodes == 3 * 3 * 20


def test_a_cell_is_the_focal_seats_return_as_it_rotates(nets):
    results = play("spread", nets[:2], seeds=9, seed=4)
    (board,) = results.contest.leaderboards
    seeds = np.arange(4, 13)
    lineups = np.where(np.arange(3) == seeds[:, None] % 3, 0, 1)
    env = load_scenario("spread").make_env()
    returns = tally(rollout(env, [*map(load_policy, nets[:2])], lineups, seeds)).returns
    row = [standing.name for standing in board.standings].index("a")
    mixed, alone = (board.cross_play[row][board.panel.index(name)] for name in "ba")
    assert mixed == pytest.approx(returns[lineups == 0].mean())
    standing = board.standings[row]
    assert standing.mean_score == pytest.approx((mixed + alone) / 2)
    assert (standing.self_play, standing.self_play_gap) == (alone, alone - mixed)
    assert (standing.worst_partner, standing.worst_score) == ("b", mixed)


def test_self_play_is_what_evaluate_measures_under_a_common_reward():
    results = play("foraging", ["scripted", Clumsy(0.8, "foraging")], seeds=16)
    alone = evaluate("foraging", Clumsy(0.8, "foraging"), 16).mean_return
    assert by_name(results)["clumsy-0.8"].self_play == pytest.approx(alone)


def test_episodes_go_only_where_the_order_is_open_and_the_budget_holds():
    field = games.Field(np.array([0, 0, -3, -6]), np.array([[0, 0, -1, -1]]))
    results = games.play(field, tolerance=0, budget=9000)
    (board,) = results.contest.leaderboards
    first, second, *rest = (row.rounds for row in board.standings)
    assert first == second > 4 * board.sampling.first_look == 4 * max(rest)
    assert (board.stop, board.open_pairs) == ("budget", 1)
    assert 7000 < results.contest.episodes == len(results.episodes) <= 9000
    assert board.standings[1].as_partner > 0 > board.standings[2].as_partner
    with pytest.raises(ArenaError, match="first 64 rounds need 1,024"):
        games.play(field, budget=1000)


def test_a_named_panel_is_a_yardstick_that_newcomers_do_not_move(nets):
    few = play("spread", nets[:2], panel=["scripted", "a"], seeds=6)
    more = play("spread", nets, panel=["a", "scripted"], seeds=6)
    assert by_name(few)["b"].mean_score == by_name(more)["b"].mean_score
    assert "scripted" not in by_name(more)


def test_each_role_of_tag_has_a_leaderboard_and_they_share_episodes(tmp_path):
    runner = graphs.network(tmp_path / "runner.onnx", "tag", roles=["agent"])
    results = play("tag", ["scripted", "random", runner], seeds=32)
    chasers, runners = results.contest.leaderboards
    assert [row.name for row in chasers.standings] == ["scripted", "random"]
    assert sorted(chasers.panel) == sorted(row.name for row in runners.standings)
    assert by_name(results)["runner"].self_play is None
    assert results.contest.episodes == 2 * 3 * 32


def test_the_script_is_the_opponent_if_no_entrant_can_be():
    results = play("tag", [always(1, "left", roles=["adversary"])], seeds=2)
    assert [board.panel for board in results.contest.leaderboards] == [["scripted"]]


def test_prey_is_scripted_until_an_entrant_fits_only_that():
    results = play("predator-prey", ["random"], seeds=2)
    assert [policy.name for policy in results.lineup(results.find())][-4:] == [
        *("random", "scripted", "scripted", "scripted")
    ]
    prey = RandomPolicy(load_scenario("predator-prey").spec)
    prey.name, prey.roles = "mouse", lambda spec: ["prey"]
    contested = play("predator-prey", ["scripted", prey], seeds=2)
    assert {(row.role, row.name) for row in contested.leaderboard} == {
        *(("predator", "scripted"), ("prey", "scripted"), ("prey", "mouse"))
    }


def test_a_duel_counts_both_sides_and_self_play_is_one_half():
    results = play("2s3z-duel", ["scripted", "random"], seeds=3)
    (board,) = results.contest.leaderboards
    assert [row.self_play for row in board.standings] == [0.5, 0.5]
    assert board.cross_play[0][1] + board.cross_play[1][0] == pytest.approx(1)
    best = board.standings[0]
    assert best.name == "scripted"
    assert best.mean_score == pytest.approx(best.win_rate + best.draw_rate / 2)
    assert results.contest.episodes == 4 * 3


def test_a_greedy_team_without_jitter_is_noted(tmp_path):
    greedy = graphs.network(tmp_path / "greedy.onnx", "2s3z", greedy=True)
    results = play("2s3z", [greedy], seeds=2)
    assert results.leaderboard[0].win_rate == 0
    assert "`jitter`" in results.contest.notes[0]
    varied = scenario_from_dict(load_scenario("2s3z").to_dict() | {"jitter": 1}, "varied")
    assert not any("jitter" in note for note in play(varied, [greedy], seeds=2).contest.notes)


def test_mute_entrants_and_other_rules_are_marked(tmp_path):
    longer = scenario_from_dict({"family": "spread", "horizon": 50}, "longer")
    entrants = [
        graphs.team(tmp_path / "talker.onnx", "spread"),
        graphs.network(tmp_path / "visitor.onnx", longer),
    ]
    results = play("spread", entrants, seeds=2)
    marks = {row.name: (row.mute, row.other_rules) for row in results.leaderboard}
    assert marks == {"talker": (True, False), "visitor": (False, True)}
    assert len(results.contest.notes) == 2


def test_accuracy_is_measured_per_co_player_and_only_on_request(tmp_path):
    model = graphs.network(tmp_path / "model.onnx", "spread", explains=True)
    entrants = [model, always(3, "down")]
    assert play("spread", entrants, seeds=4).contest.leaderboards[0].predictions == []
    stranger, itself = (
        play("spread", entrants, seeds=4, accuracy=True).contest.leaderboards[0].predictions
    )
    assert (stranger.partner, stranger.baseline, stranger.predictions) == ("down", 1, 4 * 25 * 2)
    assert (itself.partner, itself.predictions) == ("model", 4 * 25 * 2)
    assert itself.baseline < 1


def test_scripted_prey_do_not_count_as_the_scripted_co_player():
    results = play("predator-prey", ["mappo-am", "scripted"], seeds=2, accuracy=True)
    itself, script = results.contest.leaderboards[0].predictions
    assert itself.predictions == script.predictions == 2 * 25 * 3


def test_a_subclass_is_not_taken_for_a_copy_of_its_parent():
    class Still(RandomPolicy):
        name = "still"

        def act(self, inputs, memory, wanted):
            return always(0, "").act(inputs, memory, wanted)

    results = play("spread", ["random", Still(load_scenario("spread").spec)], seeds=2)
    assert len({row.mean_score for row in results.leaderboard}) == 2


def test_one_seed_separates_nobody():
    results = play("spread", ["random", "scripted"], seeds=1)
    assert {(row.rank_low, row.rank_high, row.margin) for row in results.leaderboard} == {
        (1, 2, None)
    }


@pytest.mark.parametrize(
    "options",
    [
        {"seeds": 0},
        {"seed": -1},
        {"seeds": 5, "budget": 9999},
        {"tolerance": np.nan},
        {"workers": 0},
    ],
)
def test_bad_settings_are_refused_before_anything_is_written(options, tmp_path):
    with pytest.raises(ArenaError, match=next(iter(options))):
        play("spread", ["random"], out=tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()


def test_a_mapping_of_entrants_is_not_mistaken_for_its_keys():
    with pytest.raises(ArenaError, match="NAME=PATH"):
        run_tournament("spread", {"random": "mine.onnx", "scripted": "other.onnx"})
