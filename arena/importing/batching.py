"""A graph for one row, or with its batch on any axis, as one that takes flat rows [B, size]."""

from collections.abc import Iterator, Mapping
from itertools import islice, product

import numpy as np
from onnx import GraphProto, ModelProto, shape_inference

from arena.policies.onnx import graph, runtime
from arena.policies.onnx.builder import Builder, declare
from arena.policies.onnx.signature import Tensor, describe

Row = Mapping[str, np.ndarray]
"""A graph's inputs, or its outputs, in one run on a batch of one."""

_PROBE_ROWS = 11
_MAX_ATTEMPTS = 32


def batched(model: ModelProto, inputs: Row, outputs: Row) -> tuple[ModelProto, bool]:
    """The model on flat rows, and whether it computes them together instead of in a loop.

    The loop is right for any graph. A faster form is taken only if it gives the loop's results.
    """
    looped = _looped(model, inputs, outputs)
    probe = random_rows(inputs)
    expected = runtime.open_session(looped.SerializeToString()).run(None, probe)
    for freed, axes in islice(_attempts(model, inputs), _MAX_ATTEMPTS):
        try:
            candidate = _together(freed, axes, inputs, outputs)
            actual = runtime.open_session(candidate.SerializeToString()).run(None, probe)
        except Exception:  # onnxruntime's errors have no closer common base
            continue
        if all(map(_agree, actual, expected)):
            return candidate, True
    return looped, False


def single_row(model: ModelProto, inputs: Row, size: int) -> ModelProto | None:
    """A model whose batch is fixed at `size`, as one for a batch of one.

    None unless each row alone then gives what it gave in the batch, as a team's might not.
    """
    random = np.random.default_rng(0)
    probe = {name: _draw(random, row.shape, row.dtype) for name, row in inputs.items()}
    expected = runtime.open_session(model.SerializeToString()).run(None, probe)
    for freed, axes in islice(_attempts(model, inputs, size), _MAX_ATTEMPTS):
        rows = [
            {
                name: batch if (axis := axes[name]) is None else batch.take([index], axis)
                for name, batch in probe.items()
            }
            for index in range(size)
        ]
        for value in graph.graph_inputs(freed.graph):
            row = rows[0][value.name]
            value.CopyFrom(declare(value.name, Tensor(row.dtype.name, row.shape)))
        try:
            session = runtime.open_session(freed.SerializeToString())
            given = zip(*(session.run(None, row) for row in rows), strict=True)
            if all(map(_make_up, given, expected)):
                return freed
        except Exception:  # onnxruntime's errors have no closer common base
            continue
    return None


def _make_up(rows: tuple[np.ndarray, ...], batch: np.ndarray) -> bool:
    """Whether `rows` joined are `batch`. An output with no batch axis is the same for each."""
    if rows[0].shape == batch.shape:
        return all(_agree(row, batch) for row in rows)
    return any(_agree(np.concatenate(rows, axis), batch) for axis in range(batch.ndim))


def random_rows(inputs: Row) -> dict[str, np.ndarray]:
    """Seeded flat rows for a batched model."""
    random = np.random.default_rng(0)
    return {
        f"in.{name}": _draw(random, (_PROBE_ROWS, row.size), row.dtype)
        for name, row in inputs.items()
    }


def _draw(random: np.random.Generator, shape: tuple[int, ...], dtype: np.dtype) -> np.ndarray:
    """Integers are 0 or 1, which any index may be."""
    draws = random.random(shape)
    return np.asarray(draws if dtype.kind == "f" else draws.round(), dtype)


def _agree(actual: np.ndarray, expected: np.ndarray) -> bool:
    same_shape = actual.shape == expected.shape
    return same_shape and np.allclose(actual, expected, 1e-4, 1e-5, equal_nan=True)


def _flat(row: np.ndarray) -> Tensor:
    return Tensor(row.dtype.name, (None, row.size))


def _finish(builder: Builder, inputs: Row, outputs: Row, results: list[str]) -> ModelProto:
    """Inputs and outputs keep their names, after `in.` and `out.`."""
    return builder.finish(
        {f"in.{name}": _flat(row) for name, row in inputs.items()},
        {
            f"out.{name}": (result, _flat(row))
            for (name, row), result in zip(outputs.items(), results, strict=True)
        },
    )


def _looped(model: ModelProto, inputs: Row, outputs: Row) -> ModelProto:
    body = Builder("row")
    feeds = {
        name: body.op("Reshape", f"one.{name}", np.array(row.shape, np.int64))
        for name, row in inputs.items()
    }
    results = body.embed(model, feeds)
    step = body.finish(
        {f"one.{name}": Tensor(row.dtype.name, (row.size,)) for name, row in inputs.items()},
        {
            f"done.{name}": (
                body.op("Reshape", results[name], [-1]),
                Tensor(row.dtype.name, (row.size,)),
            )
            for name, row in outputs.items()
        },
    )
    loop = Builder()
    loop.opsets = body.opsets
    rows = [f"in.{name}" for name in inputs]
    scanned = loop.ops("Scan", len(outputs), *rows, body=step.graph, num_scan_inputs=len(rows))
    return _finish(loop, inputs, outputs, scanned)


def _attempts(
    model: ModelProto, inputs: Row, batch: int = 1
) -> Iterator[tuple[ModelProto, dict[str, int | None]]]:
    """Ways to free the batch, each with the batch axis of every input; None if it has none."""
    shapes = sorted({row.shape for row in inputs.values()})
    fitting = [[axis for axis, size in enumerate(shape) if size == batch] for shape in shapes]
    choices: list[list[int | None]] = [[*axes] or [None] for axes in fitting]
    variants = [_freed(model, which, batch) for which in (None, 0, -1)]
    for chosen, freed in product(product(*choices), variants):
        yield freed, {name: chosen[shapes.index(row.shape)] for name, row in inputs.items()}


def _freed(model: ModelProto, which: int | None, batch: int) -> ModelProto:
    """A copy that states no shapes, and whose reshapes free their `which`-th axis of `batch`."""
    freed = shape_inference.infer_shapes(model, data_prop=True)
    known = describe([*freed.graph.value_info, *freed.graph.output])
    constants = Builder(f"batch{batch}.")
    for node in freed.graph.node if which is not None else ():
        shape = list(known[node.output[0]].shape) if node.output[0] in known else []
        if node.op_type == "Reshape" and batch in shape and None not in shape:
            axes = [axis for axis, size in enumerate(shape[:-1]) if size == batch] or [-1]
            shape[axes[which or 0]] = -1
            node.input[1] = constants.constant(shape)
    freed.graph.initializer.extend(constants.finish({}, {}).graph.initializer)
    for part in graph.find(freed, GraphProto):
        part.ClearField("value_info")
    for value in (*graph.graph_inputs(freed.graph), *freed.graph.output):
        value.type.tensor_type.ClearField("shape")
    return freed


def _together(
    model: ModelProto, axes: dict[str, int | None], inputs: Row, outputs: Row
) -> ModelProto:
    builder, feeds, probe = Builder(), {}, {}
    for name, row in inputs.items():
        axis = axes[name]
        shape = [size for place, size in enumerate(row.shape) if place != axis]
        order = list(range(1, len(shape) + 1))
        order.insert(axis or 0, 0)
        rows = builder.op("Reshape", f"in.{name}", [-1, *shape])
        feeds[name] = builder.op("Transpose", rows, perm=order)
        probe[name] = np.zeros((_PROBE_ROWS, *shape), row.dtype).transpose(order)
    given = runtime.open_session(model.SerializeToString()).run(list(outputs), probe)
    values, results = builder.embed(model, feeds), []
    for (name, row), batch in zip(outputs.items(), given, strict=True):
        grown = [size != one for size, one in zip(batch.shape, row.shape, strict=False)]
        axis = grown.index(True) if batch.ndim == row.ndim else 0
        order = [axis, *(place for place in range(batch.ndim) if place != axis)]
        rows = builder.op("Transpose", values[name], perm=order)
        results.append(builder.op("Reshape", rows, [-1, row.size]))
    return _finish(builder, inputs, outputs, results)
