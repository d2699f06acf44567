"""One graph from a network per group of seats, in which each row runs only its own."""

from collections.abc import Mapping

import numpy as np
from onnx import ModelProto, numpy_helper

from arena.policies.onnx.builder import Builder
from arena.policies.onnx.graph import graph_inputs
from arena.policies.onnx.signature import TensorType, describe

_NOWHERE = 2**40
"""The place of a row whose seat has no network: looking it up fails instead of giving zeros."""


def join(networks: Mapping[tuple[int, ...], ModelProto]) -> ModelProto:
    """Route rows by `seat`. Tensors of unequal width are padded with zeros on the right.

    The networks give the same outputs, and state all axes of their tensors but the first.
    """
    takes = [describe(graph_inputs(model.graph)) for model in networks.values()]
    gives = [describe(model.graph.output) for model in networks.values()]
    inputs, outputs = _widest([*takes, {"seat": TensorType("int64", (None,))}]), _widest(gives)
    owners = np.full(max(map(max, networks)) + 1, -1)
    for index, seats in enumerate(networks):
        owners[list(seats)] = index

    graph = Builder()
    owner, count = graph.op("Gather", owners, "seat"), graph.op("Shape", "seat")
    last_row = graph.op("Sub", count, 1)
    order, results = [], []
    for index, (seats, model) in enumerate(networks.items()):
        # Two spare rows, numbered `count`, keep every network off the empty and one-row batches,
        # on which some operations fail and others round differently.
        own = graph.op("Reshape", graph.op("NonZero", graph.op("Equal", owner, index)), [-1])
        rows = graph.op("Concat", own, count, count, axis=0)
        real_rows = graph.op("Min", rows, last_row)
        feeds = {}
        for name, tensor in takes[index].items():
            if tensor.dtype == "int64":  # another seat's index or action may be out of range here
                spare = [seats[0] if name == "seat" else -1]
                feeds[name] = graph.op("Gather", graph.op("Concat", name, spare, axis=0), rows)
            else:
                feeds[name] = graph.op("Gather", name, real_rows)
                if tensor.width and tensor != inputs[name]:
                    feeds[name] = graph.columns(feeds[name], 0, tensor.width)
        order.append(rows)
        results.append(graph.embed(model, feeds))
    places = _invert(graph, graph.op("Concat", *order, axis=0), count)

    joined = {}
    for name, widest in outputs.items():
        parts = [
            _pad(graph, result[name], given[name], widest)
            for result, given in zip(results, gives, strict=True)
        ]
        joined[name] = (graph.op("Gather", graph.op("Concat", *parts, axis=0), places), widest)
    return graph.finish(inputs, joined)


def _widest(signatures: list[dict[str, TensorType]]) -> dict[str, TensorType]:
    widest: dict[str, TensorType] = {}
    for signature in signatures:
        for name, tensor in signature.items():
            sizes = zip(tensor.shape[1:], widest.get(name, tensor).shape[1:], strict=True)
            widest[name] = TensorType(
                tensor.dtype, (None, *(max(a or 0, b or 0) for a, b in sizes))
            )
    return widest


def _invert(graph: Builder, order: str, count: str) -> str:
    """For each of the `count` rows, its place in `order`."""
    nowhere = numpy_helper.from_array(np.array([_NOWHERE]))
    places = graph.op("ConstantOfShape", graph.op("Add", count, 1), value=nowhere)
    numbers = graph.op("Range", 0, graph.op("Size", order), 1)
    return graph.op("Slice", graph.op("ScatterElements", places, order, numbers), [0], count)


def _pad(graph: Builder, value: str, tensor: TensorType, widest: TensorType) -> str:
    if tensor == widest:
        return value
    missing = [(b or 0) - (a or 0) for a, b in zip(tensor.shape, widest.shape, strict=True)]
    return graph.op("Pad", value, [0] * len(missing) + missing)
