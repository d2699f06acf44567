"""Keeping outside code in bounds: what it raises, prints and holds open."""

import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout
from typing import Any
from unittest.mock import patch

from arena.errors import ArenaError, describe_failure

_PATCHING = threading.RLock()
"""Or two threads could each restore what the other had put in place."""


@contextmanager
def outside_code(name: str) -> Iterator[None]:
    """Name an environment in its failures, and keep what it prints off our stdout."""
    try:
        with redirect_stdout(sys.stderr):
            yield
    except (Exception, SystemExit) as error:
        cause = describe_failure(error)
        if isinstance(error, ImportError):
            classic = name.startswith("pettingzoo.classic.")
            cause += f". Install {'marl-arena[classic]' if classic else 'it, or correct the name'}."
        raise ArenaError(f"Environment {name!r}: {cause}") from error


def close_all(name: str, instances: list[Any]) -> None:
    """Close `instances`, which may hold a process, a port or a file, and empty the list.

    A failure only warns: their episodes are played.
    """
    with _PATCHING, redirect_stdout(sys.stderr), ExitStack() as stack:
        # Many quit pygame as they close, which would take our window and others' fonts with it.
        for module in filter(None, map(sys.modules.get, ("pygame", "pygame.display"))):
            stack.enter_context(patch.object(module, "quit", lambda: None))
        while instances:
            try:
                getattr(instances.pop(), "close", lambda: None)()
            except (Exception, SystemExit) as error:
                cause = describe_failure(error)
                warnings.warn(f"Environment {name!r} failed to close: {cause}", stacklevel=1)
