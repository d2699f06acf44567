"""Every preset's speed on `spread`, in training and in a tournament."""

from pathlib import Path

from arena.scenario import load_scenario
from arena_agents.config import make_config
from arena_agents.presets import PRESETS
from benchmarks import entrants
from benchmarks.setting import Setting
from benchmarks.table import Row
from benchmarks.timing import Pace, apart, clocked, one_core
from benchmarks.tournaments import tournaments

SEEDS = 4096


def _games(scratch: Path) -> dict[str, Path | str]:
    """By preset: `spread`, with continuous actions for those that cannot take discrete ones."""
    continuous, spec = scratch / "continuous.yaml", load_scenario("spread").spec
    continuous.write_text("family: spread\ncontinuous: true\n")
    return {
        algo: continuous if make_config(preset.settings).conflicts(spec) else "spread"
        for algo, preset in PRESETS.items()
        if not preset.settings.get("exploiters")  # a league needs a game with sides
    }


def _train_and_export(
    games: dict[str, Path | str], folder: Path, pace: Pace
) -> dict[str, tuple[float, list[Path]]]:
    from benchmarks.training import iterations  # imports torch, which tournaments run without

    return {
        algo: (
            *pace.rates(clocked(iterations(game, algo))),
            entrants.export(folder, game, algo, {}),
        )
        for algo, game in games.items()
    }


@one_core()
def measure(setting: Setting) -> list[Row]:
    games, rows = _games(setting.scratch), []
    pace = Pace(min(setting.pace.rounds, 3), setting.pace.seconds / 2)
    trained = apart(_train_and_export, games, setting.scratch / "presets", pace)
    for algo, (training, files) in trained.items():
        (playing,) = pace.rates(
            clocked(tournaments(games[algo], files, SEEDS, setting.scratch, []))
        )
        name = f"`{algo}`" if games[algo] == "spread" else f"`{algo}`, continuous,"
        rows += [Row(f"{name} in training", training), Row(f"{name} in a tournament", playing)]
    return rows
