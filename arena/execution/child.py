"""The first thing that a worker process runs. It imports nothing slow, so it runs at once."""

import os
import shutil
import signal
import threading
import time
from pathlib import Path


def follow_parent(parent: int, scratch: Path | None) -> None:
    """Leave Ctrl-C to the process `parent`. If that is killed, remove its `scratch` and exit."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.25)
        if scratch:
            shutil.rmtree(scratch, ignore_errors=True)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
