from .cloning.fitting import CloneSettings
from .cloning.imitation import Clone, clone
from .config import Config
from .episodes import Episodes
from .exploiting import exploit
from .exporting.export import export
from .importers.epymarl import import_epymarl
from .learners.base import Learner
from .metrics import read_metrics
from .networks.actor import Actor, ActorInputs
from .networks.encoders import Encoder
from .networks.modules import ModuleActor
from .presets import Preset
from .registering import register_actor, register_encoder, register_learner, register_preset
from .runs import export_run
from .studies.sweeping import sweep
from .training import train

# The manual's reference shows only these.
__all__ = [
    "Actor",
    "ActorInputs",
    "Clone",
    "CloneSettings",
    "Config",
    "Encoder",
    "Episodes",
    "Learner",
    "ModuleActor",
    "Preset",
    "clone",
    "exploit",
    "export",
    "export_run",
    "import_epymarl",
    "read_metrics",
    "register_actor",
    "register_encoder",
    "register_learner",
    "register_preset",
    "sweep",
    "train",
]
