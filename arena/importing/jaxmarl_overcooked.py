"""JaxMARL's Overcooked, which has the arena's rules but other starts and another observation."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from arena.importing.layers import Activation, Conv, Layer, Select
from arena.importing.training_game import OtherGame, with_rules
from arena.scenario import Scenario, load_scenario

_LAYOUTS = {
    "cramped_room": ("overcooked-cramped", 6, 8),
    "asymm_advantages": ("overcooked-asymmetric", 29, 32),
    "coord_ring": ("overcooked-ring", 7, 11),
    "forced_coord": ("overcooked-forced", 11, 8),
    "counter_circuit": ("overcooked-circuit", 10, 30),
}
"""The arena's scenario, and the cells on which JaxMARL starts the cooks, counted row by row."""
_COUNTER, _SOUP_DISH_ONION = 11, [21, 22, 23]


def kitchen_game(env: str, arguments: Mapping[str, Any]) -> Scenario | OtherGame:
    """The game that a config, or a file's name such as `overcooked_coord_ring`, stands for."""
    layout = str(arguments.get("layout") or env.removeprefix("overcooked_"))
    changed = {key: value for key, value in arguments.items() if key != "layout" and value}
    if layout not in _LAYOUTS or changed.keys() - {"max_steps"}:
        return OtherGame(f"JaxMARL's Overcooked {layout} {changed or ''}".rstrip())
    name, *starts = _LAYOUTS[layout]
    scenario = load_scenario(name)
    rows = scenario.rules.model_dump()["kitchen"]
    cells = np.array([list(row.replace("1", " ").replace("2", " ")) for row in rows])
    cells.flat[starts] = ["1", "2"]
    horizon = changed.get("max_steps", scenario.spec.horizon)
    return with_rules(scenario, kitchen=["".join(row) for row in cells], horizon=horizon)


def as_jaxmarl_sees(shape: tuple[int, ...]) -> list[Layer]:
    """Layers that turn the arena's observation [width, height, planes] into JaxMARL's."""
    width, height, planes = shape
    height_first = np.arange(width * height * planes).reshape(shape).swapaxes(0, 1).ravel()
    # There, a thing hides the counter under it. Where there is no counter, ReLU undoes this.
    mixing = np.eye(planes)
    mixing[_SOUP_DISH_ONION, _COUNTER] = -1
    hide = Conv(mixing[None, None], np.zeros(planes), (height, width))
    return [Select(height_first), hide, Activation("relu")]
