import os
import subprocess
import sys

import pytest

ASK = """
import os
from arena.errors import ArenaError
from arena.view.window import require_display
try:
    require_display()
except ArenaError as error:
    print(error)
assert "XDG_RUNTIME_DIR" not in os.environ
"""


def test_finding_no_display_prints_nothing_of_its_own():
    hidden = ("DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER", "XDG_RUNTIME_DIR")
    env = {name: value for name, value in os.environ.items() if name not in hidden}
    done = subprocess.run([sys.executable, "-c", ASK], env=env, capture_output=True, check=True)
    if not done.stdout:
        pytest.skip("this system has a display without those variables")
    assert done.stdout.startswith(b"There is no display") and done.stderr == b""
