"""Fitting a network to recorded decisions, and measuring it on others."""

from collections.abc import Callable
from copy import deepcopy
from typing import Annotated, NamedTuple

import torch
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt
from torch import Tensor
from torch.nn import functional

from arena.errors import ArenaError
from arena.files import Record
from arena_agents.learners import losses
from arena_agents.learners.base import frozen_copy, track
from arena_agents.networks.agent import AgentNetwork

CHECK_EVERY = 50
"""Gradient steps between looks at the loss on the decisions that say when to stop."""
PATIENCE = 10
"""Training stops after this many looks with no gain."""
AVERAGING = 0.02
"""The clone's weights follow the trained ones at this rate, which smooths out the last batches."""
MEASURED_ROWS = 4096
GRID_DROPOUT = 0.2


class CloneSettings(Record):
    """How a clone is fitted to the recorded decisions."""

    held_out: Annotated[float, Field(gt=0, le=0.25)] = 0.1
    """The share of play that measures the clone. As much again decides when to stop."""
    updates: PositiveInt = 20_000
    """The most gradient steps."""
    batch_size: Annotated[int, Field(ge=1, le=65_536)] = 256
    """Decisions for each seat in a gradient step."""
    learning_rate: PositiveFloat = 3e-3
    """Adam's step size."""
    weight_decay: NonNegativeFloat = 0.05
    """How strongly weights shrink, against learning the recordings by heart."""
    dropout: Annotated[float, Field(ge=0, lt=1)] | None = None
    """The share of inputs hidden in each gradient step. Unset, 0.2 on a grid and otherwise 0."""
    sharpness: Annotated[float, Field(ge=1, le=100)] = 3.0
    """For a player who mostly waits: how much more the clone prefers their likelier moves."""
    haste: Annotated[float, Field(ge=1, le=100)] = 1.0
    """For the same player: what the clone's odds of waiting are divided by."""
    credit: str = ""
    """Whose play this is, for the file's card."""


class CloningExamples(NamedTuple):
    obs: Tensor
    legal: Tensor
    actions: Tensor
    role: Tensor
    """int64: the index among the team's roles."""

    def take(self, rows: Tensor) -> "CloningExamples":
        return CloningExamples._make(part[rows] for part in self)


class Fitting:
    """Trains `agent` on the examples `taught`.

    Any seat of a role learns from the decisions of all, so a person's clone can sit anywhere.
    """

    def __init__(
        self, agent: AgentNetwork, taught: CloningExamples, settings: CloneSettings
    ) -> None:
        self.agent, self.taught, self.settings = agent, taught, settings
        self._roles = torch.tensor(agent.team.owners(share=True))
        self._by_seat = [(taught.role == role).nonzero()[:, 0] for role in self._roles]
        self._seat = agent.team.spec.seats[agent.team.seats[0]]
        self._dropout = settings.dropout
        if self._dropout is None:
            self._dropout = GRID_DROPOUT if self._seat.obs_shape else 0.0
        agent.features.calibrate(self._draw(MEASURED_ROWS).obs)
        self._adam = torch.optim.AdamW(
            agent.parameters(),
            settings.learning_rate,
            weight_decay=settings.weight_decay,
            fused=True,
        )

    def fit(self, watched: CloningExamples, report: Callable[[float], None]) -> None:
        """End with the running average of the weights from when it predicted `watched` best."""
        average, best, least, best_at = frozen_copy(self.agent).eval(), {}, torch.inf, 0
        for update in range(1, self.settings.updates + 1):
            batch = self._draw(self.settings.batch_size)
            features = functional.dropout(self.agent.perceive(batch.obs), self._dropout or 0)
            self._adam.zero_grad()
            _surprise(_choices(self.agent, features, batch.legal), batch).backward()
            self._adam.step()
            track(average, self.agent, max(AVERAGING, 1 / update))
            if update % CHECK_EVERY and update < self.settings.updates:
                continue
            if (loss := float(_surprise(self._predict(average, watched), watched))) < least:
                best, least, best_at = deepcopy(average.state_dict()), loss, update
                report(loss)
            elif update - best_at >= PATIENCE * CHECK_EVERY:
                break
        if not best:
            raise ArenaError("Cloning diverged: the loss is not finite. Try a lower learning_rate.")
        self.agent.load_state_dict(best)

    def measure(self, tested: CloningExamples) -> list[float]:
        """The accuracy of the agent and of a guess that sees no observation; then their losses."""
        actions = tested.actions
        if actions.is_floating_point():
            spread, mean = torch.std_mean(self.taught.actions, dim=0)
            blind = torch.cat([mean, spread]).expand(len(actions), -1)
        else:
            blind = losses.distribution({"logits": (self._counts() + 1).log()}, tested.legal)
        both = self._predict(self.agent.eval(), tested), blind
        if actions.is_floating_point():
            errors = [((each.chunk(2, -1)[0] - actions) ** 2 * tested.legal).sum() for each in both]
            accuracies = [1 - error / errors[1].clamp(min=1e-12) for error in errors]
        else:
            accuracies = [(each.argmax(-1) == actions).float().mean() for each in both]
        return [*map(float, accuracies), *(float(_surprise(each, tested)) for each in both)]

    def _draw(self, count: int) -> CloningExamples:
        """[count, N, ...]."""
        drawn = [rows[torch.randint(len(rows), (count,))] for rows in self._by_seat]
        return self.taught.take(torch.stack(drawn, dim=1))

    @torch.no_grad()
    def _predict(self, agent: AgentNetwork, examples: CloningExamples) -> Tensor:
        """The distribution for each example, from the first seat of its role."""
        parts = []
        for rows in torch.arange(len(examples.obs)).split(MEASURED_ROWS):
            grid = examples.take(rows[:, None].expand(-1, len(self._roles)))
            seats = (grid.role == self._roles).int().argmax(dim=1)
            choices = _choices(agent, agent.perceive(grid.obs), grid.legal)
            parts.append(choices[torch.arange(len(rows)), seats])
        return torch.cat(parts)

    def _counts(self) -> Tensor:
        return self.taught.actions.bincount(minlength=self.taught.legal.shape[1]).float()


def _choices(agent: AgentNetwork, features: Tensor, legal: Tensor) -> Tensor:
    return losses.distribution(agent.actor(features, features[..., :0]), legal)


def _surprise(choices: Tensor, examples: CloningExamples) -> Tensor:
    return -losses.likelihood(choices, examples.actions, examples.legal)[0].mean()
