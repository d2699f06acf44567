"""Episodes as frames, pictures and videos, with no display."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import TypedDict, Unpack

import imageio_ffmpeg
import numpy as np
from PIL import Image

from arena.errors import ArenaError
from arena.files import at_home, atomic_path
from arena.view.overlays import choose_overlays
from arena.view.recording.episode import Episode
from arena.view.recording.lineup import find_seat
from arena.view.recording.replay import SUFFIX, save_replay
from arena.view.screen.frame import DEFAULT_SIZE, draw_still, make_canvas
from arena.view.screen.pane import ViewState

SUFFIXES = (".gif", ".mp4", ".png", SUFFIX)
SMALLEST, LARGEST = (320, 180), (7680, 4320)
FRAME_RATES = {".gif": 20, ".mp4": 30}
PALETTE_SAMPLES = 6
SPEEDS = (0.1, 0.25, 0.5, 0.75, 1, 1.5, 2, 4, 8)
MOST_ZOOM = 6
NO_FOG = "No fog here: this environment does not say what a seat observes."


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
    seat, fog = find_seat(episode.spec, seat), options.get("fog", False)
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


def frames(
    episodes: Episode | Sequence[Episode],
    times: Iterable[float] | None = None,
    **options: Unpack[Options],
) -> Iterator[np.ndarray]:
    """The screen, uint8 [H, W, 3], at `times` in steps. By default, at every moment."""
    shown = _side_by_side(episodes)
    length, view = max(episode.length for episode in shown), opening_view(shown[0], **options)
    canvas = make_canvas(check_size(options.get("size", DEFAULT_SIZE)))
    for time in range(length + 1) if times is None else times:
        if not 0 <= time <= length:
            raise ArenaError(f"There is no step {time:g}: this episode runs from 0 to {length}.")
        draw_still(canvas, shown, replace(view, time=time))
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
        codec, colours, extra = (
            "libx264",
            "yuv420p",
            ["-vf", even, "-preset", "veryfast", "-crf", "18"],
        )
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


def save(
    episodes: Episode | Sequence[Episode],
    path: Path | str,
    step: float | None = None,
    speed: float = 1,
    **options: Unpack[Options],
) -> None:
    """Write a `.gif`, `.mp4` or `.replay`, or a `.png` of one `step`, by default the middle one."""
    shown, path = _side_by_side(episodes), at_home(path)
    suffix = check_suffix(path)
    if suffix == SUFFIX:
        save_replay(shown, path)
    elif suffix == ".png":
        time = max(episode.length for episode in shown) // 2 if step is None else step
        save_picture(next(frames(shown, [time], **options)), path)
    else:
        _save_video(shown, path, check_range("speed", speed, SPEEDS[0], SPEEDS[-1]), options)
