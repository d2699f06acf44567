"""Whole tournaments on `spread`, against the bare network and against JaxMARL's rollout."""

from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from statistics import median
from tempfile import mkdtemp

import numpy as np
import onnxruntime

import arena
from arena.scenario import load_scenario
from arena.tournament.summary import Summary
from benchmarks import entrants
from benchmarks.setting import Setting
from benchmarks.table import Row, Target
from benchmarks.timing import clocked, one_core

SEEDS = 2048
"""What the default budget allows."""


def tournaments(
    game: Path | str, files: list[Path], seeds: int, scratch: Path, summaries: list[Summary]
) -> Iterator[int]:
    """Each loads its entrants, plays, stores every episode on disk, and rates."""
    arena.run_tournament(game, files, seeds=8, workers=1)
    yield 0  # the warm-up need not be a long one
    while True:
        out = mkdtemp(dir=scratch)
        results = arena.run_tournament(game, files, seeds=seeds, workers=1, out=out)
        summaries.append(results.summary)
        yield results.summary.new_env_steps


def bare_network(game: Path | str, file: Path, batch: int) -> Iterator[int]:
    """Only the calls to the network that `batch` episodes need, with nothing in between."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    session = onnxruntime.InferenceSession(file, options, ["CPUExecutionProvider"])
    env = load_scenario(game).make_env()
    env.reset(np.arange(batch))
    seats = np.tile(env.spec.seat_inputs, batch)
    known = {
        "obs": env.observe().obs.reshape(len(seats), -1),
        "seat": seats,
        "last_action": np.zeros_like(seats),
        "state": np.zeros((len(seats), arena.load_policy(file).memory_size), np.float32),
    }
    feeds = {tensor.name: known[tensor.name] for tensor in session.get_inputs()}
    names = [tensor.name for tensor in session.get_outputs()]
    while True:
        for _ in range(env.spec.horizon):
            outputs = session.run(names, feeds)
            if "state" in feeds:
                feeds["state"] = outputs[names.index("next_state")]
        yield batch * env.spec.horizon


@one_core()
def compare(files: list[Path], kind: str, width: int, setting: Setting) -> list[Row]:
    summaries: list[Summary] = []
    seeds = SEEDS // 4 if setting.quick else SEEDS
    bare, note = setting.pace.fastest(
        lambda batch: clocked(bare_network("spread", files[0], batch)),
        setting.batches(256, 64, 128, 512, 1024, 2048),
    )
    with ExitStack() as stack:
        jax, jax_name = setting.jax_play(stack, (256, 64, 1024), "spread", kind, width)
        ours = clocked(tournaments("spread", files, seeds, setting.scratch, summaries))
        played, unaided, jitted = setting.pace.rates(ours, bare, jax)

    work, judged = f"tournament of four {kind.upper()}-{width} policies", kind == "gru"
    share = median(it.rating_seconds / (it.rating_seconds + it.play_seconds) for it in summaries)
    bare_target = Target("at least", 0.90 if judged else 0.60)
    jax_target = Target("above", 1) if judged else None
    return [
        Row(work, played, peer=f"bare onnxruntime, {note}", theirs=unaided, target=bare_target),
        Row(work, played, peer=jax_name, theirs=jitted, target=jax_target),
        Row(f"{work}: rating's share", 100 * share, "%", target=Target("under", 10)),
    ]


def measure(setting: Setting) -> list[Row]:
    return [
        *compare(entrants.field(setting.scratch, *entrants.GRU), "gru", 128, setting),
        *compare(entrants.field(setting.scratch, *entrants.SMALL_MLP), "mlp", 64, setting),
    ]
