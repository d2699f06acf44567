import pytest

from arena import load_scenario
from arena.errors import ArenaError
from arena.policies.card import Card
from arena.policies.random import RandomPolicy
from arena.view.recording import lineup
from arena.view.recording.lineup import fill_seats, find_seat, seat_names

TAG = load_scenario("tag")


class Runner(RandomPolicy):
    name = digest = "runner"

    def roles(self, spec):
        return ["agent"]


@pytest.fixture(autouse=True)
def empty_zoo(monkeypatch):
    monkeypatch.setattr(lineup, "zoo", lambda scenario: {})


@pytest.mark.parametrize(
    ("scenario", "entrants", "initials"),
    [
        ("spread", [], "sss"),
        ("spread", ["random"], "rrr"),
        ("spread", ["random", "scripted"], "rss"),
        ("spread", ["random", "scripted", "random"], "rsr"),
        ("tag", ["random", "scripted"], "rrrs"),
        ("tag", [Runner(TAG.spec)], "sssr"),
        ("predator-prey", ["random"], "rrrrrrrsss"),
        ("predator-prey", ["scripted", "random"], "sssssssrrr"),
        ("2s3z-duel", ["random", "scripted"], "rrrrrsssss"),
    ],
)
def test_entrants_fill_seats_by_role_or_in_order(scenario, entrants, initials):
    assert "".join(p.name[0] for p in fill_seats(load_scenario(scenario), entrants)) == initials


def test_with_no_entrants_a_player_meets_the_modeller_and_a_watcher_sees_attention(monkeypatch):
    def named(name):
        policy = RandomPolicy(TAG.spec)
        policy.name = name
        return policy

    entries = {name: named(name) for name in ("acml", "atom", "mappo", "mappo-am")}
    monkeypatch.setattr(lineup, "zoo", lambda scenario: entries)
    assert set(seat_names(fill_seats(TAG), TAG)) == {"atom"}
    assert seat_names(fill_seats(TAG, None, {3: Runner(TAG.spec)}), TAG)[:3] == ("mappo-am",) * 3


def test_a_taken_seat_is_passed_over():
    spread, runner = load_scenario("spread"), Runner(TAG.spec)
    holders = fill_seats(spread, ["scripted", "random"], {1: runner})
    assert seat_names(holders, TAG) == ("scripted", "runner", "random")


@pytest.mark.parametrize(
    ("entrants", "taken", "message"),
    [
        (["random"] * 5, {}, "5 entrants were named for 4 free seats"),
        ([Runner(TAG.spec), "random"], {}, "order of the roles: adversary, agent"),
        ([Runner(TAG.spec)], {3: RandomPolicy(TAG.spec)}, "no such seat is free"),
    ],
)
def test_entrants_that_have_no_place_are_refused(entrants, taken, message):
    with pytest.raises(ArenaError, match=message):
        fill_seats(TAG, entrants, taken)


def test_seats_go_by_number_name_or_role():
    names = (2, "2", "adversary_1", "agent", "chaser", "runner")
    assert [find_seat(TAG.spec, seat, TAG.rules.guide) for seat in names] == [2, 2, 1, 3, 0, 3]
    with pytest.raises(ArenaError, match="Give a number from 0 to 3"):
        find_seat(TAG.spec, -1, TAG.rules.guide)


def test_different_policies_of_one_name_are_told_apart():
    first, second = RandomPolicy(TAG.spec), RandomPolicy(TAG.spec)
    second.digest = "other"
    assert seat_names([first, second, first], TAG) == ("random", "random (2)", "random")


def test_a_policy_made_for_other_rules_is_marked():
    stranger = RandomPolicy(TAG.spec)
    stranger.card = Card(fingerprint=load_scenario("spread").fingerprint)
    assert seat_names([stranger], TAG) == ("random (other rules)",)
