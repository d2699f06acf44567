"""MAPPO's speed in training, against JaxMARL's and EPyMARL's, beside a pool and on two cores."""

import os
import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import torch

from arena.scenario import load_scenario
from arena_agents.process import keep_freed_memory, tuned_torch
from arena_agents.trainer import Trainer
from arena_agents.training import make_plan
from benchmarks import entrants
from benchmarks.setting import Setting
from benchmarks.table import Row, Target
from benchmarks.timing import Peer, Sample, Side, clocked, one_core

GRU = {"actor": "gru", "width": 128, "epochs": 4}
EQUAL_WORK = GRU | {"critic": "state", "geometry": False}
"""With 4 minibatches, these are the networks and the gradient steps that JaxMARL is given."""
POOL_SIZE = 12


def make_trainer(game: Path | str, algo: str, **settings: object) -> Trainer:
    """Set up as `arena train` does it."""
    keep_freed_memory()
    torch.set_num_threads(1)
    scenario = load_scenario(game)
    return Trainer(scenario, make_plan(scenario, algo, 0, settings).config, 0, torch.device("cpu"))


def iterations(game: Path | str, algo: str, **settings: object) -> Iterator[int]:
    """Play a batch of episodes, then learn from them."""
    trainer = make_trainer(game, algo, **settings)
    while True:
        before = trainer.steps
        trainer.iterate()
        yield trainer.steps - before


def _peers(setting: Setting, stack: ExitStack) -> dict[str, Side | None]:
    """JaxMARL's MAPPO and EPyMARL's, by their names in the table."""

    def jaxmarl(batch: int) -> Side:
        peer = Peer("jaxmarl_mappo", setting.jaxmarl_checkout, batch, python=setting.jaxmarl)
        return stack.enter_context(peer).side()

    def epymarl(batch: int) -> Side:
        peer = Peer("epymarl", batch, path=f"{setting.epymarl}:{setting.smaclite or ''}")
        return stack.enter_context(peer).side()

    sides: dict[str, Side | None] = {}
    for name, given, make, batches in (
        ("JaxMARL", setting.jaxmarl_checkout, jaxmarl, (256, 64, 16, 1024)),
        ("EPyMARL", setting.epymarl, epymarl, (32, 64, 16, 128)),
    ):
        side, note = setting.pace.fastest(make, setting.batches(*batches)) if given else (None, "")
        sides[f"{name}, {note}" if given else name] = side
    return sides


@one_core()
def _against_peers(setting: Setting) -> list[Row]:
    native = make_trainer("spread", "mappo").learner.dtype == torch.bfloat16
    # JaxMARL stays in float32, so only that row is at equal precision.
    works = {"float32": ("float32 on both sides", 1)}
    works |= {"bfloat16": ("our default bfloat16 against their float32", 2)} if native else {}
    ours = [iterations("spread", "mappo", precision=each, **EQUAL_WORK) for each in works]
    with ExitStack() as stack:
        peers = _peers(setting, stack)
        *rates, jaxmarl, epymarl = setting.pace.rates(*map(clocked, ours), *peers.values())
    return [
        Row(
            f"MAPPO training, GRU-128, 4 epochs, {note}",
            rate,
            "steps/s",
            peer,
            theirs,
            Target("at least", factor),
        )
        for (note, goal), rate in zip(works.values(), rates, strict=True)
        for peer, theirs, factor in zip(peers, (jaxmarl, epymarl), (goal, 8), strict=True)
    ]


@one_core()
def _with_a_pool(setting: Setting) -> Row:
    game = "overcooked-ring"
    pool = entrants.export(setting.scratch / "pool", game, "mappo", {}, POOL_SIZE)
    pooled, alone = setting.pace.rates(
        clocked(iterations(game, "mappo", pool=pool)), clocked(iterations(game, "mappo"))
    )
    work = f"`mappo` on `{game}` with a pool of {POOL_SIZE} files"
    return Row(work, 1e6 / pooled, "µs/step", "self-play", 1e6 / alone, Target("at most", 1.3))


def _on_two_cores(setting: Setting) -> Row:
    def by_the_wall(threads: int) -> Side:
        work = iterations("spread", "mappo")
        next(work)  # it sets the threads up as it starts

        def side() -> Sample:
            with tuned_torch(threads):
                started = time.perf_counter()
                return Sample(next(work), time.perf_counter() - started)

        return side

    two, one = setting.pace.rates(by_the_wall(2), by_the_wall(1))
    return Row(
        "`mappo` with `--threads 2`", two, "steps/s", "one thread", one, Target("at least", 1.6)
    )


def measure(setting: Setting) -> list[Row]:
    rows = [*_against_peers(setting), _with_a_pool(setting)]
    return rows + ([_on_two_cores(setting)] if len(os.sched_getaffinity(0)) > 1 else [])
