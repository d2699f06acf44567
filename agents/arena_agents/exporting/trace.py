"""From one torch module to one ONNX graph that follows the format of policy files."""

import copy
import inspect
import io
import logging
import pickle
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from dataclasses import fields
from typing import Any, cast

import numpy as np
import torch
from onnx import ModelProto, NodeProto
from torch import nn
from torch.fx.experimental.proxy_tensor import make_fx
from torch.nn.utils import parametrize

from arena.envs.spec import Spec
from arena.errors import ArenaError
from arena.importing.batching import Example, batched
from arena.policies.base import EXPLANATIONS
from arena.policies.onnx import graph
from arena.policies.onnx.builder import OPSET, Builder
from arena.policies.onnx.rewriting import plain_form
from arena.policies.onnx.signature import ACTING_OUTPUTS, INPUTS, TensorType
from arena_agents.team import Team

Tensors = dict[str, torch.Tensor]

_OUTPUTS = (*ACTING_OUTPUTS, *sorted(EXPLANATIONS))

_templates: dict[tuple, ModelProto] = {}
"""Graphs without their weights, by architecture. Tracing takes seconds, and filling one in none."""


class NamedModule(nn.Module):
    """A user's module, called with and answering in the names of policy files."""

    def __init__(self, network: nn.Module, continuous: bool, memory_size: int) -> None:
        super().__init__()
        on_cpu = all(weight.is_cpu for weight in _weights(network).values())
        self.network = network if on_cpu else copy.deepcopy(network).cpu()
        self.choice = "action" if continuous else "logits"
        self.title = getattr(network, "original_name", type(network).__name__)

        parameters = _parameters(network)
        listed = [each for each in parameters if each.kind is not each.VAR_KEYWORD]
        self.keywords = [each.name for each in listed if each.name in INPUTS]
        strangers = [
            each.name for each in listed if each.name not in INPUTS and each.default is each.empty
        ]
        if len(strangers) != ("obs" not in self.keywords) or (
            strangers and strangers[0] != listed[0].name
        ):
            raise ArenaError(
                f"{self.title}.forward takes {[each.name for each in listed]}, but may need only "
                f"{list(INPUTS)}. Wrap it in a module that uses those names."
            )
        if memory_size and "state" not in self.keywords:
            raise ArenaError(f"memory_size is set, but {self.title}.forward takes no `state`.")
        self.inputs = [
            name
            for name in INPUTS
            if name in ("obs", *self.keywords) and (name != "state" or memory_size)
        ]

    def forward(self, *tensors: torch.Tensor) -> Tensors:
        given = dict(zip(self.inputs, tensors, strict=True))
        obs = given["obs"]
        given.setdefault("state", obs[..., :0])
        first = [] if "obs" in self.keywords else [obs]
        result = self.network(*first, **{name: given[name] for name in self.keywords})
        if isinstance(result, tuple | list) and len(result) == 2 and "state" in self.keywords:
            result = {self.choice: result[0], "next_state": result[1]}
        if isinstance(result, torch.Tensor):
            result = {self.choice: result}
        if not isinstance(result, Mapping) or result.get(self.choice) is None:
            raise ArenaError(
                f"{self.title}.forward must return the {self.choice}, or with `state` the pair "
                f"({self.choice}, next_state), or a dict that holds {self.choice!r}."
            )
        outputs = {name: result[name] for name in _OUTPUTS if result.get(name) is not None}
        for name, value in outputs.items():
            if not (isinstance(value, torch.Tensor) and value.is_floating_point()):
                raise ArenaError(
                    f"{self.title}.forward must give {name!r} as one tensor of floats. "
                    "The arena masks and samples the actions itself."
                )
        if "action_std" in outputs and self.choice == "action":
            outputs["action_std"] = outputs["action_std"].expand_as(outputs["action"])
        if "state" not in self.inputs and outputs.get("next_state", obs).shape[-1] == 0:
            del outputs["next_state"]
        return {name: value.float() for name, value in outputs.items()}


def _parameters(network: nn.Module) -> list[inspect.Parameter]:
    if not isinstance(network, torch.jit.ScriptModule):
        return list(inspect.signature(network.forward).parameters.values())
    kind, required = inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.empty
    return [
        inspect.Parameter(each.name, kind, default=None if each.has_default_value() else required)
        for each in cast(torch.ScriptMethod, network.forward).schema.arguments[1:]
    ]


def trace(named: NamedModule, example: Tensors) -> ModelProto:
    """The graph of `named`, which has just run on `example`, with a free first axis."""
    if any(isinstance(module, torch.jit.ScriptModule) for module in named.modules()):
        template = _from_torchscript(named, example)
    elif (key := _architecture(named, example)) is None:
        template = _template(named, example)
    else:
        template = _templates[key] = _templates.get(key) or _template(named, example)

    builder, weights = Builder(), _weights(named)
    fed = [value.name for value in graph.graph_inputs(template.graph)]
    feeds = dict(zip(fed, example, strict=False))
    for name in fed[len(example) :]:
        feeds[name] = builder.constant(weights[name].numpy(force=True))
    results = builder.embed(template, feeds).values()
    outputs = named(*example.values())
    model = builder.finish(
        {name: _type(tensor) for name, tensor in example.items()},
        {
            name: (result, _type(tensor))
            for (name, tensor), result in zip(outputs.items(), results, strict=True)
        },
    )
    graph.prune(model.graph, outputs)
    read = {name for node in graph.find(model, NodeProto) for name in node.input}
    for value in list(model.graph.input):
        if value.name in {"seat", "last_action"} - read:
            model.graph.input.remove(value)
    return model


def _template(named: NamedModule, example: Tensors) -> ModelProto:
    """A graph whose inputs are those of `example`, and then the weights by their names."""
    tensors = tuple(example.values())
    try:
        with _quiet(), parametrize.cached():
            named(*tensors)  # parametrised weights are worked out once, and become constants
            program = torch.onnx.export(
                named,
                tensors,
                dynamic_shapes=(tuple({0: torch.export.Dim.DYNAMIC} for _ in tensors),),
                opset_version=OPSET,
                dynamo=True,
                optimize=False,
                verbose=False,
            )
            assert program is not None
            # As inputs, the weights stay apart: the optimiser would fold and merge constants.
            traced = program.model.graph
            for name in sorted(_weights(named).keys() & traced.initializers.keys()):
                weight = traced.initializers.pop(name)
                weight.const_value = None
                traced.inputs.append(weight)
            program.optimize()
    except torch.onnx.OnnxExporterError as error:
        raise _refusal(named, error) from error
    model = program.model_proto
    if model.graph.input[0].type.tensor_type.shape.dim[0].dim_value:
        raise ArenaError(
            f"{named.title}.forward works for one batch size only. Avoid len(obs) and loops "
            "over rows; obs.shape[0] is fine."
        )
    graph.strip(model)
    return model


def _from_torchscript(named: NamedModule, example: Tensors) -> ModelProto:
    """A graph with its weights inside, for a module that the exporter cannot look into.

    Its operations are recorded as it runs on one row, and are then batched as an import's are.
    """
    rows = tuple(tensor[:1].clone() for tensor in example.values())
    outputs = {name: value.numpy(force=True) for name, value in named(*rows).items()}
    try:
        with _quiet(), torch.jit.optimized_execution(False):
            program = torch.onnx.export(
                make_fx(lambda *tensors: tuple(named(*tensors).values()))(*rows),
                rows,
                input_names=list(example),
                output_names=list(outputs),
                opset_version=OPSET,
                dynamo=True,
                verbose=False,
            )
    except RuntimeError as error:
        raise _refusal(named, error) from error
    assert program is not None
    inputs = {name: row.numpy() for name, row in zip(example, rows, strict=True)}
    model = plain_form(program.model_proto, named.title)
    flat, _ = batched(model, Example(inputs, outputs), named.title)

    builder = Builder()
    feeds = {f"in.{name}": builder.op("Flatten", name) for name in inputs}
    results = builder.embed(flat, feeds)
    shaped = {
        name: (builder.op("Reshape", results[f"out.{name}"], [-1, *row.shape[1:]]), _type(row))
        for name, row in outputs.items()
    }
    return builder.finish({name: _type(row) for name, row in inputs.items()}, shaped)


def _refusal(named: NamedModule, error: Exception) -> ArenaError:
    reason = str(error.__cause__ or error).strip().splitlines()[0]
    return ArenaError(f"torch cannot export {named.title}: {reason}")


def _architecture(named: NamedModule, example: Tensors) -> tuple | None:
    """Equal for modules that differ in their weights alone. None if there is no telling."""
    names = {id(weight): name for name, weight in _weights(named).items()}
    # A pickle names classes, and a notebook may since have defined another of the same name.
    classes = tuple(type(module) for module in named.modules())

    class Describer(pickle.Pickler):
        def reducer_override(self, part: Any) -> Any:
            if not isinstance(part, Spec | Team):
                return NotImplemented
            # Their cached properties fill in over time, and change nothing.
            return type(part), tuple(getattr(part, field.name) for field in fields(part))

        def persistent_id(self, part: Any) -> str | None:
            if isinstance(part, type) and part in classes:
                return (
                    f"class {classes.index(part)}"  # one made in a function has no name to pickle
                )
            if not isinstance(part, torch.Tensor):
                return None
            return f"{part.dtype} {part.shape} {names.get(id(part)) or part.tolist()}"

    description = io.BytesIO()
    try:
        Describer(description).dump(named)
    except (pickle.PicklingError, AttributeError, TypeError, RuntimeError):
        return None
    return description.getvalue(), classes, tuple(tensor.shape for tensor in example.values())


def _weights(module: nn.Module) -> Tensors:
    parameters = module.named_parameters(remove_duplicate=False)
    return dict(parameters) | dict(module.named_buffers(remove_duplicate=False))


def _type(tensor: torch.Tensor | np.ndarray) -> TensorType:
    return TensorType(str(tensor.dtype).removeprefix("torch."), (None, *tensor.shape[1:]))


@contextmanager
def _quiet() -> Iterator[None]:
    """The exporter warns, logs and prints about its own internals."""
    level = logging.root.manager.disable
    logging.disable(logging.CRITICAL)
    try:
        with (
            warnings.catch_warnings(action="ignore"),
            redirect_stdout(io.StringIO()),
            redirect_stderr(io.StringIO()),
        ):
            yield
    finally:
        logging.disable(level)
