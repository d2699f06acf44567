"""What every group of measurements is given."""

from collections.abc import Iterable
from contextlib import ExitStack
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from benchmarks.table import Row
from benchmarks.timing import Pace, Peer, Side


class Setting(NamedTuple):
    scratch: Path
    quick: bool
    jaxmarl: str | None
    jaxmarl_checkout: str | None
    epymarl: str | None
    smaclite: str | None

    def measure(self, group: str) -> list[Row]:
        return import_module(f"benchmarks.{group}").measure(self)

    @property
    def pace(self) -> Pace:
        return Pace(rounds=1, seconds=0.1) if self.quick else Pace(rounds=5, seconds=0.4)

    def batches(self, *sizes: int) -> Iterable[int]:
        """The batch sizes to try a peer at. The likeliest to win comes first."""
        return sizes[:1] if self.quick else sizes

    def jax_play(
        self, stack: ExitStack, batches: Iterable[int], *arguments: object
    ) -> tuple[Side | None, str]:
        """JaxMARL's episodes at their best batch size, and their name in the table."""
        if not self.jaxmarl:
            return None, "JaxMARL"
        peer = stack.enter_context(Peer("jaxmarl_play", *arguments, python=self.jaxmarl))
        side, note = self.pace.fastest(peer.side, self.batches(*batches))
        return side, f"JaxMARL, {note}"
