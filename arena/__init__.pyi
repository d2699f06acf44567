from .envs.rules import Rules
from .errors import ArenaError
from .importing.foreign import import_onnx
from .parallel_env import make_env
from .policies.base import Policy
from .policies.entrants import load_policy
from .policies.function import FunctionPolicy
from .policies.importer import Importer, import_checkpoint, register_importer
from .policies.inspection import inspect_policy
from .probing.probe import probe
from .scenario import load_scenario, register_game
from .tournament import evaluate, open_results, run_tournament

# The manual's reference shows only these.
__all__ = [
    "ArenaError",
    "FunctionPolicy",
    "Importer",
    "Policy",
    "Rules",
    "evaluate",
    "import_checkpoint",
    "import_onnx",
    "inspect_policy",
    "load_policy",
    "load_scenario",
    "make_env",
    "open_results",
    "probe",
    "register_game",
    "register_importer",
    "run_tournament",
]
