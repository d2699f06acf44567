"""Writing ONNX graphs around other graphs, one operation to a line."""

from collections.abc import Mapping
from itertools import count
from typing import Any

import numpy as np
from onnx import GraphProto, ModelProto, NodeProto, ValueInfoProto, helper, numpy_helper

from arena.policies.onnx.graph import find, graph_inputs
from arena.policies.onnx.signature import TensorType

OPSET = 18
IR_VERSION = 10


def declare(name: str, tensor: TensorType) -> ValueInfoProto:
    shape = [size or (None if axis else "B") for axis, size in enumerate(tensor.shape)]
    return helper.make_tensor_value_info(name, element_type(tensor.dtype), shape)


def element_type(dtype: str) -> int:
    return helper.np_dtype_to_tensor_dtype(np.dtype(dtype))


class Builder:
    """Values are names. Where an operation is given anything else, that becomes a constant."""

    def __init__(self, prefix: str = "v") -> None:
        """The graph of a builder that goes inside another's needs a `prefix` of its own."""
        self._graph = GraphProto(name="policy")
        self._names = (f"{prefix}{number}" for number in count())
        self.opsets = {"": OPSET}

    def new_name(self) -> str:
        return next(self._names)

    def op(self, kind: str, *operands: Any, **attributes: Any) -> str:
        """Add an operation with one result."""
        return self.ops(kind, 1, *operands, **attributes)[0]

    def ops(self, kind: str, results: int, *operands: Any, **attributes: Any) -> list[str]:
        inputs = [each if isinstance(each, str) else self.constant(each) for each in operands]
        outputs = [self.new_name() for _ in range(results)]
        self._graph.node.append(helper.make_node(kind, inputs, outputs, **attributes))
        return outputs

    def constant(self, value: Any) -> str:
        """Python's integers become int64."""
        self._graph.initializer.append(numpy_helper.from_array(np.array(value), self.new_name()))
        return self._graph.initializer[-1].name

    def cast(self, value: str, dtype: str) -> str:
        return self.op("Cast", value, to=element_type(dtype))

    def columns(self, value: str, start: int, end: int) -> str:
        return self.op("Slice", value, [start], [end], [-1])

    def move_axis(self, value: str, rank: int, source: int, destination: int) -> str:
        order = [axis for axis in range(rank) if axis != source]
        order.insert(destination, source)
        return value if source == destination else self.op("Transpose", value, perm=order)

    def embed(self, model: ModelProto, feeds: Mapping[str, str]) -> dict[str, str]:
        """Add a copy of a model in plain form, fed by `feeds`. Returns its outputs."""
        inner, prefix = GraphProto(), f"{self.new_name()}."
        inner.CopyFrom(model.graph)
        fed = {value.name: feeds[value.name] for value in graph_inputs(inner)}

        def renamed(name: str) -> str:
            return fed.get(name) or (name and prefix + name)  # an omitted operand has no name

        for node in find(inner, NodeProto):
            node.input[:], node.output[:] = map(renamed, node.input), map(renamed, node.output)
        for graph in find(inner, GraphProto):
            graph.ClearField("value_info")
            for part in (*graph.input, *graph.output, *graph.initializer):
                part.name = renamed(part.name)
        self._graph.node.extend(inner.node)
        self._graph.initializer.extend(inner.initializer)
        self.opsets |= {opset.domain: opset.version for opset in model.opset_import}
        return {value.name: renamed(value.name) for value in model.graph.output}

    def finish(
        self, inputs: Mapping[str, TensorType], outputs: Mapping[str, tuple[str, TensorType]]
    ) -> ModelProto:
        """The model. Each of `outputs` gives its value and its type."""
        self._graph.input.extend(declare(name, tensor) for name, tensor in inputs.items())
        for name, (value, tensor) in outputs.items():
            self._graph.node.append(helper.make_node("Identity", [value], [name]))
            self._graph.output.append(declare(name, tensor))
        opsets = [helper.make_opsetid(*opset) for opset in self.opsets.items()]
        return helper.make_model(
            self._graph, opset_imports=opsets, ir_version=IR_VERSION, producer_name="marl-arena"
        )
