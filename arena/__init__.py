"""Find out which multi-agent RL checkpoint is really best, and why."""

import os

import lazy_loader

# onnxruntime would otherwise report every model that it opens to Microsoft.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

# The names in __init__.pyi are imported on first use, so that
# `arena --help` loads nothing heavy.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
