"""ATOM's equations as the paper writes them, one agent at a time. Ours is held to them."""

import torch
from torch import nn


class LiteralAtom(nn.Module):
    """One agent's actor. `pieces` [M, P] says which feature goes where in each entity's piece."""

    def __init__(self, pieces, feature_size, action_size, config):
        super().__init__()
        (slots, piece), entity, width = pieces.shape, config.entity_size, config.width
        self.pieces = pieces
        self.encoder = nn.Sequential(nn.Linear(piece, entity), nn.ReLU())
        self.shared = nn.Linear(entity, entity, bias=False)
        self.scorer = _mlp(2 * entity, config.scorer_size, 1)
        self.folder = _mlp(slots * slots, entity, slots)
        self.policy = _mlp(feature_size + entity, width, width, action_size)

    def forward(self, features):
        """The action [R, A] in [-1, 1], h [R, M] and H [R, M, M], from `features` [R, F]."""
        padded = nn.functional.pad(features, (0, 1))
        entities = self.encoder(padded[:, self.pieces])
        projected, slots = self.shared(entities), len(self.pieces)
        watchers = projected[:, :, None].expand(-1, -1, slots, -1)
        watched = projected[:, None].expand(-1, slots, -1, -1)
        beliefs = self.scorer(torch.cat([watchers, watched], dim=-1)).squeeze(-1).softmax(dim=-1)
        attention = self.folder(beliefs.flatten(1)).softmax(dim=-1)
        summary = (attention[..., None] * entities).sum(dim=1)
        return self.policy(torch.cat([features, summary], dim=-1)).tanh(), attention, beliefs


def _mlp(*sizes):
    layers = [nn.Linear(sizes[0], sizes[1])]
    for index in range(2, len(sizes)):
        layers += [nn.ReLU(), nn.Linear(sizes[index - 1], sizes[index])]
    return nn.Sequential(*layers)


@torch.no_grad()
def literal_twins(agent, config):
    """A new literal actor for each seat of `agent`, which is given their weights."""
    atom, actor = agent.actor.atom, agent.actor
    pieces = atom.table()[0].unflatten(0, (-1, atom.slots)).T
    twins = nn.ModuleList()
    for seat in range(len(agent.team.seats)):
        twin = LiteralAtom(pieces, agent.features.size, agent.team.spec.action_size, config)
        twins.append(twin)
        for ours, theirs in [
            (atom.encoder, twin.encoder[0]),
            (atom.fold_in, twin.folder[0]),
            (atom.fold_out, twin.folder[2]),
            (actor.body.layers[0], twin.policy[0]),
            (actor.body.layers[2], twin.policy[2]),
            (actor.head, twin.policy[4]),
        ]:
            ours.weight.copies[seat], ours.bias.copies[seat] = theirs.weight, theirs.bias
        first = twin.scorer[0]
        atom.halves.weight.copies[seat] = torch.cat(first.weight.chunk(2, 1)) @ twin.shared.weight
        atom.halves.bias.copies[seat] = torch.cat([first.bias, torch.zeros_like(first.bias)])
        atom.scorer.copies[seat] = twin.scorer[2].weight[0]  # softmax ignores the bias
    return twins
