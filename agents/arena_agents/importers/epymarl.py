"""EPyMARL's saved agents as policy files."""

import io
import re
import zipfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import nn

from arena.envs.spec import Spec
from arena.errors import ArenaError
from arena.files import exists
from arena.policies.entrants import load_policy
from arena.policies.onnx.graph import MAX_FILE_BYTES, read_checkpoint
from arena.policies.onnx.writing import write_policy
from arena.policies.roles import seats_of
from arena.scenario import Scenario, load_scenario
from arena.terminal import make_progress
from arena_agents.exporting.export import convert
from arena_agents.importers.epymarl_run import Run, describe_run, find_weights

Weights = dict[str, torch.Tensor]

_PER_AGENT = re.compile(r"agents\.(\d+)\.(.+)")
_CHASERS_ONLY = ("PretrainedTag", "FrozenTag")  # wrappers that play the runner themselves
_KNOWN_PARTS = {"agent": ("rnn", "rnn_ns"), "mac": ("basic_mac", "non_shared_mac", "maddpg_mac")}


class Imported(NamedTuple):
    files: list[Path]
    scenario: Scenario
    notes: list[str]
    """What was found out, and where EPyMARL's own returns would differ."""


@dataclass(frozen=True)
class Shape:
    """What the network's input is made of. A part that it lacks has size 0."""

    obs: int
    last_action: int
    agent_id: int
    actions: int
    first_seat: int


class Agent(nn.Module):
    """EPyMARL's network, under its names for the layers, with the making of its input."""

    def __init__(self, shape: Shape, hidden: int, recurrent: bool) -> None:
        super().__init__()
        self.shape, self.memory_size = shape, hidden if recurrent else 0
        self.fc1 = nn.Linear(shape.obs + shape.last_action + shape.agent_id, hidden)
        self.rnn = nn.GRUCell(hidden, hidden) if recurrent else nn.Linear(hidden, hidden)
        self.fc2 = nn.Linear(hidden, shape.actions)

    def forward(
        self, obs: torch.Tensor, seat: torch.Tensor, last_action: torch.Tensor, state: torch.Tensor
    ) -> tuple[torch.Tensor, torch.Tensor]:
        agent = seat - self.shape.first_seat
        codes = [(last_action, self.shape.last_action), (agent, self.shape.agent_id)]
        one_hots = [(index[:, None] == torch.arange(size)).float() for index, size in codes if size]
        features = self.fc1(torch.cat([obs, *one_hots], dim=1)).relu()
        if not self.memory_size:
            return self.fc2(self.rnn(features).relu()), state
        state = self.rnn(features, state)
        return self.fc2(state), state


def import_epymarl(
    path: Path | str,
    out: Path | str,
    scenario: Scenario | Path | str | None = None,
    *,
    step: int | str = "last",
    config: Path | str | None = None,
    greedy: bool | None = None,
    agent_id: bool | None = None,
    last_action: bool | None = None,
    roles: Sequence[str] | None = None,
    trust_code: bool = False,
    progress: bool = False,
) -> Imported:
    """Convert an `agent.th`, a step's folder or a run's folder. `step` may be `last` or `all`.

    `out` is an `.onnx` file, or a folder for files that are named after the run and step. The
    other arguments are needed only where the config, the folder's name and the shapes are silent.
    """
    path, out = Path(path), Path(out)
    saved = find_weights(path, step)
    to_folder = out.suffix.lower() != ".onnx"
    if len(saved) > 1 and not to_folder:
        raise ArenaError(f"--out {out}: {len(saved)} steps need a folder, not one file.")
    weights = {number: _read_networks(file) for number, file in saved.items()}
    run = describe_run(next(iter(saved.values())), Path(config) if config else None)
    _check_parts(run)

    notes = [f"Config: {run.config_path}" if run.config else "No Sacred config was found."]
    game = _scenario(run, scenario, trust_code, path, notes)
    if (greedy := run.greedy if greedy is None else greedy) is None:
        raise ArenaError(
            f"{path}: nothing says how it chooses actions. Add --greedy for IQL, VDN and QMIX, "
            "or --sample for policy-gradient methods and MADDPG."
        )
    roles = _roles(run, game.spec, roles)
    seats = seats_of(game.spec, roles)
    wanted = (
        run.config.get("obs_last_action") if last_action is None else last_action,
        run.config.get("obs_agent_id") if agent_id is None else agent_id,
    )
    teams = {
        number: _team(networks, game, seats, wanted, saved[number])
        for number, networks in weights.items()
    }

    policies = {}
    with make_progress(progress and len(teams) > 1) as bar:
        for number, team in bar.track(teams.items(), description="Importing"):
            agent = next(iter(team.values()))
            file = out / _file_name(run, number) if to_folder else out
            facts: dict[str, Any] = {"algorithm": run.name, "seed": run.seed, "steps": number}
            facts |= {"greedy": greedy, "hyperparameters": run.hyperparameters}
            policies[file] = convert(team, game, file.stem, agent.memory_size, roles, facts)
            # The runs of a sweep share their name, seed and steps.
            if to_folder and exists(file) and load_policy(file).digest != policies[file].digest:
                raise ArenaError(f"{file} already holds another policy. Choose another --out.")
    for file, policy in policies.items():
        write_policy(policy.data, file)
    notes += [_summary(agent, len(team), greedy), *_caveats(run)]
    return Imported(list(policies), game, notes)


def _read_networks(path: Path) -> list[Weights]:
    """The one shared network in a file, or one for each agent. No code in the file is run."""
    data = io.BytesIO(read_checkpoint(path))
    too_large = ArenaError(f"{path}: its weights pass the limit of {MAX_FILE_BYTES >> 20} MB.")
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(data) as archive:
        if sum(entry.file_size for entry in archive.infolist()) > MAX_FILE_BYTES:
            raise too_large
    data.seek(0)
    try:
        saved = torch.load(data, map_location="cpu", weights_only=True)
    except Exception:  # a damaged file can fail in the unpickler in nearly any way
        raise ArenaError(
            f"{path}: truncated, or not a plain torch state dict. Files that hold Python objects "
            "are never loaded, as they could run code: save `agent.state_dict()` instead."
        ) from None
    if not isinstance(saved, dict) or not all(map(torch.is_tensor, saved.values())):
        raise ArenaError(f"{path}: not a state dict of tensors. Is it the run's agent.th?")
    if 4 * sum(tensor.numel() for tensor in saved.values()) > MAX_FILE_BYTES:
        raise too_large
    networks: dict[int, Weights] = {}
    for key, tensor in saved.items():
        own = _PER_AGENT.fullmatch(str(key))
        networks.setdefault(int(own[1]) if own else -1, {})[own[2] if own else str(key)] = tensor
    return [networks[agent] for agent in sorted(networks)] or [{}]


def _check_parts(run: Run) -> None:
    for key, known in _KNOWN_PARTS.items():
        if run.config.get(key, known[0]) not in known:
            raise ArenaError(
                f"{run.config_path}: {key} {run.config[key]!r} is not one of EPyMARL's own. "
                "Export your module with `arena_agents.export`."
            )


def _scenario(
    run: Run, asked: Scenario | Path | str | None, trust_code: bool, path: Path, notes: list[str]
) -> Scenario:
    """The game for the card. The run outranks the user, so that other rules get marked."""
    given = None if asked is None else load_scenario(asked, trust_code=trust_code)
    try:
        trained = run.scenario(trust_code, given)
    except ArenaError as error:
        if given:
            return given
        raise ArenaError(f"{path}: name the scenario with --scenario. {error}") from None
    if given is None:
        return trained
    if given.fingerprint == trained.fingerprint or _widths(given.spec) != _widths(trained.spec):
        return given
    notes.append(
        f"It trained under other rules than those of {given.name!r}. Its card records its own."
    )
    return trained


def _widths(spec: Spec) -> list[tuple[int, int]]:
    return [(seat.obs_size, len(seat.actions)) for seat in spec.seats]


def _roles(run: Run, spec: Spec, asked: Sequence[str] | None) -> list[str]:
    if spec.continuous:
        raise ArenaError("EPyMARL's agents have discrete actions, and this scenario does not.")
    if asked:
        return list(asked)
    wrapper = run.env_args.get("pretrained_wrapper")
    if wrapper and wrapper not in _CHASERS_ONLY:
        raise ArenaError(f"The wrapper {wrapper!r} played some seats. Name the rest with --role.")
    return [spec.seats[0].role] if wrapper else list(spec.open_roles)


def _team(
    networks: list[Weights],
    scenario: Scenario,
    seats: list[int],
    wanted: tuple[bool | None, bool | None],
    path: Path,
) -> dict[tuple[int, ...], Agent]:
    if len(networks) not in (1, len(seats)):
        raise ArenaError(
            f"{path}: holds {len(networks)} agents' networks, but {scenario.name!r} has "
            f"{len(seats)} seats to fill. Check --scenario and --role."
        )
    groups = [tuple(seats)] if len(networks) == 1 else [(seat,) for seat in seats]
    team = {}
    for group, weights in zip(groups, networks, strict=True):
        stranger = ArenaError(
            f"{path}: not the network of an EPyMARL agent, as it holds {sorted(weights)[:8]}. "
            "Export other networks with `arena_agents.export`."
        )
        if not all(
            key in weights and weights[key].ndim == 2 for key in ("fc1.weight", "fc2.weight")
        ):
            raise stranger
        hidden, inputs = weights["fc1.weight"].shape
        recurrent = "rnn.weight_ih" in weights
        shape = _shape(inputs, len(weights["fc2.weight"]), scenario, seats, wanted, path)
        with torch.device("meta"):  # allocate nothing on the word of the file's shapes
            agent = Agent(shape, hidden, recurrent)
        try:
            agent.load_state_dict({key: w.float() for key, w in weights.items()}, assign=True)
        except RuntimeError:
            raise stranger from None
        team[group] = agent
    return team


def _shape(
    inputs: int,
    actions: int,
    scenario: Scenario,
    seats: list[int],
    wanted: tuple[bool | None, bool | None],
    path: Path,
) -> Shape:
    """Account for the network's `inputs`. `wanted` is what is known of last action and id."""
    own = [scenario.spec.seats[seat] for seat in seats]
    obs, needed = max(seat.obs_size for seat in own), max(len(seat.actions) for seat in own)
    fitting = [
        Shape(obs, actions * last, len(seats) * identity, actions, seats[0])
        for last, identity in product(*([0, 1] if on is None else [bool(on)] for on in wanted))
        if obs + actions * last + len(seats) * identity == inputs and actions == needed
    ]
    if not fitting:
        known = [
            f"{'with' if on else 'without'} {part}"
            for on, part in zip(wanted, ("last action", "agent id"), strict=True)
            if on is not None
        ]
        raise ArenaError(
            f"{path}: its network has {inputs} inputs and {actions} actions, which do not fit "
            f"{scenario.name!r} ({obs} observation values, {needed} actions, {len(seats)} agents"
            f"{''.join(f', {fact}' for fact in known)}). Check --scenario and --role."
        )
    if len(fitting) > 1:
        raise ArenaError(
            f"{path}: its last {actions} inputs could be the agent's id or its last action. "
            "Add --agent-id or --last-action, or give Sacred's config with --config."
        )
    return fitting[0]


def _file_name(run: Run, step: int | None) -> str:
    name = re.sub(r"[^\w-]", "_", run.name or "agent")
    seed = "" if run.seed is None else f"-seed{run.seed}"
    return f"{name}{seed}{'' if step is None else f'-{step}'}.onnx"


def _summary(agent: Agent, networks: int, greedy: bool) -> str:
    parts = {"last action": agent.shape.last_action, "agent id": agent.shape.agent_id}
    inputs = ", ".join(["observation", *(part for part, size in parts.items() if size)])
    return (
        f"Network: {'GRU' if agent.memory_size else 'feed-forward'}, "
        f"{'shared' if networks == 1 else 'one per agent'}, on {inputs}. "
        f"It {'takes the best action' if greedy else 'samples its actions'}."
    )


def _caveats(run: Run) -> list[str]:
    """Reasons why the returns in EPyMARL's logs are not the arena's."""
    caveats = []
    if (run.env or "").startswith("pz-"):
        caveats.append("EPyMARL's logs leave out the last step's reward; the arena counts it.")
    if run.config.get("reward_scalarisation") == "mean":
        caveats.append("EPyMARL logged the mean over agents; the arena reports the sum.")
    if run.greedy and (epsilon := run.config.get("evaluation_epsilon")):
        caveats.append(f"EPyMARL tested with epsilon {epsilon}; the arena takes no random actions.")
    return caveats
