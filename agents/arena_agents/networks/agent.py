"""Everything that acts, and so everything that is exported: features, agent model and actor."""

from collections.abc import Set
from copy import deepcopy

import torch
from torch import Tensor, nn

from arena.policies.base import EXPLANATIONS, PREDICTIONS
from arena_agents.config import ACTORS, ENCODERS, MODELS, Config
from arena_agents.networks.actor import Actor
from arena_agents.networks.agent_model import AgentModel
from arena_agents.networks.features import Features
from arena_agents.networks.history import make_history
from arena_agents.networks.layers import Packing, PerSeat
from arena_agents.team import Team


class AgentNetwork(nn.Module):
    def __init__(self, team: Team, config: Config) -> None:
        super().__init__()
        self.team = team
        self.seats = nn.Buffer(torch.tensor(team.seats), persistent=False)
        actor = ACTORS[config.actor]
        whole = actor.whole_observation or ENCODERS[config.encoder].whole_observation
        self.history = make_history(team, config)
        summary = self.history.size if self.history else 0
        self.features = Features(team, config.geometry, actor.needs_slots, whole, summary)
        self.model: AgentModel | None = None
        if config.has_model:
            self.model = MODELS[config.model](team, self.features, config)
        self.latent_scale = config.latent_scale
        self.actor: Actor = actor(team, self.features, config)
        self.model_memory = self.model.encoder.memory_size if self.model else 0
        self.memory_size = self.model_memory + self.actor.memory_size
        self.history_memory = self.history.memory_size if self.history else 0
        self.file_memory = self.history_memory + self.memory_size
        """The size of a policy file's `state`, in which the history's memory comes first."""

    def perceive(self, obs: Tensor) -> Tensor:
        """The features of `obs` [R, N, O], which holds the team's seats in order."""
        return self.features(obs, self.seats.expand(obs.shape[0], -1))

    @torch.no_grad()
    def latent(
        self, features: Tensor, last_action: Tensor, packing: Packing | None = None
    ) -> Tensor:
        """z [R, N, Z] as the policy takes it: scaled, with no gradient. Z is 0 without a model."""
        if self.model is None:
            return features[..., :0]
        return self.latent_scale * self.model(features, last_action, packing=packing).latent

    def forward(
        self,
        features: Tensor,
        last_action: Tensor | None,
        memory: Tensor,
        wanted: Set[str],
        held: Tensor | None = None,
    ) -> dict[str, Tensor]:
        """One step, with outputs [R, N, ...] under a policy file's names."""
        outputs, memories, latent = {}, [], features[..., :0]
        if self.model is not None:
            latent, _, hidden = self.model(features, last_action, memory[..., : self.model_memory])
            outputs["latent"] = latent
            memories += [hidden] if self.model_memory else []
            if wanted & PREDICTIONS:
                outputs |= self.model.predict(latent)
            latent = self.latent_scale * latent
        outputs |= self.actor(features, latent, memory[..., self.model_memory :], held=held)
        memories += [outputs["next_state"]] if self.actor.memory_size else []
        if memories:
            outputs["next_state"] = torch.cat(memories, dim=-1) if memories[1:] else memories[0]
        unwanted = {"raw"} | (EXPLANATIONS - wanted)
        return {name: value for name, value in outputs.items() if name not in unwanted}

    def groups(self) -> list[list[int]]:
        """Each set of seats that share all weights, as places among the team's seats."""
        parts = [part for part in self.modules() if isinstance(part, PerSeat) and any(part.owners)]
        groups: dict[tuple[int, ...], list[int]] = {}
        for place in range(len(self.team.seats)):
            groups.setdefault(tuple(part.owners[place] for part in parts), []).append(place)
        return list(groups.values())

    def split(self) -> dict[tuple[int, ...], nn.Module]:
        """For export: a network over rows [B, ...] for each of the `groups`, by its seats."""
        if self.actor.talks:
            return {tuple(self.team.seats): _WholeTeam(self)}
        kind = _Remembering if self.file_memory else _Memoryless
        return {
            tuple(self.team.seats[place] for place in places): kind(self, places[0])
            for places in self.groups()
        }


class _WholeTeam(nn.Module):
    """A copy of an agent whose seats talk, over tensors [B, N, ...]."""

    def __init__(self, agent: AgentNetwork) -> None:
        super().__init__()
        self.agent = deepcopy(agent).cpu().eval()

    def forward(self, obs: Tensor, held: Tensor) -> dict[str, Tensor]:
        return self.agent(self.agent.perceive(obs), None, obs[..., :0], EXPLANATIONS, held)


class _OneSeat(nn.Module):
    """A copy of an agent with the weights of one of its seats alone."""

    def __init__(self, agent: AgentNetwork, place: int) -> None:
        super().__init__()
        self.agent = deepcopy(agent).cpu().eval()
        for part in list(self.agent.modules()):
            if isinstance(part, PerSeat):
                part.narrow(place if any(part.owners) else 0)

    def step(
        self, obs: Tensor, seat: Tensor, last_action: Tensor | None, state: Tensor
    ) -> dict[str, Tensor]:
        if obs.shape[1] != self.agent.team.spec.obs_size:  # one number alone would be broadcast
            raise ValueError("Observations must be padded to the widest seat's.")
        if history := self.agent.history:
            kept, state = state.split([history.memory_size, self.agent.memory_size], dim=1)
            summary, kept = history(obs, seat, last_action, kept)
            obs = torch.cat([obs, summary], dim=1)
        features = self.agent.features(obs[:, None], seat[:, None])
        last_action = None if last_action is None else last_action[:, None]
        outputs = self.agent(features, last_action, state[:, None], EXPLANATIONS)
        outputs = {name: value.squeeze(1) for name, value in outputs.items()}
        if history:
            outputs["history"] = summary
            rest = outputs.get("next_state")
            outputs["next_state"] = kept if rest is None else torch.cat([kept, rest], dim=1)
        return outputs


class _Memoryless(_OneSeat):
    def forward(self, obs: Tensor, seat: Tensor) -> dict[str, Tensor]:
        return self.step(obs, seat, None, obs[:, :0])


class _Remembering(_OneSeat):
    def forward(
        self, obs: Tensor, seat: Tensor, last_action: Tensor, state: Tensor
    ) -> dict[str, Tensor]:
        return self.step(obs, seat, last_action, state)
