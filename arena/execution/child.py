"""The first thing that a worker process runs. It imports nothing slow, so it runs at once."""

import os
import shutil
import signal
import threading
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path


def follow_parent(pipe: Connection, scratch: Path | None) -> None:
    """Leave Ctrl-C to the parent. If that is killed, remove its `scratch` and exit.

    The parent never writes to `pipe`, which every system closes when it dies. Its process id
    would not do, as on Windows that stays the same after its death.
    """

    def watch() -> None:
        with suppress(EOFError, OSError):
            pipe.recv_bytes()
        if scratch:
            shutil.rmtree(scratch, ignore_errors=True)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
