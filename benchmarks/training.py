"""MAPPO's speed in training, against JaxMARL's and EPyMARL's."""

from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import torch

from arena.scenario import load_scenario
from arena_agents.process import keep_freed_memory
from arena_agents.trainer import Trainer
from arena_agents.training import make_plan
from benchmarks.setting import Setting
from benchmarks.table import Row, Target
from benchmarks.timing import Peer, Side, clocked, one_core

GRU = {"actor": "gru", "width": 128, "epochs": 4}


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
        ("JaxMARL", setting.jaxmarl_checkout, jaxmarl, (256, 64)),
        ("EPyMARL", setting.epymarl, epymarl, (32, 64)),
    ):
        side, note = setting.pace.fastest(make, setting.batches(*batches)) if given else (None, "")
        sides[f"{name}, {note}" if given else name] = side
    return sides


@one_core()
def measure(setting: Setting) -> list[Row]:
    native = make_trainer("spread", "mappo").learner.dtype == torch.bfloat16
    ours = {
        f"MAPPO training, GRU-128, 4 epochs, {precision}": iterations(
            "spread", "mappo", precision=precision, **GRU
        )
        for precision in (("bfloat16", "float32") if native else ("float32",))
    }
    with ExitStack() as stack:
        peers = _peers(setting, stack)
        *rates, jaxmarl, epymarl = setting.pace.rates(*map(clocked, ours.values()), *peers.values())
    return [
        Row(work, rate, peer=peer, theirs=theirs, target=Target("at least", factor))
        for work, rate in zip(ours, rates, strict=True)
        for peer, theirs, factor in zip(peers, (jaxmarl, epymarl), (2, 8), strict=True)
    ]
