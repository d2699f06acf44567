"""A user's own plain `nn.Module` as an actor."""

import inspect
from abc import abstractmethod
from collections.abc import Callable
from copy import deepcopy
from typing import Any, ClassVar

import torch
from torch import Tensor, nn

from arena.errors import ArenaError
from arena_agents.config import Config
from arena_agents.networks.actor import Actor, ActorInputs
from arena_agents.networks.features import Features
from arena_agents.networks.layers import SeatModules
from arena_agents.networks.recurrent import unroll
from arena_agents.team import Team

_TRIED_ROWS = 3


class ModuleActor(Actor):
    """An actor that is a plain module over rows. A subclass writes `make_network`.

    The module maps float32 [B, inputs] to [B, outputs]: logits, or a continuous action on a scale
    where its bounds are -1 and 1. If the subclass sets `remembers`, the module has a `memory_size`,
    and maps inputs and memory [B, memory_size] to outputs and the next memory.
    """

    takes_observation: ClassVar[bool] = False
    """Whether the module gets the observation as the game gives it, and not the features."""

    @abstractmethod
    def make_network(self, inputs: int, outputs: int, config: Config) -> nn.Module:
        """A new module. It is called once for each set of seats that share weights."""

    def build(self, team: Team, features: Features, config: Config) -> None:
        spec = team.spec
        self._features = (features,)  # in a tuple, so that it is not saved a second time
        inputs = spec.obs_size if self.takes_observation else self.input_size
        self.network = SeatModules(
            lambda: self.make_network(inputs, spec.action_size, config), self.owners
        )
        first = self.network.copies[0]
        self.memory_size = first.memory_size if self.remembers else 0
        title, wanted = type(first).__name__, [(_TRIED_ROWS, spec.action_size)]
        given = [torch.zeros(_TRIED_ROWS, inputs)]
        if self.remembers:
            given.append(torch.zeros(_TRIED_ROWS, self.memory_size))
            wanted.append((_TRIED_ROWS, self.memory_size))
        try:
            result = deepcopy(first).cpu().eval()(*given)
        except (RuntimeError, IndexError, TypeError, ValueError) as error:
            raise ArenaError(f"{title} fails on {_shapes(given)}: {error}") from error
        parts = list(result) if self.remembers and isinstance(result, tuple | list) else [result]
        if [getattr(part, "shape", None) for part in parts] != wanted:
            raise ArenaError(
                f"{title} gives {_shapes(parts)} for {_shapes(given)}, but this scenario needs "
                f"{' and '.join(str(list(shape)) for shape in wanted)}."
            )

    def decide(self, inputs: ActorInputs) -> dict[str, Tensor]:
        rows = inputs.encoded.float()
        if self.takes_observation:
            (features,) = self._features
            rows = inputs.features[..., : features.obs_size] / features.obs_scale
        if torch.is_autocast_enabled(rows.device.type):  # it was not written for bfloat16
            with torch.autocast(rows.device.type, enabled=False):
                return self._run(rows, inputs)
        return self._run(rows, inputs)

    def _run(self, rows: Tensor, inputs: ActorInputs) -> dict[str, Tensor]:
        if not self.remembers:
            return {"raw": self.network(rows)}
        if inputs.packing is not None:
            return {"raw": unroll(self.network, rows, self.memory_size, inputs.packing)}
        raw, memory = self.network(rows, inputs.memory)
        return {"raw": raw, "next_state": memory}


def _shapes(parts: list[Any]) -> str:
    return " and ".join(
        str(list(part.shape)) if isinstance(part, Tensor) else f"a {type(part).__name__}"
        for part in parts
    )


def module_actor(network: nn.Module | Callable[[int, int], nn.Module]) -> type[ModuleActor]:
    """The actor that `register_actor` makes of a module, or of what builds one."""
    ready = isinstance(network, nn.Module)

    class Registered(ModuleActor):
        takes_observation = whole_observation = ready
        remembers = _takes_memory(network)

        @classmethod
        def conflicts(cls, team: Team, config: Config) -> list[str]:
            adds = config.history or config.encoder != "flat"
            if ready and (adds or (config.has_model and config.condition_actor)):
                return [
                    "a ready-made module takes the observation alone, so no history, encoder or z; "
                    "register its class instead"
                ]
            return []

        def make_network(self, inputs: int, outputs: int, config: Config) -> nn.Module:
            return deepcopy(network) if isinstance(network, nn.Module) else network(inputs, outputs)

    return Registered


def _takes_memory(network: Any) -> bool:
    forward = getattr(network, "forward", None)
    return forward is not None and "state" in inspect.signature(forward).parameters
