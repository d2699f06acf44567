"""Games and networks far from the usual size, to which nothing was tuned."""

from pathlib import Path

from arena.view import record
from benchmarks import entrants, frame
from benchmarks.peers.packages import particles
from benchmarks.setting import Setting
from benchmarks.table import Row
from benchmarks.timing import Pace, apart, clocked, one_core
from benchmarks.tournaments import bare_network, tournaments

FORAGING = "Foraging-19x19-9p-9f-v3"
OUTSIDE = "simple_adversary_v3"


def _train_and_export(
    game: Path | str, settings: dict[str, int], folder: Path, pace: Pace
) -> tuple[float, list[Path]]:
    from benchmarks.training import iterations  # imports torch, which tournaments run without

    (rate,) = pace.rates(clocked(iterations(game, "mappo", episodes=64, **settings)))
    return rate, entrants.export(folder, game, "mappo", settings)


def _rows(
    name: str, game: Path | str, settings: dict[str, int], scratch: Path, pace: Pace
) -> list[Row]:
    training, files = apart(_train_and_export, game, settings, scratch / "large", pace)
    seeds, peer, ceiling = 2048, "bare onnxruntime, batch 128", bare_network(game, files[0], 128)
    if game == OUTSIDE:
        seeds, peer, ceiling = 256, "the bare environment", particles(OUTSIDE)
    played, bare = pace.rates(
        clocked(tournaments(game, files, seeds, scratch, [])), clocked(ceiling)
    )
    rows = [
        Row(f"{name}: training", training),
        Row(f"{name}: tournament", played, peer=peer, theirs=bare),
    ]
    if not settings and game != OUTSIDE:
        rows += frame.rows(name, record(game, "scripted"), (1280, 720), target=None)
    return rows


@one_core()
def measure(setting: Setting) -> list[Row]:
    crowd = setting.scratch / "crowd.yaml"
    crowd.write_text("family: spread\nagents: 12\n")
    cases = {
        "`spread` with 12 agents": (crowd, {}),
        f"`{FORAGING}`": (FORAGING, {}),
        "`3s5z`": ("3s5z", {}),
        "`spread` with 512-wide layers": ("spread", {"width": 512}),
        f"PettingZoo's `{OUTSIDE}`": (OUTSIDE, {}),
    }
    pace = Pace(min(setting.pace.rounds, 2), setting.pace.seconds / 2)
    return [
        row for name, case in cases.items() for row in _rows(name, *case, setting.scratch, pace)
    ]
