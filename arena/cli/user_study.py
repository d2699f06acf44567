"""`arena user-study`: research with people."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from arena.cli.options import EngineOption, ScenarioArgument, SeedOption, TrustOption
from arena.cli.view import LengthOption, OwnSeatOption, SizeOption, prepare_output
from arena.errors import ArenaError

app = typer.Typer(
    name="user-study",
    help="Let people play with several hidden partners, and rank the partners by how they did.",
    no_args_is_help=True,
)

FolderArgument = Annotated[Path, typer.Argument(metavar="FOLDER", help="The study's folder.")]


@app.command()
def new(
    folder: FolderArgument,
    scenario: ScenarioArgument,
    partners: Annotated[
        list[str], typer.Argument(metavar="PARTNER", help="From 2 to 12 files or zoo names.")
    ],
    seat: OwnSeatOption = "0",
    boards: Annotated[int, typer.Option(help="How many to play with each partner.")] = 2,
    practice: Annotated[int, typer.Option(help="Boards with the script, which do not count.")] = 1,
    steps: LengthOption = None,
    question: Annotated[
        list[str] | None,
        typer.Option(help="A statement to rate from 1 to 7 after each partner. Repeatable."),
    ] = None,
    seed: SeedOption = 0,
    engine: EngineOption = "kernel",
    trust_code: TrustOption = False,
) -> None:
    """Fix a study's design, and copy its partners into a new folder."""
    from arena.scenario import load_scenario
    from arena.terminal import printable
    from arena.view.user_study.folder import UserStudy, balanced_orders

    game = load_scenario(scenario, engine, trust_code)
    study = UserStudy.create(
        folder, game, partners, seat, boards, practice, steps, question or (), seed
    )
    orders = len(balanced_orders(len(study.design.partners), seed))
    typer.echo(f"The order of the partners is balanced after every {orders} participants.")
    typer.echo(
        printable(f"For each one, run: arena user-study run {shlex.quote(str(study.folder))}")
    )


@app.command()
def run(
    folder: FolderArgument,
    participant: Annotated[
        int | None, typer.Option(help="Go on with one who did not finish. By default, a new one.")
    ] = None,
    size: SizeOption = "1280x720",
    trust_code: TrustOption = False,
) -> None:
    """Take one participant through the study, in a window."""
    from arena.view.user_study.folder import UserStudy
    from arena.view.user_study.pages import Visit
    from arena.view.window import show

    pixels = prepare_output(size, None)
    visit = Visit(UserStudy(folder), participant, trust_code)
    show(visit.pages(), pixels)
    if visit.person:
        number = visit.person.number
        more = f"stopped early. To go on, add --participant {number}"
        typer.echo(f"Participant {number} {'finished' if visit.person.finished else more}.")


@app.command()
def results(folder: FolderArgument) -> None:
    """Rank the partners, and write boards.csv and partners.csv in the folder."""
    from rich.table import Column, Table

    from arena.csv_files import write_csv
    from arena.terminal import make_console, printable
    from arena.view.user_study.folder import SCALE, UserStudy, balanced_orders
    from arena.view.user_study.results import board_records, partner_records, rank_partners

    study, console = UserStudy(folder), make_console()
    design, everyone = study.design, study.participants()
    for name in ("boards.csv", "partners.csv"):  # they may hold people who have since withdrawn
        (study.folder / name).unlink(missing_ok=True)
    if not (boards := board_records(design, everyone)):
        raise ArenaError(f"{folder}: nobody has played yet. Use `arena user-study run`.")
    write_csv(study.folder / "boards.csv", boards)
    if people := [person for person in everyone if person.finished]:
        ranked = rank_partners(design, people)
        write_csv(study.folder / "partners.csv", partner_records(ranked, len(people)))
        titles = ["people's score", *(f"answer {n + 1}" for n in range(len(design.questions)))]
        columns = (Column(title, justify="right") for title in titles)
        table = Table("rank", "range", "partner", *columns, box=None)
        for row in ranked:
            figures = (
                f"{mean:.2f}" + f" ± {half:.2f}" * (len(people) > 1)
                for mean, half in (row.score, *row.answers)
            )
            table.add_row(
                str(row.rank), "{}-{}".format(*row.rank_range), printable(row.name), *figures
            )
        console.print(table)
        for number, statement in enumerate(design.questions, 1):
            console.print(printable(f"Answer {number}, from 1 to {SCALE}: {statement}"))
    orders = balanced_orders(len(design.partners), design.seed)
    counts = [sum(tuple(person.order) == order for person in people) for order in orders]
    lines = [f"{len(people)} of {len(everyone)} participants finished. Only they are ranked."]
    if missing := max(counts) * len(counts) - sum(counts):
        lines.append(f"The order of the partners will be balanced after {missing} more.")
    lines.append(f"The CSV files are in {study.folder}")
    console.print(printable("\n".join(lines)), soft_wrap=True)
