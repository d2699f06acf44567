"""`arena tournament`, `evaluate` and `report`."""

import json
import shlex
import sys
from collections.abc import Iterable
from itertools import count
from pathlib import Path
from typing import Annotated, Literal

import typer

from arena.cli.options import EngineOption, JsonOption, ScenarioArgument, SeedOption, TrustOption

app = typer.Typer()

STOPPING, RUNNING = "When to stop", "Where to run"


@app.command()
def tournament(
    scenario: Annotated[
        str,
        typer.Argument(
            metavar="SCENARIO",
            help="A built-in name, a YAML file or an upstream id; or a tournament file.",
        ),
    ],
    entrants: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="ENTRANT",
            help="Files (.onnx), folders of them, zoo names, `random` or `scripted`.",
            show_default="the whole zoo and those two",
        ),
    ] = None,
    seeds: Annotated[
        int | None,
        typer.Option(
            min=1,
            help="Play exactly this many seeds.",
            show_default="until the ranking is settled",
            rich_help_panel=STOPPING,
        ),
    ] = None,
    budget: Annotated[
        int | None,
        typer.Option(
            min=1,
            help="The most episodes to spend on a scenario.",
            show_default="the cost of 2,048 rounds each",
            rich_help_panel=STOPPING,
        ),
    ] = None,
    tolerance: Annotated[
        float | None,
        typer.Option(
            min=0,
            help="A difference in score too small to matter.",
            show_default="a tenth of one episode's spread",
            rich_help_panel=STOPPING,
        ),
    ] = None,
    seed: Annotated[
        int | None, typer.Option(min=0, help="The first seed.", show_default="0")
    ] = None,
    panel: Annotated[
        list[str] | None,
        typer.Option(
            metavar="ENTRANT",
            help="A fixed partner to measure everyone by, or `strangers` for the zoo's held-out "
            "ones. Repeat it for more.",
            show_default="the other entrants",
        ),
    ] = None,
    accuracy: Annotated[
        bool | None,
        typer.Option(
            help="Test modelling policies' predictions of each co-player.", show_default="off"
        ),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR",
            help="Where to keep results. Episodes that it already holds are not played again.",
            show_default="a new folder in results/",
        ),
    ] = None,
    follow: Annotated[
        bool,
        typer.Option(
            "--follow",
            help="Rank a training run's snapshots, and again whenever it writes one, until Ctrl-C.",
        ),
    ] = False,
    workers: Annotated[
        int | None,
        typer.Option(min=1, help="Processes.", show_default="all cores", rich_help_panel=RUNNING),
    ] = None,
    cluster: Annotated[
        str | None,
        typer.Option(
            metavar="ADDRESS",
            help="Play on this dask scheduler's workers.",
            rich_help_panel=RUNNING,
        ),
    ] = None,
    engine: Annotated[
        Literal["kernel", "reference"] | None,
        typer.Option(
            help="Run on the fast kernel, or on the package that defines the game.",
            show_default="kernel",
        ),
    ] = None,
    trust_code: TrustOption = False,
    as_json: JsonOption = False,
) -> None:
    """Rank entrants by how they play with, or against, each other."""
    from arena.report.terminal import print_summary
    from arena.terminal import make_console, printable
    from arena.tournament import following, run_tournament

    folder = out or _new_folder(scenario)
    quoted = printable(shlex.quote(str(folder)))
    fields: Iterable[list[str] | None] = [entrants]
    if follow:
        fields = following.follow(
            entrants or [], lambda text: typer.echo(printable(text), err=True)
        )
    try:
        for field in fields:
            results = run_tournament(
                scenario,
                field,
                seeds=seeds,
                seed=seed,
                budget=budget,
                tolerance=tolerance,
                panel=panel,
                accuracy=accuracy,
                out=folder,
                workers=workers,
                cluster=cluster,
                engine=engine,
                trust_code=trust_code,
                progress=True,
                command=shlex.join(["arena", *sys.argv[1:]]),
            )
            if as_json:
                typer.echo(json.dumps(results.to_dict()))
            else:
                print_summary(results.summary, make_console())
                typer.echo(f"For the full analysis: arena report {quoted}")
            if follow:
                from arena.report.build import write_report

                typer.echo(f"Updated {printable(write_report(results, videos=False))}", err=True)
    except BaseException:
        if out is None and folder.exists():
            typer.echo(f"To continue from what was played, add --out {quoted}", err=True)
        raise


def _new_folder(scenario: str) -> Path:
    from arena.files import safe_name

    name = safe_name(Path(scenario).stem)
    options = (Path("results", name if run == 1 else f"{name}-{run}") for run in count(1))
    return next(folder for folder in options if not folder.exists())


@app.command()
def evaluate(
    scenario: ScenarioArgument,
    entrant: Annotated[
        str,
        typer.Argument(
            metavar="ENTRANT", help="An .onnx file, a zoo name, `random` or `scripted`."
        ),
    ],
    episodes: Annotated[int, typer.Option(min=1, help="One for each seed.")] = 1000,
    seed: SeedOption = 0,
    accuracy: Annotated[
        bool, typer.Option(help="Test a modelling policy's predictions of the others' actions.")
    ] = True,
    engine: EngineOption = "kernel",
    trust_code: TrustOption = False,
    as_json: JsonOption = False,
) -> None:
    """Measure one entrant's return, with it in every seat."""
    from arena.report.evaluation import print_evaluation
    from arena.terminal import make_console
    from arena.tournament import evaluation

    result = evaluation.evaluate(
        scenario,
        entrant,
        episodes,
        seed,
        accuracy=accuracy,
        engine=engine,
        trust_code=trust_code,
        progress=True,
    )
    if as_json:
        figures = result.model_dump(mode="json", exclude_none=True) | {"stderr": result.stderr}
        typer.echo(json.dumps(figures, indent=2))
    else:
        print_evaluation(result, make_console())


@app.command()
def report(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A tournament's results.")],
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Where to write.", show_default="DIR/report"),
    ] = None,
    run: Annotated[
        int | None,
        typer.Option(min=1, help="Which of the folder's tournaments.", show_default="the last"),
    ] = None,
    videos: Annotated[bool, typer.Option(help="Replay a few episodes into the page.")] = True,
    episodes: Annotated[
        bool, typer.Option("--episodes", help="Also write every episode as CSV.")
    ] = False,
    trust_code: TrustOption = False,
) -> None:
    """Write a web page of a tournament, with tables and figures for a paper."""
    from arena.report.build import write_report
    from arena.terminal import make_console, printable
    from arena.tournament import open_results

    results = open_results(folder, run, trust_code)
    for note in results.summary.notes:
        typer.echo(printable(note), err=True)
    with make_console(stderr=True).status("Writing the report"):
        page = write_report(results, out, videos, episodes)
    typer.echo(printable(page))
