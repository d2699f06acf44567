"""onnxruntime, set up for many small models in one process. Every graph is run from here."""

import re
import threading
from collections.abc import Mapping, Sequence
from concurrent.futures import Future, wait
from functools import cache
from typing import Any

import numpy as np
import onnxruntime as ort
from onnx import ModelProto

from arena.errors import ArenaError
from arena.policies.onnx.graph import operators

LOOP_SECONDS = 10.0
"""How long one call of a graph with a loop may take, besides `LOOP_SECONDS_PER_ROW`."""
LOOP_SECONDS_PER_ROW = 0.02

_LOOPS = {"Loop", "Scan"}
_WAIT_SECONDS = 0.1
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


class RunFailure(ArenaError):
    """onnxruntime refused a graph or its inputs."""


class Session:
    """A self-contained model, run on one thread. Failures are `ArenaError`s about `subject`."""

    def __init__(self, model: ModelProto, subject: str) -> None:
        self._subject, self._loops = subject, not _LOOPS.isdisjoint(operators(model))
        self._names = [value.name for value in model.graph.output]
        try:
            self._session = ort.InferenceSession(
                model.SerializeToString(),
                _options(),
                ["CPUExecutionProvider"],
                enable_fallback=False,
            )
        except Exception as error:  # onnxruntime's errors have no closer common base
            raise self._failure(error) from None

    def run(self, feeds: Mapping[str, np.ndarray]) -> dict[str, Any]:
        """All the model's outputs, by name."""
        names = self._names
        try:
            if self._loops:
                return dict(zip(names, self._run_watched(names, feeds), strict=True))
            return dict(zip(names, self._session.run(names, feeds), strict=True))
        except ArenaError:
            raise
        except Exception as error:
            raise self._failure(error) from None

    def _run_watched(self, names: Sequence[str], feeds: Mapping[str, np.ndarray]) -> list:
        """Run in another thread: one inside onnxruntime sees neither Ctrl-C nor a clock."""
        options, outcome = ort.RunOptions(), Future[list]()
        options.log_severity_level = _FATAL_ONLY

        def run() -> None:
            try:
                outcome.set_result(self._session.run(names, feeds, options))
            except Exception as error:
                outcome.set_exception(error)

        rows = max((len(feed) for feed in feeds.values() if feed.ndim), default=1)
        limit = LOOP_SECONDS + LOOP_SECONDS_PER_ROW * rows
        runner = threading.Thread(target=run, daemon=True)
        try:
            runner.start()
            # Waits are counted, and not the clock, so that time spent suspended does not count.
            for _ in range(round(limit / _WAIT_SECONDS)):
                if wait([outcome], _WAIT_SECONDS).done:
                    return outcome.result()
        finally:
            options.terminate = True
            if runner.is_alive():
                runner.join(1)
        raise ArenaError(
            f"{self._subject} was stopped after {limit:.0f} s in one step: a loop in its graph "
            "does not seem to end. Export it with a bounded loop, or with none."
        )

    def _failure(self, error: Exception) -> RunFailure:
        return RunFailure(f"{self._subject} failed in onnxruntime: {cause(error)}.")


def cause(error: Exception) -> str:
    """onnxruntime's message on one line, without its codes and the places in its own source."""
    text = re.sub(r"^\[ONNXRuntimeError\] : \d+ : \w+ : ", "", str(error))
    text = re.sub(r"\S+\.(cc|h):\d+ (.*?onnxruntime::.*?\)( const)?( \[with .*?\])? )?", "", text)
    return " ".join(text.split()).rstrip(".")
