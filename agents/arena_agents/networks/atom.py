"""ATOM's attention over observed entities (Chen, Attentional Opponent Modelling).

e_k  = relu(encoder(x_k))                         an embedding of each entity's piece x_k
H_kl = softmax over l of scorer([W e_k, W e_l])   what entity k is believed to attend to
h    = softmax(folder(H))                         what the agent itself attends to
z    = sum over k of h_k e_k
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from arena.files import Record
from arena_agents.config import Config, Width
from arena_agents.networks.actor import ActorInputs, MlpActor
from arena_agents.networks.features import Features
from arena_agents.networks.layers import MASKED, Linear, SeatWeights
from arena_agents.team import Team


class AtomSettings(Record):
    entity_size: Width = 32
    """ATOM: the size of an entity's embedding."""
    scorer_size: Width = 8
    """ATOM: hidden units of the network that scores pairs of entities."""


class Attended(NamedTuple):
    summary: Tensor
    """z, [R, N, E]."""
    attention: Tensor
    """h, [R, N, M]."""
    beliefs: Tensor
    """H, [R, N, M, M]."""


def piece_table(team: Team, features: Features) -> Tensor:
    """int64 [roles, M, P]: the feature in each column of each entity's piece.

    Each kind of entity has columns of its own, or an ally and a landmark would look the same.
    Padding points one past the last feature.
    """
    slots = [
        (role, index, (slot.kind, slot.label), features.columns(layout, index))
        for role, layout in enumerate(team.layouts)
        if layout is not None
        for index, slot in enumerate(layout.slots)
    ]
    widths: dict[tuple[str, str], int] = defaultdict(int)
    for _, _, kind, columns in slots:
        widths[kind] = max(widths[kind], len(columns))
    starts = dict(zip(widths, accumulate(widths.values(), initial=0), strict=False))
    table = torch.full((len(team.roles), features.slots, sum(widths.values())), features.size)
    for role, index, kind, columns in slots:
        table[role, index, starts[kind] : starts[kind] + len(columns)] = torch.tensor(columns)
    return table


class Atom(nn.Module):
    """Inside, tensors are [G, ..., C]: one group per copy of the weights, and the batch last.

    The axes of entities are short. With them last, the same arithmetic is several times slower.
    """

    def __init__(self, team: Team, features: Features, config: Config) -> None:
        super().__init__()
        owners, settings = team.owners(config.share), config.read(AtomSettings)
        entity, scorer = settings.entity_size, settings.scorer_size
        table = piece_table(team, features)
        self.slots, self.first_slot = features.slots, features.obs_size
        self.table = SeatWeights(table.mT.flatten(1), team.owners(share=True), trained=False)
        self.encoder = Linear(owners, table.shape[-1], entity, gain=2**0.5)
        # W and the scorer's first layer are both linear, so together they are one projection of
        # e_k plus another of e_l. No pair of embeddings is ever built.
        self.halves = Linear(owners, entity, 2 * scorer)
        self.scorer = SeatWeights(torch.randn(max(owners) + 1, scorer) / scorer**0.5, owners)
        self.fold_in = Linear(owners, self.slots**2, entity, gain=2**0.5)
        self.fold_out = Linear(owners, entity, self.slots)

    def forward(self, features: Tensor) -> Attended:
        """From `features` [R, N, F]. Empty slots neither give nor get any weight."""
        rows, seats, size = features.shape
        groups, slots = len(self.scorer()), self.slots
        columns = features.reshape(-1, groups, size).permute(1, 2, 0)
        columns = functional.pad(columns, (0, 0, 0, 1)).contiguous()
        filled = columns[:, self.first_slot : self.first_slot + slots]
        penalty = (1 - filled) * MASKED

        wanted = self.table() + (size + 1) * torch.arange(groups, device=features.device)[:, None]
        pieces = columns.flatten(0, 1).index_select(0, wanted.flatten())
        entities = _apply(self.encoder, pieces.unflatten(0, (groups, -1, slots))).relu()
        watcher, watched = _apply(self.halves, entities).chunk(2, dim=1)
        pairs = torch.relu(watcher[:, :, :, None] + watched[:, :, None])
        scores = (pairs * self.scorer().to(pairs.dtype)[..., None, None, None]).sum(dim=1)
        beliefs = (scores + penalty[:, None]).softmax(dim=2) * filled[:, :, None]
        folded = _apply(self.fold_out, _apply(self.fold_in, beliefs.flatten(1, 2)).relu())
        attention = (folded + penalty).softmax(dim=1)
        summary = (entities * attention[:, None]).sum(dim=2)
        return Attended._make(
            part.movedim(-1, 0).reshape(rows, seats, *part.shape[1:-1])
            for part in (summary, attention, beliefs)
        )


def _apply(layer: Linear, columns: Tensor) -> Tensor:
    """A layer along axis 1 of [G, in, ...]."""
    flat = torch.baddbmm(layer.bias()[..., None], layer.weight(), columns.flatten(2))
    return flat.unflatten(2, columns.shape[2:])


class AtomActor(MlpActor):
    """Two hidden layers over the features and ATOM's summary of the entities."""

    Settings = AtomSettings
    needs_slots = True

    @classmethod
    def conflicts(cls, team: Team, config: Config) -> Iterator[str]:
        if None in team.layouts:
            yield "ATOM attends to entities, but this environment gives no entity layout; try mappo"

    def build(self, team: Team, features: Features, config: Config) -> None:
        self.atom = Atom(team, features, config)
        self.input_size += config.read(AtomSettings).entity_size
        super().build(team, features, config)

    def decide(self, inputs: ActorInputs) -> dict[str, Tensor]:
        summary, attention, beliefs = self.atom(inputs.features)
        return super().decide(inputs.joined(summary)) | {"attention": attention, "beliefs": beliefs}
