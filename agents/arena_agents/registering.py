"""Adding actors, encoders, learners and presets from a script. A package uses entry points."""

from collections.abc import Callable, Mapping
from typing import Any

from torch import nn

from arena.errors import ArenaError
from arena.extensions import Registry
from arena_agents.config import ACTORS, ENCODERS, LEARNERS, Part, make_config
from arena_agents.learners.base import Learner
from arena_agents.networks.actor import Actor
from arena_agents.networks.encoders import Encoder
from arena_agents.networks.modules import module_actor
from arena_agents.presets import PRESETS, Preset


def register_actor(
    name: str, actor: type[Actor] | nn.Module | Callable[[int, int], nn.Module]
) -> None:
    """Let the setting `actor` be `name` in this process.

    Args:
        name: Any that is not installed already.
        actor: One of three things. A plain module, which takes observations [B, O] and gives
            logits or actions [B, A]: training starts from a copy of its weights. Or a module's
            class, or a function, that is called with the numbers of inputs and of outputs. Or a
            subclass of `Actor`. A module has a memory if its `forward` takes `state`: it then needs
            a `memory_size`, and returns its outputs and the next state.

    Raises:
        ArenaError: If an installed actor has that name.
    """
    is_actor = isinstance(actor, type) and issubclass(actor, Actor)
    _register(ACTORS, name, actor if is_actor else module_actor(actor), Actor)


def register_encoder(name: str, encoder: type[Encoder]) -> None:
    """Let the setting `encoder` be `name` in this process.

    Args:
        name: Any that is not installed already.
        encoder: A subclass of `Encoder`.

    Raises:
        ArenaError: If it is no such subclass, or an installed encoder has that name.
    """
    _register(ENCODERS, name, encoder, Encoder)


def register_learner(name: str, learner: type[Learner]) -> None:
    """Let the setting `learner` be `name` in this process.

    Args:
        name: Any that is not installed already.
        learner: A subclass of `Learner`.

    Raises:
        ArenaError: If it is no such subclass, or an installed learner has that name.
    """
    _register(LEARNERS, name, learner, Learner)


def register_preset(name: str, description: str, settings: Mapping[str, Any]) -> None:
    """Let `algo` be `name` in this process.

    Args:
        name: Any that is not installed already.
        description: A line that says what the method is.
        settings: Those that differ from the defaults. Its parts must be registered first.

    Raises:
        ArenaError: If a setting is wrong, or an installed preset has that name.
    """
    make_config(settings, f"Preset {name!r}")
    PRESETS.register(name, Preset(description, dict(settings)))


def _register(registry: Registry[Any], name: str, part: Any, base: type[Part]) -> None:
    if not (isinstance(part, type) and issubclass(part, base)):
        raise ArenaError(f"The {registry.kind} {name!r} must be a subclass of {base.__name__}.")
    registry.register(name, part)
