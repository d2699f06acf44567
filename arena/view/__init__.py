"""Drawing, overlays, the game window, replays and video. Only the window needs a display."""

import os

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")  # or pygame greets on stdout

from arena.view.episode import Episode, record
from arena.view.replay import load_replay
from arena.view.video import frames, save
from arena.view.world import draw_scene

__all__ = ["Episode", "draw_scene", "frames", "load_replay", "record", "save"]
