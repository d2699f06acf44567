"""Drawing, overlays, the game window, replays and video. Only the window needs a display."""

import os

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")  # or pygame greets on stdout

from arena.view.drawing.world import draw_scene
from arena.view.recording.episode import Episode, record
from arena.view.recording.replay import load_replay
from arena.view.saving import frames, save, video_html

# Set here, because an episode knows nothing of the drawing that is built on it.
Episode._repr_html_ = video_html  # type: ignore[attr-defined]

__all__ = ["Episode", "draw_scene", "frames", "load_replay", "record", "save"]
