"""`arena probe`."""

from pathlib import Path
from typing import Annotated

import typer

from arena.cli.options import EngineOption, JsonOption, ScenarioArgument, SeedOption, TrustOption

app = typer.Typer()


@app.command()
def probe(
    scenario: ScenarioArgument,
    entrant: Annotated[str, typer.Argument(metavar="ENTRANT", help="An .onnx file or a zoo name.")],
    partners: Annotated[
        list[str] | None,
        typer.Option(
            "--with",
            metavar="ENTRANT",
            help="A partner; may be repeated. By default, the zoo, `random` and `scripted`.",
        ),
    ] = None,
    episodes: Annotated[int, typer.Option(min=2, help="With each partner, for each test.")] = 100,
    seed: SeedOption = 0,
    out: Annotated[
        Path | None, typer.Option(help="A folder for probe.json and the figures.")
    ] = None,
    engine: EngineOption = "kernel",
    trust_code: TrustOption = False,
    as_json: JsonOption = False,
) -> None:
    """Test whether an entrant uses its latent and attention, and whether its beliefs are true."""
    import arena
    from arena.report.probe import print_probe, write_probe
    from arena.terminal import make_console

    findings = arena.probe(
        scenario,
        entrant,
        partners,
        episodes=episodes,
        seed=seed,
        engine=engine,
        trust_code=trust_code,
        progress=not as_json,
    )
    if as_json:
        typer.echo(findings.model_dump_json())
    else:
        print_probe(findings, make_console())
    if out:
        write_probe(findings, out)
