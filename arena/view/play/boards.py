"""A person's finished boards, kept on disk, and their rating against the zoo."""

import hashlib
import json
import os
import secrets
import tempfile
import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
from pydantic import ValidationError

from arena.envs.code import digest_of
from arena.envs.spec import Spec
from arena.errors import ArenaError
from arena.files import Record, read_bytes, safe_name, write_json
from arena.policies.base import Policy
from arena.rollout import rollout, tally
from arena.scenario import Scenario
from arena.terminal import printable
from arena.tournament.stats.rating import ranks, rate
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

    format: Literal[1, 2] = 2
    player: str
    scenario: str
    engine: str
    seed: int
    steps: int | None = None
    """The most that it could have lasted. Format 1 has none: it was the scenario's horizon."""
    code: str | None = None
    """A digest of the game's code. A built-in game has none, and nor has format 1."""
    seat: int
    role: str
    co_players: list[str]
    """The digest, or else the name, of the policy in each other seat."""
    rivals: list[BaselineResult]


class PlayerRating(NamedTuple):
    """The person, or a policy that has taken their seat."""

    name: str
    personal: bool
    latest: BoardResult
    boards: int
    """How many of the rated boards it played. A policy that is new to the zoo has fewer."""
    lead: float
    """Its mean score minus the person's, on those boards."""
    win_rate: float
    mu: float
    sigma: float


def home() -> Path:
    return Path(os.environ.get(HOME_VARIABLE) or "~/.marl-arena").expanduser()


def tidy_name(name: str) -> str:
    if not (tidy := printable(unicodedata.normalize("NFC", " ".join(name.split())))):
        raise ArenaError("--name is empty. Give any name to keep your boards under.")
    return tidy


def boards_folder(name: str, scenario: Scenario) -> Path:
    """Where a person's boards in a game are kept, with their replays."""
    name = tidy_name(name).casefold()
    digest = hashlib.sha256(name.encode()).hexdigest()[:10]
    return home() / "players" / f"{safe_name(name)}-{digest}" / scenario.fingerprint


def lengthened(scenario: Scenario, steps: int | None) -> Scenario:
    """The game with boards of `steps`, or else of the length that its guide asks for a person."""
    if (steps := steps or scenario.rules.guide.steps) is None:
        return scenario
    if "horizon" not in type(scenario.rules).model_fields:
        raise ArenaError(f"The length of {scenario.name!r} cannot be set: it has no horizon.")
    return replace(scenario, rules=scenario.rules.model_copy(update={"horizon": steps}))


def seat_result(spec: Spec, seat: int, returns: np.ndarray, outcome: float | None) -> BoardResult:
    """From each seat's return [N], and side 0's outcome."""
    own = own_outcome(spec, seat, outcome)
    return BoardResult(score=own if spec.duel and own is not None else returns[seat], outcome=own)


def compare(
    scenario: Scenario, episode: Episode, holders: Sequence[Policy], rivals: list[Policy]
) -> Board:
    """A person's finished episode, with what each of `rivals` scores in their seat."""
    spec, seat = episode.spec, episode.person
    assert seat is not None
    policies, lineup = distinct(holders)
    lineups = np.tile(lineup, (len(rivals), 1))
    lineups[:, seat] = len(policies) + np.arange(len(rivals))
    seeds = [episode.seed] * len(rivals)
    totals = tally(rollout(scenario.make_env(), policies + rivals, lineups, seeds))
    return Board(
        player=holders[seat].name,
        scenario=printable(scenario.name),
        engine=scenario.engine,
        seed=episode.seed,
        steps=spec.horizon,
        seat=seat,
        role=spec.seats[seat].role,
        co_players=[
            policy.digest or name
            for other, (policy, name) in enumerate(zip(holders, episode.names, strict=True))
            if other != seat
        ],
        **dict(seat_result(spec, seat, episode.returns[-1], episode.outcome)),
        rivals=[
            BaselineResult(
                name=rival.name, digest=rival.digest, **dict(seat_result(spec, seat, *end))
            )
            for rival, *end in zip(rivals, totals.returns, totals.outcomes, strict=True)
        ],
    )


class BoardHistory:
    """One person's boards in one game. Each is a file, so two windows cannot lose each other's."""

    def __init__(self, name: str, scenario: Scenario, role: str) -> None:
        self.name, self.role, self._game = tidy_name(name), role, printable(scenario.name)
        self.folder = boards_folder(name, scenario)
        code = scenario.rules.code_digests()
        self._code = digest_of(json.dumps(code, sort_keys=True).encode()) if code else None
        self.boards: list[Board] = []
        self.unreadable: list[Path] = []

    def prepare(self) -> None:
        """Make sure, before anyone plays, that boards can be kept."""
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=self.folder).close()
        except OSError as error:
            raise ArenaError(
                f"Cannot keep boards in {self.folder}: {error.strerror}. "
                f"Set {HOME_VARIABLE} to a folder that can be written to."
            ) from None

    def load(self) -> None:
        for path in sorted(self.folder.glob("[!.]*.json")):
            try:
                self.boards.append(Board.model_validate_json(read_bytes(path, MAX_BOARD_BYTES)))
            except (ArenaError, ValidationError):
                self.unreadable.append(path)

    def fresh_seed(self, start: int = 0) -> int:
        """The first seed from `start` on that they have not played."""
        played = {board.seed for board in self.boards}
        return min(set(range(start, start + len(played) + 1)) - played)

    def add(self, board: Board) -> Board:
        """Count a board that has just been played. Gives it marked with the game's code."""
        self.boards.append(board := board.model_copy(update={"code": self._code}))
        return board

    def _stem(self, episode: Episode) -> str:
        stamp, game = f"{datetime.now(UTC):%Y%m%d-%H%M%S-%f}", safe_name(self._game)
        return f"{stamp}-{game}-seed{episode.seed}-{secrets.token_hex(2)}"

    def keep(self, board: Board, episode: Episode) -> None:
        write_json(self.folder / f"{(stem := self._stem(episode))}.json", board)
        self.keep_replay(episode, stem)

    def keep_replay(self, episode: Episode, stem: str | None = None) -> Path:
        save_replay([episode], path := self.folder / f"{stem or self._stem(episode)}{SUFFIX}")
        return path

    def _comparable(self) -> list[Board]:
        """The boards in this role, on the game's code as it is now.

        Boards of format 1 do not say what the code was, so they go with the first that does.
        """
        first = next((board.code for board in self.boards if board.code), self._code)
        return [b for b in self.boards if b.role == self.role and (b.code or first) == self._code]

    def rated(self) -> list[Board]:
        """The first attempt at each board in this role."""
        firsts: dict[tuple[object, ...], Board] = {}
        for board in self._comparable():
            firsts.setdefault((board.engine, board.seed, board.seat, *board.co_players), board)
        return list(firsts.values())

    def ratings(self) -> list[PlayerRating]:
        """The person and the policies of their latest board, best first.

        Each board is a match among those who played it. A policy that has been retrained is a new
        player, and the old one's boards still count for the person.
        """
        if not (rated := self.rated()):
            return []
        latest = self._comparable()[-1]
        matches: list[dict[tuple[str, str | None] | None, BoardResult]] = [
            {None: b} | {(r.name, r.digest): r for r in b.rivals} for b in (latest, *rated)
        ]
        players = list(dict.fromkeys(player for match in matches for player in match))
        scores, wins = np.full((2, len(players), len(rated)), np.nan)
        for column, match in enumerate(matches[1:]):
            for player, result in match.items():
                row = players.index(player)
                scores[row, column], wins[row, column] = result.score, result.outcome == 1
        mu, sigma = rate(scores)
        boards = np.isfinite(scores).sum(axis=1)
        leads, wins = (np.nansum(v, axis=1) / boards.clip(1) for v in (scores - scores[0], wins))
        today = len(matches[0])
        mu = ranks(leads[:today], mu[:today])[0]  # no rating may contradict the scores
        figures = zip(boards.tolist(), leads, wins, mu, sigma, strict=False)
        rows = [
            PlayerRating(player[0] if player else self.name, player is None, result, *own)
            for (player, result), own in zip(matches[0].items(), figures, strict=True)
        ]
        return sorted(rows, key=lambda row: (-row.mu, -row.lead))
