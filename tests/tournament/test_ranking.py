"""No accident of the field decides a rank, and no two figures contradict each other."""

import numpy as np
import onnx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from arena import FunctionPolicy, Policy, load_scenario, run_tournament
from arena.policies.base import certain
from arena.policies.entrants import load_entrants
from arena.policies.zoo import zoo
from arena.report import sentences
from arena.report.leaderboard import leaderboard_texts
from arena.tournament.likeness import find_behaviours
from benchmarks import calibration
from benchmarks import matrix_games as games
from tests.tournament.players import HANDS, always


def only_board(results):
    (board,) = results.contest.leaderboards
    return board


def scores(results):
    return {row.name: row.mean_score for row in results.leaderboard}


def exact(field, **changes):
    """The field without any luck."""
    return games.Field(**vars(field) | {"deviation": 0} | changes)


@pytest.mark.parametrize(
    "field",
    [
        games.conventions(3),
        games.conventions(20),
        games.near_copies(),
        games.Field(np.zeros(2), np.eye(2), copies=np.array([3, 1])),
        games.Field(np.zeros(2), np.eye(2), copies=10),
        games.camps(2, 9, grouped=True),
    ],
    ids=["three", "twenty", "copies", "three-and-one", "ten-and-ten", "groups"],
)
def test_equals_share_first_place(field):
    board = only_board(games.play(exact(field), seeds=40))
    assert np.ptp([row.mean_score for row in board.standings]) < 1e-9
    assert {(row.rank, row.rank_low, row.rank_high) for row in board.standings} == {
        (1, 1, len(board.standings))
    }


def test_luck_does_not_decide_between_two_groups_of_near_copies():
    field = games.Field(np.zeros(2), np.eye(2), copies=10, groups={"a": range(1), "b": range(1, 2)})
    for seed in range(0, 8000, 1000):
        best, other = games.play(field, seeds=32, seed=seed).summary.groups
        assert best.improvement[other.name].value == 0.5
        assert best.iqm.low < other.iqm.high


def test_an_entrant_that_scores_only_with_itself_comes_last():
    pairs = np.pad(np.full((3, 3), 0.5), (0, 1)) + np.diag([0, 0, 0, 10])
    last = games.play(exact(games.Field(np.zeros(4), pairs))).leaderboard[-1]
    assert (last.name, last.rank_low, last.self_play, last.cross_play) == ("s3-0", 4, 10, 0)


def test_the_best_partner_does_not_lose_by_it():
    field = exact(games.Field(np.array([0.1, 0, 0]), np.array([[5.0, 0, 0]])))
    best, second, _ = games.play(field).leaderboard
    assert (best.name, best.rank_high, best.adjusted) == ("s0-0", 1, True)
    assert best.mean_score - second.mean_score == pytest.approx(0.1)
    assert best.cross_play < second.cross_play


@pytest.mark.parametrize("copies", [2, 30])
def test_near_copies_move_nobodys_score(copies):
    field = exact(games.Field(np.zeros(4), np.random.default_rng(0).normal(size=(4, 4))))
    once = scores(games.play(field, seeds=3))
    crowded = games.play(exact(field, copies=np.array([copies, 1, 1, 1])), seeds=3)
    for row in crowded.leaderboard:
        assert row.mean_score == pytest.approx(once[row.name.partition("-")[0] + "-0"])
        assert len(row.near_copies) == (copies - 1) * row.name.startswith("s0")


def test_a_field_without_strangers_says_what_was_ranked_instead():
    (text,) = leaderboard_texts(games.play(games.conventions(2), seeds=2).summary)
    assert "with everyone, itself included" in sentences.meaning(text)


def test_a_large_field_draws_the_same_partners_for_all_and_afresh_for_each_seed():
    results = games.play(games.ladder(40), seeds=64)
    episodes = results.episodes
    met = episodes[episodes["entrant"] != episodes["partner"]]
    partners = [set(met["partner"][met["seed"] == seed]) for seed in range(64)]
    assert {len(each) for each in partners} == {8}
    assert len(set(map(frozenset, partners))) == 64
    assert set(met["partner"]) == set(met["entrant"])
    assert len(met) == 64 * 8 * 39
    assert results.contest.episodes == len(episodes) == len(met) + 40 * 64


def test_a_growing_field_reuses_its_episodes(tmp_path):
    for size, most in ((16, 1), (18, 0.3), (20, 0.4)):
        results = games.play(games.ladder(20), size, seeds=32, out=tmp_path)
        assert 0 < results.summary.new_episodes <= most * results.contest.episodes
    assert results.contest == games.play(games.ladder(20), seeds=32).contest


def test_twenty_rocks_leave_the_cycle_and_the_nash_ranks():
    hands = [
        always(1, "paper"),
        always(2, "scissors"),
        *(always(0, f"rock-{n}") for n in range(20)),
    ]
    board = only_board(run_tournament(HANDS, hands, workers=1))
    assert {(row.rank, row.nash_rank, round(row.mean_score, 9)) for row in board.standings} == {
        (1, 1, 0.5)
    }
    weights = dict(zip(board.panel, board.nash_weights, strict=True))
    assert (weights["paper"], weights["rock-7"]) == pytest.approx((1 / 3, 1 / 60), abs=1e-3)
    assert (board.stop, board.cycles) == ("settled", [("paper", "rock-0", "scissors")])


def test_nash_and_cycles_reach_every_behaviour_of_a_large_field():
    pairs = np.pad(np.roll(np.eye(3), 1, axis=1), (0, 27))
    field = exact(games.Field(np.repeat([1.0, 0], [3, 27]), pairs, duel=True))
    board = only_board(games.play(field, seeds=256))
    assert [sorted(cycle) for cycle in board.cycles] == [["s0-0", "s1-0", "s2-0"]]
    assert {row.name for row in board.standings if row.nash_rank == 1} == set(board.cycles[0])


def test_counters_and_clashes_are_found_with_their_sizes():
    pairs = np.zeros((5, 5))
    pairs[4, 0] = 2
    duel = only_board(games.play(games.Field(np.array([1, 0.5, 0.5, 0.5, 0]), pairs, duel=True)))
    (counter,) = duel.counters
    assert (counter.first, counter.second) == ("s4-0", "s0-0")
    assert abs(counter.size - 2) < counter.margin
    camps = only_board(games.play(games.camps(2, 1), seeds=400))
    assert {frozenset((each.first, each.second)) for each in camps.clashes} == {
        frozenset(("s2-0", other)) for other in ("s0-0", "s1-0")
    }
    assert all(abs(each.size - 1) < each.margin for each in camps.clashes)


def test_rare_losses_are_waited_for():
    field = games.Field(np.array([0, -1.5]), risks=np.array([0, 0.02]), deviation=0)
    played = [games.play(field, seed=n * 10**6, budget=1500) for n in range(20)]
    assert sum(calibration.wrongly_separated(results, field) for results in played) <= 1
    assert min(row.seeds for results in played for row in results.leaderboard) >= 256
    assert "% of seeds could have been" in sentences.verdict(
        leaderboard_texts(played[0].summary)[0]
    )


def test_a_budget_that_cuts_the_first_look_short_settles_nothing():
    assert only_board(games.play(games.Field(np.array([0, 9.0])), budget=260)).stop == "budget"


@pytest.mark.parametrize("score", [0, -200])
def test_nothing_is_settled_while_every_episode_scores_the_same(score):
    results = games.play(exact(games.Field(np.full(3, score))), budget=5000)
    assert (only_board(results).stop, only_board(results).open_pairs) == ("budget", 3)
    assert "nothing is known" in sentences.verdict(leaderboard_texts(results.summary)[0])


@settings(max_examples=12)
@given(st.sampled_from([2, 3, 5, 18]), st.booleans(), st.integers(0, 99))
def test_figures_agree_with_each_other_and_with_the_episodes(size, duel, seed):
    random = np.random.default_rng(seed)
    skills, pairs = random.normal(0, 0.2, size), random.normal(0, 0.2, (size, size))
    results = games.play(games.Field(skills, pairs, duel=duel), tolerance=0.3, seed=seed)
    board, episodes = only_board(results), results.episodes
    rows, cells = board.standings, np.array(board.cross_play, float)
    for name, sign in (("mean_score", -1), ("mu", -1), ("rank", 1)):
        assert (sign * np.diff([getattr(row, name) for row in rows]) >= 0).all()
    assert all(row.rank_low <= row.rank <= row.rank_high for row in rows)
    assert not np.tril(np.array(board.lead_low) > 0).any()
    if duel:
        assert cells + cells.T == pytest.approx(0, abs=1e-9)
    for row, means in zip(rows, cells, strict=True):
        own = episodes[episodes["entrant"] == row.name]
        counted = own[(own["partner"] != row.name) | (size == 2)]
        if not (duel and size > 16):  # there a cell also counts the opponent's own episodes
            assert means == pytest.approx(
                [own["score"][own["partner"] == name].mean() for name in board.panel]
            )
            assert row.adjusted == (
                abs(row.mean_score - counted["score"].mean()) > 1e-6 * abs(cells).max()
            )


def test_perturbed_weights_make_a_near_copy_and_another_training_seed_does_not(tmp_path):
    game = load_scenario("foraging")
    model, random = onnx.load(zoo(game)["mappo"]), np.random.default_rng(0)
    for tensor in model.graph.initializer:
        if (values := onnx.numpy_helper.to_array(tensor)).size > 500:
            nudged = values * random.normal(1, 0.01, values.shape)
            tensor.CopyFrom(onnx.numpy_helper.from_array(nudged.astype(values.dtype), tensor.name))
    onnx.save(model, tmp_path / "twin.onnx")
    players = load_entrants(game, ["mappo", "mappo-am", tmp_path / "twin.onnx", "mappo-early"])
    assert find_behaviours(game, players, set(game.spec.roles)) == [0, 1, 0, 3]


class Greeter(Policy):
    """Stands still, but for one action in the first step, which it knows by its memory."""

    memory_size = 1

    def __init__(self, greeting):
        self.greeting = greeting

    def act(self, inputs, memory, wanted):
        actions = np.where(memory[:, 0] == 0, self.greeting, 0)
        return {"logits": certain(actions, 5)}, memory + 1


def test_one_decisive_choice_tells_two_policies_apart():
    game = load_scenario("spread")
    players = [Greeter(1), Greeter(2), Greeter(1), FunctionPolicy(lambda obs: 0)]
    assert find_behaviours(game, players, set(game.spec.roles)) == [0, 1, 0, 3]


def test_no_score_lies_below_every_cell():
    together = np.ones((4, 4))
    together[3] = together[:, 3] = 0
    results = games.play(games.Field(np.zeros(4), together, deviation=0), seeds=4)
    assert [row.mean_score for row in results.leaderboard] == pytest.approx([1, 1, 1, 0], abs=1e-6)
