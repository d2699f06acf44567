"""A run's metrics, in a plain table and for TensorBoard."""

import csv
import io
from collections import defaultdict
from collections.abc import Mapping
from math import isfinite
from pathlib import Path

from tensorboard.backend.event_processing.event_accumulator import SCALARS, EventAccumulator
from torch.utils.tensorboard import SummaryWriter

from arena.csv_files import write_rows
from arena.errors import ArenaError
from arena.files import at_home, exists, read_bytes

METRICS_FILE = "metrics.csv"
EVENTS_FOLDER = "tensorboard"
MAX_METRICS_BYTES = 1 << 28
_COLUMNS = ("step", "tag", "value")


def read_metrics(run: Path | str) -> dict[str, dict[int, float]]:
    """The metrics that a run has logged so far.

    Args:
        run: The run's folder.

    Returns:
        For each tag, such as "episode/return", its value at each logged step.

    Raises:
        ArenaError: If the run's `metrics.csv` is damaged.
    """
    path = at_home(run) / METRICS_FILE
    if not exists(path):
        return _read_events(path.with_name(EVENTS_FOLDER))
    metrics: dict[str, dict[int, float]] = defaultdict(dict)
    # A kill may have cut the last line short.
    whole_lines = read_bytes(path, MAX_METRICS_BYTES).rpartition(b"\n")[0]
    try:
        for row in csv.DictReader(io.StringIO(whole_lines.decode("utf-8-sig"))):
            metrics[row["tag"]][int(row["step"])] = float(row["value"])
    except (csv.Error, KeyError, TypeError, ValueError):
        raise ArenaError(
            f"{path}: damaged. Remove it, and TensorBoard's files are read instead."
        ) from None
    return dict(metrics)


def _read_events(folder: Path) -> dict[str, dict[int, float]]:
    """Runs that began before there was a table have only these."""
    if not exists(folder):
        return {}
    events = EventAccumulator(str(folder), {SCALARS: 0}).Reload()  # 0 keeps all of them
    return {
        tag: {event.step: event.value for event in events.Scalars(tag) if isfinite(event.value)}
        for tag in events.Tags()[SCALARS]
    }


class MetricsLog:
    """Adds to a run's metrics, after dropping those from beyond the checkpoint at `steps`."""

    def __init__(self, folder: Path, steps: int) -> None:
        logged = read_metrics(folder) if steps else {}
        rows = [(at, tag, value) for tag in logged for at, value in logged[tag].items()]
        path = folder / METRICS_FILE
        write_rows(path, _COLUMNS, sorted(row for row in rows if row[0] <= steps))
        self._table = path.open("a", encoding="utf-8", newline="")
        self._events = SummaryWriter(str(folder / EVENTS_FOLDER), purge_step=steps + 1)

    def add(self, steps: int, metrics: Mapping[str, float]) -> None:
        rows = ((steps, tag, f"{value:.7g}") for tag, value in metrics.items() if isfinite(value))
        csv.writer(self._table).writerows(sorted(rows))
        for tag, value in metrics.items():
            self._events.add_scalar(tag, value, steps)

    def flush(self) -> None:
        self._table.flush()
        self._events.flush()

    def close(self) -> None:
        self._table.close()
        self._events.close()
