"""Every preset's speed on `spread`, in training and in a tournament."""

from pathlib import Path

from arena_agents.presets import PRESETS
from benchmarks import entrants
from benchmarks.setting import Setting
from benchmarks.table import Row
from benchmarks.timing import Pace, apart, clocked, one_core
from benchmarks.tournaments import tournaments

SEEDS = 4096


def _train_and_export(folder: Path, pace: Pace) -> dict[str, tuple[float, list[Path]]]:
    from benchmarks.training import iterations  # imports torch, which tournaments run without

    return {
        algo: (*pace.rates(clocked(iterations(algo))), entrants.export(folder, algo, {}))
        for algo in PRESETS
    }


@one_core()
def measure(setting: Setting) -> list[Row]:
    pace, rows = Pace(min(setting.pace.rounds, 3), setting.pace.seconds / 2), []
    trained = apart(_train_and_export, setting.scratch / "presets", pace)
    for algo, (training, files) in trained.items():
        (playing,) = pace.rates(clocked(tournaments(files, SEEDS, setting.scratch, [])))
        rows += [Row(f"`{algo}` in training", training), Row(f"`{algo}` in a tournament", playing)]
    return rows
