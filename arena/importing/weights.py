"""A checkpoint's tensors, read into layers so that none can be overlooked."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

import numpy as np

from arena.errors import ArenaError
from arena.importing.layers import (
    ActivationName,
    Dense,
    Gru,
    Layer,
    LayerNorm,
    Lstm,
    chain_widths,
)


@dataclass(frozen=True, eq=False)
class Network:
    """One agent's network, from its input to its logits, Q-values or continuous action."""

    layers: Sequence[Layer]
    continuous: bool = False
    std: np.ndarray | None = None
    """The spread of a continuous action. Without one, it can only be played greedily."""
    role: str | None = None
    """The role that it plays, where a checkpoint has networks by role."""


class Weights:
    """Arrays by dotted name. Layers are taken out until none is left, or the file is refused."""

    def __init__(self, arrays: Mapping[str, np.ndarray], source: Path, expected: str) -> None:
        """`expected` finishes the refusal "not ...", as "the network of an EPyMARL agent" does."""
        self._left, self.source, self._expected = dict(arrays), source, expected

    def __contains__(self, name: str) -> bool:
        """Whether a tensor has this name, or lies under it."""
        return any(key == name or key.startswith(f"{name}.") for key in self._left)

    def refusal(self, reason: str) -> ArenaError:
        return ArenaError(
            f"{self.source}: not {self._expected}, as {reason}. "
            "Export other networks with `arena_agents.export`, or by way of ONNX."
        )

    def numbered(self, prefix: str) -> list[str]:
        """The names that are `prefix` and a number, such as `net.0` and `net.2`, in order."""
        pattern = re.compile(rf"{re.escape(prefix)}(\d{{1,6}})(\.|$)")
        numbers = {int(match[1]) for key in self._left if (match := pattern.match(key))}
        return [f"{prefix}{number}" for number in sorted(numbers)]

    def under(self, name: str) -> "Weights":
        """Take out the tensors under `name`, without that part of their names."""
        start = f"{name}."
        keys = [key for key in self._left if key.startswith(start)]
        arrays = {key.removeprefix(start): self._left.pop(key) for key in keys}
        return Weights(arrays, self.source, self._expected)

    def unstacked(self, name: str, axes: int) -> list["Weights"]:
        """Itself, or each agent's if `name` has one axis more than `axes`, as all then do."""
        if name not in self._left or self._left[name].ndim == axes:
            return [self]
        if len({array.shape[:1] for array in self._left.values()}) > 1:
            raise self.refusal("its tensors are stacked for different numbers of agents")
        return [
            Weights(dict(zip(self._left, own, strict=True)), self.source, self._expected)
            for own in zip(*self._left.values(), strict=True)
        ]

    def drop(self, *names: str) -> None:
        """Take out parts that have no say in acting, such as a critic."""
        for name in names:
            self.under(name)

    def take(self, name: str, *shape: int | None) -> np.ndarray:
        """Take out one tensor. A None in `shape` stands for any size."""
        if name not in self._left:
            raise self.refusal(f"it has no {name!r}, but {sorted(self._left)[:6]}")
        array = self._left.pop(name)
        sizes = zip(shape, array.shape, strict=False)
        if array.ndim != len(shape) or not array.size or any(a not in (None, b) for a, b in sizes):
            raise self.refusal(f"its {name!r} has the shape {list(array.shape)}")
        return array

    def linear(self, name: str) -> Dense:
        """A `torch.nn.Linear`."""
        weight = self.take(f"{name}.weight", None, None)
        return Dense(weight.T, self.take(f"{name}.bias", len(weight)))

    def linears(self, name: str) -> list[Dense]:
        """Those in a `torch.nn.Sequential` that has at least one."""
        return [self.linear(each) for each in self.numbered(f"{name}.") or [f"{name}.0"]]

    def layer_norm(self, name: str) -> LayerNorm:
        """A `torch.nn.LayerNorm`."""
        scale = self.take(f"{name}.weight", None)
        return LayerNorm(scale, self.take(f"{name}.bias", len(scale)))

    def recurrent(self, name: str, cell: type[Gru] | type[Lstm]) -> list[Layer]:
        """A torch `GRUCell` or `LSTMCell`, or each layer of a `GRU` or `LSTM`."""
        stacked = [f"_l{n}" for n in range(len(self.numbered(f"{name}.weight_hh_l")))]
        cells: list[Layer] = []
        for suffix in stacked or [""]:
            memory = self.take(f"{name}.weight_hh{suffix}", None, None)
            gates = memory.shape[1] * (3 if cell is Gru else 4)
            if len(memory) != gates:
                raise self.refusal(f"its {name!r} is no {cell.__name__.upper()}")
            given = self.take(f"{name}.weight_ih{suffix}", gates, None)
            biases = [self.take(f"{name}.bias_{part}{suffix}", gates) for part in ("ih", "hh")]
            cells.append(cell(Dense(given.T, biases[0]), Dense(memory.T, biases[1])))
        return cells

    def check_empty(self) -> None:
        if self._left:
            raise self.refusal(f"it also holds {sorted(self._left)[:6]}")

    def network(
        self,
        layers: Sequence[Layer],
        continuous: bool = False,
        std: np.ndarray | None = None,
        role: str | None = None,
    ) -> Network:
        """The network of `layers`, which must connect, and account for every tensor."""
        self.check_empty()
        try:
            chain_widths(layers)
        except ValueError as reason:
            raise self.refusal(str(reason)) from None
        return Network(layers, continuous, std, role)


def activation_named(text: object, source: Path) -> ActivationName:
    """The activation that a config names, as `relu` or as `<class 'torch.nn...ReLU'>`."""
    word = re.sub(r"[^a-z0-9]", "", str(text).lower().rpartition(".")[2])
    for name in get_args(ActivationName):
        if name.replace("_", "") == word:
            return name
    raise ArenaError(
        f"{source}: its activation {str(text)!r} is not one of "
        f"{', '.join(get_args(ActivationName))}. Export it with `arena_agents.export`."
    )
