from .checkpoint import Checkpoint
from .layers import Activation, Conv, Dense, Gru, LayerNorm, Lstm, ToBounds
from .network_importer import NetworkImporter
from .weights import Network, Weights

# The manual's reference shows only these.
__all__ = [
    "Activation",
    "Checkpoint",
    "Conv",
    "Dense",
    "Gru",
    "LayerNorm",
    "Lstm",
    "Network",
    "NetworkImporter",
    "ToBounds",
    "Weights",
]
