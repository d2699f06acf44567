"""A finished tournament: its leaderboards, every episode, and the means to replay one."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property, partial
from itertools import product
from pathlib import Path
from typing import Any, Literal

import numpy as np

from arena.errors import ArenaError, suggest
from arena.files import at_home, validate
from arena.policies.base import Policy
from arena.policies.entrants import load_policy
from arena.policies.onnx.policy import OnnxPolicy
from arena.scenario import Scenario, scenario_from_dict
from arena.tournament.batches import joint_return
from arena.tournament.pairings import Boards, Seating, chunked
from arena.tournament.roster import Roster
from arena.tournament.stats.leaderboard import names_by_key
from arena.tournament.store import Store
from arena.tournament.summary import LeaderboardRow, ScenarioSummary, Summary


class Results:
    """What `run_tournament` and `open_results` return. `summary` holds every figure."""

    def __init__(
        self,
        store: Store,
        summary: Summary,
        rosters: Mapping[str, Roster] | None = None,
        trust_code: bool = False,
    ) -> None:
        """`rosters` are the scenarios and policies, by name, if they are still at hand."""
        self.summary = summary
        self.folder = store.path.parent if store.path else None
        self._store, self._rosters, self._trust_code = store, rosters or {}, trust_code

    def __repr__(self) -> str:
        leaders = ", ".join(f"{row.rank}. {row.name}" for row in self.leaderboard[:5])
        return f"<Results of {', '.join(self.scenario_names)}: {leaders}>"

    @property
    def leaderboard(self) -> list[LeaderboardRow]:
        """Best first, one scenario and role after another."""
        boards = (board for contest in self.summary.contests for board in contest.leaderboards)
        return [standing for board in boards for standing in board.standings]

    @property
    def scenario_names(self) -> list[str]:
        return [contest.name for contest in self.summary.contests]

    def only(self, scenario: str) -> Results:
        """One scenario's part of a suite."""
        contests = [contest for contest in self.summary.contests if contest.name == scenario]
        if not contests:
            raise ArenaError(
                f"{scenario!r} was not played. {suggest(scenario, self.scenario_names)}"
            )
        summary = self.summary.model_copy(update={"contests": contests, "groups": []})
        return Results(self._store, summary, self._rosters, self._trust_code)

    @property
    def contest(self) -> ScenarioSummary:
        if len(self.summary.contests) > 1:
            raise ArenaError(f"This is a suite. Pick a scenario: {', '.join(self.scenario_names)}.")
        return self.summary.contests[0]

    @cached_property
    def scenario(self) -> Scenario:
        """Any code that it names runs only if the results were opened with `trust_code`."""
        if roster := self._rosters.get(self.contest.name):
            return roster.scenario
        scenario = scenario_from_dict(self.contest.scenario, self.folder or "results")
        return replace(scenario, engine=self.contest.engine, trusted=self._trust_code)

    @cached_property
    def episodes(self) -> np.ndarray:
        """A structured array with a row for each episode and entrant that it counts for.

        `pandas.DataFrame` takes it as it is. The fields are `role`, `entrant`, `partner`, `seed`,
        `seat` (the entrant's first), `score`, `outcome` (the entrant's; NaN if the game has none),
        `length`, `team_return`, and `return_0` and so on for each seat. Copies appear once.
        """
        return np.concatenate(list(self.chunks()))

    def chunks(
        self, entrant: str | None = None, partner: str | None = None, role: str | None = None
    ) -> Iterator[np.ndarray]:
        """`episodes`, or those that match, in parts small enough for any tournament."""
        contest, first = self.contest, self.summary.settings.seed
        players = {player.name: player for player in contest.players}
        roles = [board.seating.role for board in contest.leaderboards]
        for name, known in ((entrant, players), (partner, players), (role, roles)):
            if name is not None and name not in known:
                raise ArenaError(f"{name!r} is not in these results. {suggest(name, known)}")
        called, fetch = names_by_key(players), partial(self._store.read, contest.game)
        for board in contest.leaderboards:
            seating = board.seating
            counts = {seating.entrants[row.name]: row.seeds for row in board.standings}
            for key, count in counts.items():
                if role not in (None, seating.role) or (entrant and players[entrant].key != key):
                    continue
                parts = chunked(range(first, first + count))
                for other, seeds in product(seating.partners(key), parts):
                    if partner is None or players[partner].key == other:
                        for boards in seating.boards(fetch, key, other, seeds):
                            yield self._table(seating, boards, called[key], called[other], seeds)

    def _table(
        self, seating: Seating, boards: Boards, entrant: str, partner: str, seeds: range
    ) -> np.ndarray:
        returns = boards.totals.returns
        columns: dict[str, tuple[Any, Any]] = {
            "role": (object, seating.role),
            "entrant": (object, entrant),
            "partner": (object, partner),
            "seed": (np.int64, np.arange(seeds.start, seeds.stop)),
            "seat": (np.int16, boards.seats),
            "score": (np.float64, boards.scores),
            "outcome": (np.float32, boards.outcomes),
            "length": (np.int32, boards.totals.lengths),
            "team_return": (
                np.float64,
                joint_return(returns, self.contest.team_seats, seating.common_reward),
            ),
        }
        columns |= {f"return_{seat}": (np.float64, own) for seat, own in enumerate(returns.T)}
        table = np.empty(len(seeds), [(name, dtype) for name, (dtype, _) in columns.items()])
        for name, (_, values) in columns.items():
            table[name] = values
        return table

    def find(
        self,
        which: Literal["best", "worst", "median"] | int = "best",
        entrant: str | None = None,
        partner: str | None = None,
        role: str | None = None,
    ) -> np.void:
        """One row of `episodes`: by its score, or the first on the seed `which`.

        Scores of different roles do not compare, so by default it looks at the first that matches.
        Over several pairings, the median is that of their medians.
        """
        picks: list[np.ndarray] = []
        for chunk in self.chunks(entrant, partner, role):
            if picks and chunk["role"][0] != picks[0]["role"][0]:
                break
            if isinstance(which, str):
                picks.append(_pick(chunk, which))
            elif (on_seed := chunk["seed"] == which).any():
                return chunk[on_seed][0]
        if not picks:
            raise ArenaError(
                f"No stored episode matches. Seeds start at {self.summary.settings.seed}, and an "
                "entrant meets only the panel and itself."
            )
        return _pick(np.concatenate(picks), str(which))[0]

    def lineup(self, episode: np.void) -> list[Policy]:
        """The policy in each seat of a row of `episodes`. With its `seed`, they replay it."""
        keys = {player.name: player.key for player in self.contest.players}
        seatings = {board.seating.role: board.seating for board in self.contest.leaderboards}
        pairings = seatings[episode["role"]].pairings(
            keys[episode["entrant"]], keys[episode["partner"]]
        )
        match = next(
            match
            for match, stations in pairings
            if stations[episode["seed"] % len(stations)][0] == episode["seat"]
        )
        called = names_by_key({player.name: player for player in self.contest.players})
        policies = [self.policy(called[key]) for key in match.players]
        return [policies[index] for index in match.lineups(np.array([episode["seed"]]))[0]]

    def policy(self, name: str) -> Policy:
        """The policy that played under `name`. Files are kept in the results themselves."""
        players = {player.name: player for player in self.contest.players}
        if name not in players:
            raise ArenaError(f"{name!r} is not in these results. {suggest(name, players)}")
        player = players[name]
        if roster := self._rosters.get(self.contest.name):
            return roster.policies[player.key]
        if player.kind in ("random", "scripted"):
            policy = load_policy(f"zoo:{player.script or player.kind}", self.scenario)
            policy.name = name
            return policy
        if (model := self._store.model(player.key)) is None:
            raise ArenaError(
                f"Entrant {name!r} was a Python object, which results do not keep. "
                "Export it as an .onnx file to replay its episodes later."
            )
        return OnnxPolicy(model, name)

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints: the totals, one flat `leaderboard`, and each scenario's details."""
        data = self.summary.model_dump(mode="json")
        contests, leaderboard = data.pop("contests"), []
        for contest in contests:
            for board in contest["leaderboards"]:
                standings = board.pop("standings")
                board["role"] = board.pop("seating")["role"]
                board["entrants"] = [row["name"] for row in standings]
                leaderboard += [row | {"scenario": contest["name"]} for row in standings]
        totals = {
            "episodes": sum(contest["episodes"] for contest in contests),
            "env_steps": sum(contest["env_steps"] for contest in contests),
            "out": None if self.folder is None else str(self.folder),
        }
        return totals | {"leaderboard": leaderboard} | data | {"scenarios": contests}


def _pick(rows: np.ndarray, which: str) -> np.ndarray:
    places = {"best": len(rows) - 1, "worst": 0, "median": len(rows) // 2}
    if which not in places:
        raise ArenaError(f"Cannot pick the {which!r} episode. {suggest(which, places)}")
    return rows[[np.argsort(rows["score"], kind="stable")[places[which]]]]


def open_results(folder: Path | str, run: int | None = None, trust_code: bool = False) -> Results:
    """The last tournament that finished in `folder`, or the one numbered `run`, from 1."""
    store = Store(at_home(folder))
    runs = store.runs()
    finished = [number for number, _, done in runs if done]
    if not finished:
        remedy = f" Run it again to continue, with --out {folder}: {runs[-1][1]}" if runs else ""
        raise ArenaError(f"{folder}: its tournament has not finished.{remedy}")
    if run is not None and run not in finished:
        raise ArenaError(f"{folder}: no finished run {run}. Choose from {finished}.")
    try:
        data = json.loads(store.summary(run or finished[-1]))
    except (TypeError, ValueError, RecursionError):
        raise ArenaError(f"{store.path}: its summary is damaged. Run it again.") from None
    summary = validate(Summary, data, store.path)
    if run is None and runs[-1][0] != finished[-1]:
        note = f"These are the results of run {finished[-1]}. A later one has not finished: "
        summary = summary.model_copy(update={"notes": [*summary.notes, note + runs[-1][1]]})
    return Results(store, summary, trust_code=trust_code)
