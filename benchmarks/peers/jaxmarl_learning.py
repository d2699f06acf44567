"""JaxMARL trained up to a return: its MAPPO on spread, and its IPPO on Overcooked's ring.

python -m benchmarks.peers.jaxmarl_learning CHECKOUT GAME GOAL LIMIT SEED SETTINGS_AS_JSON
"""

import json
import sys
from pathlib import Path

from benchmarks.finish_line import FinishLine
from benchmarks.peers.jaxmarl_mappo import STEPS, load_baseline, load_mappo, train

NAMES = {
    "steps": "TOTAL_TIMESTEPS",
    "episodes": "NUM_ENVS",
    "epochs": "UPDATE_EPOCHS",
    "minibatches": "NUM_MINIBATCHES",
    "learning_rate": "LR",
    "gamma": "GAMMA",
    "gae_lambda": "GAE_LAMBDA",
    "entropy": "ENT_COEF",
    "width": "FC_DIM_SIZE",  # its IPPO is always 64 wide
}


def main(checkout: Path, game: str, line: FinishLine, seed: int, settings: dict) -> None:
    if game == "spread":
        baseline, config = load_mappo(checkout, False, lambda logged: line(logged["returns"]))
        config["NUM_STEPS"] = STEPS
    else:
        baseline, config = load_baseline(
            checkout / "baselines" / "IPPO" / "ippo_ff_overcooked.py",
            "ippo_ff_overcooked.yaml",
            lambda logged: line(logged["returned_episode_returns"]),
        )
        config["ENV_KWARGS"]["layout"] = baseline["overcooked_layouts"]["coord_ring"]
        config |= {"NUM_STEPS": 400, "REW_SHAPING_HORIZON": 0.6 * settings["steps"]}
    config |= {NAMES[name]: value for name, value in settings.items()}
    train(baseline, config, seed)
    line.stop()


if __name__ == "__main__":
    folder, name, goal, limit, number, text = sys.argv[1:]
    main(Path(folder), name, FinishLine(float(goal), float(limit)), int(number), json.loads(text))
