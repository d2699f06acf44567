"""Algorithms by name. Each is a choice of actor, agent model and learner, with settings to suit."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from arena.extensions import Registry


class Preset(NamedTuple):
    """An algorithm, as `arena train --algo` names it."""

    description: str
    settings: Mapping[str, Any]
    """Those that differ from the defaults of `arena_agents.config.Config`."""
    published: bool = False
    """Whether it stands for a paper's method, and so takes no settings from a scenario."""


PRESETS = Registry[Preset]("algorithm", "marl_arena.presets")

_IPPO = {"critic": "local"}
_IQL = {
    "learner": "iql",
    "steps": 2_000_000,
    "episodes": 32,
    "batch_size": 512,
    "learning_rate": 1e-3,
    "target_rate": 0.02,
    "n_step": 3,
}
_MADDPG = {
    "learner": "maddpg",
    "steps": 1_000_000,
    "episodes": 64,
    "batch_size": 128,
    "updates": 24,
    "width": 64,
    "share": False,
    "learning_rate": 4e-3,
    "gamma": 0.9,
    "target_rate": 0.05,
    "n_step": 3,
    "exploration": 0.4,
}
_THESIS = {
    "actor": "gru",
    "critic": "state",
    "geometry": False,
    "steps": 20_000_000,
    "episodes": 20,
    "epochs": 4,
    "minibatches": 1,
    "entropy": 0.001,
    "learning_rate": 3e-4,
    "anneal": False,
    "gamma": 0.99,
    "n_step": 5,
    "target_rate": 0.01,
    "max_grad_norm": 10.0,
    "standardise_rewards": True,
}
_AUTOENCODER = {"model": "autoencoder"}


MAPPO = Preset("PPO with a central critic", {})
MAPPO_THESIS = Preset(
    "MAPPO with a GRU and the agent-modelling thesis's settings", _THESIS, published=True
)
MAPPO_AM = Preset("MAPPO with an autoencoder model of the other agents", _AUTOENCODER)
MAPPO_VAE = Preset("MAPPO with a variational model of the other agents", {"model": "vae"})
MAPPO_LIAM = Preset(
    "MAPPO with LIAM, a recurrent model of the other agents",
    {"model": "liam", "targets": ("actions", "obs"), "action_loss": "cross-entropy"},
)
IPPO = Preset("PPO with a critic that sees only its own seat", _IPPO)
IPPO_AM = Preset("IPPO with an autoencoder model of the other agents", _IPPO | _AUTOENCODER)
IQL = Preset("Independent double Q-learning", _IQL)
IQL_AM = Preset("IQL with an autoencoder model of the other agents", _IQL | _AUTOENCODER)
MADDPG = Preset("Deterministic policy gradient through a central critic", _MADDPG, published=True)
ATOM = Preset(
    "MADDPG with ATOM's attention over entities", _MADDPG | {"actor": "atom"}, published=True
)
PR2 = Preset(
    "Best responses to a model of the others' responses",
    _MADDPG | {"learner": "pr2", "critic": "local"},
    published=True,
)
ACML = Preset(
    "MADDPG with messages through a coordinator", _MADDPG | {"actor": "acml"}, published=True
)
ATOC = Preset(
    "MADDPG with messages in groups that a gate opens", _MADDPG | {"actor": "atoc"}, published=True
)
ATOM_PPO = Preset("ATOM's actor trained by MAPPO", {"actor": "atom"})

_FCP = {"population": True, "habit_share": 0.1, "lapse_share": 0.4, "pool_seats": "either"}
_READER = {
    "model": "reader",
    "history": True,
    "model_enemy": True,
    "share_model": True,
    "latent_size": 32,
    "model_width": 128,
    "model_depth": 2,
    "model_learning_rate": 3e-3,
    "model_steps": 16,
    "model_batch_size": 512,
}
_LEAGUE = {"past_selves": 1.0, "exploiters": 3, "pool_priority": 2.0, "pool_share": 0.8}

FCP = Preset("Fictitious co-play: MAPPO with a population of partners that it trains first", _FCP)
ADAPTIVE = Preset(
    "FCP with many habits, and a model that remembers what the others did",
    _FCP | _READER | {"habit_share": 0.4, "pool_share": 0.9},
)
LEAGUE = Preset("MAPPO against its past selves and exploiters, the hardest most often", _LEAGUE)
