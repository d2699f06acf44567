"""`arena inspect`, and `arena import` beside it."""

import json
from typing import Annotated, Any

import typer

from arena.cli import importing
from arena.cli.options import JsonOption, TrustOption
from arena.terminal import make_console, printable

app = typer.Typer()
app.add_typer(importing.app)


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
