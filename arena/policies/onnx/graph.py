"""ONNX models as data: reading them safely, trimming them, and hashing them."""

import hashlib
import io
import json
import math
from collections.abc import Collection, Iterable, Iterator
from functools import cache
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Any, TypeVar

from google.protobuf.message import DecodeError, Message
from onnx import GraphProto, ModelProto, NodeProto, TensorProto, TypeProto, ValueInfoProto

from arena.errors import ArenaError
from arena.files import exists, read_bytes, validate
from arena.policies.card import METADATA_KEY, Card
from arena.policies.importer import look_into, misplaced, recognising

MAX_FILE_BYTES = 512 << 20
"""For a checkpoint together with any weights that it keeps in other files."""
MAX_NODES = 1_000_000

_LFS_POINTER = b"version https://git-lfs"

PartT = TypeVar("PartT", bound=Message)


def read_checkpoint(path: Path) -> bytes:
    """The content of a file of weights, in any format."""
    data = read_bytes(path, MAX_FILE_BYTES)
    if not data:
        raise ArenaError(f"{path}: the file is empty. Copy or export it again.")
    if _LFS_POINTER in data[:32]:
        raise ArenaError(
            f"{path}: a Git LFS pointer, not the checkpoint itself. Fetch it with `git lfs pull`."
        )
    return data


def check_weights_size(size: float, source: object) -> None:
    if size > MAX_FILE_BYTES:
        raise ArenaError(f"{source}: its weights pass the limit of {MAX_FILE_BYTES >> 20} MB.")


def parse_model(data: bytes, source: object) -> ModelProto:
    if (contents := look_into(io.BytesIO(data))).format in ("torch", "zip", "safetensors"):
        if found := recognising([contents]):
            raise ArenaError(misplaced(source, found[0], "an ONNX model"))
        raise ArenaError(
            f"{source}: a {contents.format} file, not an ONNX model, and no importer knows it. "
            "Load it into its module, and convert that with `arena_agents.export`."
        )
    try:
        model = ModelProto.FromString(data)
    except DecodeError:
        model = ModelProto()
    if not (model.graph.output and model.opset_import) or _garbled(model):
        raise ArenaError(f"{source}: truncated, or not an ONNX model. Copy or export it again.")
    if model.functions and _inlined_size(model) > MAX_NODES:
        raise ArenaError(
            f"{source}: its functions call each other without end, or expand to more than the "
            f"limit of {MAX_NODES:,} operations. Export it again."
        )
    return model


def _inlined_size(model: ModelProto) -> float:
    """The number of nodes once every call of a local function is replaced by its body."""
    calls: dict[tuple, list[tuple]] = {
        (function.domain, function.name, function.overload): [
            (node.domain, node.op_type, node.overload) for node in nodes(function.node)
        ]
        for function in model.functions
    }
    calls[()] = [(node.domain, node.op_type, node.overload) for node in nodes(model.graph.node)]
    sizes: dict[tuple, int] = {}
    try:
        for key in TopologicalSorter(calls).static_order():
            sizes[key] = sum(sizes[called] for called in calls.get(key, ())) or 1
    except CycleError:
        return math.inf
    return sizes[()]


def _garbled(model: ModelProto) -> bool:
    """Protobuf does not refuse a name that is not UTF-8. It gives it as bytes."""
    return any(
        isinstance(getattr(part, field), bytes)
        for part in find(model, Message)
        for field in _fields_among(part.DESCRIPTOR, ("name", "op_type", "domain", "value"))
    )


@cache
def _fields_among(kind: Any, names: tuple[str, ...]) -> list[str]:
    return [name for name in names if name in kind.fields_by_name]


def read_model(path: Path) -> ModelProto:
    """The model in a file, with the weights that it keeps in files beside it taken in."""
    model = parse_model(read_checkpoint(path), path)
    taken, siblings = 0, dict[Path, bytes]()
    for tensor in external_tensors(model):
        entry = {pair.key: pair.value for pair in tensor.external_data}
        sibling = _sibling(path, entry.get("location", ""))
        if sibling not in siblings:
            siblings[sibling] = read_checkpoint(sibling)
        data = siblings[sibling]
        start, length = entry.get("offset", "0"), entry.get("length", "0")
        if not (start.isdecimal() and length.isdecimal()) or int(start) + int(length) > len(data):
            raise ArenaError(f"{path}: its weights in {sibling.name} are cut short. Copy it again.")
        end = int(start) + int(length) if "length" in entry else len(data)
        taken += end - int(start)
        check_weights_size(max(taken, sum(map(len, siblings.values()))), path)
        tensor.raw_data = data[int(start) : end]
        tensor.ClearField("external_data")
        tensor.ClearField("data_location")
    return model


def _sibling(path: Path, location: str) -> Path:
    folder = path.resolve().parent
    try:
        sibling = (folder / location).resolve()
    except (ValueError, RuntimeError):  # a null byte, or a loop of links
        sibling = folder.parent
    if folder not in sibling.parents:
        raise ArenaError(
            f"{path}: it points to data outside its own folder ({location}), which is never read. "
            "Export it with its weights in the same file or beside it."
        )
    if not exists(sibling):
        raise ArenaError(f"{path}: its weights are in {location}, which is missing. Copy both.")
    return sibling


def external_tensors(model: ModelProto) -> list[TensorProto]:
    return [part for part in find(model, TensorProto) if part.data_location == part.EXTERNAL]


def find(message: Message, kind: type[PartT]) -> Iterator[PartT]:
    """Every part of one kind, at any depth: in subgraphs, functions and attributes too."""
    waiting = [message]
    while waiting:
        part = waiting.pop()
        if isinstance(part, kind):
            yield part
        if type(part) not in (TensorProto, TypeProto):  # listing a tensor's fields would copy it
            for field, value in reversed(part.ListFields()):
                if field.message_type is not None:
                    waiting += [value] if isinstance(value, Message) else reversed(value)


def graph_inputs(graph: GraphProto) -> list[ValueInfoProto]:
    """The inputs that must be fed. Older exporters list the weights among them."""
    weights = {tensor.name for tensor in graph.initializer}
    return [value for value in graph.input if value.name not in weights]


def _retain(parts: Any, names: Collection[str]) -> None:
    for index in reversed(range(len(parts))):
        if parts[index].name not in names:
            del parts[index]


def nodes(parts: Iterable[NodeProto]) -> Iterator[NodeProto]:
    """`parts`, and the nodes of their subgraphs at any depth."""
    for node in parts:
        yield node
        for subgraph in _subgraphs(node):
            yield from nodes(subgraph.node)


def _subgraphs(node: NodeProto) -> list[GraphProto]:
    return [each.g for each in node.attribute if each.HasField("g")]


def operators(model: ModelProto) -> set[str]:
    """Every kind of operation in a model, its subgraphs and its functions."""
    bodies = (model.graph, *model.functions)
    return {node.op_type for body in bodies for node in nodes(body.node)}


def reads(node: NodeProto) -> set[str]:
    """The names that a node may read. A subgraph can use any name around it."""
    names = set(node.input)
    for subgraph in _subgraphs(node):
        used = {value.name for value in subgraph.output}.union(*map(reads, subgraph.node))
        names |= used - {name for inner in subgraph.node for name in inner.output}
    return names - {""}


def prune(graph: GraphProto, outputs: Collection[str]) -> None:
    """Drop all that `outputs` do not need: onnxruntime computes whatever is in a graph."""
    makers = {name: node for node in graph.node for name in node.output}
    needed, waiting = set(outputs), list(outputs)
    while waiting:
        if (maker := makers.get(waiting.pop())) is not None:
            waiting += (new := reads(maker) - needed)
            needed |= new
    for index in reversed(range(len(graph.node))):
        if needed.isdisjoint(graph.node[index].output):
            del graph.node[index]
    _retain(graph.output, outputs)
    _retain(graph.input, needed | {value.name for value in graph_inputs(graph)})
    _retain(graph.initializer, needed)
    _retain(graph.value_info, needed)


def strip(model: ModelProto) -> None:
    """Remove what does not bear on results, such as the exporter's stack traces and paths."""
    for part in list(find(model, Message)):
        for note in _fields_among(part.DESCRIPTOR, ("doc_string", "metadata_props")):
            part.ClearField(note)
        if isinstance(part, NodeProto):
            part.ClearField("name")
        elif isinstance(part, TensorProto):
            part.ClearField("data_location")


def content_digest(model: ModelProto, greedy: bool) -> str:
    """A hash of the operations, the weights and the way that actions are chosen. Strips `model`.

    Stored results are filed under it, so it must never change.
    """
    strip(model)
    digest = hashlib.sha256(b"greedy" if greedy else b"sample")
    for parts in (
        sorted(model.opset_import, key=lambda opset: opset.domain),
        model.functions,
        model.graph.node,
        sorted(model.graph.initializer, key=lambda tensor: tensor.name),
        model.graph.sparse_initializer,
    ):
        for part in parts:
            digest.update(hashlib.sha256(part.SerializeToString(deterministic=True)).digest())
    return digest.hexdigest()


def read_card(model: ModelProto, source: object) -> Card:
    """The model's card, or a blank one."""
    text = {entry.key: entry.value for entry in model.metadata_props}.get(METADATA_KEY, "{}")
    try:
        fields = json.loads(text)
    except (ValueError, RecursionError):
        raise ArenaError(f"{source}: its card is not valid JSON. Export it again.") from None
    version = fields.get("format") if isinstance(fields, dict) else None
    if isinstance(version, int) and version > Card().format:
        raise ArenaError(
            f"{source}: a policy file of format {version}, and this release reads up to "
            f"format {Card().format}. Upgrade marl-arena."
        )
    return validate(Card, fields, f"{source}: card")


def with_card(model: ModelProto, card: Card) -> bytes:
    """The content of a policy file: `model`, stripped, with `card` as its only metadata."""
    strip(model)
    card = card.model_copy(update={"format": Card().format})
    model.metadata_props.add(key=METADATA_KEY, value=card.model_dump_json())
    return model.SerializeToString()
