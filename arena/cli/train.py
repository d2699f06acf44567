"""`arena train`, `exploit`, `export` and `clone`."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from arena.cli.console import require_torch
from arena.cli.options import (
    EngineOption,
    JsonOption,
    OverwriteOption,
    ScenarioArgument,
    TrustOption,
)
from arena.errors import ArenaError
from arena.terminal import printable

app = typer.Typer()

SettingsOption = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Change a setting. May be repeated."),
]
DeviceOption = Annotated[str, typer.Option(help="A torch device, such as cuda.")]


def _parse_settings(settings: list[str] | None) -> dict[str, Any]:
    from arena.files import parse_yaml

    changes = {}
    for setting in settings or ():
        key, equals, value = (part.strip() for part in setting.partition("="))
        if not equals or key in changes:
            raise ArenaError(f"--set {setting}: give each setting once, as KEY=VALUE.")
        changes[key] = parse_yaml(value, f"--set {key}")
    return changes


@app.command()
def train(
    scenario: ScenarioArgument,
    algo: Annotated[str, typer.Option(help="An algorithm from `arena list`.")] = "mappo",
    steps: Annotated[
        int | None, typer.Option(min=1, help="Environment steps. Default: the algorithm's.")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, max=2**31 - 1, help="The run's seed.")] = 0,
    out: Annotated[
        Path | None,
        typer.Option(help="The run's folder. Default: runs/SCENARIO-ALGO-seedSEED."),
    ] = None,
    settings: SettingsOption = None,
    init: Annotated[
        str | None,
        typer.Option(metavar="POLICY_OR_RUN", help="Start from the weights of a run or its file."),
    ] = None,
    workers: Annotated[
        int | None,
        typer.Option(
            min=1, help="Processes for partners or an outside game. Default: one per core."
        ),
    ] = None,
    device: DeviceOption = "cpu",
    threads: Annotated[int, typer.Option(min=1, help="Threads for torch on the CPU.")] = 1,
    engine: EngineOption = "kernel",
    trust_code: TrustOption = False,
) -> None:
    """Train a policy and export it. The same command again resumes the run."""
    from arena.scenario import load_scenario

    game = load_scenario(scenario, engine, trust_code)
    changes = _parse_settings(settings)
    require_torch()
    from arena_agents.process import keep_freed_memory
    from arena_agents.training import train as train_policy

    keep_freed_memory()
    path = train_policy(
        game,
        algo,
        steps=steps,
        seed=seed,
        out=out,
        settings=changes,
        init=init,
        workers=workers,
        device=device,
        threads=threads,
        progress=True,
    )
    typer.echo(printable(path))


@app.command()
def exploit(
    scenario: ScenarioArgument,
    entrant: Annotated[str, typer.Argument(metavar="ENTRANT", help="A policy file or a zoo name.")],
    steps: Annotated[
        int, typer.Option(min=1, help="The budget, in environment steps.")
    ] = 1_000_000,
    seed: Annotated[int, typer.Option(min=0, max=2**31 - 1, help="The run's seed.")] = 0,
    episodes: Annotated[int, typer.Option(min=2, help="Episodes that measure the gain.")] = 2000,
    out: Annotated[
        Path | None,
        typer.Option(help="The run's folder. Default: runs/SCENARIO-exploit-ENTRANT-seedSEED."),
    ] = None,
    settings: SettingsOption = None,
    init: Annotated[
        str | None,
        typer.Option(
            metavar="POLICY_OR_RUN",
            help="Start from these weights. Default: the entrant's, or else the zoo's mappo's.",
        ),
    ] = None,
    device: DeviceOption = "cpu",
    engine: EngineOption = "kernel",
    trust_code: TrustOption = False,
    as_json: JsonOption = False,
) -> None:
    """Train a best response to an entrant, and report what it gains."""
    from arena.scenario import load_scenario

    game, changes = load_scenario(scenario, engine, trust_code), _parse_settings(settings)
    require_torch()
    from arena_agents.exploiting import exploit as train_response

    result = train_response(
        game,
        entrant,
        steps=steps,
        seed=seed,
        episodes=episodes,
        out=out,
        settings=changes,
        init=init,
        device=device,
        progress=True,
    )
    lines = [result.model_dump_json(indent=2)] if as_json else map(printable, result.describe())
    typer.echo("\n".join(lines))


@app.command()
def export(
    run: Annotated[Path, typer.Argument(metavar="RUN_DIR", help="A folder from `arena train`.")],
    out: Annotated[Path, typer.Option(metavar="FILE.onnx", help="The policy file to write.")],
    trust_code: TrustOption = False,
    overwrite: OverwriteOption = False,
) -> None:
    """Write a run's latest weights as a policy file, checked against torch."""
    require_torch()
    from arena_agents.runs import export_run

    typer.echo(printable(export_run(run, out, trust_code, overwrite)))


@app.command()
def clone(
    scenario: ScenarioArgument,
    sources: Annotated[
        list[str],
        typer.Argument(
            metavar="SOURCE...",
            help="Replays, .npz files of obs and actions, folders of those, or player:NAME.",
        ),
    ],
    out: Annotated[Path, typer.Option(metavar="FILE.onnx", help="The policy file to write.")],
    entrant: Annotated[
        str | None,
        typer.Option(help="Whose seats to imitate in replays. Default: the person's, or all."),
    ] = None,
    seed: Annotated[int, typer.Option(min=0, max=2**31 - 1, help="The seed of training.")] = 0,
    settings: SettingsOption = None,
    as_json: JsonOption = False,
    trust_code: TrustOption = False,
    overwrite: OverwriteOption = False,
) -> None:
    """Train a policy to imitate recorded play."""
    from arena.scenario import load_scenario

    game, changes = load_scenario(scenario, trust_code=trust_code), _parse_settings(settings)
    require_torch()
    from arena_agents.cloning.imitation import clone as clone_play

    options: dict[str, Any] = {"entrant": entrant, "seed": seed, "overwrite": overwrite}
    result = clone_play(game, sources, out, settings=changes, progress=True, **options)
    if as_json:
        typer.echo(json.dumps(result._asdict(), default=str))
        return
    measure, form = ("R²", ".2f") if game.spec.continuous else ("Accuracy", ".1%")
    typer.echo(
        f"Of {result.decisions:,} decisions, {result.held_out:,} were held out. On those:\n"
        f"{measure} {result.accuracy:{form}} and loss {result.loss:.3f}, against "
        f"{result.baseline_accuracy:{form}} and {result.baseline_loss:.3f} for guessing blind."
    )
    typer.echo(printable(result.path))
