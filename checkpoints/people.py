"""From the games that Carroll et al. recorded between people to arrays for `arena clone`.

    python people.py clean_train_trials.pickle overcooked-ring OUT.npz

The file is in the source release of overcooked-ai 1.1.0, under data/human_data. Reading it needs
pandas and, as it is a pickle, runs what it holds, so take it from that release alone.
"""

import sys
from ast import literal_eval
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas

from arena.games.overcooked.env import OvercookedEnv
from arena.scenario import Scenario, load_scenario

ACTIONS = [[0, -1], [0, 1], [1, 0], [-1, 0], [0, 0], "INTERACT"]
"""The recordings' name for each of ours."""


def replayed(scenario: Scenario, game: pandas.DataFrame) -> Iterator[tuple[np.ndarray, list[int]]]:
    """Both seats' observations and actions at each step. It must earn what the people did."""
    env = OvercookedEnv(scenario.rules.model_copy(update={"horizon": len(game)}))
    env.reset(np.zeros(1, np.int64))
    # People began the circuit at other places than its layout gives.
    starts = [player["position"] for player in literal_eval(game.state.iloc[0])["players"]]
    env.world.cell[0] = np.array(starts) @ [env.kitchen.height, 1]
    for joint, reward in zip(game.joint_action, game.reward_norm, strict=True):
        actions = [ACTIONS.index(action) for action in literal_eval(joint)]
        yield env.observe().obs[0], actions
        if env.step(np.array([actions])).rewards[0, 0] != reward:
            sys.exit("A game does not replay to its score. Is this the 1.1.0 release's file?")


def main(source: str, name: str, out: str) -> None:
    scenario = load_scenario(name)
    steps = [
        step
        for (layout, _), game in pandas.read_pickle(source).groupby(["layout_name", "workerid_num"])
        if load_scenario(layout).fingerprint == scenario.fingerprint
        for step in replayed(scenario, game)
    ]
    obs, actions = map(np.array, zip(*steps, strict=True))
    Path(out).parent.mkdir(parents=True, exist_ok=True)
    np.savez_compressed(out, obs=obs.astype(np.uint8), actions=actions)


if __name__ == "__main__":
    main(*sys.argv[1:])
