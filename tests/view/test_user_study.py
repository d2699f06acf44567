import csv
import shutil
from collections import Counter
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from arena import load_scenario
from arena.errors import ArenaError
from arena.view import load_replay
from arena.view.screen.page import MessagePage
from arena.view.user_study.folder import PlayedBoard, UserStudy, balanced_orders, seat_partner
from arena.view.user_study.pages import BlindBoard, Question, Visit
from arena.view.user_study.results import rank_partners
from tests import graphs
from tests.envs.test_code import edit, write

SPREAD = load_scenario("spread")


def take_part(hands, stop_after=99):
    """Go through every page, answering 2 about the first partner and 3 about the second."""
    boards = answered = 0
    while boards < stop_after:
        page = hands.viewer
        if isinstance(page, BlindBoard):
            hands.tap("space")
            for key in ("m", "+", "p", "tab"):  # none of these may do anything
                hands.tap(key)
            while page.live:
                yield 0.1
            assert (page.speed, page.stepping, page.view.seat) == (1, False, 0)
            yield from [0.1] * 11
            boards += 1
        elif isinstance(page, Question):
            hands.tap("return")  # with no answer yet
            yield 0.1
            hands.click(hands.spot("key", str(2 + answered)))
            answered += 1
        hands.tap("return")
        yield from [0.1] * 2


def test_a_participant_goes_through_a_study_blind_and_can_resume(drive, arena, written):
    assert arena("user-study new study spread +secret=mappo-am random --steps 2") == (0, "")
    study = UserStudy("study")
    drive(Visit(study, None).pages(), lambda hands: take_part(hands, stop_after=2))
    (person,) = study.participants()
    assert (len(person.boards), person.finished) == (1, False)  # the other was practice
    drive(Visit(study, 1).pages(), take_part, closes=True)
    assert {"partner 1", "partner 2", "Thank you"} <= set(written)
    assert not [t for t in written if any(w in t for w in ("secret", "random", "expected", "%"))]

    assert arena("user-study results study") == (0, "")
    rows = list(csv.DictReader(Path("study/boards.csv").read_text().splitlines()))
    assert [(row["seed"], row["answer_1"]) for row in rows] == list(
        zip("1234", "2233", strict=True)
    )
    assert {row["partner"] for row in rows} == {"'+secret", "random"}  # no formula
    for number, row in enumerate(rows, 1):
        (episode,) = load_replay(f"study/participants/001/board-{number}.replay")
        assert episode.names[1] == row["partner"].lstrip("'")
        assert episode.returns[-1, 0] == float(row["score"])


def test_closing_the_welcome_enrols_nobody(drive):
    study = UserStudy.create("study", SPREAD, ["random", "scripted"])
    drive(Visit(study, None).pages(), lambda hands: hands.until(MessagePage))
    assert study.participants() == []


@pytest.mark.parametrize("partners", range(2, 13))
def test_orders_balance_positions_and_who_follows_whom(partners):
    orders = balanced_orders(partners, seed=partners)
    positions = Counter(pair for order in orders for pair in enumerate(order))
    neighbours = Counter(pair for order in orders for pair in pairwise(order))
    assert (len(positions), len(neighbours)) == (partners**2, partners * (partners - 1))
    assert len({*positions.values(), *neighbours.values()}) == 1


def finish(study, scores):
    """Enrol someone who scores `scores[partner]` on every board with that partner."""
    person, each = study.enrol(), study.design.boards
    boards = [
        PlayedBoard(score=scores[p], seed=0, steps=1) for p in person.order for _ in range(each)
    ]
    answers = [[1 + partner] for partner in person.order]
    study.save(person.model_copy(update={"boards": boards, "answers": answers}))
    return person


def test_a_drop_out_is_replaced_and_each_round_of_orders_shares_its_seeds():
    study = UserStudy.create("study", SPREAD, ["random", "scripted"], boards=3)
    dropped = study.enrol()
    second, third, fourth = (finish(study, [0, 0]) for _ in range(3))
    assert dropped.order == third.order != second.order
    assert [person.first_seed for person in (second, third, fourth)] == [1, 1, 7]


@pytest.mark.parametrize("boards", [1, 50])
def test_the_person_is_the_sampling_unit(boards):
    study = UserStudy.create("study", SPREAD, ["random", "scripted", "mappo"], boards=boards)
    skill = np.array([0, 30, 10, 50, 20, 40.0])  # people differ far more than partners do
    scores = skill[:, None] + [[0, 60, 0.1], [0.2, 61, 0], [0, 62, 0.3]] * 2
    for row in scores:
        finish(study, row)
    best, *others = rank_partners(study.design, study.participants())
    assert (best.name, best.rank, best.rank_range, best.answers[0].mean) == (
        "scripted",
        1,
        (1, 1),
        2,
    )
    assert [row.rank_range for row in others] == [(2, 3)] * 2
    low, high = stats.ttest_1samp(scores[:, 1], 0).confidence_interval()
    assert best.score == pytest.approx(((low + high) / 2, (high - low) / 2))


def test_a_partner_is_an_ally_or_an_opponent_but_never_both():
    tag = load_scenario("tag")
    partner = UserStudy.create("study", tag, ["random", "scripted"]).load()[1][0]
    names = [[policy.name for policy in seat_partner(tag, seat, partner)] for seat in (0, 3)]
    assert names == [["you", "random", "random", "scripted"], ["random"] * 3 + ["you"]]


def test_a_study_of_format_1_opens():
    study = UserStudy(Path(__file__).with_name("user-study-format-1"))
    assert [policy.name for policy in study.load()[1]] == ["scripted", "random"]
    assert rank_partners(study.design, study.participants())[0].name == "scripted"


def test_mistakes_are_named_and_lose_nothing():
    study = UserStudy.create("study", SPREAD, ["mappo", "mappo-am"])
    with pytest.raises(ArenaError, match="is not empty"):
        UserStudy.create("study", SPREAD, ["random", "scripted"])
    with pytest.raises(ArenaError, match="at least 2"):
        UserStudy.create("other", SPREAD, ["random"])
    assert not Path("other").exists()
    with pytest.raises(ArenaError, match="no unfinished participant 4"):
        Visit(study, 4)
    Path("study/partners/1.onnx").replace("study/partners/0.onnx")
    with pytest.raises(ArenaError, match="not the 'mappo' that this study began with"):
        study.load()
    study.save(study.enrol().model_copy(update={"answers": [[1]]}))
    with pytest.raises(ArenaError, match="does not fit"):
        study.participants()


def test_a_withdrawn_participant_leaves_the_csv_files(arena):
    shutil.copytree(Path(__file__).with_name("user-study-format-1"), "study")
    assert arena("user-study results study") == (0, "")
    assert len(list(Path("study").glob("*.csv"))) == 2
    shutil.rmtree("study/participants")
    assert "nobody has played" in arena("user-study results study")[1]
    assert not list(Path("study").glob("*.csv"))


def test_a_participant_copied_from_another_machine_is_not_taken_for_a_namesake():
    study = UserStudy.create("study", SPREAD, ["random", "scripted"])
    study.enrol()
    shutil.copytree(study.folder_of(1), study.folder_of(2))
    with pytest.raises(ArenaError, match="participant 1, but in another's folder"):
        study.participants()
    edit(study.folder_of(2) / "participant.json", '"number": 1', '"number": 2')
    assert [person.number for person in study.participants()] == [1, 2]


def test_a_study_does_not_go_on_once_its_game_is_edited(tmp_path):
    game = load_scenario(write(tmp_path), trust_code=True)
    partner = graphs.constant(tmp_path / "keen.onnx", game, [0, 9, 0])
    study = UserStudy.create("study", game, ["random", partner])
    study.load(trust_code=True)
    edit(tmp_path / "parts/deep.py", "1", "5")
    with pytest.raises(ArenaError, match=r"has changed since this study began, in parts\.deep"):
        study.load(trust_code=True)
