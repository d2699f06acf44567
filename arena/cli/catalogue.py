"""`arena list`."""

import json
from importlib.resources import files
from pathlib import Path

import typer

from arena.cli.options import JsonOption

app = typer.Typer()


@app.command("list")
def list_catalogue(as_json: JsonOption = False) -> None:
    """Show the scenarios, their trained policies and the algorithms."""
    from arena.files import read_yaml
    from arena.policies.zoo import policy_files
    from arena.scenario import builtin_files
    from arena_agents.presets import PRESETS

    zoos = Path(str(files("arena.checkpoints")))
    scenarios = []
    for name, path in builtin_files().items():
        fields = read_yaml(path)
        # A duel is played by the policies of its map.
        zoo = policy_files(zoos / fields.get("map", name))
        facts = {"family": fields["family"], "description": fields["description"]}
        scenarios.append({"name": name, **facts, "zoo": [file.stem for file in zoo]})
    scenarios.sort(key=lambda row: row["family"] == "combat")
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
