"""A graph with a batch of any size, on any axis or on none, as one for flat rows [B, size]."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from onnx import ModelProto

from arena.importing.vectorising import Unsupported, vectorised
from arena.policies.onnx import graph
from arena.policies.onnx.builder import Builder
from arena.policies.onnx.rewriting import each_row
from arena.policies.onnx.runtime import RunFailure, Session
from arena.policies.onnx.signature import TensorType, describe

Arrays = Mapping[str, np.ndarray]
"""A graph's inputs, or its outputs, in one run."""

_PROBE_ROWS = 11
_ROUNDING = 1e-4
_HALF_PRECISION = 1e-2

_Stacking = Callable[[Builder, ModelProto, Mapping[str, str], Arrays], dict[str, str]]
"""Adds a model to a builder, for feeds that stack inputs like the arrays. Returns its outputs."""


class Example(NamedTuple):
    """One run of a graph, and where in its tensors the rows of a fixed batch lie."""

    inputs: Arrays
    outputs: Arrays
    batch: int = 1
    axes: Mapping[str, int] = {}
    """If the batch is above 1: its axis in each tensor that has one."""

    def row(self, arrays: Arrays, index: int = 0) -> Arrays:
        """One row's part of the graph's inputs or outputs."""
        return {
            name: array.take([index], self.axes[name]) if name in self.axes else array
            for name, array in arrays.items()
        }


def with_fixed_batch(session: Session, example: Example, batch: int) -> Example | None:
    """`example` with its batch found. None if the rows are not separate and alike, as a team's."""
    probe = _draw({name: (array.shape, array.dtype) for name, array in example.inputs.items()})
    given = session.run(probe)
    options = {name: _axes_of(array, batch) for name, array in {**probe, **example.outputs}.items()}
    axes = {name: found[0] for name, found in options.items() if found}

    # Several axes may be as long as the batch, as in an LSTM's [layers, batch, width]. An output's
    # is that along which it changes in one place when one row does, and its input's is the same.
    nudged = {name: array.copy() for name, array in probe.items()}
    for name, array in nudged.items():
        if len(options[name]) == 1 and array.dtype.kind == "f":
            np.moveaxis(array, axes[name], 0)[0] += 1
    after = session.run(nudged)
    for name in example.outputs:
        changed = after[name] != given[name]
        for axis in options[name][1:] if changed.any() else ():
            if not np.moveaxis(changed, axis, 0)[1:].any():
                alike = [other for other in probe if probe[other].shape == changed.shape]
                axes |= dict.fromkeys([name, *alike], axis)

    found = example._replace(batch=batch, axes=axes)
    for index in (0, batch - 1):
        alone = found.row(probe, index)
        copies = session.run(
            {name: np.broadcast_to(alone[name], probe[name].shape).copy() for name in probe}
        )
        expected = found.row({name: given[name] for name in example.outputs}, index)
        if not all(_agree(copies[name], values, _ROUNDING) for name, values in expected.items()):
            return None
    return found


def _axes_of(array: np.ndarray, batch: int) -> list[int]:
    """The last axis holds features, unless no other could be the batch."""
    axes = [axis for axis, size in enumerate(array.shape) if size == batch]
    return [axis for axis in axes if axis < array.ndim - 1] or axes


def batched(model: ModelProto, example: Example, subject: str) -> tuple[ModelProto, str | None]:
    """The model on flat rows, and what, if anything, makes it run them in a loop.

    Its inputs and outputs keep their names, after `in.` and `out.`. A loop is right for any graph,
    so it is the reference to which a faster form is held.
    """
    looped, probe = _on_rows(model, example, _in_a_loop), random_rows(example)
    expected = Session(looped, subject).run(probe)

    def agrees(faster: ModelProto, tolerance: float) -> bool:
        actual = Session(faster, subject).run(probe)
        return all(
            actual[name].shape == values.shape and _agree(actual[name], values, tolerance)
            for name, values in expected.items()
        )

    declared = describe(graph.graph_inputs(model.graph)).values()
    if all(tensor.shape[:1] == (None,) for tensor in declared):
        with suppress(RunFailure):  # exporters also declare axes free that are not
            if agrees(faster := _on_rows(model, example, _as_declared), _ROUNDING):
                return faster, None
    try:
        if agrees(faster := _on_rows(model, example, vectorised), _HALF_PRECISION):
            return faster, None
    except Unsupported as operator:
        return looped, f"the operator {operator}"
    except RunFailure:
        pass
    return looped, "the way that it uses its shapes"


def _in_a_loop(
    builder: Builder, model: ModelProto, feeds: Mapping[str, str], example: Arrays
) -> dict[str, str]:
    inputs, outputs = describe(graph.graph_inputs(model.graph)), describe(model.graph.output)
    return each_row(builder, model, feeds, inputs, outputs)


def _as_declared(
    builder: Builder, model: ModelProto, feeds: Mapping[str, str], example: Arrays
) -> dict[str, str]:
    """For a graph whose inputs all have a free first axis."""
    rows = {
        name: builder.op("Reshape", feeds[name], [-1, *example[name].shape[1:]]) for name in feeds
    }
    return builder.embed(model, rows)


def _on_rows(model: ModelProto, example: Example, stacking: _Stacking) -> ModelProto:
    """Rows are dealt into groups of the graph's batch size, and the last group is filled up."""
    build, batch = Builder(), example.batch
    inputs, outputs = example.row(example.inputs), example.row(example.outputs)
    count = build.op("Gather", build.op("Shape", f"in.{next(iter(inputs))}"), 0)
    groups = build.op("Div", build.op("Add", count, batch - 1), batch)
    slots = build.op("Range", 0, build.op("Mul", groups, batch), 1)
    dealt, own = build.op("Mod", slots, count), build.op("Range", 0, count, 1)

    feeds = {}
    for name, array in example.inputs.items():
        rows = build.op("Gather", f"in.{name}", dealt) if batch > 1 else f"in.{name}"
        if (axis := example.axes.get(name)) is not None:
            rows = build.op("Reshape", rows, [-1, *np.moveaxis(array, axis, 0).shape])
            feeds[name] = build.move_axis(rows, array.ndim + 1, 1, axis + 1)
        else:
            rows = build.op("Slice", rows, [0], [2**62], [0], [batch]) if batch > 1 else rows
            feeds[name] = build.op("Reshape", rows, [-1, *array.shape])

    results = {}
    for name, stack in stacking(build, model, feeds, example.inputs).items():
        if (axis := example.axes.get(name)) is not None:
            stack = build.move_axis(stack, example.outputs[name].ndim + 1, axis + 1, 1)
        rows = build.op("Reshape", stack, [-1, outputs[name].size])
        if batch > 1:
            rows = build.op("Gather", rows, build.op("Div", own, batch) if axis is None else own)
        results[f"out.{name}"] = (rows, _flat(outputs[name]))
    flat = build.finish({f"in.{name}": _flat(row) for name, row in inputs.items()}, results)
    graph.prune(flat.graph, results)
    return flat


def _flat(row: np.ndarray) -> TensorType:
    return TensorType(row.dtype.name, (None, row.size))


def random_rows(example: Example) -> dict[str, np.ndarray]:
    """Seeded flat rows for a batched model."""
    rows = example.row(example.inputs).items()
    return _draw({f"in.{name}": ((_PROBE_ROWS, row.size), row.dtype) for name, row in rows})


def _draw(types: Mapping[str, tuple[tuple[int, ...], np.dtype]]) -> dict[str, np.ndarray]:
    """Integers are 0 or 1, which any index may be."""
    random = np.random.default_rng(0)
    return {
        name: np.asarray(np.round(random.random(shape), 6 if dtype.kind == "f" else 0), dtype)
        for name, (shape, dtype) in types.items()
    }


def _agree(actual: np.ndarray, expected: np.ndarray, tolerance: float) -> bool:
    return np.allclose(actual, expected, tolerance, tolerance / 10, equal_nan=True)
