"""What decides a tournament's results. How it is run, such as the worker count, never does."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from arena.files import Record
from arena.tournament.stats.intervals import MAX_ROUNDS

FirstSeed = Annotated[int, Field(ge=0, lt=2**62)]
SeedCount = Annotated[int, Field(ge=1, le=MAX_ROUNDS)]


class Settings(Record):
    seeds: SeedCount | None = None
    """Play exactly this many seeds. None: play until the ranking is settled."""
    seed: FirstSeed = 0
    """The first seed."""
    budget: Annotated[int, Field(ge=1)] | None = None
    """The most episodes to spend on a scenario, stored ones included."""
    tolerance: Annotated[float, Field(ge=0)] | None = None
    """A difference in score too small to matter. None: a tenth of one episode's spread."""
    accuracy: bool = False
    """Whether to test modelling policies' predictions about each co-player."""

    @model_validator(mode="after")
    def _one_way_to_stop(self) -> Self:
        if self.seeds is not None and self.budget is not None:
            raise ValueError("'seeds' fixes the number of episodes, so leave out it or 'budget'.")
        return self
