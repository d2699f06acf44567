"""From a raw observation to a network's input. This is part of every exported graph."""

from math import prod

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from arena.envs.layout import Layout
from arena_agents.networks.layers import SeatWeights, project
from arena_agents.team import Team

# An entity counts as close within this share of the typical distance between entities.
CLOSE = 0.2


def _slot_readout(layout: Layout | None, slots: int, obs_size: int) -> tuple[Tensor, Tensor]:
    """The weight [3 * M, O] and bias that read every slot's presence, then its x and y offsets."""
    weight, bias = torch.zeros(3, slots, obs_size), torch.zeros(3, slots)
    if layout is not None:
        for whole, offsets in zip((weight, bias), layout.readout(obs_size), strict=True):
            whole[1:, : len(layout.slots)] = torch.from_numpy(offsets).transpose(0, 1)
        for index, slot in enumerate(layout.slots):
            if slot.presence is None:
                bias[0, index] = 1
            else:
                weight[0, index, slot.presence] = 1
    return weight.flatten(0, 1), bias.flatten()


class Features(nn.Module):
    """The scaled observation, then planes of one number per slot, then the seat as one-hot.

    Of the observation it keeps only the values that can change, where the game declares them.

    The first plane says which slots are filled. With `geometry`, the others give each entity's
    closeness and heading, and its offset where the observation has only absolute positions.
    A small network takes millions of steps to work these out for itself.
    """

    def __init__(
        self, team: Team, geometry: bool, planes: bool, whole: bool, history: int = 0
    ) -> None:
        """`planes` asks for the first plane even without `geometry`, and `whole` for all values.

        `history` is the size of a summary that follows each observation, and ends the features.
        """
        super().__init__()
        spec, layouts = team.spec, [layout for layout in team.layouts if layout]
        kept = np.arange(spec.obs_size) if whole else team.varying
        self.kept = nn.Buffer(torch.from_numpy(kept), persistent=False)
        self.obs_size, self.seat_count = len(kept), int(spec.seat_inputs.max()) + 1
        shape = spec.seats[team.seats[0]].obs_shape if whole else None
        self.grid_size = prod(shape) if shape else 0
        self.grid_planes = prod(shape[2:]) if shape else 1
        self.slots = max(len(layout.slots) for layout in layouts) if layouts else 0
        self.planes = int(planes)
        if geometry and layouts:
            self.planes = 4 if all(layout.relative for layout in layouts) else 6
        self.size = self.obs_size + self.planes * self.slots + self.seat_count + history
        self.history_size = history
        if history:
            self.history_scale = nn.Buffer(torch.ones(history))

        owners = team.owners(share=True)
        readouts = [_slot_readout(layout, self.slots, spec.obs_size) for layout in team.layouts]
        weights = torch.stack([weight[:, kept] for weight, _ in readouts])
        self.weight = SeatWeights(weights, owners, trained=False)
        self.bias = SeatWeights(torch.stack([bias for _, bias in readouts]), owners, trained=False)
        self.obs_scale = nn.Buffer(torch.ones(self.obs_size))
        self.typical_distance = nn.Buffer(torch.ones(()))
        self.one_hot = nn.Buffer(torch.eye(self.seat_count), persistent=False)

    def calibrate(self, obs: Tensor) -> None:
        """Fix the scales, once, from sample observations [R, N, O]."""
        if self.history_size:
            obs, summary = obs.tensor_split([-self.history_size], dim=-1)
            sizes = summary[summary.any(dim=-1)].square().mean(dim=0).sqrt().nan_to_num()
            self.history_scale.copy_(0.5 / sizes.clamp(min=max(1e-3, float(sizes.median()) / 2)))
        obs = self._keep(obs)
        self.obs_scale.copy_(shrinking_scale(obs))
        if self.grid_size:  # a convolution must find a thing the same wherever it is
            cells = obs[..., : self.grid_size].unflatten(-1, (-1, self.grid_planes))
            largest = cells.abs().flatten(0, -2).amax(dim=0).clamp(min=1)
            self.obs_scale[: self.grid_size] = (1 / largest).repeat(cells.shape[-2])
        _, x, y = self._read_slots(obs)
        if (distances := torch.hypot(x, y)).any():
            self.typical_distance.copy_(distances[distances > 0].mean())

    def _keep(self, obs: Tensor) -> Tensor:
        """Training cuts observations down before it stores them. A policy file gets them whole."""
        return obs if obs.shape[-1] == self.obs_size else obs.index_select(-1, self.kept)

    def _read_slots(self, obs: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        presence, x, y = project(obs, self.weight(), self.bias()).tensor_split(3, dim=-1)
        filled = (presence > 0).to(obs.dtype)
        return filled, x * filled, y * filled

    def forward(self, obs: Tensor, seat: Tensor) -> Tensor:
        """[R, N, size] from `obs` [R, N, O] and `seat` [R, N]. Call it outside autocast."""
        last = [functional.embedding(seat, self.one_hot)]
        if self.history_size:
            obs, summary = obs.split([obs.shape[-1] - self.history_size, self.history_size], -1)
            last.append(summary * self.history_scale)
        obs = self._keep(obs)
        parts = [obs * self.obs_scale]
        if self.planes:
            filled, x, y = self._read_slots(obs)
            parts.append(filled)
        if self.planes > 1:
            close = CLOSE * self.typical_distance
            shrink = filled / (torch.sqrt(x * x + y * y) + close)
            parts += [2 * close * shrink, x * shrink, y * shrink]
        if self.planes > 4:
            parts += [x / self.typical_distance, y / self.typical_distance]
        return torch.cat(parts + last, dim=-1)

    def columns(self, layout: Layout, slot: int) -> list[int]:
        """The features that describe one slot."""
        planes = [self.obs_size + plane * self.slots + slot for plane in range(self.planes)]
        return [*planes, *np.searchsorted(self.kept.tolist(), layout.slots[slot].columns).tolist()]

    def presence_columns(self, slots: list[int]) -> Tensor:
        """int64 [len(slots)]: the features that say whether each slot is filled."""
        return self.obs_size + torch.tensor(slots, dtype=torch.int64)

    def heading_columns(self, slots: list[int]) -> Tensor:
        """int64 [2, len(slots)]: the features that hold the x and y of each slot's heading."""
        planes = torch.tensor([[2], [3]])
        return self.presence_columns(slots) + planes * self.slots


def shrinking_scale(samples: Tensor) -> Tensor:
    """A factor per column that brings large ones to unit size and leaves the rest alone."""
    return 1 / samples.flatten(0, -2).square().mean(dim=0).sqrt().clamp(min=1)
