"""`arena sweep`."""

import json
import shlex
import sys
from pathlib import Path
from typing import Annotated

import typer

from arena.cli.catalogue import show_pairs
from arena.cli.console import require_torch
from arena.cli.options import JsonOption, TrustOption
from arena.terminal import make_console, printable

app = typer.Typer()


@app.command()
def sweep(
    study: Annotated[
        str | None,
        typer.Argument(
            metavar="STUDY",
            help="A YAML file or a built-in study's name.",
            show_default="list the built-in studies",
        ),
    ] = None,
    budget: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="Such as `reduced` or `paper`.", show_default="the study's first"
        ),
    ] = None,
    seeds: Annotated[
        int | None,
        typer.Option(min=1, help="How many training seeds.", show_default="the study's"),
    ] = None,
    scenarios: Annotated[
        list[str] | None,
        typer.Option(
            "--scenario",
            metavar="NAME",
            help="Only this one of the study's scenarios. Repeat it for more.",
            show_default="all",
        ),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR",
            help="Where to keep runs and reports. Studies in one folder share equal runs.",
            show_default="results/studies",
        ),
    ] = None,
    workers: Annotated[
        int | None, typer.Option(min=1, help="Processes.", show_default="all cores")
    ] = None,
    cluster: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this dask scheduler's workers.")
    ] = None,
    device: Annotated[str, typer.Option(help="A torch device, such as cuda.")] = "cpu",
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Check the study, and show what is left to train.")
    ] = False,
    trust_code: TrustOption = False,
    as_json: JsonOption = False,
) -> None:
    """Train a grid of algorithms, settings and seeds, and compare them. Run it again to resume."""
    if study is None:
        return _list_studies(as_json)
    require_torch()
    from arena.report.terminal import print_table
    from arena_agents.studies.grid import plan_study
    from arena_agents.studies.sweeping import sweep as run_study
    from arena_agents.studies.tables import all_tables, failure_lines, outline, outline_table

    console = make_console()
    if dry_run:
        planned = plan_study(study, budget, seeds, scenarios or (), out, trust_code)
        if as_json:
            return typer.echo(json.dumps({"conditions": outline(planned)}))
        return print_table(outline_table(planned), console)

    findings = run_study(
        study,
        budget,
        seeds=seeds,
        scenarios=scenarios or (),
        out=out,
        workers=workers,
        cluster=cluster,
        device=device,
        trust_code=trust_code,
        progress=True,
        command=shlex.join(["arena", *sys.argv[1:]]),
    )
    if as_json:
        typer.echo(findings.model_dump_json())
    else:
        for table in all_tables(findings):
            print_table(table, console)
        typer.echo(printable(f"\nWith curves and figures: {findings.out / 'results.md'}"))
    for line in failure_lines(findings):
        typer.echo(line, err=True)
    raise typer.Exit(1 if findings.failures else 0)


def _list_studies(as_json: bool) -> None:
    from arena.scenario import builtin_files
    from arena_agents.studies.study import read_study

    questions = {name: read_study(name)[0].description for name in builtin_files("studies")}
    if as_json:
        typer.echo(json.dumps({"studies": questions}))
    else:
        show_pairs("Study", "Question", list(questions.items()))
