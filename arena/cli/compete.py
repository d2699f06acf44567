"""`arena tournament`, `evaluate` and `report`."""

from typing import Annotated

import typer

from arena.cli.options import EngineOption, JsonOption, ScenarioArgument, SeedOption, TrustOption

app = typer.Typer()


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
    json: JsonOption = False,
) -> None:
    """Measure one entrant's return, with it in every seat."""
    from arena import tournament
    from arena.report.evaluation import print_evaluation
    from arena.terminal import make_console

    result = tournament.evaluate(
        scenario,
        entrant,
        episodes,
        seed,
        accuracy=accuracy,
        engine=engine,
        trust_code=trust_code,
        progress=True,
    )
    if json:
        typer.echo(result.model_dump_json(indent=2, exclude_none=True))
    else:
        print_evaluation(result, make_console())
