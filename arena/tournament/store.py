"""A results folder: one SQLite file, to which rows are only ever added.

An episode is a pure function of its game, match and seed. So a block of episodes is good for any
tournament that needs it, and two processes that store the same one cannot disagree.
"""

import hashlib
import json
import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from arena.errors import ArenaError
from arena.rollout import Totals
from arena.tournament.pairings import Match

FILE_NAME = "results.sqlite"
FORMAT = 1
APPLICATION_ID = int.from_bytes(b"MARL")
COMMIT_SECONDS = 0.5
"""A commit waits for the disk, so blocks are gathered for this long."""

SCHEMA = (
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
    f"PRAGMA user_version = {FORMAT}",
)
_OVERLAPPING = "FROM blocks WHERE match = ? AND stop > ? AND start < ?"


class Block(NamedTuple):
    """One match on consecutive seeds."""

    game: str
    match: Match
    seeds: range
    totals: Totals
    platform: str


@lru_cache(maxsize=1 << 16)
def _match_id(game: str, match: Match) -> int:
    """Made from content, so that processes agree on it without asking each other."""
    return int.from_bytes(hashlib.sha256(json.dumps([game, *match]).encode()).digest()[:8]) >> 1


class Store:
    def __init__(self, folder: Path | None, create: bool = False) -> None:
        """Without a folder, results last as long as this object."""
        self.path = None if folder is None else folder / FILE_NAME
        self._waiting: list[Block] = []
        self._committed = -np.inf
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
        if create:
            with self._transaction():
                if not self._db.execute("SELECT 1 FROM sqlite_master").fetchone():
                    for statement in SCHEMA:
                        self._db.execute(statement)
        ((application, version),) = self._rows(
            "SELECT * FROM pragma_application_id, pragma_user_version"
        )
        if application != APPLICATION_ID:
            raise ArenaError(f"{self.path}: holds no marl-arena results. Choose another folder.")
        if version > FORMAT:
            raise ArenaError(f"{self.path}: format {version} is unknown here. Upgrade marl-arena.")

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
            for game, match, seeds, (returns, lengths, outcomes), platform in self._waiting:
                identity = _match_id(game, match)
                self._db.execute(
                    "INSERT OR IGNORE INTO matches VALUES (?, ?, ?, ?)",
                    [identity, game, json.dumps(match.players), match.seating],
                )
                self._db.execute(
                    "INSERT OR IGNORE INTO blocks VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
                    [
                        *(identity, seeds.start, seeds.stop, platform, int(lengths.sum())),
                        json.dumps(returns.mean(axis=0).tolist()),
                        returns.astype("<f8").tobytes(),
                        lengths.astype("<i4").tobytes(),
                        None if np.isnan(outcomes).all() else outcomes.astype("<f4").tobytes(),
                    ],
                )
        self._waiting, self._committed = [], time.monotonic()

    def _select(self, columns: str, game: str, match: Match, seeds: range) -> list[tuple]:
        query = f"SELECT {columns} {_OVERLAPPING} ORDER BY start"
        return self._rows(query, _match_id(game, match), seeds.start, seeds.stop)

    def missing(self, game: str, match: Match, seeds: range) -> list[range]:
        """The parts of `seeds` that no committed block covers."""
        gaps, reached = [], seeds.start
        for start, stop in self._select("start, stop", game, match, seeds):
            gaps.append(range(reached, start))
            reached = max(reached, stop)
        return [gap for gap in (*gaps, range(reached, seeds.stop)) if gap]

    def platforms(self, game: str, match: Match, seeds: range) -> set[str]:
        return {platform for (platform,) in self._select("platform", game, match, seeds)}

    def read(self, game: str, match: Match, seeds: range) -> Totals:
        """The episodes of `match` on `seeds`, all of which must be there."""
        seats = len(match.seating.partition("/")[0])
        totals = Totals(
            np.empty((len(seeds), seats)),
            np.zeros(len(seeds), np.int64),
            np.full(len(seeds), np.nan),
        )
        blocks = self._select("start, stop, returns, lengths, outcomes", game, match, seeds)
        damaged = f"{self.path}: some episodes are damaged or missing. Restore it from a copy."
        for start, stop, *blobs in blocks:
            first, last = max(start, seeds.start), min(stop, seeds.stop)
            for whole, blob, dtype in zip(totals, blobs, ("<f8", "<i4", "<f4"), strict=True):
                if blob is None:
                    continue
                try:
                    part = np.frombuffer(blob, dtype).reshape(stop - start, *whole.shape[1:])
                except (TypeError, ValueError):
                    raise ArenaError(damaged) from None
                whole[first - seeds.start : last - seeds.start] = part[first - start : last - start]
        if not totals.lengths.all():
            raise ArenaError(damaged)
        return totals
