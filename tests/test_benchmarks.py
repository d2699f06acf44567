"""The benchmarks' arithmetic and plumbing. Nothing here depends on how fast anything is."""

from itertools import islice

import numpy as np
import pytest

from benchmarks.finish_line import FinishLine
from benchmarks.kernels import episodes
from benchmarks.occupancy import occupied
from benchmarks.table import Row, Target
from benchmarks.timing import Failure, Pace, Peer, Sample


def side(*rates):
    samples = iter(rates)
    return lambda: Sample(next(samples), 1)


def test_a_rate_is_the_median_of_the_rounds_after_the_warm_up():
    assert Pace(3, 1).rates(side(0, 5, 90, 7), None, side(99, 1, 2, 3)) == [7, None, 2]


def test_a_landmark_is_occupied_once_however_many_agents_are_on_it():
    agents, landmarks = [(0, 0), (0.05, 0), (1, 1)], [(0, 0.09), (1, 0.89), (-1, 0)]
    assert occupied(np.array([agents + landmarks]), 3).tolist() == [1]


def test_the_best_batch_is_timed_afresh():
    rates = {8: (0, 1), 16: (0, 9, 4), 32: (50, 2)}
    best, note = Pace(3, 1).fastest(lambda batch: side(*rates[batch]), rates)
    assert (best().units, note) == (4, "batch 16")


@pytest.mark.parametrize(
    ("peer", "theirs", "target", "verdict"),
    [
        ("peer", 50, Target("at least", 2), "met"),
        ("peer", 50.01, Target("at least", 2), "missed"),
        ("peer", 80, Target("at most", 1.15), "missed"),
        ("peer", None, Target("at least", 2), "skipped"),
        ("", None, Target("under", 100), "missed"),
        ("", None, None, ""),
    ],
)
def test_verdicts(peer, theirs, target, verdict):
    row = Row("work", 100, peer=peer, theirs=theirs, target=target)
    assert row.to_dict()["verdict"] == verdict


def test_both_sides_count_the_steps_of_whole_episodes():
    first, second = islice(episodes("spread"), 2)
    with Peer("packages", "spread") as peer:
        assert peer.side()().units == 25
    assert first == second and first % 25 == 0


def test_a_peer_that_stops_is_reported_with_its_output():
    with Peer("absent") as peer, pytest.raises(Failure, match="No module named"):
        peer.side()()


def test_the_finish_line_is_the_mean_of_three_updates_or_the_limit(monkeypatch):
    stops = []
    monkeypatch.setattr(FinishLine, "stop", staticmethod(lambda *seconds: stops.append(seconds)))
    line = FinishLine(goal=10, limit=float("inf"))
    for mean_return in (20, 0, 0, 15):
        line(mean_return)
    assert not stops
    line(15)
    FinishLine(goal=10, limit=0)(0)
    assert list(map(len, stops)) == [1, 0]
