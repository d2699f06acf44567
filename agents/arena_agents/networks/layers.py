"""Layers whose weights are shared by all seats, by the seats of a role, or by none."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from arena_agents.networks.products import linear

MASKED = -1e9
"""A logit or score that rules its choice out."""

Owners = Sequence[int]
"""For each seat, the index of the copy of the weights that it uses."""


class Packing(NamedTuple):
    """How R rows hold whole episodes: in time order, longest first."""

    sizes: list[int]
    """The number of rows at each step. Any rows after those are padding."""
    present: Tensor | None = None
    """bool [R, N], if any seat joins late. A seat's memory stands still while it is away."""


def round_size(rows: int) -> int:
    """`rows` raised to one of 16 sizes to a doubling, and to at least 8.

    A CPU compiles its bfloat16 products anew for each shape, and keeps them. Where episodes vary
    in length, that would cost more than the products themselves.
    """
    step = max(8, 1 << max(0, rows.bit_length() - 5))
    return -(-rows // step) * step


class PerSeat(nn.Module):
    """Copies of something, each used by one or more seats."""

    copies: Any

    def __init__(self, owners: Owners) -> None:
        super().__init__()
        self.owners = list(owners)

    def narrow(self, seat: int) -> None:
        """Forget all copies but that of `seat`."""
        raise NotImplementedError


class SeatWeights(PerSeat):
    """Copies of a tensor, [copies, ...]."""

    def __init__(self, copies: Tensor, owners: Owners, trained: bool = True) -> None:
        super().__init__(owners)
        self.copies = nn.Parameter(copies) if trained else nn.Buffer(copies)

    def forward(self) -> Tensor:
        """[N, ...], or [1, ...] if all seats use the same copy."""
        if self.copies.shape[0] in (1, len(self.owners)):
            return self.copies
        return self.copies[self.owners]

    def narrow(self, seat: int) -> None:
        self.copies.data = self.copies.data[self.owners[seat]][None].clone()
        self.owners = [0]


class SeatModules(PerSeat):
    """Copies of a plain module, which takes and gives rows [B, ...] and knows nothing of seats."""

    def __init__(self, make: Callable[[], nn.Module], owners: Owners) -> None:
        super().__init__(owners)
        self.copies = nn.ModuleList(make() for _ in range(max(owners) + 1))

    def forward(self, *inputs: Tensor) -> Any:
        """Tensors [R, N, ...] in, and one such tensor or a tuple of them out."""
        if len(self.copies) == 1:
            outputs = self.copies[0](*(part.flatten(0, 1) for part in inputs))
            return _map(lambda rows: rows.unflatten(0, inputs[0].shape[:2]), outputs)
        by_seat = (
            self.copies[owner](*(part[:, seat] for part in inputs))
            for seat, owner in enumerate(self.owners)
        )
        return _map(lambda *seats: torch.stack(seats, dim=1), *by_seat)

    def narrow(self, seat: int) -> None:
        self.copies, self.owners = nn.ModuleList([self.copies[self.owners[seat]]]), [0]


def _map(function: Callable[..., Tensor], first: Any, *others: Any) -> Any:
    """`function` of some tensors, or of those at each place of some tuples."""
    if isinstance(first, Tensor):
        return function(first, *others)
    return tuple(map(function, first, *others))


def project(inputs: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    """[R, N or 1, in] times `weight` [N or 1, out, in], plus `bias` [N or 1, out]."""
    if weight.shape[0] == 1:
        flat = linear(inputs.flatten(0, -2), weight.squeeze(0), bias.squeeze(0))
        return flat.unflatten(0, inputs.shape[:-1])
    by_seat = inputs.transpose(0, 1).expand(len(weight), -1, -1)
    return torch.baddbmm(bias.unsqueeze(1), by_seat, weight.mT).transpose(0, 1)


class Linear(nn.Module):
    def __init__(self, owners: Owners, inputs: int, outputs: int, gain: float = 1.0) -> None:
        super().__init__()
        weight = torch.empty(max(owners) + 1, outputs, inputs)
        for copy in weight:
            nn.init.orthogonal_(copy, gain)
        self.weight = SeatWeights(weight, owners)
        self.bias = SeatWeights(torch.zeros(weight.shape[:2]), owners)

    def forward(self, inputs: Tensor) -> Tensor:
        return project(inputs, self.weight(), self.bias())


class Head(Linear):
    """A last layer. It stays in float32, as bfloat16 would round away small differences."""

    def forward(self, inputs: Tensor) -> Tensor:
        if inputs.dtype == torch.float32 and not torch.is_autocast_enabled(inputs.device.type):
            return super().forward(inputs)
        with torch.autocast(inputs.device.type, enabled=False):
            return super().forward(inputs.float())


def hidden_layers(owners: Owners, *sizes: int) -> nn.Sequential:
    """Linear layers through `sizes`, each followed by a ReLU."""
    layers: list[nn.Module] = []
    for inputs, outputs in pairwise(sizes):
        layers += [Linear(owners, inputs, outputs, gain=2**0.5), nn.ReLU()]
    return nn.Sequential(*layers)


class Feedforward(nn.Module):
    """Hidden layers, with the signature of `Recurrent`."""

    memory_size = 0

    def __init__(self, owners: Owners, inputs: int, width: int, depth: int = 2) -> None:
        super().__init__()
        self.layers = hidden_layers(owners, inputs, *[width] * depth)

    def forward(self, inputs: Tensor, memory: Tensor | None, packing: Packing | None) -> Tensor:
        return self.layers(inputs)


class RunningStatistics(nn.Module):
    """A running mean and standard deviation that forget old batches."""

    DECAY = 0.98

    def __init__(self) -> None:
        super().__init__()
        self.weight = nn.Buffer(torch.zeros(()))
        self.mean = nn.Buffer(torch.zeros(()))
        self.variance = nn.Buffer(torch.ones(()))

    def update(self, values: Tensor) -> None:
        self.weight.mul_(self.DECAY).add_(1)
        share, shift = 1 / self.weight, values.mean() - self.mean
        self.variance.lerp_(values.var(correction=0) + (1 - share) * shift**2, share)
        self.mean.add_(share * shift)

    @property
    def scale(self) -> Tensor:
        return self.variance.sqrt().clamp(min=1e-2)

    def standardise(self, values: Tensor) -> Tensor:
        return (values - self.mean) / self.scale

    def restore(self, values: Tensor) -> Tensor:
        return values * self.scale + self.mean
