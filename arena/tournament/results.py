"""A finished tournament: its leaderboards, every episode, and the means to replay one."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import numpy as np

from arena.envs.spec import joint_return
from arena.errors import ArenaError, suggest
from arena.files import at_home, validate
from arena.policies.base import Policy
from arena.policies.entrants import load_policy
from arena.policies.onnx.policy import OnnxPolicy
from arena.scenario import GAMES, Scenario, scenario_from_dict
from arena.tournament.notebook import Rows, summary_html
from arena.tournament.pairings import MatchEpisodes, Seating, Stations
from arena.tournament.roster import Roster
from arena.tournament.schedule import Sampling, Schedule
from arena.tournament.store import Store
from arena.tournament.summary import (
    Leaderboard,
    LeaderboardRow,
    ScenarioSummary,
    Summary,
    names_by_key,
)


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

    def _repr_html_(self) -> str:
        return summary_html(self.summary, Rows(self.leaderboard))

    @property
    def leaderboard(self) -> list[LeaderboardRow]:
        """Best first, one scenario and role after another. `pandas.DataFrame` takes it as it is."""
        return Rows(
            row if row.scenario else replace(row, scenario=contest.name)
            for contest in self.summary.contests
            for board in contest.leaderboards
            for row in board.standings
        )

    @property
    def scenario_names(self) -> list[str]:
        """One name, or those of a suite in the order of play."""
        return [contest.name for contest in self.summary.contests]

    def only(self, scenario: str) -> Results:
        """One scenario's part of a suite. Raises `ArenaError` if it was not played."""
        contests = [contest for contest in self.summary.contests if contest.name == scenario]
        if not contests:
            raise ArenaError(
                f"{scenario!r} was not played. {suggest(scenario, self.scenario_names)}"
            )
        summary = self.summary.model_copy(update={"contests": contests, "groups": []})
        return Results(self._store, summary, self._rosters, self._trust_code)

    @property
    def contest(self) -> ScenarioSummary:
        """The only scenario's figures. Raises `ArenaError` for a suite: pick one with `only`."""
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
        """`episodes`, or those of one `entrant`, `partner` or `role`, in parts of modest size.

        A part has one entrant and, unless partners were drawn, one partner.

        Raises:
            ArenaError: If a name is not in the results, or their file is damaged.
        """
        contest = self.contest
        keys = {player.name: player.key for player in contest.players}
        roles = [board.seating.role for board in contest.leaderboards]
        for name, known in ((entrant, keys), (partner, keys), (role, roles)):
            if name is not None and name not in known:
                raise ArenaError(f"{name!r} is not in these results. {suggest(name, known)}")
        for board in contest.leaderboards:
            if role in (None, board.seating.role):
                yield from self._chunks(board, keys.get(entrant), keys.get(partner))  # type: ignore[arg-type]

    def _chunks(
        self, board: Leaderboard, entrant: str | None, partner: str | None
    ) -> Iterator[np.ndarray]:
        seating, called = board.seating, names_by_key(self.contest.players)
        sampling = board.sampling or Sampling.of_panel(seating)
        schedule = Schedule(seating, sampling, self.summary.settings.seed)
        rounds = {seating.entrants[row.name]: row.rounds or row.seeds for row in board.standings}
        history = (
            schedule.history([rounds[key] for key in seating.players])
            if sampling.first_look
            else []
        )
        names = np.array([called[key] for key in schedule.keys], object)
        wanted = np.array([partner in (None, key) for key in schedule.keys])
        for key in [key for key in rounds if entrant in (None, key)]:
            index = schedule.keys.index(key)
            # Without a first look, each met everyone in each of its own rounds, and in no others.
            for stretch in history or schedule.stretches(np.array([index]), 0, rounds[key]):
                for boards in schedule.boards(stretch, index):
                    rows = wanted[boards.partners]
                    for episodes, stations in boards.episodes if rows.any() else ():
                        table = self._table(seating, episodes.take(rows), stations)
                        table["entrant"] = called[key]
                        table["partner"] = names[boards.partners[rows]]
                        yield table

    def _table(self, seating: Seating, episodes: MatchEpisodes, stations: Stations) -> np.ndarray:
        totals = self._store.read(self.contest.game, episodes)
        scored = seating.score(totals, episodes.seeds, stations)
        team = joint_return(totals.returns, self.contest.team_seats, seating.common_reward)
        columns: dict[str, tuple[Any, Any]] = {
            "role": (object, seating.role),
            "entrant": (object, None),
            "partner": (object, None),
            "seed": (np.int64, episodes.seeds),
            "seat": (np.int16, scored.seats),
            "score": (np.float64, scored.scores),
            "outcome": (np.float32, scored.outcomes),
            "length": (np.int32, totals.lengths),
            "team_return": (np.float64, team),
        }
        columns |= {
            f"return_{seat}": (np.float64, own) for seat, own in enumerate(totals.returns.T)
        }
        table = np.empty(len(team), [(name, dtype) for name, (dtype, _) in columns.items()])
        for name, (_, values) in columns.items():
            table[name] = values
        return table

    def find(
        self,
        which: Literal["best", "worst", "median"] | int = "best",
        entrant: str | None = None,
        partner: str | None = None,
        role: str | None = None,
        seat: int | None = None,
    ) -> np.void:
        """One row of `episodes`.

        Args:
            which: By score, or the first on this seed. Equal scores go by the entrant's return,
                and then the shorter episode is the better. Over several pairings, the median is
                that of their medians.
            entrant: Whose episode it is. By default anyone's.
            partner: Who held the other seats.
            role: Which leaderboard to look at. By default the first that has a match, since
                scores of different roles do not compare.
            seat: The first seat that the entrant held.

        Raises:
            ArenaError: If no episode matches.
        """
        picks: list[np.ndarray] = []
        for chunk in self.chunks(entrant, partner, role):
            if picks and chunk["role"][0] != picks[0]["role"][0]:
                break
            rows = chunk if seat is None else chunk[chunk["seat"] == seat]
            if isinstance(which, str):
                picks += [_pick(rows, which)] if len(rows) else []
            elif (on_seed := rows["seed"] == which).any():
                return rows[on_seed][0]
        if not picks:
            raise ArenaError(
                f"No stored episode matches. Seeds start at {self.summary.settings.seed}, and "
                "without --seeds each partner plays only some of them."
            )
        return _pick(np.concatenate(picks), str(which))[0]

    def lineup(self, episode: np.void) -> list[Policy]:
        """The policy in each seat of a row of `episodes`. With its `seed`, they replay it.

        Raises:
            ArenaError: If one of them was a Python object, or the game is not installed.
        """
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
        called = names_by_key(self.contest.players)
        policies = [self.policy(called[key]) for key in match.players]
        return [policies[index] for index in match.lineups(np.array([episode["seed"]]))[0]]

    def policy(self, name: str) -> Policy:
        """The policy that played under `name`. Files are kept in the results themselves.

        Raises:
            ArenaError: If there is none, or it was a Python object in another process.
        """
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
                board["basis"] = (board.pop("sampling") or {"basis": "panel"})["basis"]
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
    own = [rows[f"return_{seat}"] * (rows["seat"] == seat) for seat in np.unique(rows["seat"])]
    return rows[[np.lexsort((-rows["length"], np.sum(own, axis=0), rows["score"]))[places[which]]]]


def open_results(folder: Path | str, run: int | None = None, trust_code: bool = False) -> Results:
    """Open the results that a tournament stored. Doing so runs none of their code.

    Args:
        folder: The tournament's `out`.
        run: Which of the folder's tournaments, counted from 1. By default the last that finished.
        trust_code: Whether replays may run the Python code that the scenario names.

    Returns:
        The results. If their game is an extension that is not installed, they have every figure
        and episode, and a note says what replays would need.

    Raises:
        ArenaError: If the folder holds no finished tournament, or its file is damaged or newer.
    """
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
    notes = list(summary.notes)
    if run is None and runs[-1][0] != finished[-1]:
        note = f"These are the results of run {finished[-1]}. A later one has not finished: "
        notes.append(note + runs[-1][1])
    for family in dict.fromkeys(str(each.scenario.get("family")) for each in summary.contests):
        if family not in GAMES:
            notes.append(
                f"The game {family!r} is an extension that is not installed or registered here. "
                "Every figure is shown, but no episode can be replayed without it."
            )
    return Results(store, summary.model_copy(update={"notes": notes}), trust_code=trust_code)
