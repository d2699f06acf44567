"""`arena watch`, `play` and `replay`."""

from __future__ import annotations

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from arena.cli.options import EngineOption, SeedOption, TrustOption
from arena.errors import ArenaError

if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from arena.view.play.session import PlaySession
    from arena.view.recording.episode import Episode
    from arena.view.saving import Options

app = typer.Typer()

GameArgument = Annotated[
    str | None,
    typer.Argument(
        metavar="[SCENARIO]",
        help="A built-in name, a YAML file or an upstream id. With none, a launcher opens.",
        show_default=False,
    ),
]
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
    typer.Option(metavar="FILE", help="Write a .gif, .mp4, .png, .svg, .pdf or .replay instead."),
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
    str | None,
    typer.Option(
        metavar="N[,N...]",
        help="The step to open at, or that a picture shows. Several make a filmstrip.",
    ),
]
ThemeOption = Annotated[
    Literal["dark", "light"] | None,
    typer.Option(help="With --save. By default .svg and .pdf are light, and the others dark."),
]
SceneOption = Annotated[bool, typer.Option("--scene-only", help="Save nothing but the scene.")]
TypeOption = Annotated[bool, typer.Option("--large-type", help="Save with text fit for print.")]
OwnSeatOption = Annotated[str, typer.Option(help="The person's seat: a number, a name or a role.")]
LengthOption = Annotated[
    int | None,
    typer.Option(
        "--steps", min=1, max=100_000, help="The length of a board, if not the game's own."
    ),
]
SpeedOption = Annotated[float, typer.Option(min=0.1, max=8, help="Times the usual pace.")]
ZoomOption = Annotated[float, typer.Option(min=1, max=6, help="Close in on the selected agent.")]
FogOption = Annotated[bool, typer.Option("--fog", help="Show only what one seat observes.")]
SizeOption = Annotated[str, typer.Option(metavar="WxH", help="Of the window or file, in pixels.")]


def prepare_output(size: str, save: Path | None) -> tuple[int, int]:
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
    step: str | None,
    speed: float,
    record_seed: Callable[[int], Sequence[Episode]] | None = None,
) -> None:
    from arena.terminal import printable
    from arena.view import saving
    from arena.view.viewer import Viewer
    from arena.view.window import show

    if step is not None and not re.fullmatch(r"\d{1,9}([, ]+\d{1,9})*", step.strip()):
        raise ArenaError(f"--step {step}: expected a step, or several such as 0,5,10.")
    steps = None if step is None else [int(part) for part in re.findall(r"\d+", step)]
    if save:
        saving.save(episodes, save, steps, speed, **options)
        typer.echo(f"Saved {printable(save)}")
        return
    if (
        options["theme"] == "light"
        or options["scene_only"]
        or options["large_type"]
        or len(steps or ()) > 1
    ):
        raise ArenaError("--theme, --scene-only, --large-type and filmstrips need --save FILE.")
    viewer = Viewer(episodes, saving.opening_view(episodes[0], **options), speed, record_seed)
    if steps:
        viewer.seek(steps[0])
    show(viewer, options["size"])


def _launch(context: typer.Context, mode: Literal["play", "watch"], name: str = "you") -> None:
    """The launcher makes the other choices itself, so a flag for one of them would be ignored."""
    from arena.view.launcher.flow import Openers, launch
    from arena.view.launcher.page import Launcher
    from arena.view.window import show

    given = context.params
    for flag in context.command.params:
        changed = getattr(context.get_parameter_source(str(flag.name)), "name", "") == "COMMANDLINE"
        if changed and flag.name not in ("name", "size", "speed", "fog"):
            raise ArenaError(f"{flag.opts[0]} needs a SCENARIO. See `arena list` for their names.")
    pixels = prepare_output(given["size"], None)
    openers = Openers(name, given["speed"], given["fog"])
    show(launch(Launcher(mode, name), openers), pixels)
    _report(openers.sessions)


@app.command()
def watch(
    context: typer.Context,
    scenario: GameArgument = None,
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
    theme: ThemeOption = None,
    scene_only: SceneOption = False,
    large_type: TypeOption = False,
    engine: EngineOption = "kernel",
    trust_code: TrustOption = False,
) -> None:
    """Watch policies play, with what they attend to and expect."""
    from arena.scenario import load_scenario
    from arena.view.recording.episode import play_out
    from arena.view.recording.lineup import fill_seats
    from arena.view.saving import Options

    if scenario is None:
        _launch(context, "watch")
        return
    game, pixels = load_scenario(scenario, engine, trust_code), prepare_output(size, save)
    lineups = [fill_seats(game, named) for named in [entrants, *([beside] if beside else [])]]

    def record_seed(seed: int) -> list[Episode]:
        return [play_out(game, holders, seed) for holders in lineups]

    options = Options(seat=seat, overlays=overlays, focus=focus, zoom=zoom, fog=fog, size=pixels)
    options |= Options(theme=theme, scene_only=scene_only, large_type=large_type)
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
    theme: ThemeOption = None,
    scene_only: SceneOption = False,
    large_type: TypeOption = False,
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
    pixels = prepare_output(size, save)
    options = Options(seat=seat, overlays=overlays, focus=focus, zoom=zoom, fog=fog, size=pixels)
    options |= Options(theme=theme, scene_only=scene_only, large_type=large_type)
    _present(episodes, options, save, step, speed)


@app.command()
def play(
    context: typer.Context,
    scenario: GameArgument = None,
    entrants: EntrantsArgument = None,
    seat: OwnSeatOption = "0",
    name: Annotated[str, typer.Option(help="Keep your boards and rating under this name.")] = "you",
    seed: Annotated[
        int | None,
        typer.Option(min=0, max=2**31 - 1, help="By default, the first that you have not played."),
    ] = None,
    fog: FogOption = False,
    steps: LengthOption = None,
    stepping: Annotated[
        bool | None,
        typer.Option(
            "--step-mode/--real-time",
            help="Whether the game waits for each key. By default, as suits the game.",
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

    if scenario is None:
        _launch(context, "play", name)
        return
    if keys and not save:
        raise ArenaError("--keys plays without a window, so it needs --save FILE.")
    game, pixels = load_scenario(scenario, engine, trust_code), prepare_output(size, save)
    session = PlaySession(
        game,
        entrants,
        seat,
        name,
        seed,
        speed,
        stepping,
        fog,
        steps=steps,
        briefing=not save,
        kept=not save,
    )
    if save:
        play_keys(session, keys.replace(",", " ").split(), save, pixels)
        typer.echo(f"Saved {printable(save)}")
        return
    show(session, pixels)
    _report([session])


def _report(sessions: Sequence[PlaySession]) -> None:
    """Once the window has closed: the rating in each game and role, and any board that was lost."""
    from arena.terminal import printable

    for path in dict.fromkeys(path for session in sessions for path in session.history.unreadable):
        typer.echo(f"Left out {printable(path)}: damaged, or from a later release.", err=True)
    for session in {(s.history.folder, s.history.role): s for s in sessions if s.ratings}.values():
        _print_ratings(session)
    if failures := [failure for session in sessions for failure in session.failures]:
        raise ArenaError("\n".join(["Not every board was kept.", *failures]))


def _print_ratings(session: PlaySession) -> None:
    from rich.table import Column, Table

    from arena.terminal import make_console, printable

    history, console = session.history, make_console()
    columns = {"boards": "{0.boards}", "score minus yours": "{0.lead:+z.2f}"}
    columns |= {"won": "{0.win_rate:.0%}", "mu": "{0.mu:.2f}", "sigma": "{0.sigma:.2f}"}
    if not session.scenario.spec.has_outcome:
        del columns["won"]
    headers = (Column(title, justify="right") for title in columns)
    table = Table(printable(session.scenario.name), *headers, box=None)
    for row in session.ratings:
        figures = (form.format(row) for form in columns.values())
        table.add_row(printable(row.name), *figures, style="bold" if row.personal else None)
    console.print(table)
    console.print(
        printable(f"Your boards and their replays are in {history.folder}"), soft_wrap=True
    )
