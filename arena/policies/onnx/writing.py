"""Writing a policy file, without losing another policy that has the same name."""

from pathlib import Path

from onnx import ModelProto, TensorProto

from arena.errors import ArenaError
from arena.files import exists, write_file
from arena.policies.card import Card
from arena.policies.onnx import graph


def write_policy(data: bytes, path: Path, overwrite: bool = False) -> None:
    """Write a policy file atomically. Without `overwrite`, `check_replaceable` must pass."""
    if path.suffix.lower() != ".onnx":
        raise ArenaError(f"{path}: the name of a policy file must end in .onnx.")
    if not overwrite:
        check_replaceable(data, path)
    write_file(path, data)


def check_replaceable(data: bytes, path: Path) -> None:
    """Raise `ArenaError` if putting the policy file `data` at `path` would lose something.

    It may replace a file whose weights it has too, or an earlier step of its own training run.
    """
    if not (exists(path) and path.is_file() and path.stat().st_size):
        return
    new = ModelProto.FromString(data)
    try:
        old = graph.read_model(path)
        earlier = _continues(graph.read_card(new, path), graph.read_card(old, path))
        earlier &= _architecture(new) == _architecture(old)
    except ArenaError:
        held = "something that is not a policy"
    else:
        if earlier or old.graph == new.graph or set() < _weights(old) <= _weights(new):
            return
        held = "another policy"
    raise ArenaError(
        f"{path} already holds {held}, so nothing was written. Choose another name, or replace it "
        "with --overwrite (in Python, overwrite=True)."
    )


def _continues(new: Card, old: Card) -> bool:
    """Whether the cards say that `new` comes from the same run as `old`, and from later in it."""
    if new.steps is None or old.steps is None or new.steps <= old.steps:
        return False
    return new.seed is not None and _run(new) == _run(old)  # only a seed tells runs apart


def _run(card: Card) -> tuple:
    settings = card.hyperparameters | {"steps": None}  # extending a run raises its budget
    return card.fingerprint, card.roles, card.algorithm, card.seed, settings


def _architecture(model: ModelProto) -> tuple:
    shapes = {tuple(weight.dims) for weight in model.graph.initializer}
    return [node.op_type for node in model.graph.node], shapes


def _weights(model: ModelProto) -> set[bytes]:
    """The values of the learnt tensors, whatever they are called. A lone number is no weight."""
    weights = set()
    for tensor in graph.find(model, TensorProto):
        if tensor.data_type != TensorProto.INT64 and max(tensor.dims, default=0) > 1:
            unnamed = TensorProto()
            unnamed.CopyFrom(tensor)
            for label in ("name", "doc_string", "metadata_props", "data_location"):
                unnamed.ClearField(label)
            weights.add(unnamed.SerializeToString())
    return weights
