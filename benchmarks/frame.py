"""The time to draw one frame of `arena watch` with every overlay on.

    python benchmarks/frame.py [SCENARIO] [--size 1920x1080]

No one policy gives every output, so they are random numbers: the worst case, as each entity then
gets an arrow. A frame is drawn and copied to a surface like a window's, at each sixtieth of a
second of an episode that has not been drawn before. Putting it on a display is not counted.
"""

import argparse
import time
from dataclasses import replace

import numpy as np

from arena.view import Episode, record
from arena.view.overlays import choose_overlays
from arena.view.screen import make_canvas
from arena.view.stage import View
from arena.view.viewer import Viewer

BUDGET = 1000 / 60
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

    viewer = Viewer([episode], View(overlays=choose_overlays("all")))
    viewer.canvas, window, times = make_canvas(size), pygame.Surface(size), []
    while viewer.playing:
        start = time.process_time()
        viewer.view.focus = viewer.lens.subject
        viewer.draw()
        window.blit(viewer.canvas.picture, (0, 0))
        times.append(1000 * (time.process_time() - start))
        viewer.update(1 / 60)
    return np.array(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("scenario", nargs="?", default="navigation")
    parser.add_argument("--size", action="append", metavar="WxH")
    arguments = parser.parse_args()
    for size in arguments.size or ("1280x720", "1920x1080"):
        width, height = map(int, size.split("x"))
        episode = with_every_output(record(arguments.scenario, "scripted"))
        times = frame_times(episode, (width, height))
        median, slow = np.percentile(times, [50, 99])
        print(
            f"{arguments.scenario} at {size}, {len(times)} frames: median {median:.1f} ms "
            f"({median / BUDGET:.0%} of a 60 Hz frame), 99th percentile {slow:.1f} ms, "
            f"first {times[0]:.1f} ms"
        )


if __name__ == "__main__":
    main()
