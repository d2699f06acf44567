"""Keeping the clone of a player who mostly waits from getting stuck.

One unlikely move takes a clone to where nothing was recorded. There it may try the same useless
thing for ever, such as a fourth onion in a pot, since the next observation is the same again.
"""

from math import log

import torch
from torch import Tensor, nn

from arena.files import Record
from arena_agents.networks.agent import AgentNetwork
from arena_agents.networks.layers import MASKED
from arena_agents.team import Team

WAITING_SHARE = 1 / 3
"""A player mostly waits if an action that goes nowhere is their commonest, and has this share."""
TRIED_PENALTY = 100.0


class Waiting(Record):
    """How a clone's play departs from its network's. The card holds this."""

    action: int
    sharpness: float
    haste: float


def waiting_action(team: Team, taken: Tensor) -> int | None:
    """The action by which the player who took the actions `taken` mostly waits, if they do."""
    actions, *others = {team.spec.seats[seat].actions for seat in team.seats}
    if others or team.spec.continuous or not any(action.direction for action in actions):
        return None
    count, commonest = map(int, taken.bincount().max(dim=0))
    goes_nowhere = actions[commonest].direction is None and actions[commonest].target is None
    return commonest if goes_nowhere and count >= WAITING_SHARE * len(taken) else None


class WithoutRepeats(nn.Module):
    """Waits as `network` does, prefers its likelier moves, and repeats none that changed nothing.

    Its memory is the last observation's `columns`, and then the actions tried since they changed.
    """

    def __init__(self, network: nn.Module, columns: Tensor, actions: int, waiting: Waiting) -> None:
        super().__init__()
        self.network, self.waiting, self.sizes = network, waiting, [len(columns), actions]
        self.columns, self.ids = nn.Buffer(columns.clone()), nn.Buffer(torch.arange(actions))

    def forward(
        self, obs: Tensor, seat: Tensor, last_action: Tensor, state: Tensor
    ) -> dict[str, Tensor]:
        outputs, seen = self.network(obs, seat), obs.index_select(1, self.columns)
        last_seen, tried = state.split(self.sizes, dim=1)
        unchanged = (seen - last_seen).abs().amax(dim=1, keepdim=True) == 0
        tried = torch.maximum(tried, (last_action[:, None] == self.ids).float()) * unchanged

        logits, waits = outputs["logits"], self.ids == self.waiting.action
        moves = logits.masked_fill(waits, MASKED)
        total = moves.logsumexp(dim=1, keepdim=True)
        shares = (self.waiting.sharpness * moves - TRIED_PENALTY * tried).log_softmax(dim=1)
        logits = torch.where(waits, logits - log(self.waiting.haste), total + shares)
        return outputs | {"logits": logits, "next_state": torch.cat([seen, tried], dim=1)}


def playing_networks(
    agent: AgentNetwork, waiting: Waiting | None
) -> tuple[dict[tuple[int, ...], nn.Module], int]:
    """What to export for a clone, and the size of its memory."""
    if waiting is None:
        return agent.split(), agent.file_memory
    columns, actions = agent.features.kept, agent.team.spec.action_size
    networks: dict[tuple[int, ...], nn.Module] = {
        seats: WithoutRepeats(network, columns, actions, waiting)
        for seats, network in agent.split().items()
    }
    return networks, len(columns) + actions
