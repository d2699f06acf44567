"""What agent modelling adds to MAPPO's training time."""

from benchmarks.setting import Setting
from benchmarks.table import Row, Target
from benchmarks.timing import clocked, one_core
from benchmarks.training import GRU, iterations

TARGETS = "actions", "obs", "rewards"


@one_core()
def measure(setting: Setting) -> list[Row]:
    rows = []
    for name, settings in (("default preset", {}), ("GRU-128, 4 epochs", GRU)):
        modelled, plain = setting.pace.rates(
            clocked(iterations("spread", "mappo-am", targets=TARGETS, **settings)),
            clocked(iterations("spread", "mappo", **settings)),
        )
        work, target = f"`mappo-am` with all three targets, {name}", Target("at most", 1.10)
        rows.append(Row(work, 1e6 / modelled, "µs/step", "`mappo`", 1e6 / plain, target))
    return rows
