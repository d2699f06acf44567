"""`arena inspect` and `import`."""

import json
import shlex
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

import typer

from arena.cli.console import require_torch
from arena.cli.options import JsonOption, OverwriteOption, TrustOption
from arena.errors import ArenaError
from arena.terminal import make_console, printable

app = typer.Typer()
importers = typer.Typer(
    help="Turn a checkpoint from elsewhere into a policy file.", no_args_is_help=True
)
app.add_typer(importers, name="import")

ValueT = TypeVar("ValueT")

RolesOption = Annotated[
    list[str] | None,
    typer.Option("--role", metavar="ROLE", help="A role that it plays. Repeatable."),
]
GreedyOption = Annotated[
    bool | None,
    typer.Option(
        "--greedy/--sample", help="Take the best action, or sample one.", show_default=False
    ),
]


def _tensor_option(meaning: str, form: str = "NAME") -> Any:
    return typer.Option(metavar=form, help=meaning, rich_help_panel="Which tensor is which")


@app.command()
def inspect(
    file: Annotated[
        str, typer.Argument(metavar="FILE.onnx", help="Or a name, as in zoo:spread/mappo.")
    ],
    scenario: Annotated[
        str | None, typer.Option(help="Also check that it can play this scenario.")
    ] = None,
    trust_code: TrustOption = False,
    as_json: JsonOption = False,
) -> None:
    """Show a policy file's card and tensors."""
    from rich.table import Table

    from arena.policies.inspection import inspect_policy
    from arena.scenario import load_scenario

    facts = inspect_policy(
        file, load_scenario(scenario, trust_code=trust_code) if scenario else None
    )
    if as_json:
        typer.echo(json.dumps(facts))
        return
    table = Table(box=None, show_header=False, pad_edge=False)
    table.add_column(style="bold", no_wrap=True)
    table.add_column(overflow="fold")
    for label, value in _rows(facts).items():
        if value not in (None, ""):
            table.add_row(label, printable(value))
    make_console().print(table)


def _rows(facts: dict[str, Any]) -> dict[str, object]:
    card = facts["card"] or {}
    roles = [
        f"{role}: {sizes['obs_size']} observation values, {sizes['action_size']} actions"
        for role, sizes in (card.get("roles") or {}).items()
    ]
    networks = f" in {card['networks']} networks" if card.get("networks", 1) > 1 else ""
    rows = {
        "Policy": facts["name"],
        "Card": None if card else "none: it plays any role whose shapes fit",
        "Scenario": card.get("scenario"),
        "Roles": "\n".join(roles),
        "Algorithm": card.get("algorithm"),
        "Seed": card.get("seed"),
        "Steps": card.get("steps") and f"{card['steps']:,}",
        "Actions": "greedy" if facts["greedy"] else "sampled",
        "Messages": "between the seats that it holds" if facts["team_shaped"] else None,
        "Size": f"{facts['parameters']:,} parameters{networks}, {facts['bytes'] / 1e3:,.0f} kB",
        "Inputs": "\n".join(f"{name:18} {kind}" for name, kind in facts["inputs"].items()),
        "Outputs": "\n".join(f"{name:18} {kind}" for name, kind in facts["outputs"].items()),
        "Settings": " ".join(
            f"{key}={value}" for key, value in card.get("hyperparameters", {}).items()
        ),
        "Digest": facts["digest"],
    }
    if "roles" in facts:
        remark = " (it was made for other rules)" if facts["other_rules"] else ""
        rows["Plays here"] = ", ".join(facts["roles"]) + remark
    return rows


@importers.command("epymarl")
def epymarl(
    path: Annotated[Path, typer.Argument(help="An agent.th, a step's folder or a run's folder.")],
    out: Annotated[Path, typer.Option(help="FILE.onnx, or a folder for a file per step.")],
    scenario: Annotated[
        str | None, typer.Option(help="By default, the one that it trained on.")
    ] = None,
    step: Annotated[str, typer.Option(metavar="N|last|all", help="Which saved step.")] = "last",
    config: Annotated[
        Path | None, typer.Option(help="Sacred's config.json, if it is not found.")
    ] = None,
    greedy: GreedyOption = None,
    agent_id: Annotated[
        bool | None, typer.Option(help="Whether it had obs_agent_id.", show_default=False)
    ] = None,
    last_action: Annotated[
        bool | None, typer.Option(help="Whether it had obs_last_action.", show_default=False)
    ] = None,
    roles: RolesOption = None,
    trust_code: TrustOption = False,
) -> None:
    """Import an EPyMARL agent. Flags are needed only for what its files do not settle."""
    require_torch()
    from arena.scenario import name_or_save
    from arena_agents.importers.epymarl import import_epymarl

    imported = import_epymarl(
        path,
        out,
        scenario,
        step=step,
        config=config,
        greedy=greedy,
        agent_id=agent_id,
        last_action=last_action,
        roles=roles,
        trust_code=trust_code,
        progress=True,
    )
    scenario = scenario or name_or_save(imported.scenario, imported.files[0].parent)
    _report(imported.notes, imported.files, scenario, out)


@importers.command("onnx")
def import_onnx(
    path: Annotated[Path, typer.Argument(help="An ONNX graph for one agent.")],
    scenario: Annotated[str, typer.Option(help="The scenario that it plays.")],
    out: Annotated[Path, typer.Option(metavar="FILE.onnx", help="The policy file to write.")],
    greedy: GreedyOption = None,
    roles: RolesOption = None,
    actions: Annotated[
        str | None,
        typer.Option(metavar="A,B,...", help="The scenario's actions, in the graph's order."),
    ] = None,
    agent_id: Annotated[
        bool, typer.Option("--agent-id", help="The seat's one-hot id follows the observation.")
    ] = False,
    rescale: Annotated[
        bool, typer.Option("--rescale", help="Stretch actions from -1..1 to the bounds.")
    ] = False,
    trust_code: TrustOption = False,
    overwrite: OverwriteOption = False,
    obs: Annotated[str | None, _tensor_option("The observation, or A,B for a Dict's keys.")] = None,
    seat: Annotated[str | None, _tensor_option("The seat, as an index or one-hot.")] = None,
    last_action: Annotated[
        str | None, _tensor_option("The last action: an index, one-hot or vector.")
    ] = None,
    state: Annotated[
        list[str] | None, _tensor_option("A piece of memory. Repeatable.", "INPUT=OUTPUT")
    ] = None,
    fill: Annotated[
        list[str] | None, _tensor_option("An input held constant. Repeatable.", "INPUT=NUMBER")
    ] = None,
    output: Annotated[
        str | None, _tensor_option("The logits, probabilities or action. A,B for its parts.")
    ] = None,
    std: Annotated[str | None, _tensor_option("The spread of a continuous action.")] = None,
    log_std: Annotated[str | None, _tensor_option("The logarithm of that spread.")] = None,
    multidiscrete: Annotated[
        Literal["parts", "joint"] | None,
        typer.Option(help="Whether it scores each part of an action, or every combination."),
    ] = None,
) -> None:
    """Import an ONNX graph with other names, shapes or actions. It asks for what it cannot tell."""
    from arena.importing import foreign
    from arena.scenario import load_scenario

    converted = foreign.import_onnx(
        path,
        out,
        load_scenario(scenario, trust_code=trust_code),
        greedy=greedy,
        roles=roles,
        obs=obs,
        seat=seat,
        last_action=last_action,
        states=_pairs(state, str, "--state", "INPUT=OUTPUT"),
        fills=_pairs(fill, float, "--fill", "INPUT=NUMBER"),
        output=output,
        std=std,
        log_std=log_std,
        multidiscrete=multidiscrete,
        agent_id=agent_id,
        actions=actions.split(",") if actions else None,
        rescale=rescale,
        overwrite=overwrite,
    )
    _report(converted.notes, [converted.file], scenario, out)


def _pairs(
    texts: list[str] | None, kind: Callable[[str], ValueT], flag: str, form: str
) -> dict[str, ValueT]:
    pairs = {}
    for text in texts or ():
        try:
            name, value = text.split("=")
            pairs[name] = kind(value)
        except ValueError:
            raise ArenaError(f"{flag} {text}: write it as {form}.") from None
    return pairs


def _report(notes: list[str], files: list[Path], scenario: str, out: Path) -> None:
    command = shlex.join(["arena", "tournament", scenario, str(out), "random"])
    for line in (*notes, *(f"Wrote {file}" for file in files), f"Next: {command}"):
        typer.echo(printable(line))
