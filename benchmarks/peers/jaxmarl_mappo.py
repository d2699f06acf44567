"""JaxMARL's recurrent MAPPO baseline on spread, with its own settings but for the batch.

python -m benchmarks.peers.jaxmarl_mappo CHECKOUT ENVIRONMENTS
"""

import runpy
import sys
from pathlib import Path
from types import SimpleNamespace

import jax
import yaml

from benchmarks.timing import Ticker

STEPS = 25
"""Of each environment between updates: one episode, as in the arena."""


def main(checkout: Path, environments: int) -> None:
    folder, tick = checkout / "baselines" / "MAPPO", Ticker()
    config = yaml.safe_load((folder / "config" / "mappo_homogenous_rnn_mpe.yaml").read_text())
    config |= {"NUM_ENVS": environments, "NUM_STEPS": STEPS}
    # PyYAML reads 2e-3 as text.
    config |= {"LR": float(config["LR"]), "TOTAL_TIMESTEPS": 1000 * environments * STEPS}
    # It logs once an update, from inside the compiled loop. This way nothing leaves the machine.
    sys.modules["wandb"] = SimpleNamespace(log=lambda _: tick(environments * STEPS))
    baseline = runpy.run_path(str(folder / "mappo_rnn_mpe.py"))
    jax.block_until_ready(jax.jit(baseline["make_train"](config))(jax.random.PRNGKey(0)))


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
