"""How kernels are compiled, and kept on disk for as long as their source stays the same."""

import hashlib
import multiprocessing
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib.util import resolve_name
from pathlib import Path
from typing import Any

from numba import njit
from numba.core import event

# Parsing each file would add a twentieth of a second to every start. Indented imports are left
# out: they may not have run yet, and the key must not depend on what else a process has loaded.
_IMPORT = re.compile(r"^(?:from ([\w.]+) )?import (\([^)]*\)|.*)", re.MULTILINE)
_NAME = re.compile(r"[\w.]+")


class _CompilingNotice(event.Listener):
    """Tells a person at a terminal, once, why the first run after installing is slow to start."""

    shown = False

    def on_start(self, started: event.Event) -> None:
        ours = str(started.data["dispatcher"].py_func.__module__).startswith("arena")
        watched = sys.stderr and sys.stderr.isatty() and not multiprocessing.parent_process()
        if ours and watched and not self.shown:
            self.shown = True
            print("Compiling, which takes some seconds the first time only.", file=sys.stderr)

    def on_end(self, ended: event.Event) -> None: ...


event.register("numba:compile", _CompilingNotice())


def kernel(function: Callable[..., Any], **options: Any) -> Any:
    """Compile a function once, keep it on disk, and let it run beside other threads."""
    options |= {"nogil": True, "error_model": "numpy"}
    # Numba checks the kernel's own file alone, though it builds in the routines and constants of
    # others, and pip leaves its cache behind. It does name the cache after the function.
    function.__qualname__ += f"_{_source_digest(function.__module__)}"
    try:
        return njit(function, cache=True, **options)
    except RuntimeError:  # no folder can be written, as on some clusters' nodes
        return njit(function, **options)


@cache
def _source_digest(module: str) -> str:
    """A hash of `module` and of all that it imports from its own package or from the arena."""
    packages = {module.partition(".")[0], "arena"}
    sources: dict[str, str] = {}
    pending = [module]
    while pending:
        name = pending.pop()
        if name not in sources and name.partition(".")[0] in packages:
            sources[name], imported = _read_module(name)
            pending += imported
    text = "".join(sources[name] for name in sorted(sources))
    return hashlib.sha256(text.encode()).hexdigest()[:12]


@cache
def _read_module(name: str) -> tuple[str, list[str]]:
    """A loaded module's source, and every name in its imports that might be a module."""
    module = sys.modules.get(name)
    file = getattr(module, "__file__", None)
    source = Path(file).read_text(encoding="utf-8") if file else ""
    imported = []
    for package, members in _IMPORT.findall(source):
        with suppress(ImportError):  # a line of a docstring can look like a relative import
            base = resolve_name(package, getattr(module, "__package__", None))
            imported += [base, *(f"{base}.{each}".lstrip(".") for each in _NAME.findall(members))]
    return source, imported
