"""A graph for one row, or with its batch on any axis, as one that takes flat rows [B, size]."""

from collections.abc import Iterator, Mapping
from itertools import islice, product

import numpy as np
from onnx import GraphProto, ModelProto, shape_inference

from arena.policies import graph, runtime
from arena.policies.builder import Builder
from arena.policies.signature import Tensor, describe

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


def random_rows(inputs: Row) -> dict[str, np.ndarray]:
    """Seeded flat rows for a batched model. Integers are 0 or 1, which any index may be."""
    random = np.random.default_rng(0)
    rows = {}
    for name, row in inputs.items():
        draws = random.random((_PROBE_ROWS, row.size))
        rows[f"in.{name}"] = (draws if row.dtype.kind == "f" else draws.round()).astype(row.dtype)
    return rows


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


def _attempts(model: ModelProto, inputs: Row) -> Iterator[tuple[ModelProto, dict[str, int | None]]]:
    """Ways to free the batch, each with the batch axis of every input; None if it has none."""
    shapes = sorted({row.shape for row in inputs.values()})
    ones = [[axis for axis, size in enumerate(shape) if size == 1] for shape in shapes]
    choices: list[list[int | None]] = [[*axes] or [None] for axes in ones]
    variants = [_freed(model, which) for which in (None, 0, -1)]
    for chosen, freed in product(product(*choices), variants):
        yield freed, {name: chosen[shapes.index(row.shape)] for name, row in inputs.items()}


def _freed(model: ModelProto, which: int | None) -> ModelProto:
    """A copy that states no shapes, and whose reshapes leave free their `which`-th axis of 1."""
    freed = shape_inference.infer_shapes(model, data_prop=True)
    known = describe([*freed.graph.value_info, *freed.graph.output])
    constants = Builder("batch")
    for node in freed.graph.node if which is not None else ():
        shape = list(known[node.output[0]].shape) if node.output[0] in known else []
        if node.op_type == "Reshape" and 1 in shape and None not in shape:
            ones = [axis for axis, size in enumerate(shape[:-1]) if size == 1] or [-1]
            shape[ones[which or 0]] = -1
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
