"""An actor with a setting of its own, written with ordinary torch layers."""

from pydantic import PositiveInt
from torch import Tensor, nn

from arena.files import Record
from arena_agents.config import Config
from arena_agents.networks.actor import Actor, ActorInputs
from arena_agents.networks.features import Features
from arena_agents.team import Team


class GatedActor(Actor):
    """Gated linear units. All seats share the weights."""

    class Settings(Record):
        gated_layers: PositiveInt = 2
        """How many gated layers there are."""

    def build(self, team: Team, features: Features, config: Config) -> None:
        self.layers, size = nn.Sequential(), self.input_size
        for _ in range(config.read(self.Settings).gated_layers):
            self.layers.extend([nn.Linear(size, 2 * config.width), nn.GLU()])
            size = config.width
        self.layers.append(nn.Linear(size, team.spec.action_size))

    def decide(self, inputs: ActorInputs) -> dict[str, Tensor]:
        return {"raw": self.layers(inputs.encoded).float()}
