"""What the frameworks' importers share: fitting, checking, writing and reporting."""

import json
import re
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import dropwhile
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from arena.errors import ArenaError
from arena.files import safe_name, validate
from arena.importing.checkpoint import Checkpoint, Placement, build, place
from arena.importing.layers import Activation, ActivationName, Dense, Gru, Lstm
from arena.importing.playtest import playtest
from arena.importing.training_game import find_target
from arena.importing.weights import activation_named
from arena.policies.card import Card
from arena.policies.importer import Flag, Imported, Importer
from arena.policies.onnx.graph import with_card
from arena.policies.onnx.policy import OnnxPolicy
from arena.policies.onnx.writing import check_replaceable, write_policy
from arena.policies.roles import action_order, seats_of
from arena.policies.validation import FirstStep
from arena.scenario import Scenario

_PRIVATE_SETTING = re.compile(r"path|wandb|dir$|folder|file$|entity|project|user|host", re.I)


class _Converted(NamedTuple):
    policy: OnnxPolicy
    scenario: Scenario
    notes: list[str]


class NetworkImporter(Importer):
    """An importer that only has to `read` a checkpoint into layers."""

    greedy: Annotated[bool | None, Flag("--greedy/--sample")] = None
    """Take the best action, or sample one. By default, as its framework evaluates it."""
    roles: Annotated[list[str] | None, Flag("--role", "ROLE")] = None
    """A role that it plays. Repeatable."""
    agent_id: bool | None = None
    """Whether a one-hot agent id followed the observation."""
    actions: Annotated[list[str] | None, Flag(metavar="A,B,...")] = None
    """The scenario's actions in the network's order, if that is not its framework's usual one."""

    @abstractmethod
    def read(self, path: Path, scenario: Scenario | None) -> Sequence[Checkpoint]:
        """The policies at `path`, with the most trained last.

        Args:
            path: What the user named. It exists.
            scenario: What the user asked for, if anything.

        Raises:
            ArenaError: If the files cannot be read, or are silent on what no flag has settled.
        """

    def convert(self, path: Path, out: Path, scenario: Scenario | None) -> Imported:
        checkpoints = self.read(path, scenario)
        to_folder = out.suffix.lower() != ".onnx"
        if len(checkpoints) > 1 and not to_folder:
            raise ArenaError(
                f"--out {out}: {len(checkpoints)} policies need a folder, not one file."
            )
        converted: dict[Path, _Converted] = {}
        for checkpoint in checkpoints:
            name = safe_name(checkpoint.name or checkpoint.source.stem)
            if (file := out / f"{name}.onnx" if to_folder else out) in converted:
                raise ArenaError(f"{path}: two policies would be {file}. Import them one by one.")
            converted[file] = last = self._convert(checkpoint, scenario, file.stem)
            if not self.overwrite:
                check_replaceable(last.policy.data, file)
        notes = [f"Of {len(converted)} policies, the last is {file.stem}."] * (len(converted) > 1)
        notes += [*last.notes, *playtest(last.policy, last.scenario).notes]
        for file, each in converted.items():
            write_policy(each.policy.data, file, overwrite=True)
        return Imported(list(converted), last.scenario, notes)

    def _convert(self, checkpoint: Checkpoint, asked: Scenario | None, name: str) -> _Converted:
        target = find_target(checkpoint.game, asked, checkpoint.source)
        scenario, spec = target.scenario, target.scenario.spec
        greedy = self._greedy(checkpoint)
        roles = list(self.roles or checkpoint.roles or spec.open_roles)
        if self.agent_id is not None:
            checkpoint = replace(checkpoint, agent_id=self.agent_id)
        try:
            placements = place(checkpoint, scenario, roles)
        except ArenaError as error:
            origin = f" It trained on {target.card['scenario']}." if target.card else ""
            raise ArenaError(f"{error}{origin}") from None

        widest = max(
            (spec.seats[seat] for seat in seats_of(spec, roles)), key=lambda seat: len(seat.actions)
        )
        order = action_order(self.actions, widest) if self.actions else checkpoint.action_order
        facts = {
            "algorithm": checkpoint.algorithm,
            "seed": checkpoint.seed,
            "steps": checkpoint.steps,
            "hyperparameters": json.loads(json.dumps(_public(checkpoint.settings), default=str)),
        }
        card = Card.for_scenario(scenario, roles, greedy=greedy, networks=len(placements))
        card = validate(Card, {**dict(card), **facts, **target.card}, checkpoint.source)
        policy = OnnxPolicy(with_card(build(placements, spec, order), card), name)
        FirstStep(scenario).check(policy)

        found = [f"Config: {_short(checkpoint.config)}"] if checkpoint.config else []
        notes = [*found, *target.notes, _summary(placements, greedy)]
        if len(order) == len(widest.actions) and list(order) != sorted(order):
            listing = ", ".join(widest.actions[index].name for index in order)
            notes.append(f"Its actions were in the order {listing}, and now are in the arena's.")
        return _Converted(policy, scenario, [*notes, *checkpoint.notes])

    def _greedy(self, checkpoint: Checkpoint) -> bool:
        greedy = checkpoint.greedy if self.greedy is None else self.greedy
        if greedy is None:
            raise ArenaError(
                f"{checkpoint.source}: nothing says how it chooses actions. Add --greedy for IQL, "
                "VDN and QMIX, or --sample for policy-gradient methods and MADDPG."
            )
        network = checkpoint.networks[0]
        if not greedy and network.continuous and network.std is None:
            raise ArenaError(
                f"{checkpoint.source}: its action is no plain Gaussian, so the arena cannot "
                "--sample it."
            )
        return greedy


class ActivationImporter(NetworkImporter):
    """For frameworks that let users choose an activation, of which weights show no trace."""

    activation: Annotated[ActivationName | None, Flag(metavar="NAME")] = None
    """That of its hidden layers, such as relu or tanh, if its files do not say."""

    def hidden_activation(self, recorded: object, source: Path, hint: str) -> Activation:
        """The user's choice, or else the `recorded` one. `hint` helps the user to choose."""
        if self.activation is None and recorded is None:
            raise ArenaError(f"{source}: its activation is not recorded. Add --activation. {hint}")
        return Activation(self.activation or activation_named(recorded, source))


def _short(path: Path) -> Path:
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path


def _public(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Without the paths and accounts that a shared file should not give away."""
    return {
        str(key): _public(value) if isinstance(value, Mapping) else value
        for key, value in settings.items()
        if not _PRIVATE_SETTING.search(str(key))
    }


def _summary(placements: Sequence[Placement], greedy: bool) -> str:
    first = placements[0]
    layers = first.network.layers
    cells = [type(layer).__name__.upper() for layer in layers if isinstance(layer, Gru | Lstm)]
    learnt = dropwhile(lambda layer: not isinstance(layer, Dense), layers)
    hidden = [layer.name for layer in learnt if isinstance(layer, Activation)]
    parts = {"last action": first.last_action, "agent id": first.agent_id}
    inputs = ", ".join(["observation", *(part for part, size in parts.items() if size)])
    sharing = (
        "one per agent" if all(len(each.seats) == 1 for each in placements) else "one per role"
    )
    return (
        f"Network: {', '.join([cells[0] if cells else 'feed-forward', *hidden[:1]])}, "
        f"{sharing if len(placements) > 1 else 'shared'}, on {inputs}. "
        f"It {'takes the best action' if greedy else 'samples its actions'}."
    )
