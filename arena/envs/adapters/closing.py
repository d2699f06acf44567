"""Closing outside environments, which may hold a simulator's process, a port or a file."""

import sys
import threading
import warnings
from contextlib import ExitStack, redirect_stdout
from typing import Any
from unittest.mock import patch

_PATCHING = threading.RLock()
"""Or two threads could each restore what the other had put in place."""


def close_all(name: str, instances: list[Any]) -> None:
    """Close `instances` and empty the list. A failure only warns: their episodes are played."""
    with _PATCHING, redirect_stdout(sys.stderr), ExitStack() as stack:
        # Many quit pygame as they close, which would take our window and others' fonts with it.
        for module in filter(None, map(sys.modules.get, ("pygame", "pygame.display"))):
            stack.enter_context(patch.object(module, "quit", lambda: None))
        while instances:
            try:
                getattr(instances.pop(), "close", lambda: None)()
            except Exception as error:
                cause = f"{type(error).__name__}: {error}"
                warnings.warn(f"Environment {name!r} failed to close: {cause}", stacklevel=1)
