"""A small description of a network, layer by layer, and its translation to ONNX.

Matrices are [inputs, outputs]. Every layer works on flat rows [B, width].
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from math import prod
from typing import Literal

import numpy as np

from arena.policies.onnx.builder import Builder

ActivationName = Literal[
    "relu", "tanh", "elu", "gelu", "hardswish", "identity", "leaky_relu", "selu", "sigmoid", "silu"
]


@dataclass
class NetworkGraph:
    """A graph being written, with the memory that its layers have claimed so far."""

    builder: Builder
    bounds: np.ndarray | None = None
    """float32 [2, A]: the lowest and highest continuous action."""
    memory_size: int = 0
    next_state: list[str] = field(default_factory=list)

    def recall(self, size: int) -> str:
        """The next `size` columns of `state`. Their new values go to `next_state` in this order."""
        self.memory_size += size
        return self.builder.columns("state", self.memory_size - size, self.memory_size)

    def apply(self, layers: Sequence["Layer"], value: str) -> str:
        for layer in layers:
            value = layer.write(self, value)
        return value


class Layer(ABC):
    @property
    def widths(self) -> tuple[int, int] | None:
        """Of the rows that it takes and gives. None: any, and the same."""
        return None

    @abstractmethod
    def write(self, graph: NetworkGraph, value: str) -> str:
        """Add the layer's operations on `value` to `graph`, and name the result."""


@dataclass(frozen=True, eq=False)
class Dense(Layer):
    """A linear layer, with a `weight` [inputs, outputs] and a `bias` [outputs]."""

    weight: np.ndarray
    bias: np.ndarray

    @property
    def widths(self) -> tuple[int, int]:
        return self.weight.shape[0], self.weight.shape[1]

    def write(self, graph: NetworkGraph, value: str) -> str:
        return graph.builder.op("Gemm", value, np.float32(self.weight), np.float32(self.bias))

    def columns(self, chosen: slice | list[int]) -> "Dense":
        """The layer that gives only some of this one's outputs."""
        return Dense(self.weight[:, chosen], self.bias[chosen])


def _elu(build: Builder, value: str, alpha: float = 1.0) -> str:
    # exp(x) - 1 by way of tanh: onnxruntime's Elu rounds differently at different batch sizes.
    below = build.op("Min", value, np.float32(0))
    half = build.op("Tanh", build.op("Mul", below, np.float32(0.5)))
    curve = build.op("Div", half, build.op("Sub", np.float32(1), half))
    above = build.op("Max", value, np.float32(0))
    return build.op("Add", above, build.op("Mul", curve, np.float32(2 * alpha)))


def _gelu(build: Builder, value: str) -> str:
    error = build.op("Erf", build.op("Mul", value, np.float32(0.5**0.5)))
    half = build.op("Mul", value, np.float32(0.5))
    return build.op("Mul", half, build.op("Add", error, np.float32(1)))


_ACTIVATIONS: dict[ActivationName, Callable[[Builder, str], str]] = {
    "relu": lambda build, x: build.op("Relu", x),
    "tanh": lambda build, x: build.op("Tanh", x),
    "elu": _elu,
    "gelu": _gelu,
    "hardswish": lambda build, x: build.op("HardSwish", x),
    "identity": lambda build, x: x,
    "leaky_relu": lambda build, x: build.op("LeakyRelu", x, alpha=0.01),
    "selu": lambda build, x: build.op("Mul", _elu(build, x, 1.67326324), np.float32(1.05070099)),
    "sigmoid": lambda build, x: build.op("Sigmoid", x),
    "silu": lambda build, x: build.op("Mul", x, build.op("Sigmoid", x)),
}


@dataclass(frozen=True)
class Activation(Layer):
    """As torch has it, with its default parameters."""

    name: ActivationName

    def write(self, graph: NetworkGraph, value: str) -> str:
        return _ACTIVATIONS[self.name](graph.builder, value)


@dataclass(frozen=True, eq=False)
class LayerNorm(Layer):
    """Layer normalisation as torch has it, with a `scale` and a `bias` [width]."""

    scale: np.ndarray
    bias: np.ndarray
    epsilon: float = 1e-5

    @property
    def widths(self) -> tuple[int, int]:
        return len(self.scale), len(self.scale)

    def write(self, graph: NetworkGraph, value: str) -> str:
        scale, bias = np.float32(self.scale), np.float32(self.bias)
        return graph.builder.op("LayerNormalization", value, scale, bias, epsilon=self.epsilon)


@dataclass(frozen=True, eq=False)
class Standardise(Layer):
    """Subtracts `mean`, divides by `std`, and clips to within `limit` of zero."""

    mean: np.ndarray
    std: np.ndarray
    limit: float

    @property
    def widths(self) -> tuple[int, int]:
        return len(self.mean), len(self.mean)

    def write(self, graph: NetworkGraph, value: str) -> str:
        op = graph.builder.op
        value = op("Div", op("Sub", value, np.float32(self.mean)), np.float32(self.std))
        return op("Clip", value, np.float32(-self.limit), np.float32(self.limit))


@dataclass(frozen=True, eq=False)
class _Cell(Layer):
    """A recurrent cell. Each of its two layers gives all gates side by side, in torch's order."""

    from_input: Dense
    from_memory: Dense

    @property
    def widths(self) -> tuple[int, int]:
        return self.from_input.widths[0], self.from_memory.widths[0]


class Gru(_Cell):
    """torch's GRU cell. Its two `Dense` layers give the reset, update and new gates."""

    def write(self, graph: NetworkGraph, value: str) -> str:
        op, size = graph.builder.op, self.widths[1]
        old = graph.recall(size)
        given, kept = (
            graph.builder.ops("Split", 3, part, axis=1, num_outputs=3)
            for part in (self.from_input.write(graph, value), self.from_memory.write(graph, old))
        )
        reset, update = (op("Sigmoid", op("Add", given[gate], kept[gate])) for gate in (0, 1))
        fresh = op("Tanh", op("Add", given[2], op("Mul", reset, kept[2])))
        new = op("Add", fresh, op("Mul", update, op("Sub", old, fresh)))
        graph.next_state.append(new)
        return new


class Lstm(_Cell):
    """torch's LSTM cell. Its two `Dense` layers give the input, forget, cell and output gates."""

    def write(self, graph: NetworkGraph, value: str) -> str:
        op, size = graph.builder.op, self.widths[1]
        hidden, cell = graph.recall(size), graph.recall(size)
        gates = op(
            "Add", self.from_input.write(graph, value), self.from_memory.write(graph, hidden)
        )
        admit, forget, fresh, show = graph.builder.ops("Split", 4, gates, axis=1, num_outputs=4)
        admitted = op("Mul", op("Sigmoid", admit), op("Tanh", fresh))
        cell = op("Add", op("Mul", op("Sigmoid", forget), cell), admitted)
        hidden = op("Mul", op("Sigmoid", show), op("Tanh", cell))
        graph.next_state += [hidden, cell]
        return hidden


@dataclass(frozen=True)
class FrameStack(Layer):
    """The last `frames` rows side by side, oldest first, with zeros before an episode's start."""

    width: int
    frames: int

    @property
    def widths(self) -> tuple[int, int]:
        return self.width, self.width * self.frames

    def write(self, graph: NetworkGraph, value: str) -> str:
        width, total = self.widths
        stacked = graph.builder.op("Concat", graph.recall(total - width), value, axis=1)
        graph.next_state.append(graph.builder.columns(stacked, width, total))
        return stacked


@dataclass(frozen=True, eq=False)
class Dueling(Layer):
    """Q-values as a state's value plus each action's advantage over the mean."""

    advantage: Sequence[Layer]
    value: Sequence[Layer]

    @property
    def widths(self) -> tuple[int, int]:
        return chain_widths(self.advantage)

    def write(self, graph: NetworkGraph, value: str) -> str:
        # Sums along a row, and products with one column, round differently in different batches.
        *hidden, last = self.value
        assert isinstance(last, Dense)
        count = self.widths[1]
        centre = Dense(np.eye(count) - 1 / count, np.zeros(count))
        advantages = graph.apply([*self.advantage, centre], value)
        values = graph.apply([*hidden, last.columns([0] * count)], value)
        return graph.builder.op("Add", advantages, values)


@dataclass(frozen=True, eq=False)
class Select(Layer):
    """Puts a row's values in another order: output `i` is input `columns[i]`."""

    columns: np.ndarray

    @property
    def widths(self) -> tuple[int, int]:
        return len(self.columns), len(self.columns)

    def write(self, graph: NetworkGraph, value: str) -> str:
        return graph.builder.op("Gather", value, self.columns, axis=1)


@dataclass(frozen=True, eq=False)
class Conv(Layer):
    """A convolution that keeps the size of its `grid`. Channels come last in a row."""

    kernel: np.ndarray
    """[rows, columns, inputs, outputs]"""
    bias: np.ndarray
    grid: tuple[int, int]

    @property
    def widths(self) -> tuple[int, int]:
        return prod(self.grid) * self.kernel.shape[2], prod(self.grid) * self.kernel.shape[3]

    def write(self, graph: NetworkGraph, value: str) -> str:
        op, kernel = graph.builder.op, np.float32(self.kernel.transpose(3, 2, 0, 1))
        planes = op("Reshape", value, [-1, *self.grid, self.kernel.shape[2]])
        planes = op("Transpose", planes, perm=[0, 3, 1, 2])
        planes = op("Conv", planes, kernel, np.float32(self.bias), auto_pad="SAME_UPPER")
        return op("Flatten", op("Transpose", planes, perm=[0, 2, 3, 1]))


@dataclass(frozen=True)
class ToBounds(Layer):
    """Stretches actions from -1..1 to the scenario's bounds."""

    about_zero: bool = False
    """Stretch them to plus and minus the upper bound instead."""

    def write(self, graph: NetworkGraph, value: str) -> str:
        assert graph.bounds is not None
        low, high = (-graph.bounds[1], graph.bounds[1]) if self.about_zero else graph.bounds
        op = graph.builder.op
        return op("Add", op("Mul", value, (high - low) / 2), (high + low) / 2)


def chain_widths(layers: Sequence[Layer]) -> tuple[int, int]:
    """The widths that `layers` take and give. Raises `ValueError` if they do not connect."""
    sized = [layer.widths for layer in layers if layer.widths]
    for (_, gives), (takes, _) in pairwise(sized):
        if gives != takes:
            raise ValueError(f"a layer gives {gives} values, and the next takes {takes}")
    return sized[0][0], sized[-1][1]


def between(layers: Sequence[Layer], *separators: Layer) -> list[Layer]:
    """`layers` with `separators`, such as an activation, after each but the last."""
    return [each for layer in layers[:-1] for each in (layer, *separators)] + [layers[-1]]
