"""The GRU, for one step or for whole packed episodes."""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.autograd.function import once_differentiable

from arena_agents.networks.layers import Linear, Owners, Packing, hidden_layers, project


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
        drives = self.from_input(self.first(inputs))
        weight, bias = self.from_memory.weight(), self.from_memory.bias()
        if packing is None:
            assert memory is not None
            return _step(drives, memory.to(drives.dtype), weight, bias).output
        if packing.present is not None:  # a keep gate of exactly 1 holds the memory still
            away, width = torch.zeros_like(drives, dtype=torch.bool), self.memory_size
            away[: len(packing.present), :, width : 2 * width] = ~packing.present[..., None]
            drives = drives.masked_fill(away, torch.inf)
        return _Unroll.apply(drives, weight.to(drives.dtype), bias.to(drives.dtype), packing.sizes)


class _Cell(NamedTuple):
    """A step's output, and what its gradient needs. Each is [R, N, W]."""

    output: Tensor
    memory: Tensor
    reset: Tensor
    keep: Tensor
    recalled: Tensor
    new: Tensor
    change: Tensor


def _step(drive: Tensor, memory: Tensor, weight: Tensor, bias: Tensor) -> _Cell:
    reset_in, keep_in, new_in = drive.chunk(3, dim=-1)
    reset_old, keep_old, recalled = project(memory, weight, bias).chunk(3, dim=-1)
    reset, keep = (reset_in + reset_old).sigmoid_(), (keep_in + keep_old).sigmoid_()
    new = torch.addcmul(new_in, reset, recalled).tanh_()
    change = memory - new
    return _Cell(torch.addcmul(new, keep, change), memory, reset, keep, recalled, new, change)


class _Unroll(torch.autograd.Function):
    """Backpropagation through time, by hand.

    Autograd would glue the gates' gradients together and add up the weight's at every step.
    Here they are written in place, and the weight's is one product at the end.
    """

    @staticmethod
    def forward(ctx: Any, drives: Tensor, weight: Tensor, bias: Tensor, sizes: list[int]) -> Tensor:
        *steps, padding = drives.split([*sizes, len(drives) - sum(sizes)])
        width = weight.shape[-1]
        cells, memory = [], drives.new_zeros(sizes[0], drives.shape[1], width)
        for drive in steps:
            cells.append(_step(drive, memory[: len(drive)], weight, bias))
            memory = cells[-1].output
        ctx.save_for_backward(weight)
        ctx.cells, ctx.blank = cells, padding.new_zeros(*padding.shape[:2], width)
        return torch.cat([*(cell.output for cell in cells), ctx.blank])

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, d_outputs: Tensor) -> tuple[Tensor, Tensor, Tensor, None]:
        (weight,), cells, aten = ctx.saved_tensors, ctx.cells, torch.ops.aten
        copies, gates, width = weight.shape
        d_gates = d_outputs.new_empty(*d_outputs.shape[:2], gates)
        d_news, d_outputs = torch.empty_like(d_outputs), d_outputs.clone()
        end = len(d_outputs) - len(ctx.blank)
        d_gates[end:], d_news[end:] = 0, 0
        d_memory, no_bias = d_outputs[:0], weight.new_zeros(copies, width)
        for cell in reversed(cells):
            rows, end = slice(end - len(cell.new), end), end - len(cell.new)
            d_output, d_new = d_outputs[rows], d_news[rows]
            d_reset, d_keep, d_recalled = d_gates[rows].chunk(3, dim=-1)
            d_output[: len(d_memory)].add_(d_memory)
            d_memory = d_output * cell.keep
            aten.tanh_backward(d_output - d_memory, cell.new, grad_input=d_new)
            aten.sigmoid_backward(d_output * cell.change, cell.keep, grad_input=d_keep)
            aten.sigmoid_backward(d_new * cell.recalled, cell.reset, grad_input=d_reset)
            torch.mul(d_new, cell.reset, out=d_recalled)
            if end:  # the first memory is a constant
                d_memory += project(d_gates[rows], weight.mT, no_bias)

        memories = torch.cat([*(cell.memory for cell in cells), ctx.blank])
        by_copy, memories = d_gates.view(-1, copies, gates), memories.reshape(-1, copies, width)
        d_weight = torch.stack([by_copy[:, at].T @ memories[:, at] for at in range(copies)])
        d_bias = by_copy.sum(dim=0)
        d_gates[..., -width:] = d_news  # the drives share the other two gates' gradients
        return d_gates, d_weight, d_bias, None
