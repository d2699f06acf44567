"""`import_onnx` as an importer, which gives `arena import onnx` its flags."""

from pathlib import Path
from typing import Annotated, ClassVar, Literal

from arena.errors import ArenaError
from arena.importing.foreign import import_onnx
from arena.policies.importer import Contents, Flag, Imported, Importer
from arena.scenario import Scenario

_PANEL = "Which tensor is which"
_Tensor = Annotated[str | None, Flag(metavar="NAME", panel=_PANEL)]


class OnnxImporter(Importer):
    """Import an ONNX graph with other names, shapes or actions. It asks for what it cannot tell."""

    kind: ClassVar[str] = "an ONNX model"
    path_help: ClassVar[str] = "An ONNX graph for one agent."

    greedy: Annotated[bool | None, Flag("--greedy/--sample")] = None
    """Take the best action, or sample one."""
    roles: Annotated[list[str] | None, Flag("--role", "ROLE")] = None
    """A role that it plays. Repeatable."""
    actions: Annotated[list[str] | None, Flag(metavar="A,B,...")] = None
    """The scenario's actions, in the graph's order."""
    agent_id: bool = False
    """The seat's one-hot id follows the observation."""
    rescale: bool = False
    """Stretch actions from -1..1 to the bounds."""
    multidiscrete: Literal["parts", "joint"] | None = None
    """Whether it scores each part of an action, or every combination."""
    obs: _Tensor = None
    """The observation, or A,B for a Dict's keys."""
    seat: _Tensor = None
    """The seat, as an index or one-hot."""
    last_action: _Tensor = None
    """The last action: an index, one-hot or vector."""
    states: Annotated[dict[str, str] | None, Flag("--state", "INPUT=OUTPUT", _PANEL)] = None
    """A piece of memory. Repeatable."""
    fills: Annotated[dict[str, float] | None, Flag("--fill", "INPUT=NUMBER", _PANEL)] = None
    """An input held constant. Repeatable."""
    output: _Tensor = None
    """The logits, probabilities or action. A,B for its parts."""
    std: _Tensor = None
    """The spread of a continuous action."""
    log_std: _Tensor = None
    """The logarithm of that spread."""

    @classmethod
    def recognises(cls, contents: Contents) -> bool:
        return contents.format == "onnx"

    def convert(self, path: Path, out: Path, scenario: Scenario | None) -> Imported:
        if scenario is None:
            raise ArenaError(f"{path}: name the scenario that it plays with --scenario.")
        converted = import_onnx(path, out, scenario, **self.model_dump(exclude={"trust_code"}))
        return Imported([converted.file], scenario, converted.notes)
