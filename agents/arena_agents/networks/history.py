"""What an agent remembers of the others: a running summary that is fixed, not learnt.

The summary is recorded in play and joins the features, so the networks that read it learn from
single steps. That is several times cheaper than a GRU's gradients through time, and it holds for
episodes of any length.
"""

from collections.abc import Set

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from arena.envs.layout import Layout
from arena.policies.base import Inputs, Outputs, Policy
from arena_agents.config import Config
from arena_agents.networks.tallies import MOST_ACTIONS, Tallies
from arena_agents.team import Team

LAGS = 8
PERIODS: tuple[int, ...] = (1, 2, 3, 4, 5)
FADING = 0.95
"""What is left of a sum over past moves after the next move. Standing still leaves all of it."""
PER_AGENT = 2 * (LAGS + sum(PERIODS) + 2)
"""Each axis of each other agent has its traces, its place, and how much it has lately moved."""


def _filters(lags: int, periods: tuple[int, ...]) -> tuple[Tensor, Tensor]:
    """`carry` [T, T] and `entry` [T], for traces' = fade(traces @ carry) + move * entry.

    The traces are the last `lags` moves and then, for each period, the sum of the moves at
    each of its phases. Those still tell a loop of keys after its player is stuck at a wall.
    """
    blocks, entry = [torch.ones(lags - 1).diag(1)], [1.0, *[0.0] * (lags - 1)]
    for period in periods:
        blocks.append(torch.eye(period).roll(1, dims=1))
        entry += [0.3, *[0.0] * (period - 1)]
    return torch.block_diag(*blocks), torch.tensor(entry)


def _places(layout: Layout, obs_size: int) -> tuple[np.ndarray, np.ndarray]:
    """Rows [2 K, O] that read each other agent's x and y, and the column that says if it is seen.

    Places are against the ground wherever the observation shows how the observer moves itself.
    """
    offsets, kinds = layout.readout(obs_size)[0], [slot.kind for slot in layout.slots]
    own = np.zeros((2, obs_size))
    columns, weight, _ = layout.slots[0].readout()
    own[:, columns] = weight.T
    if not columns and "landmark" in kinds:
        own = -offsets[kinds.index("landmark")]
    agents = sorted(layout.agent_slots, key=kinds.__getitem__)  # allies first, as predictions are
    presence = [layout.slots[slot].presence for slot in agents]
    seen = np.repeat([-1 if column is None else column for column in presence], 2)
    return (offsets[agents] + own).reshape(-1, obs_size), seen


def _shows_actions(team: Team) -> bool:
    shown = team.spec.seats[team.seats[0]].shown_action
    return shown is not None and team.spec.action_size <= MOST_ACTIONS


def tracks_agents(team: Team) -> bool:
    """Whether the history is `PER_AGENT` numbers about the movements of each other agent."""
    return not _shows_actions(team) and all(each and each.agent_slots for each in team.layouts)


class Movements(nn.Module):
    """How the others have moved or, without a layout, how each observed number has changed."""

    def __init__(self, team: Team) -> None:
        super().__init__()
        spec = team.spec
        if tracks_agents(team):
            readers = [_places(layout, spec.obs_size) for layout in team.layouts if layout]
            lags, periods = LAGS, PERIODS
        else:
            rows = np.arange(spec.obs_size) == team.varying[:, None]
            readers = [(rows.astype(np.float64), np.full(len(rows), -1))]
            lags, periods = 2, PERIODS[:1]
        carry, entry = _filters(lags, periods)
        self.signals = max(len(seen) for _, seen in readers)
        weight = torch.zeros(len(readers), 2, self.signals, spec.obs_size)
        bias = torch.zeros(weight.shape[:-1])
        for role, (rows, seen) in enumerate(readers):
            weight[role, 0, : len(rows)] = torch.from_numpy(rows)
            weight[role, 1, np.flatnonzero(seen >= 0), seen[seen >= 0]] = 1
            bias[role, 1, np.flatnonzero(seen < 0)] = 1
        roles = torch.zeros(len(spec.seats), len(readers), 1)
        roles[team.seats, team.owners(share=True) if readers[1:] else 0] = 1
        self.weight = nn.Buffer(weight.flatten(0, 2), persistent=False)
        self.bias = nn.Buffer(bias.flatten(), persistent=False)
        self.roles = nn.Buffer(roles, persistent=False)
        self.carry = nn.Buffer(carry, persistent=False)
        self.entry = nn.Buffer(entry, persistent=False)
        fading = (torch.arange(len(entry)) >= lags) * (1 - FADING)
        self.fading = nn.Buffer(fading, persistent=False)
        self.size = self.signals * (len(entry) + 2)
        self.memory_size = self.size + self.signals

    def forward(
        self, obs: Tensor, seat: Tensor, last_action: Tensor, memory: Tensor
    ) -> tuple[Tensor, Tensor]:
        """The summary [B, size] and the next memory."""
        roles, steps = self.roles[seat], len(self.entry)
        read = functional.linear(obs, self.weight, self.bias).unflatten(1, (roles.shape[1], -1))
        place, seen = (part.reshape(-1, 1) for part in (read * roles).sum(dim=1).chunk(2, dim=1))
        seen = (seen > 0).float()
        traces, old_place, bustle, was_seen = memory.reshape(-1, steps + 3).split(
            [steps, 1, 1, 1], 1
        )
        move = (place - old_place) * seen * was_seen
        traces = (traces @ self.carry) * (1 - move.sign().abs() * self.fading) + move * self.entry
        summary = torch.cat([traces, place, torch.lerp(bustle, move.abs(), 1 - FADING)], dim=1)
        kept = torch.cat([summary, seen], dim=1)
        return summary.reshape(-1, self.size), kept.reshape(-1, self.memory_size)


class OracleInput(nn.Module):
    """In place of a history: the co-player's number, one-hot, as an oracle puts it in memory."""

    size = memory_size = 32

    def forward(
        self, obs: Tensor, seat: Tensor, last_action: Tensor, memory: Tensor
    ) -> tuple[Tensor, Tensor]:
        return memory.clone(), memory.clone()


History = Tallies | Movements | OracleInput


def make_history(team: Team, config: Config) -> History | None:
    """The others' actions where the game shows them, and otherwise their movements."""
    if not config.history:
        return OracleInput() if config.oracle else None
    spec = team.spec
    if _shows_actions(team):
        return Tallies(spec.action_size, spec.seats[team.seats[0]].shown_action or 0)
    return Movements(team)


class WithHistory(Policy):
    """A policy in training, whose observations are followed by the summary of its history."""

    def __init__(self, policy: Policy, history: History, device: torch.device) -> None:
        self.name, self.memory_size = policy.name, history.memory_size + policy.memory_size
        self._policy, self._history, self._device = policy, history, device

    @torch.inference_mode()
    def act(
        self, inputs: Inputs, memory: np.ndarray, wanted: Set[str]
    ) -> tuple[Outputs, np.ndarray]:
        size = self._history.memory_size
        given = (inputs.obs, inputs.seat, inputs.last_action, memory[:, :size])
        results = self._history(*(torch.from_numpy(part).to(self._device) for part in given))
        summary, kept = (part.cpu().numpy() for part in results)
        informed = inputs._replace(obs=np.hstack([inputs.obs, summary]))
        outputs, rest = self._policy.act(informed, memory[:, size:], wanted)
        return outputs | {"history": summary}, np.hstack([kept, rest]) if rest.size else kept
