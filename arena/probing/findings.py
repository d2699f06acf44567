"""What a probe found, as plain data. Every figure stands beside what chance would give."""

from typing import Literal

from arena.accuracy import Accuracy
from arena.files import Record


class Ablation(Record):
    """The entrant's return when something that it may rely on is taken away."""

    name: str
    mean_return: float
    change: float
    """From the unchanged entrant's return on the same episodes."""
    margin: float
    """Half the width of a 95% interval on `change`."""


class PartnerAccuracy(Record):
    partner: str
    overall: Accuracy
    by_time: list[Accuracy | None]
    """One for each of `ProbeFindings.steps`."""


class Share(Record):
    value: float
    margin: float
    """Half the width of a 95% interval, with the episode as the sampling unit."""
    chance: float


class LatentMap(Record):
    partners: list[str]
    """The partner in each episode."""
    points: list[tuple[float, float]]
    """Each episode's mean latent, along the two directions in which those vary most."""
    identified: Share
    """How often that mean lies nearest to the mean of its partner's other episodes."""


class ProbeFindings(Record):
    format: Literal[1] = 1
    scenario: str
    entrant: str
    partners: list[str]
    episodes: int
    """With each partner."""
    seed: int
    mean_return: float
    """That of the entrant's own seats, over all partners."""
    random_return: float
    """What `random` earns in the same seats."""
    latent: list[Ablation]
    attention: list[Ablation]
    steps: list[int]
    """The first step of each stretch of time over which accuracy is counted."""
    accuracy: list[PartnerAccuracy]
    latent_map: LatentMap | None
    beliefs: Share | None
    """How often, in self-play, a belief names what the other agent really attends to most."""
    notes: list[str]
