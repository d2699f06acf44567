"""Everything that needs torch: networks, learners, ONNX export and importers."""

from importlib import import_module
from typing import Any

# Each name is imported on first use, so that listing the presets does not load torch.
_HOMES = {
    "export": "arena_agents.exporting.export",
    "export_run": "arena_agents.runs",
    "import_epymarl": "arena_agents.importers.epymarl",
    "sweep": "arena_agents.studies.sweeping",
    "train": "arena_agents.training",
}

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'arena_agents' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
