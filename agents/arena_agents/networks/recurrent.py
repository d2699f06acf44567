"""Memory: the GRU, and running any recurrent step through whole packed episodes."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.autograd.function import once_differentiable

from arena_agents.networks import gru_kernels
from arena_agents.networks.layers import Linear, Owners, Packing, hidden_layers
from arena_agents.networks.products import linear, linear_gradients

LARGE_STEP = 3_000_000
"""From this many multiplications a step, torch's faster products repay the cost of calling it."""


def unroll(
    step: Callable[[Tensor, Tensor], tuple[Tensor, Tensor]],
    inputs: Tensor,
    memory_size: int,
    packing: Packing,
) -> Tensor:
    """The outputs [R, N, ...] of `step`, a function of inputs and memory to output and memory."""
    *moments, padding = inputs.split([*packing.sizes, len(inputs) - sum(packing.sizes)])
    present = None if packing.present is None else packing.present.split(packing.sizes)
    outputs, memory = [], inputs.new_zeros(*moments[0].shape[:2], memory_size)
    for time, moment in enumerate(moments):
        old = memory[: len(moment)]
        output, memory = step(moment, old)
        if present is not None:
            memory = torch.where(present[time][..., None], memory, old)
        outputs.append(output)
    return torch.cat([*outputs, outputs[0].new_zeros(len(padding), *outputs[0].shape[1:])])


class Recurrent(nn.Module):
    """A hidden layer, then a GRU. Its output is also its next memory."""

    def __init__(self, owners: Owners, inputs: int, width: int) -> None:
        super().__init__()
        self.memory_size = width
        self.first = hidden_layers(owners, inputs, width)
        self.from_input = Linear(owners, width, 3 * width)
        self.from_memory = Linear(owners, width, 3 * width)

    def forward(self, inputs: Tensor, memory: Tensor | None, packing: Packing | None) -> Tensor:
        """One step from `memory`, or whole packed episodes from a memory of zeros."""
        drives, width = self.from_input(self.first(inputs)), self.memory_size
        if packing is None:
            assert memory is not None
            return self._step(drives, memory.to(drives.dtype))[0]
        if not drives.is_cpu:
            return unroll(self._step, drives, width, packing)
        if packing.present is not None:  # a keep gate of exactly 1 holds the memory still
            away = torch.zeros_like(drives, dtype=torch.bool)
            away[: len(packing.present), :, width : 2 * width] = ~packing.present[..., None]
            drives = drives.masked_fill(away, 1e9)
        weight, bias = self.from_memory.weight(), self.from_memory.bias()
        starts = np.cumsum([0, *packing.sizes])
        if len(weight) == 1:
            rows, starts = drives.flatten(0, 1), starts * drives.shape[1]
            return _CompiledGru.apply(rows, weight[0], bias[0], starts).unflatten(
                0, drives.shape[:2]
            )
        seats = zip(drives.unbind(1), weight, bias, strict=True)
        return torch.stack([_CompiledGru.apply(*seat, starts) for seat in seats], dim=1)

    def _step(self, drive: Tensor, memory: Tensor) -> tuple[Tensor, Tensor]:
        reset_in, keep_in, new_in = drive.chunk(3, dim=-1)
        reset_old, keep_old, recalled = self.from_memory(memory).chunk(3, dim=-1)
        reset, keep = (reset_in + reset_old).sigmoid_(), (keep_in + keep_old).sigmoid_()
        new = torch.addcmul(new_in, reset, recalled).tanh_()
        output = torch.addcmul(new, keep, memory - new)
        return output, output


class _CompiledGru(torch.autograd.Function):
    """`gru_kernels` as one operation for autograd. Rows after the last step are padding."""

    @staticmethod
    def forward(
        ctx: Any, drives: Tensor, weight: Tensor, bias: Tensor, starts: np.ndarray
    ) -> Tensor:
        (gate_count, width), count = weight.shape, len(starts) - 1
        outputs, memories, news, gates = (
            _blank(len(drives), size, starts[-1]) for size in (width, width, width, gate_count)
        )
        memories[: starts[1]] = 0
        steps, given = gru_kernels.SavedActivations(starts, memories, gates, news), _array(drives)
        ctx.large = starts[-1] * weight.numel() >= LARGE_STEP * count
        if ctx.large:
            matrix, offsets = weight.detach().to(drives.dtype), _array(bias)
            for time, (start, end) in enumerate(pairwise(starts)):
                _multiply(memories[start:end], matrix, gates[start:end])
                gru_kernels.forward(steps, given, None, offsets, outputs, time, time + 1)
        else:
            gru_kernels.forward(steps, given, _array(weight.T), _array(bias), outputs, 0, count)
        ctx.save_for_backward(weight)
        ctx.steps, ctx.dtype = steps, drives.dtype
        return torch.from_numpy(outputs)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, d_outputs: Tensor) -> tuple[Tensor, Tensor, Tensor, None]:
        (weight,), steps, given = ctx.saved_tensors, ctx.steps, _array(d_outputs)
        starts, width = steps.starts, weight.shape[1]
        found = gru_kernels.Gradients(
            _blank(len(given), 3 * width, starts[-1]),
            _blank(len(given), width, starts[-1]),
            *np.zeros((2, starts[1], width), np.float32),
        )
        if ctx.large:
            matrix = weight.T.contiguous().to(ctx.dtype)
            for time, (start, end) in reversed(list(enumerate(pairwise(starts)))):
                gru_kernels.backward(steps, given, None, found, time, time + 1)
                _multiply(found.gates[start:end], matrix, found.through_gates[: end - start])
        else:
            gru_kernels.backward(steps, given, _array(weight), found, 0, len(starts) - 1)
        d_gates, memories = (
            torch.from_numpy(part).to(ctx.dtype) for part in (found.gates, steps.memories)
        )
        d_weight, d_bias = linear_gradients(memories, weight, d_gates)
        d_gates[:, -width:] = torch.from_numpy(found.news)  # the other two gates' are the same
        return d_gates, d_weight, d_bias, None


def _multiply(rows: np.ndarray, weight: Tensor, out: np.ndarray) -> None:
    torch.from_numpy(out).copy_(linear(torch.from_numpy(rows).to(weight.dtype), weight))


def _array(tensor: Tensor) -> np.ndarray:
    return tensor.detach().float().contiguous().numpy()


def _blank(rows: int, width: int, filled: int) -> np.ndarray:
    """An array whose first rows a kernel will fill. The rest are zeros."""
    array = np.empty((rows, width), np.float32)
    array[filled:] = 0
    return array
