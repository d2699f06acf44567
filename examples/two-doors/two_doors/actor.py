"""An actor with a setting of its own, written with ordinary torch layers."""

from pydantic import PositiveInt
from torch import nn

from arena.files import Record
from arena_agents import ModuleActor
from arena_agents.config import Config


class GatedActor(ModuleActor):
    """Gated linear units."""

    class Settings(Record):
        gated_layers: PositiveInt = 2
        """How many gated layers there are."""

    def make_network(self, inputs: int, outputs: int, config: Config) -> nn.Module:
        network = nn.Sequential()
        for _ in range(config.read(self.Settings).gated_layers):
            network.extend([nn.Linear(inputs, 2 * config.width), nn.GLU()])
            inputs = config.width
        return network.append(nn.Linear(inputs, outputs))
