"""Untrained policy files, exported as training would export them."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from benchmarks.timing import apart

GRU = "mappo-thesis", {}
SMALL_MLP = "mappo", {"width": 64, "geometry": False}


def export(
    folder: Path, game: Path | str, algo: str, settings: Mapping[str, Any], count: int = 1
) -> list[Path]:
    """`count` files with different weights. This imports torch."""
    import torch

    from arena.scenario import load_scenario
    from arena_agents.runs import export_agent
    from arena_agents.trainer import Trainer
    from arena_agents.training import make_plan

    scenario, paths = load_scenario(game), []
    for seed in range(count):
        plan = make_plan(scenario, algo, seed, settings)
        agent = Trainer(scenario, plan.config, seed, torch.device("cpu")).learner.agent
        paths.append(
            export_agent(agent, scenario, plan, {"steps": 0}, folder / f"{algo}-{seed}.onnx")
        )
    return paths


def field(scratch: Path, algo: str, settings: Mapping[str, Any]) -> list[Path]:
    """Four entrants for `spread`, made once in a run. Torch stays out of this process."""
    folder = scratch / f"field-{algo}"
    return sorted(folder.glob("*.onnx")) or apart(export, folder, "spread", algo, settings, 4)
