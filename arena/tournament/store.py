"""A results folder: one SQLite file, to which rows are only ever added.

An episode is a pure function of its game, match and seed. So a block of episodes is good for any
tournament that needs it, and two processes that store the same one cannot disagree.
"""

import json
import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from arena.errors import ArenaError, unknown_format
from arena.rollout import Totals
from arena.tournament.pairings import DRAWN, Match, MatchEpisodes, number_of

FILE_NAME = "results.sqlite"
FORMAT = 2
APPLICATION_ID = int.from_bytes(b"MARL")
COMMIT_SECONDS = 0.5
"""A commit waits for the disk, so blocks are gathered for this long."""

FORMAT_1 = (
    """CREATE TABLE runs (
        id INTEGER PRIMARY KEY, started TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP,
        command TEXT NOT NULL, summary TEXT)""",
    "CREATE TABLE policies (key TEXT PRIMARY KEY, name TEXT NOT NULL, onnx BLOB NOT NULL)",
    """CREATE TABLE matches (
        id INTEGER PRIMARY KEY, game TEXT NOT NULL,
        players TEXT NOT NULL, seating TEXT NOT NULL)""",
    """CREATE TABLE blocks (
        match INTEGER NOT NULL REFERENCES matches, start INTEGER NOT NULL, stop INTEGER NOT NULL,
        platform TEXT NOT NULL, steps INTEGER NOT NULL, mean_returns TEXT NOT NULL,
        returns BLOB NOT NULL, lengths BLOB NOT NULL, outcomes BLOB,
        UNIQUE (match, stop, start))""",
    f"PRAGMA application_id = {APPLICATION_ID}",
)
FORMAT_2 = (
    """CREATE TABLE drawn_blocks (
        match INTEGER NOT NULL REFERENCES matches, start INTEGER NOT NULL, stop INTEGER NOT NULL,
        platform TEXT NOT NULL, seeds BLOB NOT NULL, partners BLOB NOT NULL,
        returns BLOB NOT NULL, lengths BLOB NOT NULL, outcomes BLOB)""",
    "CREATE INDEX drawn_by_match ON drawn_blocks (match, stop)",
    f"PRAGMA user_version = {FORMAT}",
)
_DTYPES = ("<f8", "<i4", "<f4")


class Block(NamedTuple):
    """Episodes that have been played."""

    game: str
    episodes: MatchEpisodes
    totals: Totals
    platform: str


@lru_cache(maxsize=1 << 16)
def _match_id(game: str, match: Match) -> int:
    return number_of(json.dumps([game, *match]))


def _codes(seeds: np.ndarray, partners: np.ndarray) -> np.ndarray:
    """One number for each pair. Partners' numbers are hashes, so they do not collide."""
    return partners ^ seeds


def _blobs(totals: Totals) -> list[bytes | None]:
    blobs = [part.astype(dtype).tobytes() for part, dtype in zip(totals, _DTYPES, strict=True)]
    return [*blobs[:2], None if np.isnan(totals.outcomes).all() else blobs[2]]


class Store:
    def __init__(self, folder: Path | None, create: bool = False) -> None:
        """Without a folder, results last as long as this object."""
        self.path = None if folder is None else folder / FILE_NAME
        self._waiting: list[Block] = []
        self._committed = -np.inf
        self._fixed_partners: dict[str, dict[Match, dict[int, Match]]] = {}
        if self.path and not create and not self.path.is_file():
            raise ArenaError(
                f"{folder}: no tournament results here. Give the --out of `arena tournament`."
            )
        with self._guard():
            if folder and create:
                folder.mkdir(parents=True, exist_ok=True)
            self._db = sqlite3.connect(
                self.path or "", timeout=120, isolation_level=None, check_same_thread=False
            )
            self._db.execute("PRAGMA trusted_schema = OFF")
        with self._transaction() if create else nullcontext():
            if create and not self._rows("SELECT 1 FROM sqlite_master"):
                for statement in FORMAT_1:
                    self._db.execute(statement)
            ((application, version),) = self._rows(
                "SELECT * FROM pragma_application_id, pragma_user_version"
            )
            if create and application == APPLICATION_ID and version < FORMAT:
                for statement in FORMAT_2:
                    self._db.execute(statement)
        if application != APPLICATION_ID:
            raise ArenaError(f"{self.path}: holds no marl-arena results. Choose another folder.")
        if version > FORMAT:
            raise unknown_format(self.path, version)

    def __del__(self) -> None:
        if hasattr(self, "_db"):
            self._db.close()

    @contextmanager
    def _guard(self) -> Iterator[None]:
        place = self.path or "the temporary results file"
        try:
            yield
        except sqlite3.OperationalError as error:
            raise ArenaError(
                f"Cannot use {place}: {error}. What it holds is safe. Check the disk's free space "
                "and the folder's permissions, then run the same command to continue."
            ) from None
        except sqlite3.DatabaseError as error:
            raise ArenaError(f"{place}: {error}. Restore it, or choose another folder.") from None
        except OSError as error:
            raise ArenaError(f"Cannot write {place}: {error.strerror}.") from None

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        with self._guard(), self._db:
            self._db.execute("BEGIN IMMEDIATE")
            yield

    def _rows(self, query: str, *values: object) -> list[tuple]:
        with self._guard():
            return self._db.execute(query, values).fetchall()

    def begin_run(self, command: str, files: Sequence[tuple[str, str, bytes]]) -> int:
        """Record that a run has started, and keep each (key, name, model) for replays."""
        with self._transaction():
            self._db.executemany("INSERT OR IGNORE INTO policies VALUES (?, ?, ?)", files)
            cursor = self._db.execute("INSERT INTO runs (command) VALUES (?)", [command])
        assert cursor.lastrowid is not None
        return cursor.lastrowid

    def finish_run(self, run: int, summary: str) -> None:
        with self._transaction():
            self._db.execute("UPDATE runs SET summary = ? WHERE id = ?", [summary, run])

    def runs(self) -> list[tuple[int, str, bool]]:
        """Each run's number, its command and whether it finished, oldest first."""
        return self._rows("SELECT id, command, summary IS NOT NULL FROM runs ORDER BY id")

    def summary(self, run: int) -> str:
        return self._rows("SELECT summary FROM runs WHERE id = ?", run)[0][0]

    def model(self, key: str) -> bytes | None:
        found = self._rows("SELECT onnx FROM policies WHERE key = ?", key)
        return found[0][0] if found else None

    def add(self, blocks: Sequence[Block]) -> None:
        self._waiting += blocks
        if time.monotonic() - self._committed > COMMIT_SECONDS:
            self.commit()

    def commit(self) -> None:
        if not self._waiting:
            return
        with self._transaction():
            for block in self._waiting:
                self._insert(block)
        self._waiting, self._committed = [], time.monotonic()

    def _insert(self, block: Block) -> None:
        game, (match, seeds, drawn), totals, platform = block
        identity = _match_id(game, match)
        self._db.execute(
            "INSERT OR IGNORE INTO matches VALUES (?, ?, ?, ?)",
            [identity, game, json.dumps(match.players), match.seating],
        )
        if drawn is not None:
            boards = (part.astype("<i8").tobytes() for part in (seeds, drawn))
            self._db.execute(
                "INSERT INTO drawn_blocks VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
                [
                    identity,
                    int(seeds.min()),
                    int(seeds.max()) + 1,
                    platform,
                    *boards,
                    *_blobs(totals),
                ],
            )
            return
        for first, last in pairwise([0, *np.flatnonzero(np.diff(seeds) != 1) + 1, len(seeds)]):
            run = Totals._make(part[first:last] for part in totals)
            self._db.execute(
                "INSERT OR IGNORE INTO blocks VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
                [
                    *(identity, int(seeds[first]), int(seeds[last - 1]) + 1, platform),
                    *(int(run.lengths.sum()), json.dumps(run.returns.mean(axis=0).tolist())),
                    *_blobs(run),
                ],
            )

    def missing(self, game: str, episodes: MatchEpisodes) -> MatchEpisodes:
        """Those of `episodes` that no committed block holds."""
        return episodes.take(self._find(game, episodes, set()).lengths == 0)

    def read(self, game: str, episodes: MatchEpisodes, platforms: set[str] | None = None) -> Totals:
        """How `episodes` went, all of which must be there. Adds to the `platforms` they ran on."""
        totals = self._find(game, episodes, set() if platforms is None else platforms)
        if not totals.lengths.all():
            raise self._damaged()
        return totals

    def _damaged(self) -> ArenaError:
        return ArenaError(
            f"{self.path}: some episodes are damaged or missing. Restore it from a copy."
        )

    def _find(self, game: str, episodes: MatchEpisodes, platforms: set[str]) -> Totals:
        """An episode that is not there has the length 0."""
        match, seeds, drawn = episodes
        seats = len(match.seating.partition("/")[0])
        totals = Totals(
            np.empty((len(seeds), seats)),
            np.zeros(len(seeds), np.int64),
            np.full(len(seeds), np.nan),
        )
        wanted = seeds if drawn is None else _codes(seeds, drawn)
        order = wanted.argsort(kind="stable")
        wanted = wanted[order]
        for platform, codes, stored in self._blocks(game, episodes, seats):
            places = wanted.searchsorted(codes).clip(max=len(wanted) - 1)
            if len(hits := np.flatnonzero(wanted[places] == codes)):
                platforms.add(platform)
                for whole, part in zip(totals, stored, strict=False):  # outcomes may be absent
                    whole[order[places[hits]]] = part[hits]
        return totals

    def _blocks(
        self, game: str, episodes: MatchEpisodes, seats: int
    ) -> Iterator[tuple[str, np.ndarray, list[np.ndarray]]]:
        """The platform, codes and arrays of each block that may hold some of `episodes`."""
        match, seeds, drawn = episodes
        source = "NULL, NULL FROM blocks" if drawn is None else "seeds, partners FROM drawn_blocks"
        rows = self._rows(
            f"SELECT start, stop, platform, returns, lengths, outcomes, {source} "
            "WHERE match = ? AND stop > ? AND start <= ?",
            *(_match_id(game, match), int(seeds.min()), int(seeds.max())),
        )
        for start, stop, platform, *blobs, own_seeds, partners in rows:
            try:
                boards = [np.frombuffer(blob, "<i8") for blob in (own_seeds, partners) if blob]
                count = len(boards[0]) if boards else stop - start
                arrays = [
                    np.frombuffer(blob, dtype).reshape(count, *shape)
                    for blob, dtype, shape in zip(blobs, _DTYPES, ([seats], [], []), strict=True)
                    if blob is not None
                ]
                codes = _codes(*boards) if boards else np.arange(start, stop)
            except (TypeError, ValueError):
                raise self._damaged() from None
            yield platform, codes, arrays
        if drawn is not None and (fixed := self._once_fixed(game).get(match)):
            for number in fixed.keys() & set(drawn.tolist()):
                own = MatchEpisodes(fixed[number], seeds[drawn == number])
                for platform, codes, arrays in self._blocks(game, own, seats):
                    yield platform, _codes(codes, np.array(number)), arrays

    def _once_fixed(self, game: str) -> dict[Match, dict[int, Match]]:
        """For a match with a drawn partner, those stored from a field too small to draw."""
        if game not in self._fixed_partners:
            found = self._fixed_partners[game] = {}
            for text, seating in self._rows(
                "SELECT players, seating FROM matches WHERE game = ?", game
            ):
                players = tuple(json.loads(text))
                for key in players if DRAWN not in players else ():
                    template = Match(
                        tuple(DRAWN if each == key else each for each in players), seating
                    )
                    found.setdefault(template, {})[number_of(key)] = Match(players, seating)
        return self._fixed_partners[game]
