"""The first thing that a worker process runs. It imports nothing slow, so it runs at once."""

import os
import signal
import threading
import time


def follow_parent(parent: int) -> None:
    """Leave Ctrl-C to the process `parent`, and exit if that is killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.25)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
