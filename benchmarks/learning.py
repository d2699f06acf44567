"""CPU time from the command to a given return, against JaxMARL's.

Both sides try the same few settings on one seed, and their best is then timed on three others.
"""

import json
import os
import subprocess
import sys
from statistics import median
from tempfile import TemporaryDirectory
from unittest.mock import patch

from benchmarks.finish_line import FinishLine
from benchmarks.setting import Setting
from benchmarks.table import Row, Target
from benchmarks.timing import ROOT, Failure, one_core

LIMIT_SECONDS = 600
GOALS = {"spread": -29, "overcooked-ring": 200}
SAME_GAME = {"overcooked-ring": {"horizon": 400, "jitter": 0}}
"""A kitchen's own settings shorten its episodes and vary their starts, and JaxMARL's do not."""
_SPREAD = {
    "steps": 6_000_000,
    "episodes": 256,
    "width": 64,
    "epochs": 2,
    "minibatches": 4,
    "learning_rate": 3e-3,
    "gamma": 0.9,
    "gae_lambda": 0.8,
    "entropy": 0.01,
}
_RING = {
    "steps": 3_000_000,
    "episodes": 32,
    "width": 64,
    "epochs": 4,
    "minibatches": 8,
    "learning_rate": 2e-3,
    "gamma": 0.99,
    "gae_lambda": 0.95,
    "entropy": 0.03,
}
CANDIDATES = {
    "spread": [_SPREAD, _SPREAD | {"steps": 3_000_000}, _SPREAD | {"steps": 20_000_000}],
    "overcooked-ring": [
        _RING,
        _RING | {"entropy": 0.01},
        _RING | {"learning_rate": 5e-4, "entropy": 0.01},
    ],
}


def _seconds(command: list[str], game: str, limit: float, seed: int, settings: dict) -> float:
    """Infinite if the run ends, or takes `limit`, before it gets there."""
    arguments = map(str, (game, GOALS[game], limit, seed, json.dumps(settings)))
    with TemporaryDirectory() as scratch:  # a run ends too abruptly to clear up after itself
        variables = os.environ | {"JAX_PLATFORMS": "cpu", "TMPDIR": scratch}
        done = subprocess.run(
            [*command, *arguments], capture_output=True, text=True, cwd=ROOT, env=variables
        )
    if done.returncode:
        raise Failure(f"{' '.join(command)} stopped:\n{done.stderr[-2000:]}")
    return float(done.stdout.split()[-1])


def _tuned_seconds(command: list[str], game: str, quick: bool) -> float:
    best, least = CANDIDATES[game][0], float(LIMIT_SECONDS)
    for settings in CANDIDATES[game] if not quick else ():
        if (seconds := _seconds(command, game, least, 0, settings)) < least:
            best, least = settings, seconds
    seeds = (1,) if quick else (1, 2, 3)
    return median(_seconds(command, game, LIMIT_SECONDS, seed, best) for seed in seeds)


@one_core()
def measure(setting: Setting) -> list[Row]:
    rows = []
    for game, goal in GOALS.items():
        work, peer, theirs = f"Training on `{game}` up to a return of {goal}", "JaxMARL", None
        ours = _tuned_seconds([sys.executable, "-m", "benchmarks.learning"], game, setting.quick)
        if ours > LIMIT_SECONDS:
            raise Failure(f"{work}: most seeds did not get there.")
        if setting.jaxmarl and setting.jaxmarl_checkout:
            module = ["-m", "benchmarks.peers.jaxmarl_learning", setting.jaxmarl_checkout]
            theirs = _tuned_seconds([setting.jaxmarl, *module], game, setting.quick)
            if theirs > LIMIT_SECONDS:
                peer, theirs = "JaxMARL, whose runs did not get there", None
        rows.append(Row(work, ours, "CPU s", peer, theirs, Target("at most", 0.2)))
    return rows


def _train(game: str, line: FinishLine, seed: int, settings: dict) -> None:
    """`arena train` itself, with its logs and checkpoints, but no snapshot on the way."""
    from arena.cli import app
    from arena_agents.trainer import Trainer

    iterate = Trainer.iterate

    def watched(trainer: Trainer) -> dict[str, float]:
        line((metrics := iterate(trainer))["episode/return"])
        return metrics

    settings = settings | {"snapshots": 1} | SAME_GAME.get(game, {})
    changes = [f"--set={name}={value}" for name, value in settings.items()]
    with TemporaryDirectory() as out, patch.object(Trainer, "iterate", watched):
        app(["train", game, f"--seed={seed}", f"--out={out}", *changes], standalone_mode=False)
    line.stop()


if __name__ == "__main__":
    name, goal, limit, number, text = sys.argv[1:]
    _train(name, FinishLine(float(goal), float(limit)), int(number), json.loads(text))
