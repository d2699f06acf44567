"""onnxruntime, set up for many small models in one process."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import onnxruntime as ort

from arena.errors import ArenaError

_FATAL_ONLY = 4  # every failure is also raised, and is reported from there


@cache
def _options() -> ort.SessionOptions:
    ort.disable_telemetry_events()  # it may have been imported before `arena` could say so
    # All sessions share one pool of scratch memory. By default each would keep its own for ever.
    pool = ort.OrtMemoryInfo(
        "Cpu", ort.OrtAllocatorType.ORT_ARENA_ALLOCATOR, 0, ort.OrtMemType.DEFAULT
    )
    ort.create_and_register_allocator(pool, ort.OrtArenaCfg({}))
    options = ort.SessionOptions()
    options.add_session_config_entry("session.use_env_allocators", "1")
    options.enable_mem_pattern = False  # it would keep a plan for every batch size it meets
    options.intra_op_num_threads = options.inter_op_num_threads = 1  # workers fill the cores
    options.log_severity_level = _FATAL_ONLY
    return options


def open_session(data: bytes) -> ort.InferenceSession:
    """A single-threaded session for a self-contained model."""
    session = ort.InferenceSession(
        data, _options(), ["CPUExecutionProvider"], enable_fallback=False
    )
    session._model_bytes = None  # a third of its memory, kept only to change provider
    return session


@contextmanager
def failing_as(subject: str) -> Iterator[None]:
    """Report any failure in the block as that of `subject` in onnxruntime."""
    try:
        yield
    except Exception as error:  # onnxruntime's errors have no closer common base
        raise ArenaError(f"{subject} failed in onnxruntime: {cause(error)}.") from None


def cause(error: Exception) -> str:
    """onnxruntime's message on one line, without its codes and the places in its own source."""
    text = re.sub(r"^\[ONNXRuntimeError\] : \d+ : \w+ : ", "", str(error))
    text = re.sub(r"\S+\.(cc|h):\d+ (.*?onnxruntime::.*?\)( const)?( \[with .*?\])? )?", "", text)
    return " ".join(text.split()).rstrip(".")
