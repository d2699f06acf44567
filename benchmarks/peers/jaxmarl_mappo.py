"""JaxMARL's MAPPO baseline on spread, with the arena's networks in place of its own.

python -m benchmarks.peers.jaxmarl_mappo CHECKOUT ENVIRONMENTS
"""

import runpy
import sys
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import distrax
import flax.linen as nn
import jax
import numpy as np
import yaml

from benchmarks.timing import Ticker

STEPS = 25
"""Of each environment between updates: one episode, as in the arena."""


def load_baseline(script: Path, settings: str, log: Callable[[dict], None]) -> tuple[dict, dict]:
    """A baseline's globals and its own settings. It will call `log` once an update."""
    sys.modules["wandb"] = SimpleNamespace(log=log)  # this way nothing leaves the machine
    config = yaml.safe_load((script.parent / "config" / settings).read_text())
    config["LR"] = float(config["LR"])  # PyYAML reads 2e-3 as text
    return runpy.run_path(str(script))["make_train"].__globals__, config


def load_mappo(checkout: Path, recurrent: bool, log: Callable[[dict], None]) -> tuple[dict, dict]:
    """An actor of two layers, the second perhaps its GRU, and a critic of two without memory."""
    script = checkout / "baselines" / "MAPPO" / "mappo_rnn_mpe.py"
    baseline, config = load_baseline(script, "mappo_homogenous_rnn_mpe.yaml", log)

    def dense(size: int, gain: float) -> nn.Dense:
        return nn.Dense(size, kernel_init=nn.initializers.orthogonal(gain))

    def layer(inputs: jax.Array) -> jax.Array:
        return nn.relu(dense(config["FC_DIM_SIZE"], np.sqrt(2))(inputs))

    class Actor(nn.Module):
        actions: int
        config: Any

        @nn.compact
        def __call__(self, memory: jax.Array, inputs: tuple) -> tuple:
            obs, ended = inputs
            if recurrent:
                memory, hidden = baseline["ScannedRNN"]()(memory, (layer(obs), ended))
            else:
                hidden = layer(layer(obs))
            return memory, distrax.Categorical(dense(self.actions, 0.01)(hidden))

    class Critic(nn.Module):
        config: Any

        @nn.compact
        def __call__(self, memory: jax.Array, inputs: tuple) -> tuple:
            return memory, dense(1, 1.0)(layer(layer(inputs[0])))[..., 0]

    baseline |= {"ActorRNN": Actor, "CriticRNN": Critic}
    return baseline, config


def train(baseline: dict, config: dict, seed: int) -> None:
    jax.block_until_ready(jax.jit(baseline["make_train"](config))(jax.random.PRNGKey(seed)))


def main(checkout: Path, environments: int) -> None:
    tick = Ticker()
    baseline, config = load_mappo(checkout, True, lambda _: tick(environments * STEPS))
    config |= {"NUM_ENVS": environments, "NUM_STEPS": STEPS}
    train(baseline, config | {"TOTAL_TIMESTEPS": 1000 * environments * STEPS}, seed=0)


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
