"""A graph for one input, rewritten operator by operator to take a stack of them at once.

Every tensor that depends on the inputs gains a leading axis. The others are constants, whose values
are known from one run. So no item of the stack can affect another, whatever the graph does.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from onnx import ModelProto, NodeProto, defs, helper, numpy_helper

from arena.policies.onnx.builder import Builder
from arena.policies.onnx.runtime import Session

_RESHAPING = {"Flatten", "Identity", "Reshape", "Squeeze", "Unsqueeze"}
_BROADCASTING = {
    *("Abs", "Add", "And", "Atan", "Atanh", "Cast", "CastLike", "Ceil", "Celu", "Clip", "Cos"),
    *("Div", "Dropout", "Elu", "Equal", "Erf", "Exp", "Expand", "Floor", "Gelu", "Greater"),
    *("GreaterOrEqual", "HardSigmoid", "HardSwish", "IsInf", "IsNaN", "LeakyRelu", "Less"),
    *("LessOrEqual", "Log", "MatMul", "Max", "Mean", "Min", "Mish", "Mod", "Mul", "Neg", "Not"),
    *("Or", "PRelu", "Pow", "Reciprocal", "Relu", "Round", "Selu", "Sigmoid", "Sign", "Sin"),
    *("Softplus", "Softsign", "Sqrt", "Sub", "Sum", "Tanh", "Trilu", "Where", "Xor"),
}
_ALONG_AN_AXIS = {
    *("ArgMax", "ArgMin", "Concat", "Gather", "GatherElements", "Hardmax", "LayerNormalization"),
    *("LogSoftmax", "LpNormalization", "RMSNormalization", "Softmax", "Split", "TopK"),
}
_BATCH_FIRST = {
    *("AveragePool", "BatchNormalization", "Conv", "ConvTranspose", "Gemm", "GlobalAveragePool"),
    *("GlobalMaxPool", "GroupNormalization", "InstanceNormalization", "MaxPool"),
}
_RECURRENT = {"GRU", "LSTM", "RNN"}


class Unsupported(Exception):
    """There is no rule for an operator, whose name is the message."""


def vectorised(
    builder: Builder, model: ModelProto, feeds: Mapping[str, str], example: Mapping[str, np.ndarray]
) -> dict[str, str]:
    """Add `model`, in plain form, for `feeds` that stack inputs shaped as in `example`.

    Returns its outputs, stacked likewise.
    """
    rewriter = _Rewriter(builder, model, feeds, example)
    for node in model.graph.node:
        rewriter.add(node)
    return {value.name: rewriter.stacked(value.name) for value in model.graph.output}


class _Rewriter:
    def __init__(
        self,
        builder: Builder,
        model: ModelProto,
        feeds: Mapping[str, str],
        example: Mapping[str, np.ndarray],
    ) -> None:
        self._build, self._stacks, self._constants = builder, dict(feeds), {"": ""}
        builder.opsets |= {opset.domain: opset.version for opset in model.opset_import}
        self._count = builder.op("Slice", builder.op("Shape", next(iter(feeds.values()))), [0], [1])

        exposed = ModelProto()
        exposed.CopyFrom(model)
        given = {"", *(value.name for value in model.graph.output)}
        for node in model.graph.node:
            for name in set(node.output) - given:
                exposed.graph.output.add(name=name)
        weights = {each.name: numpy_helper.to_array(each) for each in model.graph.initializer}
        self._values = weights | dict(example) | Session(exposed, "The graph").run(example)

    def add(self, node: NodeProto) -> None:
        kind, varying = node.op_type, [name in self._stacks for name in node.input]
        attributes = {each.name: helper.get_attribute_value(each) for each in node.attribute}
        tensors = all(isinstance(self._values[name], np.ndarray) for name in node.output if name)
        if node.domain or not tensors or kind in ("If", "Loop", "Scan") or "Random" in kind:
            raise Unsupported(kind)
        if not any(varying) or kind in ("Shape", "Size"):
            return

        first_only = not any(varying[1:])
        if kind in _RESHAPING and first_only:
            results = [self._shaped(self._stacks[node.input[0]], self._shape(node.output[0]))]
        elif kind in _BROADCASTING:
            results = self._emit(node, self._aligned(node), attributes)
        elif kind in _ALONG_AN_AXIS:
            results = self._along_axis(node, attributes)
        elif kind.startswith("Reduce") and first_only:
            results = self._reduce(node, attributes)
        elif kind == "Slice" and first_only:
            data, starts, ends, axes, steps = (*node.input, "", "")[:5]
            chosen = self._values[axes] if axes else np.arange(len(self._values[starts]))
            operands = [*map(self._value, (data, starts, ends)), self._shifted(chosen, data)]
            results = self._emit(node, [*operands, self._value(steps)], attributes)
        elif kind in ("Pad", "Tile") and first_only and not any(node.input[3:]):
            operands, counts = list(map(self._value, node.input)), self._values[node.input[1]]
            places, unchanged = ([0, len(counts) // 2], 0) if kind == "Pad" else ([0], 1)
            operands[1] = self._build.constant(np.insert(counts, places, unchanged))
            results = self._emit(node, operands, attributes)
        elif kind == "OneHot" and first_only and attributes.get("axis", -1) < 0:
            results = self._emit(node, list(map(self._value, node.input)), attributes)
        elif kind == "Transpose":
            order = attributes.get("perm") or range(len(self._shape(node.input[0])))[::-1]
            moved = {"perm": [0, *(axis + 1 for axis in order)]}
            results = self._emit(node, [self._stacks[node.input[0]]], moved)
        elif kind in _BATCH_FIRST and first_only and not attributes.get("transA"):
            results = self._merged(node, attributes, {0: 0}, [0] * len(node.output))
        elif kind in _RECURRENT and not (attributes.get("layout") or any(varying[1:5])):
            results = self._merged(node, attributes, {0: 1, 4: 0, 5: 1, 6: 1}, [2, 1, 1])
        else:
            raise Unsupported(kind)
        self._stacks |= {name: got for name, got in zip(node.output, results, strict=True) if name}

    def stacked(self, name: str) -> str:
        """The stack of a tensor. A constant is repeated."""
        if name in self._stacks:
            return self._stacks[name]
        ones = np.ones(len(self._shape(name)), np.int64)
        shape = self._build.op("Concat", self._count, ones, axis=0)
        return self._build.op("Expand", self._value(name), shape)

    def _value(self, name: str) -> str:
        if name not in self._stacks and name not in self._constants:
            self._constants[name] = self._build.constant(self._values[name])
        return self._stacks.get(name) or self._constants[name]

    def _shape(self, name: str) -> tuple[int, ...]:
        return self._values[name].shape

    def _shaped(self, stack: str, shape: tuple[int, ...]) -> str:
        return self._build.op("Reshape", stack, [-1, *shape])

    def _shifted(self, axes: np.ndarray, name: str) -> np.ndarray:
        return axes % len(self._shape(name)) + 1

    def _emit(self, node: NodeProto, operands: list[Any], attributes: dict[str, Any]) -> list[str]:
        return self._build.ops(node.op_type, len(node.output), *operands, **attributes)

    def _aligned(self, node: NodeProto) -> list[str]:
        """The operands, with the stacks at the rank of the result so that they broadcast."""
        rank, operands = len(self._shape(node.output[0])), []
        for name in node.input:
            shape = self._shape(name) if name in self._stacks else ()
            short = name in self._stacks and len(shape) < rank
            ones = (1,) * (rank - len(shape))
            operands.append(
                self._shaped(self._value(name), ones + shape) if short else self._value(name)
            )
        return operands

    def _along_axis(self, node: NodeProto, attributes: dict[str, Any]) -> list[str]:
        kind, data = node.op_type, node.input[0]
        schema = defs.get_schema(kind, self._build.opsets[""])
        axis = attributes.get("axis", schema.attributes["axis"].default_value.i)
        operands = [self._value(name) for name in node.input]
        if kind in ("Concat", "GatherElements"):
            operands = [self.stacked(name) for name in node.input]
        elif kind == "Gather" and data not in self._stacks and axis == 0:  # an embedding
            return self._emit(node, operands, attributes)
        elif any(name in self._stacks for name in node.input[1:]):
            raise Unsupported(kind)
        return self._emit(node, operands, attributes | {"axis": self._shifted(axis, data)})

    def _reduce(self, node: NodeProto, attributes: dict[str, Any]) -> list[str]:
        data, given = (*node.input, "")[:2]
        axes = np.array(self._values[given] if given else attributes.get("axes", ()), np.int64)
        if not axes.size and not attributes.get("noop_with_empty_axes"):
            axes = np.arange(len(self._shape(data)))
        axes = self._shifted(axes, data)
        if "axes" in defs.get_schema(node.op_type, self._build.opsets[""]).attributes:
            return self._emit(node, [self._stacks[data]], attributes | {"axes": axes.tolist()})
        return self._emit(node, [self._stacks[data], axes], attributes)

    def _merged(
        self, node: NodeProto, attributes: dict[str, Any], takes: dict[int, int], gives: list[int]
    ) -> list[str]:
        """For an operator with a batch axis of its own, into which the stack is merged.

        `takes` and `gives` hold that axis for its operands, by position, and for its results.
        """
        operands = []
        for place, name in enumerate(node.input):
            if not name or (axis := takes.get(place)) is None:
                operands.append(self._value(name))
                continue
            shape = self._shape(name)
            moved = self._build.move_axis(self.stacked(name), len(shape) + 1, 0, axis)
            operands.append(
                self._build.op("Reshape", moved, [*shape[:axis], -1, *shape[axis + 1 :]])
            )
        results = self._emit(node, operands, attributes)
        for place, (name, axis) in enumerate(zip(node.output, gives, strict=False)):
            if name:
                shape = self._shape(name)
                apart = self._build.op(
                    "Reshape", results[place], [*shape[:axis], -1, *shape[axis:]]
                )
                results[place] = self._build.move_axis(apart, len(shape) + 1, axis, 0)
        return results
