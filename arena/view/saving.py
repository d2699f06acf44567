"""Episodes as frames, pictures, figures and videos, with no display."""

import base64
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Literal, TypedDict, TypeVar, Unpack

import imageio_ffmpeg
import numpy as np
from PIL import Image

from arena.errors import ArenaError
from arena.files import at_home, atomic_path
from arena.view.drawing.canvas import Canvas
from arena.view.drawing.pixels import PixelCanvas
from arena.view.overlays import choose_overlays
from arena.view.recording.episode import Episode
from arena.view.recording.lineup import find_seat
from arena.view.recording.replay import SUFFIX, save_replay
from arena.view.screen.figure import Filmstrip
from arena.view.screen.frame import DEFAULT_SIZE, draw_still, screen_scale
from arena.view.screen.pane import ViewState

SUFFIXES = (".gif", ".mp4", ".png", ".svg", ".pdf", SUFFIX)
VECTORS = (".svg", ".pdf")
MOST_STEPS = 36
"""In one filmstrip."""
SMALLEST, LARGEST = (320, 180), (7680, 4320)
FRAME_RATES = {".gif": 20, ".mp4": 30}
PALETTE_SAMPLES = 6
NOTEBOOK_SIZE, NOTEBOOK_SECONDS = (960, 540), 30
SPEEDS = (0.1, 0.25, 0.5, 0.75, 1, 1.5, 2, 4, 8)
MOST_ZOOM = 6
NO_FOG = "No fog here: this environment does not say what a seat observes."


CanvasT = TypeVar("CanvasT", bound=Canvas)


class Options(TypedDict, total=False):
    seat: int | str | None
    """The agent that the overlays are about."""
    overlays: Iterable[str] | str | None
    focus: int | None
    """The entity whose row of beliefs, or whose ghosts and rewards, to draw."""
    size: tuple[int, int]
    zoom: float
    fog: bool
    """Whether to show only what the agent observes."""
    theme: Literal["dark", "light"] | None
    """By default, light for `.svg` and `.pdf`, and otherwise dark."""
    scene_only: bool
    """Whether to leave out all but the scene. The picture is then as large as fits in `size`."""
    large_type: bool


def check_size(size: tuple[int, int]) -> tuple[int, int]:
    if not all(
        low <= side <= high for low, side, high in zip(SMALLEST, size, LARGEST, strict=True)
    ):
        raise ArenaError("The size must be from {}x{} to {}x{}.".format(*SMALLEST, *LARGEST))
    return size


def check_range(name: str, value: float, low: float, high: float) -> float:
    if not low <= value <= high:
        raise ArenaError(f"The {name} must be from {low:g} to {high:g}, not {value:g}.")
    return value


def check_suffix(path: Path) -> str:
    if path.suffix.lower() not in SUFFIXES:
        raise ArenaError(
            f"{path}: cannot tell what to write. End the name in {', '.join(SUFFIXES)}."
        )
    return path.suffix.lower()


def opening_view(episode: Episode, **options: Unpack[Options]) -> ViewState:
    """By default, of the person, or else the agent that explains the most and lasts longest."""
    seat = options.get("seat")
    if seat is None:
        seats = range(len(episode.names))
        given = [
            sum(episode.output(name, s) is not None for name in episode.outputs) for s in seats
        ]
        ranks = list(zip(given, episode.active.sum(axis=0).tolist(), strict=True))
        seat = ranks.index(max(ranks)) if episode.person is None else episode.person
    focus = options.get("focus")
    if focus not in (None, *range(len(episode.scenes[0].entities))):
        raise ArenaError(f"There is no entity {focus} to focus on. Give an agent's number.")
    seat, fog = find_seat(episode.spec, seat, episode.guide), options.get("fog", False)
    if fog and episode.spec.seats[seat].layout is None:
        raise ArenaError(NO_FOG)
    return ViewState(
        seat=seat,
        fog=fog,
        focus=focus,
        overlays=choose_overlays(options.get("overlays")),
        zoom=check_range("zoom", options.get("zoom", 1), 1, MOST_ZOOM),
    )


def _side_by_side(episodes: Episode | Sequence[Episode]) -> list[Episode]:
    listed = [episodes] if isinstance(episodes, Episode) else list(episodes)
    if not 1 <= len(listed) <= 2 or listed[0].spec != listed[-1].spec:
        raise ArenaError("Give one episode, or two of one scenario to show side by side.")
    return listed


def _pictures(
    kind: type[CanvasT],
    episodes: list[Episode],
    moments: Iterable[Sequence[float]],
    options: Options,
    count: int = 1,
) -> Iterator[CanvasT]:
    """One canvas, drawn anew for each of `moments`: `count` times to show together."""
    length, view = max(episode.length for episode in episodes), opening_view(episodes[0], **options)
    size, large = check_size(options.get("size", DEFAULT_SIZE)), options.get("large_type", False)
    if (theme := options.get("theme") or "dark") not in ("dark", "light"):
        raise ArenaError(f"The theme must be dark or light, not {theme!r}.")
    strip, scale = None, screen_scale(size, large)
    if count > 1 or options.get("scene_only"):
        strip = Filmstrip.lay_out(episodes, count, large)
        scale = min(size[0] / strip.size[0], size[1] / strip.size[1])
        size = round(strip.size[0] * scale), round(strip.size[1] * scale)
    canvas = kind(size, scale, theme == "light")
    for times in moments:
        for time in times:
            if not 0 <= time <= length:
                raise ArenaError(
                    f"There is no step {time:g}: this episode runs from 0 to {length}."
                )
        if strip:
            strip.draw(canvas, episodes, view, times)
        else:
            draw_still(canvas, episodes, replace(view, time=times[0]))
        yield canvas


def frames(
    episodes: Episode | Sequence[Episode],
    times: Iterable[float] | None = None,
    **options: Unpack[Options],
) -> Iterator[np.ndarray]:
    """Draw an episode, with no display.

    Args:
        episodes: One episode, or two of one scenario to show side by side.
        times: In steps, with fractions for the moments between. By default, every whole one.
        **options: What to show, and how: see `Options`.

    Yields:
        The picture at each time, uint8 [H, W, 3].

    Raises:
        ArenaError: If a time is not in the episode, or an option does not fit it.
    """
    shown = _side_by_side(episodes)
    times = range(max(episode.length for episode in shown) + 1) if times is None else times
    for canvas in _pictures(PixelCanvas, shown, ([time] for time in times), options):
        yield canvas.pixels()


def save_picture(pixels: np.ndarray, path: Path) -> None:
    with atomic_path(path) as scratch:
        Image.fromarray(pixels).save(scratch, "PNG")


def _save_video(episodes: list[Episode], path: Path, speed: float, options: Options) -> None:
    length, rate = max(episode.length for episode in episodes), FRAME_RATES[path.suffix.lower()]
    moving = np.linspace(0, length, round(length / (episodes[0].pace * speed) * rate) + 1)
    times = [*moving.tolist(), *[length] * rate]  # rest for a second on the end
    if path.suffix.lower() == ".gif":
        # A few frames are sent ahead to choose the colours, so that none has to wait in memory.
        times = [*np.linspace(0, length, PALETTE_SAMPLES).tolist(), *times]
        graph = (
            f"split[a][b];[a]trim=end_frame={PALETTE_SAMPLES},palettegen=max_colors=128[colours];"
            f"[b]trim=start_frame={PALETTE_SAMPLES},setpts=PTS-STARTPTS[film];"
            "[film][colours]paletteuse=dither=none:diff_mode=rectangle"
        )
        codec, colours, extra = "gif", "pal8", ["-filter_complex", graph]
    else:
        even = "pad=ceil(iw/2)*2:ceil(ih/2)*2"  # H.264 needs it
        codec, colours = "libx264", "yuv420p"
        extra = ["-vf", even, "-preset", "veryfast", "-crf", "18"]
    pictures = frames(episodes, times, **options)
    first = next(pictures)
    with atomic_path(path) as scratch:
        scratch.touch()  # a plain error now, if the folder cannot be written to
        writer = imageio_ffmpeg.write_frames(
            str(scratch.absolute()),
            first.shape[1::-1],
            pix_fmt_out=colours,
            fps=rate,
            quality=None,
            codec=codec,
            macro_block_size=1,
            ffmpeg_log_level="error",
            output_params=extra,
        )
        with closing(writer):
            writer.send(None)
            for picture in chain([first], pictures):
                writer.send(picture)
        try:  # the writer says nothing if ffmpeg fails at the end, as it does on a full disk
            written = imageio_ffmpeg.count_frames_and_secs(str(scratch.absolute()))[0]
        except RuntimeError:
            written = 0
        if written < len(moving):
            raise OSError("ffmpeg did not finish it. Is the disk full?")


def _save_still(episodes: list[Episode], path: Path, steps: list[float], options: Options) -> None:
    check_range("number of steps in a filmstrip", len(steps), 1, MOST_STEPS)
    if path.suffix.lower() not in VECTORS:
        canvas = next(_pictures(PixelCanvas, episodes, [steps], options, len(steps)))
        save_picture(canvas.pixels(), path)
        return
    from arena.view.drawing.vector import VectorCanvas  # matplotlib's figures are slow to import

    options = options | {"theme": options.get("theme") or "light"}
    with atomic_path(path) as scratch:
        next(_pictures(VectorCanvas, episodes, [steps], options, len(steps))).write(scratch)


def save(
    episodes: Episode | Sequence[Episode],
    path: Path | str,
    step: float | Iterable[float] | None = None,
    speed: float = 1,
    **options: Unpack[Options],
) -> None:
    """Write an episode as a video, a picture or a replay.

    Args:
        episodes: One episode, or two of one scenario to show side by side.
        path: A `.gif`, `.mp4` or `.replay` holds the whole episode. A `.png`, `.svg` or `.pdf`
            shows `step`.
        step: One step, by default the middle one, or several for a filmstrip of the scene.
        speed: A video's pace, as a multiple of the game's usual one.
        **options: What to show, and how: see `Options`.

    Raises:
        ArenaError: If an argument does not fit the episode, or the file cannot be written. An
            earlier file of that name is then left as it was.
    """
    shown, path = _side_by_side(episodes), at_home(path)
    suffix = check_suffix(path)
    step = max(episode.length for episode in shown) // 2 if step is None else step
    steps = list(step) if isinstance(step, Iterable) else [step]
    if suffix not in (SUFFIX, *FRAME_RATES):
        _save_still(shown, path, steps, options)
    elif len(steps) != 1:
        raise ArenaError(f"{path}: a filmstrip of several steps must be a .png, .svg or .pdf.")
    elif suffix == SUFFIX:
        save_replay(shown, path)
    else:
        _save_video(shown, path, check_range("speed", speed, SPEEDS[0], SPEEDS[-1]), options)


def video_uri(episode: Episode, seconds: float, **options: Unpack[Options]) -> tuple[str, float]:
    """A video for a web page, and its speed. A long episode is sped up to last about `seconds`."""
    speed = min(max(episode.length / episode.pace / seconds, 1), SPEEDS[-1])
    with tempfile.TemporaryDirectory() as folder:
        save(episode, path := Path(folder, "episode.mp4"), speed=speed, **options)
        return f"data:video/mp4;base64,{base64.b64encode(path.read_bytes()).decode()}", speed


def video_html(episode: Episode) -> str:
    """A video that plays in a notebook."""
    source, _ = video_uri(episode, NOTEBOOK_SECONDS, size=NOTEBOOK_SIZE)
    return f'<video controls loop muted style="max-width: 100%" src="{source}"></video>'
