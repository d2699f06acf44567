"""The time to draw one frame of `arena watch` with every overlay on.

No one policy gives every output, so they are random numbers: the worst case, as every overlay
then has most to draw. A frame is drawn and copied to a surface like a window's, at each sixtieth
of a second of an episode that has not been drawn before. Putting it on a display is not counted.
"""

import time
from dataclasses import replace

import numpy as np

from arena.view import Episode, record
from arena.view.overlays import choose_overlays
from arena.view.screen.frame import make_canvas
from arena.view.screen.pane import ViewState
from arena.view.viewer import Viewer
from benchmarks.setting import Setting
from benchmarks.table import Row, Target
from benchmarks.timing import one_core

BUDGET = Target("under", 16.7)
"""Milliseconds between the frames of a 60 Hz display."""
LATENT_SIZE = 64


def with_every_output(episode: Episode) -> Episode:
    spec, slots, rng = episode.spec, episode.slots.shape[-1], np.random.default_rng(0)
    rows = (episode.length, len(spec.seats))
    others = len(spec.modelled_seats(0, episode.slots[0]))
    outputs = {
        "attention": rng.dirichlet(np.ones(slots), rows),
        "beliefs": rng.dirichlet(np.ones(slots), (*rows, slots)),
        "latent": rng.normal(size=(*rows, LATENT_SIZE)),
        "predicted_actions": rng.dirichlet(np.ones(spec.action_size), (*rows, others)),
        "predicted_obs": rng.uniform(0, 0.5, (*rows, others, spec.obs_size)),
        "predicted_rewards": rng.normal(size=(*rows, others)),
    }
    return replace(episode, outputs=episode.outputs | outputs)


def frame_times(episode: Episode, size: tuple[int, int]) -> np.ndarray:
    """Milliseconds of CPU time for each frame."""
    import pygame  # after arena.view, which silences its greeting

    viewer = Viewer([episode], ViewState(overlays=choose_overlays("all")))
    viewer.canvas, window, times = make_canvas(size), pygame.Surface(size), []
    while viewer.playing:
        start = time.process_time()
        viewer.view.focus = viewer.lens.subject
        viewer.draw()
        window.blit(viewer.canvas.picture, (0, 0))
        times.append(1000 * (time.process_time() - start))
        viewer.update(1 / 60)
    return np.array(times)


def rows(name: str, episode: Episode, size: tuple[int, int], target: Target | None) -> list[Row]:
    times = np.percentile(frame_times(with_every_output(episode), size), [50, 99]).tolist()
    return [
        Row(f"{name}: a {size[0]}x{size[1]} frame, {statistic}", value, "ms", target=target)
        for statistic, value in zip(("median", "99th percentile"), times, strict=True)
    ]


@one_core()
def measure(setting: Setting) -> list[Row]:
    return [
        row
        for size in ((1280, 720), (1920, 1080))
        for row in rows("`navigation`", record("navigation", "scripted"), size, BUDGET)
    ]
