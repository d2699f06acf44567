"""The tutorial's commands run as they are written, and show what it says that they show."""

import re

import pytest

import arena
from tests.manual import blocks, run_commands

WINDOW = re.compile(r"^arena (watch|play) (?!.*--save).*", re.MULTILINE)


def test_the_tutorial(tmp_path):
    commands = WINDOW.sub(r"\g<0> --save window.png", "".join(blocks("tutorial.md", "sh")))
    random, _, trained, ranking, *_ = run_commands([commands], tmp_path)
    shown_random, shown_trained, shown_ranking = blocks("tutorial.md", "text")

    def mean_return(text):
        return float(re.search(r"Mean return +([\d.]+)", text)[1])

    assert mean_return(random) == mean_return(shown_random)
    # Training rounds differently on each kind of processor.
    assert mean_return(trained) == pytest.approx(mean_return(shown_trained), abs=0.25)
    for text in (ranking, shown_ranking):
        assert re.search(r"^Rank +Range +Entrant +Score", text, re.MULTILINE)
    assert arena.open_results(tmp_path / "results/first").leaderboard[-1].name == "random"
    for name in ("results/first/report/index.html", "step.png", "window.png"):
        assert (tmp_path / name).stat().st_size > 10_000
