"""Find out which multi-agent RL checkpoint is really best, and why."""

import os
from importlib import import_module
from typing import Any

# onnxruntime would otherwise report every model that it opens to Microsoft.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

# Each name is imported on first use, so that `arena --help` loads nothing heavy.
_HOMES = {
    "ArenaError": "arena.errors",
    "FunctionPolicy": "arena.policies.function",
    "Policy": "arena.policies.base",
    "Rules": "arena.envs.rules",
    "evaluate": "arena.tournament",
    "import_onnx": "arena.importing.foreign",
    "inspect_policy": "arena.policies.inspection",
    "load_policy": "arena.policies.entrants",
    "load_scenario": "arena.scenario",
    "make_env": "arena.parallel_env",
    "open_results": "arena.tournament",
    "register_game": "arena.scenario",
    "run_tournament": "arena.tournament",
}

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'arena' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
