"""Arguments that several commands share."""

from typing import Annotated, Literal

import typer

ScenarioArgument = Annotated[
    str,
    typer.Argument(
        metavar="SCENARIO",
        help="A built-in name (see `arena list`), a YAML file or an upstream id.",
    ),
]
EngineOption = Annotated[
    Literal["kernel", "reference"],
    typer.Option(help="Run on the fast kernel, or on the package that defines the game."),
]
SeedOption = Annotated[int, typer.Option(min=0, max=2**31 - 1, help="The first seed.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON object on stdout.")]
TrustOption = Annotated[
    bool,
    typer.Option("--trust-code", help="Let the scenario run the Python code that it names."),
]
OverwriteOption = Annotated[
    bool, typer.Option("--overwrite", help="Replace an unrelated policy that has the same name.")
]
