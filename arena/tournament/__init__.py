"""Comparing policies: schedule, play, store, rate."""

from arena.tournament.evaluation import Evaluation, evaluate
from arena.tournament.results import Results, open_results
from arena.tournament.run import run_tournament

__all__ = ["Evaluation", "Results", "evaluate", "open_results", "run_tournament"]
