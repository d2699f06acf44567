"""Study files. Importing this does not import torch."""

from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, ConfigDict, Field

from arena.envs.rules import Engine
from arena.errors import ArenaError, suggest, unknown_format
from arena.files import Record, at_home, read_yaml, safe_name, validate
from arena.scenario import builtin_files
from arena.tournament.config import Texts

MAX_RUNS = 5000

Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.+-]*$", max_length=80)]
Settings = dict[str, Any]
Seeds = Annotated[
    tuple[Annotated[int, Field(ge=0, lt=100_000)], ...],
    BeforeValidator(lambda n: range(min(n, MAX_RUNS + 1)) if type(n) is int else n),
    Field(min_length=1, max_length=MAX_RUNS),
]
"""A list, or how many to take from 0."""


class Condition(Record):
    algo: str | None = None
    """A preset. By default, the one that the condition is named after."""
    settings: Settings = Field(default_factory=dict)
    grid: dict[str, Annotated[list[Any], Field(min_length=1)]] = Field(default_factory=dict)
    """Values to try. Each combination is a condition, named by adding them to this one's name."""
    scenarios: Texts = ()
    """Those of the study that it runs on. By default, all."""
    baseline: str | None = None
    """The condition to compare it with, if not the study's."""

    def combinations(self, name: str) -> Iterator[tuple[str, "Condition"]]:
        for values in product(*self.grid.values()):
            words = ("+".join(map(str, v)) if isinstance(v, list) else str(v) for v in values)
            settings = self.settings | dict(zip(self.grid, values, strict=True))
            changes = {"algo": self.algo or name, "settings": settings, "grid": {}}
            yield "-".join([name, *words]).replace(",", "+"), self.model_copy(update=changes)


class Budget(Record):
    seeds: Seeds | None = None
    """In place of the study's."""
    base: str | None = None
    """A preset whose settings stand wherever a condition's own preset is silent."""
    settings: Settings = Field(default_factory=dict)
    scenarios: dict[str, Settings] = Field(default_factory=dict)
    """Further settings, by scenario."""


class Study(Record):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    format: Literal[1] = 1
    name: Name
    description: str = ""
    scenarios: Texts = Field(min_length=1)
    engine: Engine | None = None
    seeds: Seeds = tuple(range(5))
    settings: Settings = Field(default_factory=dict)
    conditions: dict[Name, Condition | None] = Field(min_length=1)
    baseline: str | None = None
    """The condition that the others are compared with. By default, the first."""
    budgets: dict[Name, Budget] = Field(default_factory=dict)
    """The first is the default."""
    test_episodes: Annotated[int, Field(ge=1, le=1_000_000)] = 2000
    """Fresh episodes that measure each trained policy."""
    measure: Literal["self-play", "co-players"] = "self-play"
    """Whose company the return is measured in. A run that had no co-players has only its own."""
    tournament_seeds: Annotated[int, Field(ge=0, le=1_000_000)] = 200
    """Episodes for each pair of trained policies. 0 leaves the tournaments out."""
    pictures: Annotated[int, Field(ge=0, le=10)] = 0
    """Starts from which to draw each condition's trajectories and attention."""


def _locate(source: str, builtins: dict[str, Path], folder: Path, kind: str) -> Path:
    if source.lower().endswith((".yaml", ".yml")):
        return folder / at_home(source)
    if source not in builtins:
        raise ArenaError(f"Unknown {kind} {source!r}. {suggest(source, builtins)}")
    return builtins[source]


def read_study(source: Path | str) -> tuple[Study, Path]:
    """A study and its file, from a path or a built-in name."""
    path = _locate(str(source), builtin_files("studies"), Path(), "study")
    data = read_yaml(path)
    if data.get("format", 1) != 1:
        raise unknown_format(path, data["format"])
    if isinstance(shared := data.get("budgets"), str):
        data["budgets"] = read_yaml(
            _locate(shared, builtin_files("studies", "budgets"), path.parent, "set of budgets")
        )
    return validate(Study, {"name": safe_name(path.stem)} | data, path), path
