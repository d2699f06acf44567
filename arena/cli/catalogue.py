"""`arena list`."""

import json
from collections import Counter
from typing import Any

import typer

from arena.cli.options import JsonOption

app = typer.Typer()


@app.command("list")
def list_catalogue(as_json: JsonOption = False) -> None:
    """Show the scenarios, their trained policies and the algorithms."""
    from arena.policies.zoo import zoo
    from arena.scenario import builtin_files, load_scenario
    from arena_agents.presets import PRESETS

    builtins = [load_scenario(name) for name in builtin_files()]
    sizes = Counter(scenario.rules.family for scenario in builtins)
    scenarios: list[dict[str, Any]] = [
        {
            "name": scenario.name,
            "family": scenario.rules.family,
            "description": scenario.description,
            "zoo": list(zoo(scenario)),
        }
        for scenario in builtins
    ]
    scenarios.sort(key=lambda row: (sizes[row["family"]], row["family"]))  # long families last
    algorithms = [{"name": name, "description": p.description} for name, p in PRESETS.items()]

    if as_json:
        typer.echo(json.dumps({"scenarios": scenarios, "algorithms": algorithms}))
        return
    show_pairs("Scenario", "Game", [(row["name"], row["description"]) for row in scenarios])
    show_pairs(
        "Scenario",
        "Zoo (random and scripted enter everywhere)",
        [(row["name"], ", ".join(row["zoo"])) for row in scenarios if row["zoo"]],
    )
    show_pairs("Algorithm", "Method", [(row["name"], row["description"]) for row in algorithms])


def show_pairs(key: str, value: str, rows: list[tuple[str, str]]) -> None:
    from rich import box
    from rich.table import Column, Table

    from arena.terminal import make_console

    table = Table(Column(key, style="bold", no_wrap=True), value, box=box.SIMPLE_HEAD)
    for row in rows:
        table.add_row(*row)
    make_console().print(table)
