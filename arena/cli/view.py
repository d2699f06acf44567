"""`arena watch`, `play` and `replay`."""

from __future__ import annotations

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from arena.cli.options import EngineOption, ScenarioArgument, SeedOption, TrustOption
from arena.errors import ArenaError

if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from arena.view.play.session import PlaySession
    from arena.view.recording.episode import Episode
    from arena.view.saving import Options

app = typer.Typer()

EntrantsArgument = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="ENTRANT",
        help="Files, folders or zoo names. One fills every free seat; several take a role each, "
        "or the seats in order.",
        show_default=False,
    ),
]
SaveOption = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Write a .gif, .mp4, .png or .replay; open no window."),
]
SeatOption = Annotated[str | None, typer.Option(help="The agent to select: a number or a name.")]
OverlaysOption = Annotated[
    str | None,
    typer.Option(
        help="With commas: attention, beliefs, predictions, ghosts, rewards, latent, choice, "
        "vision, trails; or all, or none."
    ),
]
FocusOption = Annotated[
    int | None, typer.Option(min=0, help="The agent whose beliefs, ghosts and rewards to draw.")
]
StepOption = Annotated[
    int | None, typer.Option(min=0, help="The step to open at, or that a .png shows.")
]
SpeedOption = Annotated[float, typer.Option(min=0.1, max=8, help="Times the usual pace.")]
ZoomOption = Annotated[float, typer.Option(min=1, max=6, help="Close in on the selected agent.")]
FogOption = Annotated[bool, typer.Option("--fog", help="Show only what one seat observes.")]
SizeOption = Annotated[str, typer.Option(metavar="WxH", help="Of the window or file, in pixels.")]


def _prepare(size: str, save: Path | None) -> tuple[int, int]:
    """Refuse what cannot work before any policy is loaded. Gives the size in pixels."""
    from arena.view.saving import check_size, check_suffix
    from arena.view.window import require_display

    if not (sides := re.fullmatch(r"(\d{1,5})[xX](\d{1,5})", size.strip())):
        raise ArenaError(f"--size {size}: expected a width and a height, such as 1280x720.")
    check_suffix(save) if save else require_display()
    return check_size((int(sides[1]), int(sides[2])))


def _present(
    episodes: Sequence[Episode],
    options: Options,
    save: Path | None,
    step: int | None,
    speed: float,
    record_seed: Callable[[int], Sequence[Episode]] | None = None,
) -> None:
    from arena.terminal import printable
    from arena.view import saving
    from arena.view.viewer import Viewer
    from arena.view.window import show

    if save:
        saving.save(episodes, save, step, speed, **options)
        typer.echo(f"Saved {printable(save)}")
        return
    viewer = Viewer(episodes, saving.opening_view(episodes[0], **options), speed, record_seed)
    if step is not None:
        viewer.seek(step)
    show(viewer, options["size"])


@app.command()
def watch(
    scenario: ScenarioArgument,
    entrants: EntrantsArgument = None,
    beside: Annotated[
        list[str] | None,
        typer.Option(metavar="ENTRANT", help="A second line-up, from the same seed. Repeatable."),
    ] = None,
    seed: SeedOption = 0,
    save: SaveOption = None,
    seat: SeatOption = None,
    overlays: OverlaysOption = None,
    focus: FocusOption = None,
    step: StepOption = None,
    speed: SpeedOption = 1,
    zoom: ZoomOption = 1,
    fog: FogOption = False,
    size: SizeOption = "1280x720",
    engine: EngineOption = "kernel",
    trust_code: TrustOption = False,
) -> None:
    """Watch policies play, with what they attend to and expect."""
    from arena.scenario import load_scenario
    from arena.view.recording.episode import play_out
    from arena.view.recording.lineup import fill_seats
    from arena.view.saving import Options

    game, pixels = load_scenario(scenario, engine, trust_code), _prepare(size, save)
    lineups = [fill_seats(game, named) for named in [entrants, *([beside] if beside else [])]]

    def record_seed(seed: int) -> list[Episode]:
        return [play_out(game, holders, seed) for holders in lineups]

    options = Options(seat=seat, overlays=overlays, focus=focus, zoom=zoom, fog=fog, size=pixels)
    _present(record_seed(seed), options, save, step, speed, record_seed)


@app.command()
def replay(
    source: Annotated[
        Path, typer.Argument(metavar="FILE", help="A .replay file, or a tournament's folder.")
    ],
    pick: Annotated[
        Literal["best", "worst", "median"] | None,
        typer.Option(
            help="Of a tournament's episodes, by score. The best, unless --seed is given."
        ),
    ] = None,
    seed: Annotated[
        int | None, typer.Option(min=0, help="A tournament's episode, by seed.")
    ] = None,
    entrant: Annotated[str | None, typer.Option(help="Only episodes of this entrant.")] = None,
    partner: Annotated[str | None, typer.Option(help="Only episodes with this co-player.")] = None,
    role: Annotated[str | None, typer.Option(help="Only episodes played in this role.")] = None,
    scenario: Annotated[str | None, typer.Option(help="Which scenario of a suite.")] = None,
    save: SaveOption = None,
    seat: SeatOption = None,
    overlays: OverlaysOption = None,
    focus: FocusOption = None,
    step: StepOption = None,
    speed: SpeedOption = 1,
    zoom: ZoomOption = 1,
    fog: FogOption = False,
    size: SizeOption = "1280x720",
    trust_code: TrustOption = False,
) -> None:
    """Open a saved replay, or any episode of a stored tournament."""
    from arena.files import at_home
    from arena.tournament import open_results
    from arena.view.recording.replay import load_replay
    from arena.view.recording.stored import tournament_episode
    from arena.view.saving import Options

    if pick and seed is not None:
        raise ArenaError("Give --pick or --seed, not both.")
    if (source := at_home(source)).is_dir():
        results = open_results(source, trust_code=trust_code)
        results = results.only(scenario) if scenario else results
        which = pick or "best" if seed is None else seed
        episode, focal = tournament_episode(results, which, entrant, partner, role)
        episodes, seat = [episode], seat or str(focal)
    else:
        episodes = load_replay(source)
        if any(value is not None for value in (pick, seed, entrant, partner, role, scenario)):
            raise ArenaError(f"{source} is one episode. Only a tournament's folder has a choice.")
    pixels = _prepare(size, save)
    options = Options(seat=seat, overlays=overlays, focus=focus, zoom=zoom, fog=fog, size=pixels)
    _present(episodes, options, save, step, speed)


@app.command()
def play(
    scenario: ScenarioArgument,
    entrants: EntrantsArgument = None,
    seat: Annotated[str, typer.Option(help="Your seat: a number, a name or a role.")] = "0",
    name: Annotated[str, typer.Option(help="Keep your boards and rating under this name.")] = "you",
    seed: Annotated[
        int | None,
        typer.Option(min=0, max=2**31 - 1, help="By default, the first that you have not played."),
    ] = None,
    fog: FogOption = False,
    steps: Annotated[
        bool | None,
        typer.Option(
            "--step-mode/--real-time",
            help="Whether the game waits for each key. By default, grid games do.",
            show_default=False,
        ),
    ] = None,
    speed: SpeedOption = 1,
    size: SizeOption = "1280x720",
    save: SaveOption = None,
    keys: Annotated[
        str, typer.Option(help="With --save: a key for each step, such as 'up up left e'.")
    ] = "",
    engine: EngineOption = "kernel",
    trust_code: TrustOption = False,
) -> None:
    """Take a seat yourself, and see how you rate against the zoo."""
    from arena.scenario import load_scenario
    from arena.terminal import printable
    from arena.view.play.headless import play_keys
    from arena.view.play.session import PlaySession
    from arena.view.window import show

    if keys and not save:
        raise ArenaError("--keys plays without a window, so it needs --save FILE.")
    rules, pixels = load_scenario(scenario, engine, trust_code), _prepare(size, save)
    game = PlaySession(rules, entrants, seat, name, seed, speed, steps, fog, kept=not save)
    for path in game.history.unreadable:
        typer.echo(f"Left out {printable(path)}: damaged, or from a later release.", err=True)
    if save:
        play_keys(game, keys.replace(",", " ").split(), save, pixels)
        typer.echo(f"Saved {printable(save)}")
        return
    show(game, pixels)
    if game.ratings:
        _print_ratings(game)
    if game.failures:
        raise ArenaError("\n".join(["Not every board was kept.", *game.failures]))


def _print_ratings(game: PlaySession) -> None:
    from rich.table import Column, Table

    from arena.terminal import make_console, printable

    history, console = game.history, make_console()
    columns = {"mean score": "{0.mean:.2f}", "won": "{0.win_rate:.0%}"}
    columns |= {"mu": "{0.mu:.2f}", "sigma": "{0.sigma:.2f}"}
    if not game.scenario.spec.has_outcome:
        del columns["won"]
    table = Table("player", *(Column(title, justify="right") for title in columns), box=None)
    for row in game.ratings:
        figures = (form.format(row) for form in columns.values())
        table.add_row(printable(row.name), *figures, style="bold" if row.personal else None)
    console.print(table)
    where = f"Rated boards: {len(history.rated())}. They and their replays are in {history.folder}"
    console.print(printable(where), soft_wrap=True)
