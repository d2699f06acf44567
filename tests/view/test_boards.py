import json
import shutil
from pathlib import Path

import pytest

from arena import ArenaError, load_scenario
from arena.view import load_replay
from arena.view.play.boards import BaselineResult, Board, BoardHistory, home
from arena.view.play.hud import comparison
from arena.view.play.session import PlaySession
from tests.envs.test_code import edit, write

SPREAD = load_scenario("spread")


def history_of(*boards):
    """Each board is the person's score, and the policies' by "name" or "name@digest"."""
    history = BoardHistory("you", SPREAD, "agent")
    for seed, (score, others) in enumerate(boards):
        rivals = [
            BaselineResult(name=key.partition("@")[0], digest=key, score=value)
            for key, value in others.items()
        ]
        facts = {"player": "you", "scenario": "spread", "engine": "kernel", "role": "agent"}
        history.boards.append(
            Board(**facts, seed=seed, seat=0, co_players=[], score=score, rivals=rivals)
        )
    return history


def test_boards_of_the_first_release_still_count():
    shutil.copytree(Path(__file__).with_name("boards-format-1"), home())
    game = PlaySession(SPREAD, "random", name="ada", steps=2, speed=8)
    assert (game.episodes[0].seed, game.history.unreadable) == (2, [])
    before = {row.name: row for row in game.history.ratings()}
    assert (before["ada"].mu, before["mappo"].mu) == pytest.approx((6.765, 25), abs=1e-3)
    while game.live:
        game.run(1)
    assert next(row.boards for row in game.ratings if row.personal) == 3


def test_a_retrained_policy_starts_afresh_but_the_person_does_not():
    old = [(5, {"mappo@1": 1, "random": 0})] * 6
    before = history_of(*old).ratings()[0]
    rows = history_of(*old, (5, {"mappo@2": 4, "adaptive": 3, "random": 0})).ratings()
    assert {row.name: (row.boards, row.lead) for row in rows} == {
        "you": (7, 0),
        "mappo": (1, -1),
        "adaptive": (1, -2),
        "random": (7, -5),
    }
    assert rows[0].personal and rows[0].mu > 30 and before.mu > 30


def test_scores_that_differ_only_by_rounding_are_level():
    ratings = history_of((20.0, {"a": 20 + 4e-15, "b": 20 - 7e-15, "c": 20.0})).ratings()
    assert len({row.mu for row in ratings}) == 1
    assert comparison(ratings).endswith("you are level with all 3.")
    ratings = history_of((1, {"a": 2, "b": 1, "c": 0, "d": 0})).ratings()
    assert comparison(ratings).endswith("ahead of 2, level with 1, behind 1.")


@pytest.mark.filterwarnings("ignore:.*drawn in a row")
def test_boards_count_only_on_the_code_that_they_were_played_on(tmp_path):
    def play():
        game = PlaySession(load_scenario(file, trust_code=True), "random", stepping=True)
        while game.live:
            game.press("0")
        return next(row.boards for row in game.ratings if row.personal)

    file = write(tmp_path)
    edit(tmp_path / "game.py", "max_cycles = 30", "max_cycles = 2")
    assert play() == 1
    (kept,) = home().rglob("*.json")
    released = json.loads(kept.read_text()) | {"format": 1}
    del released["code"], released["steps"]
    kept.write_text(json.dumps(released))
    assert play() == 2
    edit(tmp_path / "parts/deep.py", "1", "5")
    assert play() == 1
    edit(tmp_path / "parts/deep.py", "5", "1")
    assert play() == 3


@pytest.mark.filterwarnings("ignore:.*drawn in a row")
def test_a_board_outlasts_a_game_that_fails_for_the_policies(tmp_path):
    scenario = load_scenario(write(tmp_path), trust_code=True)
    fault = "assert self.time or not Path('broken').exists(); "
    edit(tmp_path / "game.py", "self.streak = ", f"{fault}self.streak = ")
    game = PlaySession(scenario, "random", stepping=True)
    game.press("0")
    Path("broken").touch()  # from now on it fails at the start of an episode
    with pytest.raises(ArenaError, match="Its replay is"):
        while game.live:
            game.press("0")
    (kept,) = home().rglob("*.replay")
    assert load_replay(kept)[0].length == 30
