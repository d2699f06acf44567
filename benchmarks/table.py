"""The results, and how they are printed."""

import operator
from collections.abc import Iterable
from typing import Literal, NamedTuple

TESTS = {
    "at least": operator.ge,
    "above": operator.gt,
    "at most": operator.le,
    "under": operator.lt,
}


class Target(NamedTuple):
    test: Literal["at least", "above", "at most", "under"]
    value: float


class Row(NamedTuple):
    work: str
    ours: float
    unit: str = "steps/s"
    peer: str = ""
    theirs: float | None = None
    """In the same unit. None if there is no peer, or it is not installed."""
    target: Target | None = None
    """For the ratio of ours to theirs or, without a peer, for ours."""

    @property
    def ratio(self) -> float | None:
        return None if self.theirs is None else self.ours / self.theirs

    @property
    def verdict(self) -> str:
        judged = self.ratio if self.peer else self.ours
        if judged is None:
            return "skipped"
        if self.target is None:
            return ""
        return "met" if TESTS[self.target.test](judged, self.target.value) else "**missed**"

    def cells(self) -> list[str]:
        theirs = "not given" if self.theirs is None else f"{_number(self.theirs)} {self.unit}"
        target_unit = "x" if self.peer else f" {self.unit}"
        return [
            self.work,
            f"{_number(self.ours)} {self.unit}",
            f"{self.peer}: {theirs}" if self.peer else "",
            "" if self.ratio is None else f"{_number(self.ratio)}x",
            f"{self.target.test} {self.target.value:,g}{target_unit}" if self.target else "",
            self.verdict,
        ]

    def to_dict(self) -> dict[str, object]:
        derived = {"ratio": self.ratio, "verdict": self.verdict.strip("*")}
        return self._asdict() | {"target": self.target and self.target._asdict()} | derived


def _number(value: float) -> str:
    """To three significant figures, and never with an exponent."""
    rounded = float(f"{value:.3g}")
    return f"{rounded:,.0f}" if rounded >= 100 else f"{rounded:#.3g}"


def line(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"


HEADER = "| Work | Ours | Peer | Ratio | Target | Result |\n|---|--:|---|--:|---|---|"
