"""Everything that needs torch: networks, learners, ONNX export and importers."""

import lazy_loader

# The names in __init__.pyi are imported on first use, so that
# listing the presets does not load torch.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
