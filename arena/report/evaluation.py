"""An evaluation in the terminal."""

from rich.console import Console
from rich.table import Table

from arena.terminal import printable
from arena.tournament.evaluation import Evaluation


def print_evaluation(result: Evaluation, console: Console) -> None:
    rows = {"Mean return": _with_error(result.mean_return, result.stderr)}
    for role, earned in (result.roles or {}).items():
        rows[f"  {role} ({earned.player})"] = _with_error(earned.mean_return, earned.stderr)
    rows["Reward per step"] = f"{result.mean_reward_per_step:.4g}"
    rows["Episode length"] = f"{result.mean_length:.1f} steps"
    if result.win_rate is not None:
        draws = f", with {result.draw_rate:.1%} drawn" if result.draw_rate else ""
        rows["Win rate"] = f"{result.win_rate:.1%}{draws}"
    if (predicted := result.prediction) and predicted.metric == "r2":
        rows["Prediction R²"] = f"{predicted.value:.3f}, against 0 for the mean action"
    elif predicted:
        rows["Prediction accuracy"] = (
            f"{predicted.value:.1%}, against {predicted.baseline:.1%} for the most frequent action"
        )

    table = Table.grid(padding=(0, 3))
    for label, value in rows.items():
        table.add_row(printable(label), value)
    heading = f"{result.entrant} on {result.scenario}: {result.episodes:,} episodes"
    console.print(printable(f"{heading} from seed {result.seed}"), style="bold")
    console.print(table)
    for note in result.notes:
        console.print(printable(note), style="yellow")


def _with_error(mean: float, stderr: float | None) -> str:
    if stderr is None:
        return f"{mean:.4g}"
    return f"{mean:.4g} ± {stderr if stderr > 1e-12 * abs(mean) else 0:.2g} (standard error)"
