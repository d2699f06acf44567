"""The last step of every import and export: play the policy, since a misread one still runs."""

from collections.abc import Mapping
from contextlib import suppress
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from arena.errors import ArenaError
from arena.importing.variants import usual_suspects
from arena.policies.base import Policy
from arena.policies.onnx.policy import OnnxPolicy
from arena.policies.random import RandomPolicy
from arena.policies.scripted import script_or_random
from arena.rollout import rollout, tally
from arena.scenario import Scenario

EPISODES = 64
OUTSIDE_EPISODES = 16
"""An outside environment steps one Python object for each episode."""
MAX_STEPS = 1000

_BETTER = 2
"""Standard errors by which a policy must beat `random`."""
_EXPLAINS = 3
"""The same for a variant. A dozen are tried, so one of them would often reach 2 by luck."""
_SHARE_OF_SCRIPT = 0.5
"""Of the script's lead over `random`. An untrained network can gain a third of it by luck."""


class Playtest(NamedTuple):
    returns: dict[str, float]
    """The mean return of `policy`, of `random` and, where the game has one, of `scripted`."""
    beats_random: bool
    explanation: str | None
    """If it does not beat `random`: the change under which it would, if one was found."""
    notes: list[str]
    """All this in sentences."""


def playtest(
    policy: OnnxPolicy, scenario: Scenario, suspects: Mapping[str, Policy] | None = None
) -> Playtest:
    """Play `policy` beside the baselines and, if it is no better than `random`, look for the cause.

    Args:
        policy: A policy that fits `scenario`.
        scenario: The game to play.
        suspects: Other readings of the same checkpoint, tried besides the usual ones. Each key
            finishes the sentence "It would score X ...", as "with --activation tanh" does.

    Returns:
        The returns, the verdict, and sentences that tell both.

    Raises:
        ArenaError: If the policy fails while it plays.
    """
    episodes = _PlaytestEpisodes(scenario, policy.roles(scenario.spec))
    played = {"policy": episodes.play(policy), "random": episodes.play(RandomPolicy(scenario.spec))}
    if "scripted" in scenario.rules.scripts:
        played["scripted"] = episodes.play(script_or_random(scenario))
    returns = {name: float(values.mean()) for name, values in played.items()}
    cut = f" of at most {MAX_STEPS:,} steps" if scenario.spec.horizon > MAX_STEPS else ""
    baselines = ", ".join(f"{name} {returns[name]:.2f}" for name in list(returns)[1:])
    notes = [f"Return over {episodes.count} episodes{cut}: {returns['policy']:.2f} ({baselines})."]
    if _beats(played["policy"], played["random"], _BETTER):
        return Playtest(returns, True, None, notes)

    lead = returns.get("scripted", returns["random"]) - returns["random"]
    needed, better = returns["random"] + _SHARE_OF_SCRIPT * lead, {}
    for words, variant in chain((suspects or {}).items(), usual_suspects(policy, scenario.spec)):
        with suppress(ArenaError):  # a variant that cannot play explains nothing
            values = episodes.play(variant)
            if values.mean() >= needed and _beats(values, played["random"], _EXPLAINS):
                better[words] = values.mean()
    best = max(better, key=better.__getitem__, default=None)
    verdict = (
        f"It would score {better[best]:.2f} {best}."
        if best
        else "Neither the order of its actions, nor its activation, nor greedy or sampled play "
        "explains it. It may be untrained, or expect other or normalised observations."
    )
    return Playtest(returns, False, best, [*notes, f"That is no better than random. {verdict}"])


def _beats(returns: np.ndarray, baseline: np.ndarray, errors: float) -> bool:
    gains = returns - baseline
    return bool(gains.mean() > errors * gains.std(ddof=1) / np.sqrt(len(gains)))


class _PlaytestEpisodes:
    """The same seeds and seats for every policy that is tested.

    One that can play several sides takes them in turn against `random`, since what it scores
    against itself says nothing. The script fills the seats that it cannot play.
    """

    def __init__(self, scenario: Scenario, roles: list[str]) -> None:
        spec, self._env = scenario.spec, scenario.make_env()
        self.count = OUTSIDE_EPISODES if self._env.is_adapter else EPISODES
        playable = spec.seats_taken(roles)
        sides = np.resize(np.unique(spec.sides[playable]), self.count)
        self._held = playable & (spec.sides == sides[:, None])
        self._lineups = np.where(self._held, 0, np.where(playable, 1, 2))
        self._others = [RandomPolicy(spec), script_or_random(scenario)]

    def play(self, policy: Policy) -> np.ndarray:
        """The return of `policy`'s seats in each episode. A common reward counts once."""
        steps = rollout(self._env, [policy, *self._others], self._lineups, np.arange(self.count))
        return self._env.spec.held_return(tally(islice(steps, MAX_STEPS)).returns, self._held)
