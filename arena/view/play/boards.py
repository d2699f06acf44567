"""A person's finished boards, kept on disk, and their rating against the zoo."""

import hashlib
import os
import secrets
import tempfile
import unicodedata
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
from pydantic import ValidationError

from arena.errors import ArenaError
from arena.files import Record, atomic_path, read_bytes, safe_name
from arena.policies.base import Policy
from arena.policies.entrants import load_entrants
from arena.rollout import rollout, tally
from arena.scenario import Scenario
from arena.terminal import printable
from arena.tournament.stats.rating import level, rate
from arena.view.recording.episode import Episode, own_outcome
from arena.view.recording.lineup import distinct
from arena.view.recording.replay import SUFFIX, save_replay

HOME_VARIABLE = "MARL_ARENA_HOME"
MAX_BOARD_BYTES = 1 << 20


class BoardResult(Record):
    score: float
    """As in a tournament: the seat's return or, in a duel, its outcome."""
    outcome: float | None = None
    """1, 0.5 or 0 for the seat's side, in a game that is won and lost."""


class BaselineResult(BoardResult):
    name: str
    digest: str | None


class Board(BoardResult):
    """One seed, seat and set of co-players, and what each player scored there."""

    format: Literal[1] = 1
    player: str
    scenario: str
    engine: str
    seed: int
    seat: int
    role: str
    co_players: list[str]
    """The digest, or else the name, of the policy in each other seat."""
    rivals: list[BaselineResult]


class PlayerRating(NamedTuple):
    name: str
    personal: bool
    score: float
    outcome: float | None
    """These two are of the latest board."""
    mean: float
    win_rate: float
    mu: float
    sigma: float


def home() -> Path:
    return Path(os.environ.get(HOME_VARIABLE) or "~/.marl-arena").expanduser()


def tidy_name(name: str) -> str:
    if not (tidy := printable(unicodedata.normalize("NFC", " ".join(name.split())))):
        raise ArenaError("--name is empty. Give any name to keep your boards under.")
    return tidy


class BoardHistory:
    """One person's boards in one game. Each is a file, so two windows cannot lose each other's."""

    def __init__(self, name: str, scenario: Scenario, seat: int) -> None:
        self.name, self.scenario, self.seat = tidy_name(name), scenario, seat
        self.role = scenario.spec.seats[seat].role
        self.rivals = [p for p in load_entrants(scenario) if self.role in p.roles(scenario.spec)]
        digest = hashlib.sha256(self.name.casefold().encode()).hexdigest()[:10]
        player = f"{safe_name(self.name.casefold())}-{digest}"
        self.folder = home() / "players" / player / scenario.fingerprint
        self.boards: list[Board] = []
        self.unreadable: list[Path] = []

    def load(self) -> None:
        """Read the boards so far, and make sure that more can be kept."""
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=self.folder).close()
        except OSError as error:
            raise ArenaError(
                f"Cannot keep boards in {self.folder}: {error.strerror}. "
                f"Set {HOME_VARIABLE} to a folder that can be written to."
            ) from None
        for path in sorted(self.folder.glob("[!.]*.json")):
            try:
                self.boards.append(Board.model_validate_json(read_bytes(path, MAX_BOARD_BYTES)))
            except (ArenaError, ValidationError):
                self.unreadable.append(path)

    def fresh_seed(self, start: int = 0) -> int:
        """The first seed from `start` on that they have not played."""
        played = {board.seed for board in self.boards}
        return min(set(range(start, start + len(played) + 1)) - played)

    def _result(self, returns: np.ndarray, outcome: float | None) -> dict[str, Any]:
        """The fields of a `BoardResult`."""
        own = own_outcome(self.scenario.spec, self.seat, outcome)
        by_outcome = self.scenario.spec.mirrored and own is not None
        return {"score": own if by_outcome else returns[self.seat], "outcome": own}

    def compare(self, episode: Episode, holders: Sequence[Policy]) -> Board:
        """Put each rival in the person's seat, on the same board."""
        policies, lineup = distinct(holders)
        lineups = np.tile(lineup, (len(self.rivals), 1))
        lineups[:, self.seat] = len(policies) + np.arange(len(self.rivals))
        seeds = [episode.seed] * len(self.rivals)
        totals = tally(rollout(self.scenario.make_env(), policies + self.rivals, lineups, seeds))
        results = zip(self.rivals, totals.returns, totals.outcomes, strict=True)
        board = Board(
            player=self.name,
            scenario=printable(self.scenario.name),
            engine=self.scenario.engine,
            seed=episode.seed,
            seat=self.seat,
            role=self.role,
            co_players=[
                policy.digest or name
                for seat, (policy, name) in enumerate(zip(holders, episode.names, strict=True))
                if seat != self.seat
            ],
            **self._result(episode.returns[-1], episode.outcome),
            rivals=[
                BaselineResult(
                    name=rival.name, digest=rival.digest, **self._result(returns, outcome)
                )
                for rival, returns, outcome in results
            ],
        )
        self.boards.append(board)
        return board

    def keep(self, board: Board, episode: Episode) -> None:
        stamp = f"{datetime.now(UTC):%Y%m%d-%H%M%S-%f}"
        stem = f"{stamp}-{safe_name(board.scenario)}-seed{board.seed}-{secrets.token_hex(2)}"
        with atomic_path(self.folder / f"{stem}.json") as scratch:
            scratch.write_bytes(board.model_dump_json(indent=1).encode())
        save_replay([episode], self.folder / f"{stem}{SUFFIX}")

    def rated(self) -> list[Board]:
        """The first attempt at each board in this role on which all of today's rivals scored."""
        rivals = {(rival.name, rival.digest) for rival in self.rivals}
        firsts: dict[tuple[object, ...], Board] = {}
        for board in self.boards:
            if board.role == self.role and rivals <= {(r.name, r.digest) for r in board.rivals}:
                firsts.setdefault((board.engine, board.seed, board.seat, *board.co_players), board)
        return list(firsts.values())

    def ratings(self) -> list[PlayerRating]:
        """The person and the rivals, best rating first, once a board has been compared."""
        names = [rival.name for rival in self.rivals]

        def results(board: Board) -> list[BoardResult]:
            by_name = {rival.name: rival for rival in board.rivals}
            return [board, *(by_name[name] for name in names)]

        rated, latest = list(map(results, self.rated())), results(self.boards[-1])
        scores = np.array([[result.score for result in board] for board in rated]).T
        wins = np.array([[result.outcome == 1 for result in board] for board in rated]).T
        mu, sigma = rate(level(list(scores))[1])
        figures = zip(scores.mean(axis=1), wins.mean(axis=1), mu, sigma, strict=True)
        rows = [
            PlayerRating(name, isinstance(last, Board), last.score, last.outcome, *own)
            for name, last, own in zip([self.name, *names], latest, figures, strict=True)
        ]
        return sorted(rows, key=lambda row: (-round(row.mu, 9), -row.mean))
