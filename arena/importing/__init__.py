"""Other people's graphs and checkpoints, turned into policy files without torch."""

import lazy_loader

# The names in __init__.pyi, which a new importer needs, are imported on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
