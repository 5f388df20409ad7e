"""What an output folder remembers between runs. Whoever has it open also holds the folder's lock.

SQLite gives both: a change is whole or absent after a kill, and the lock dies with its process.
"""

import os
import sqlite3
import time
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from fractions import Fraction
from pathlib import Path
from typing import Any, Self

from msgspec import DecodeError, Struct, field, msgpack
from msgspec.structs import replace

from grader.classroom.cache_keys import Key
from grader.classroom.folder import DATABASE
from grader.classroom.intake import Intake
from grader.classroom.options import Options
from grader.classroom.platforms.entries import Timing
from grader.classroom.rows import Row
from grader.classroom.written import NOTHING_WRITTEN, Written
from grader.errors import GraderError
from grader.results import Hold, Result
from grader.submission.sources import Submission

FORMAT = 2
TABLES = ("runs", "provenances", "raw_results", "published", "scores", "replaceable_cells")
TABLES_OF_ATTEMPTS = ("latest_attempts", "earlier_attempts")
TABLES_OF_REVIEW = ("intakes", "first_seen")
COMMIT_SECONDS = 0.1
LOCK_SECONDS = 4
"""Enough for the review page to finish writing."""


class FolderInUseError(GraderError):
    pass


class LastRun(Struct, frozen=True):
    options: Options = Options()
    is_finished: bool = True
    id: str = ""
    """Tells one finished run from another."""
    changes: tuple[str, ...] = ()


class Provenance(Struct, frozen=True):
    """What a raw result was made from."""

    key: Key
    stamp: bytes
    """Tells without reading them that the files are unchanged. Empty if it cannot."""
    is_reusable: bool = True
    attachments: tuple[str, ...] = ()
    """The digests of the files that were copied into the output folder."""

    @classmethod
    def of(cls, result: Result, key: Key, stamp: bytes, attachments: tuple[str, ...] = ()) -> Self:
        is_chance = result.outcome == "grader_error" or result.hold is Hold.BUSY_MACHINE
        return cls(key, stamp, is_reusable=not is_chance, attachments=attachments)

    def is_current(self, keys: Collection[Key]) -> bool:
        """Whether the result can be reused for the same files."""
        return self.is_reusable and replace(self.key, submission="") in keys


class Attempt(Struct, frozen=True):
    """One handing in, with what staff had decided about just that one."""

    provenance: Provenance
    timing: Timing
    code: float | None = None
    decision: str | None = None
    late_days: int | None = None
    version: int | None = None
    is_waived: bool = False


class RawResult(Struct, frozen=True):
    """What the code earned, before any decision of the staff. It is never edited."""

    result: Result
    submission: Submission
    sketch: bytes
    """Hashes of the code's runs of tokens, for finding similar submissions."""
    written: Written = NOTHING_WRITTEN


class Published(Struct, frozen=True):
    """Says that a student's files were made from their raw result, with these adjustments."""

    adjustments_digest: bytes
    row: Row


class Score(Struct, frozen=True):
    """A student's grade at the end of the last run that finished."""

    key: Key
    adjustments_digest: bytes = field(name="terms")
    score: float | None
    max_score: float


class Table[Value]:
    """Values by a student's id. One that cannot be read counts as absent, and is made again."""

    def __init__(self, store: Store, name: str, kind: type[Value]) -> None:
        self._store, self._name = store, name
        self._decoder = msgpack.Decoder(kind, dec_hook=_decoded)

    def get(self, id: str) -> Value | None:
        return dict(self._read("WHERE id = ?", id)).get(id)

    def all(self) -> dict[str, Value]:
        return dict(self.items())

    def items(self) -> Iterator[tuple[str, Value]]:
        """One at a time. The table must not be changed meanwhile."""
        return self._read("")

    def ids(self) -> set[str]:
        return {id for (id,) in self._store.read(f"SELECT id FROM {self._name}")}

    def _read(self, condition: str, *values: str) -> Iterator[tuple[str, Value]]:
        for id, data in self._store.read(f"SELECT id, data FROM {self._name} {condition}", values):
            with suppress(DecodeError):
                yield id, self._decoder.decode(data)

    def update(self, values: Mapping[str, Value]) -> None:
        rows = ((id, msgpack.encode(value, enc_hook=_encoded)) for id, value in values.items())
        self._store.write(f"REPLACE INTO {self._name} VALUES (?, ?)", rows)

    def remove(self, ids: Iterable[str]) -> None:
        self._store.write(f"DELETE FROM {self._name} WHERE id = ?", ((id,) for id in ids))


def _encoded(value: Path | Fraction) -> bytes:
    return os.fsencode(str(value))


def _decoded(kind: type, data: bytes | None) -> object:
    """An item's `members` are stored as None."""
    return None if data is None else kind(os.fsdecode(data))


class Store:
    """Nothing is written to a new output folder until something is stored."""

    def __init__(self, out: Path) -> None:
        self.path = out / DATABASE
        self._database: sqlite3.Connection | None = None
        self._committed = 0.0
        self.runs = Table(self, "runs", LastRun)
        self.provenances = Table(self, "provenances", Provenance)
        self.raw_results = Table(self, "raw_results", RawResult)
        self.latest_attempts = Table(self, "latest_attempts", Attempt)
        self.earlier_attempts = Table(self, "earlier_attempts", list[tuple[Attempt, RawResult]])
        self.published = Table(self, "published", Published)
        self.scores = Table(self, "scores", Score)
        self.replaceable_cells = Table(self, "replaceable_cells", list[str])
        """For each cell of the gradebook: the values that a run may replace."""
        self.intakes = Table(self, "intakes", Intake)
        self.first_seen = Table(self, "first_seen", dict[str, str])
        """For each mark that does not say which answer it is for: the one that it first met."""

    def open_to_read(self) -> Self:
        """Without changing the file, which others may be synchronising."""
        with self._errors():
            address = f"{self.path.absolute().as_uri()}?mode=ro"
            self._database = sqlite3.connect(address, timeout=0, uri=True)
        return self

    def copy_in_memory(self) -> Store:
        """One that holds no lock, and that several threads may use."""
        copy = Store(self.path.parent)
        # Threads that shared a cached statement would get each other's rows.
        copy._database = sqlite3.connect(":memory:", check_same_thread=False, cached_statements=0)
        with self._open() as database:
            # Reading first takes the lock or raises, where a backup would wait for ever.
            database.execute("BEGIN")
            database.execute("SELECT 1 FROM runs").fetchall()
            database.backup(copy._database)
        return copy

    def raw_result(self, id: str) -> RawResult:
        if (raw := self.raw_results.get(id)) is None:
            raise GraderError(f"{self.path} is damaged: delete it, and everyone is graded again")
        return raw

    def format(self) -> int:
        return max((int(row[0]) for row in self.read("PRAGMA user_version")), default=0) or FORMAT

    def read(self, query: str, values: Iterable[str] = ()) -> Iterator[Any]:
        if self._database or self.path.exists():
            with self._open() as database:
                yield from database.execute(query, tuple(values))

    def write(self, statement: str, rows: Iterable[tuple[Any, ...]] = ((),)) -> None:
        with self._open() as database:
            for row in rows:
                database.execute(statement, row)

    def commit(self, *, only_if_due: bool = False) -> None:
        if not only_if_due or time.monotonic() - self._committed > COMMIT_SECONDS:
            with self._open() as database:
                database.commit()
            self._committed = time.monotonic()

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        with self._errors():
            self._database = self._database or _connect(self.path)
            yield self._database

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            code = getattr(error, "sqlite_errorcode", None)
            if code == sqlite3.SQLITE_BUSY:
                raise FolderInUseError(
                    f"another run is using {self.path.parent}: wait for it, or choose another --out"
                ) from None
            if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                problem = f"{self.path} is damaged: delete it, and everyone is graded again"
            else:
                problem = f"{self.path} cannot be written ({error}): if the disk is full, make room"
            raise GraderError(problem) from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._database:
            with suppress(sqlite3.Error):  # what was graded before a Ctrl-C is kept if it can be
                self._database.commit()
            self._database.close()


def _connect(path: Path) -> sqlite3.Connection:
    path.parent.mkdir(parents=True, exist_ok=True)
    database = sqlite3.connect(path, timeout=LOCK_SECONDS)
    try:
        database.execute("PRAGMA synchronous = OFF")
        database.execute("BEGIN EXCLUSIVE")
        stored = database.execute("PRAGMA user_version").fetchone()[0]
        if stored > FORMAT:
            raise GraderError(f"{path} was written by a newer labgrader: upgrade to use it")
        # Only now, or two runs that start together could each keep the other out.
        database.execute("PRAGMA locking_mode = EXCLUSIVE")
        database.execute(f"PRAGMA user_version = {stored or FORMAT}")
        for table in (*TABLES, *TABLES_OF_ATTEMPTS, *TABLES_OF_REVIEW):
            database.execute(f"CREATE TABLE IF NOT EXISTS {table} (id TEXT PRIMARY KEY, data BLOB)")
        database.commit()
    except BaseException:
        database.close()
        raise
    return database
