"""Other forms of a model that compute the same: a plain one, and one that loops over rows."""

from collections.abc import Mapping
from graphlib import CycleError, TopologicalSorter

import numpy as np
from onnx import (
    GraphProto,
    ModelProto,
    NodeProto,
    SparseTensorProto,
    TensorProto,
    inliner,
    numpy_helper,
    version_converter,
)

from arena.errors import ArenaError
from arena.policies.onnx import graph, runtime
from arena.policies.onnx.builder import Builder
from arena.policies.onnx.signature import TensorType, describe

_OLDEST_OPSET = 13  # what is built around a model is written in the operators of this one


def plain_form(model: ModelProto, source: object) -> ModelProto:
    """`model` with dense weights, no functions, its nodes in order and a recent opset."""
    for part in list(graph.find(model, GraphProto)):
        part.initializer.extend(_dense(sparse, source) for sparse in part.sparse_initializer)
        part.ClearField("sparse_initializer")
    try:
        for part in list(graph.find(model, GraphProto))[::-1]:  # sorting copies what is inside
            _sort(part)
    except CycleError:
        raise ArenaError(f"{source}: its operations form a circle. Export it again.") from None
    for function in model.functions:  # inlined operators need their domains in the model
        known = {opset.domain for opset in model.opset_import}
        model.opset_import.extend(
            each for each in function.opset_import if each.domain not in known
        )
    version = max((opset.version for opset in model.opset_import if not opset.domain), default=0)
    try:
        if model.functions:
            model = inliner.inline_local_functions(model, convert_version=True)
        if 0 < version < _OLDEST_OPSET:
            model = version_converter.convert_version(model, _OLDEST_OPSET)
    except Exception as error:  # raised from C++, under several unrelated types
        raise ArenaError(f"{source}: {runtime.cause(error)}. Export it at a newer opset.") from None
    return model


def _dense(sparse: SparseTensorProto, source: object) -> TensorProto:
    values, indices = numpy_helper.to_array(sparse.values), numpy_helper.to_array(sparse.indices)
    graph.check_weights_size(np.prod(sparse.dims, dtype=float) * values.itemsize, source)
    try:
        dense = np.zeros(sparse.dims, values.dtype)
        dense.put(
            indices if indices.ndim == 1 else np.ravel_multi_index(indices.T, dense.shape), values
        )
    except (IndexError, TypeError, ValueError):
        raise ArenaError(f"{source}: its weight {sparse.values.name!r} is damaged.") from None
    return numpy_helper.from_array(dense, sparse.values.name)


def _sort(part: GraphProto) -> None:
    makers = {name: index for index, node in enumerate(part.node) for name in node.output if name}
    needs = {
        index: sorted(makers[name] for name in graph.reads(node) if name in makers)
        for index, node in enumerate(part.node)
    }
    if any(before and before[-1] >= index for index, before in needs.items()):
        order = TopologicalSorter(needs).static_order()
        nodes = [NodeProto.FromString(part.node[index].SerializeToString()) for index in order]
        part.ClearField("node")
        part.node.extend(nodes)


def each_row(
    builder: Builder,
    model: ModelProto,
    feeds: Mapping[str, str],
    inputs: Mapping[str, TensorType],
    outputs: Mapping[str, TensorType],
) -> dict[str, str]:
    """Add a loop that runs `model`, in plain form, on one item of `feeds` at a time.

    `inputs` and `outputs` are the model's own. Feeds and results have one more axis, in front.
    """
    body = Builder(f"{builder.new_name()}.")
    items = {name: body.new_name() for name in inputs}
    results = body.embed(model, items)
    step = body.finish(
        {items[name]: tensor for name, tensor in inputs.items()},
        {body.new_name(): (results[name], tensor) for name, tensor in outputs.items()},
    ).graph
    for value in (*step.input, *step.output):
        value.type.tensor_type.ClearField("shape")
    builder.opsets |= body.opsets
    scanned = [feeds[name] for name in inputs]
    stacked = builder.ops("Scan", len(outputs), *scanned, body=step, num_scan_inputs=len(scanned))
    return dict(zip(outputs, stacked, strict=True))


def row_by_row(model: ModelProto, source: object) -> ModelProto:
    """A policy's graph that gives each row what `model` gives it in a batch of its own."""
    model, builder = plain_form(model, source), Builder()
    inputs, outputs = describe(graph.graph_inputs(model.graph)), describe(model.graph.output)
    batches = {name: builder.op("Unsqueeze", name, [1]) for name in inputs}
    results = each_row(builder, model, batches, inputs, outputs)
    looped = builder.finish(
        inputs,
        {name: (builder.op("Squeeze", results[name], [1]), outputs[name]) for name in outputs},
    )
    for value in looped.graph.output:
        value.type.tensor_type.ClearField("shape")
    return looped
