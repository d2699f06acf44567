"""EPyMARL's MAPPO on spread, with its own settings but for the batch, and no test episodes.

python -m benchmarks.peers.epymarl ENVIRONMENTS
"""

import logging
import multiprocessing
import signal
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import gymnasium
import run
import yaml
from mpe2 import simple_spread_v4
from utils.logging import Logger

from benchmarks.timing import Ticker

STEPS = 25


def cpu_seconds() -> float:
    """Of this process and of its workers, one for each environment."""
    workers = multiprocessing.active_children()
    counters = [Path(f"/proc/{worker.pid}/schedstat").read_text() for worker in workers]
    return time.process_time() + sum(int(text.split()[0]) for text in counters) / 1e9


def main(environments: int) -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # so that its workers are stopped too
    multiprocessing.set_start_method("fork")  # they inherit the next two lines
    # It looks for the game in pettingzoo, where it was before it became mpe2.
    sys.modules["pettingzoo.mpe.spread"] = simple_spread_v4
    game = {"lib_name": "mpe", "env_name": "spread"}
    gymnasium.register("spread", "envs.pz_wrapper:PettingZooWrapper", kwargs=game)

    config, folder = {}, Path(run.__file__).parent / "config"
    for name in ("default", "envs/gymma", "algs/mappo"):
        config |= yaml.safe_load((folder / f"{name}.yaml").read_text())
    config["env_args"] |= {"key": "spread", "time_limit": STEPS, "seed": 0}
    config |= dict.fromkeys(("batch_size_run", "batch_size", "buffer_size"), environments)
    config |= {"use_cuda": False, "device": "cpu", "log_interval": 1}
    config |= {"test_nepisode": environments, "test_interval": 10**9}  # one test, in the warm-up

    tick, logger = Ticker(cpu_seconds), Logger(logging.getLogger())
    logger.print_recent_stats = lambda: tick(environments * STEPS)
    run.run_sequential(SimpleNamespace(**config), logger)


if __name__ == "__main__":
    main(int(sys.argv[1]))
