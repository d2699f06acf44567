"""Draws launcher.png, as a new player would see it."""

from pathlib import Path

from arena.view.launcher.page import Launcher
from arena.view.saving import save_picture

launcher = Launcher("play", "a new player")
while launcher.run(0):
    pass
launcher.draw()
save_picture(launcher.canvas.pixels(), Path(__file__).with_suffix(".png"))
