"""A finished tournament as plain data. It is stored as JSON, and every output is made from it.

Fields may be added, with defaults. None may be removed or change its meaning.
"""

from collections.abc import Iterable
from typing import Any, Literal

from pydantic import AliasChoices, ConfigDict, Field
from pydantic.dataclasses import dataclass

from arena.accuracy import Accuracy
from arena.envs.rules import Engine
from arena.files import Record
from arena.tournament.pairings import Seating
from arena.tournament.schedule import Sampling
from arena.tournament.settings import Settings
from arena.tournament.stats.intervals import Stop

PlayerKind = Literal["file", "random", "scripted", "object"]
Matrix = list[list[float | None]]
"""None stands for a bound that a single seed cannot give, or a pair that never met."""


class Player(Record):
    name: str
    key: str
    """What its results are stored under: for a file, the hash of its graph and weights."""
    kind: PlayerKind
    script: str | None = None
    """Which of the game's scripts it is."""
    entered: bool
    """False if it only serves on the panel, or in scripted seats."""
    roles: tuple[str, ...]
    other_rules: bool
    team_shaped: bool
    predicts: bool
    """Whether it predicts the others' actions."""
    greedy: bool
    algorithm: str | None
    seed: int | None
    steps: int | None
    trained_with: tuple[str, ...] = ()
    """The players here that its card says it met in training."""


def names_by_key(players: Iterable[Player]) -> dict[str, str]:
    """What to call each key: the first of its entrants' names."""
    ordered = sorted(players, key=lambda each: (not each.entered, each.name))
    return {player.key: player.name for player in reversed(ordered)}


@dataclass(
    frozen=True,
    kw_only=True,
    config=ConfigDict(extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True),
)
class LeaderboardRow:
    """One row of a leaderboard. It is a dataclass, so that pandas takes a list of them."""

    name: str
    scenario: str = ""
    role: str
    rank: int
    rank_low: int
    rank_high: int
    """The true ranks of all entrants lie in their ranges together, at the 95% level."""
    mu: float
    sigma: float
    mean_score: float
    """What it is ranked by."""
    adjusted: bool = False
    """Whether `mean_score` differs from the plain mean of its episodes with its partners."""
    margin: float | None
    """Half the width of a 95% interval on `mean_score`, the luck of the seeds included."""
    paired_error: float = 0.0
    """The standard error of `mean_score` beside the other entrants', which share that luck."""
    seeds: int
    """On how many different seeds it was scored."""
    rounds: int | None = None
    """None in the results of the first release, where a round was one seed."""
    mean_return: float
    win_rate: float | None
    draw_rate: float | None
    self_play: float | None
    cross_play: float | None
    """Its mean score with the partners other than itself and its near-copies."""
    self_play_gap: float | None
    as_partner: float | None
    """For a member of the panel, others' mean score with it, minus that with other strangers."""
    worst_partner: str | None
    worst_score: float | None
    share_of_best: float | None = None
    """Its score with a partner as a share of the best known, averaged over those that have one."""
    nash_rank: int | None = None
    nash_score: float | None = None
    """Its score against the mixture of the panel that is hardest to beat."""
    on_panel: bool
    copies: tuple[str, ...]
    """The other entrants with the same content."""
    near_copies: tuple[str, ...] = ()
    """The other players that choose almost as it does."""
    other_rules: bool
    mute: bool


class Prediction(Accuracy):
    entrant: str
    partner: str


class Matchup(Record):
    """A finding about two entrants. The true `size` is within `margin`, for all pairs together."""

    first: str
    second: str
    size: float
    margin: float


class Leaderboard(Record):
    """The rows of every matrix follow `standings`."""

    seating: Seating = Field(validation_alias=AliasChoices("seating", "league"))
    sampling: Sampling | None = None
    """None in the results of the first release, where every panel was fixed."""
    standings: list[LeaderboardRow]
    stop: Stop
    tolerance: float
    open_pairs: int
    """The pairs that are neither separated nor shown to be within the tolerance."""
    panel: list[str]
    panel_weights: list[float] | None = None
    best_responses: list[float | None] | None = None
    """The best known score with each member of `panel`."""
    cross_play: Matrix
    """Each entrant's mean score with each member of `panel`."""
    cross_play_margin: Matrix
    lead_low: Matrix
    """Simultaneous lower bounds on a row's score minus a column's. Negate and transpose for the
    upper ones."""
    beats: list[list[float]]
    """How often a row outscores a column on the same board. A tie counts half."""
    bin_edges: list[float]
    histograms: list[list[int]]
    cycles: list[tuple[str, str, str]] = []  # noqa: RUF012 - pydantic copies defaults
    """Each beats the next head to head, and the last beats the first."""
    counters: list[Matchup] = []  # noqa: RUF012
    """With sides: `first` is placed lower, yet scores `size` more against `second` than it does."""
    clashes: list[Matchup] = []  # noqa: RUF012
    """Without sides: the two score `size` less together than the weaker does with itself."""
    nash_weights: list[float] | None = None
    predictions: list[Prediction] = []  # noqa: RUF012


class ScenarioSummary(Record):
    """One scenario's part of a tournament."""

    name: str
    scenario: dict[str, Any]
    engine: Engine
    fingerprint: str
    game: str
    """What its episodes are stored under."""
    team_seats: tuple[int, ...]
    """The seats whose returns make up the team's."""
    players: list[Player]
    leaderboards: list[Leaderboard]
    episodes: int
    env_steps: int
    platforms: list[str]
    notes: list[str]


class Interval(Record):
    value: float
    low: float
    high: float


class GroupRow(Record):
    name: str
    runs: int
    """The fewest training seeds that it has on any leaderboard."""
    other_rules: bool = False
    """Whether any of its runs was made for other rules than it played."""
    iqm: Interval
    mean: Interval
    improvement: dict[str, Interval]
    """The probability that one of its runs outscores one of another group's, for the best few."""


class Summary(Record):
    command: str
    tournament_file: str | None = None
    """The content of the file that `command` names, if it names one."""
    finished: str
    versions: dict[str, str]
    settings: Settings
    contests: list[ScenarioSummary]
    groups: list[GroupRow]
    notes: list[str]
    new_episodes: int
    new_env_steps: int
    """What this run had to play, in `play_seconds`. The rest was already stored."""
    play_seconds: float
    rating_seconds: float
