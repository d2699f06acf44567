"""Comparing policies: schedule, play, store, rate."""

from arena.tournament.evaluation import Evaluation, evaluate

__all__ = ["Evaluation", "evaluate"]
