import os
import signal
import time
from contextlib import closing

import numpy as np
import pytest

from arena import ArenaError, load_scenario
from arena.execution import stepping
from tests.envs.games import random_steps


def arrays(env, seeds):
    steps = random_steps(env, seeds, {"state"})
    return [np.asarray(part).tolist() for step in steps for part in (*step.after, *step.feedback)]


def test_sharing_out_a_batch_changes_nothing_and_a_crash_is_named(monkeypatch):
    monkeypatch.setattr(stepping, "WORTH_HELP_SECONDS", 1e-9)
    monkeypatch.setattr(stepping, "SMALLEST_SHARE_SECONDS", 1e-9)
    scenario = load_scenario("pz-classic-tictactoe-v3")
    alone = scenario.make_env()
    with closing(stepping.MultiprocessEnv(scenario.make_env(), scenario.make_env, 2, True)) as env:
        for _ in range(1200):  # it plays on while the other process starts
            assert arrays(env, range(2)) == arrays(alone, range(2))
            if env._busy:
                break
            time.sleep(0.1)
        for seeds in (range(9), range(1), range(20, 23)):
            assert arrays(env, seeds) == arrays(alone, seeds)

        (process,) = env._busy[0]._executor._processes
        os.kill(process, signal.SIGTERM)
        with pytest.raises(ArenaError, match="crashed a worker"):
            arrays(env, range(9))
