"""What an output folder remembers between runs. Whoever has it open also holds the folder's lock.

SQLite gives both: a change is whole or absent after a kill, and the lock dies with its process.
"""

import sqlite3
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Self, TypeVar

from msgspec import DecodeError, Struct, msgpack

from grader.classroom.adjustments.applying import Unadjusted
from grader.classroom.folder import LEDGER
from grader.classroom.keys import Key
from grader.classroom.rows import Row
from grader.errors import GraderError

Stored = TypeVar("Stored")

FORMAT = 1
TABLES = ("runs", "records", "marks")
COMMIT_SECONDS = 0.1
LOCK_SECONDS = 1


class Run(Struct, frozen=True):
    lab: str | None = None
    tasks: tuple[str, ...] = ()
    adjustments: str | None = None
    gradebook: str | None = None
    column: str | None = None
    is_finished: bool = True


class Record(Struct, frozen=True):
    """Stands only while the student's files are complete and agree with it."""

    key: Key
    stamp: bytes
    terms: bytes
    unadjusted: Unadjusted
    row: Row


class Mark(Struct, frozen=True):
    """A student at the end of the last run that finished."""

    key: Key
    terms: bytes
    score: float | None
    max_score: float


class Ledger:
    """Nothing is written to a new output folder until `begin`."""

    def __init__(self, out: Path) -> None:
        self.out = out
        self._database: sqlite3.Connection | None = None
        self._committed = 0.0
        self.is_new = not (out / LEDGER).exists()
        self.last = self._read("runs", Run).get("last") or Run()
        self.records = self._read("records", Record)
        """Everyone who may have files in the folder. None where they are not to be trusted."""
        self.marks = self._read("marks", Mark)

    def begin(self, run: Run, records: Mapping[str, Record | None]) -> None:
        self._write("runs", {"last": run})
        self._write("records", records)
        self.commit()

    def keep(self, record: Record) -> None:
        self.records[record.row.id] = record
        self._write("records", {record.row.id: record})
        if time.monotonic() - self._committed > COMMIT_SECONDS:
            self.commit()

    def finish(self, run: Run, marks: Mapping[str, Mark], gone: Iterable[str]) -> None:
        self._write("runs", {"last": run})
        self._write("marks", {id: mark for id, mark in marks.items() if mark != self.marks.get(id)})
        with self._open() as database:
            for id in gone:
                database.execute("DELETE FROM records WHERE id = ?", (id,))
                database.execute("DELETE FROM marks WHERE id = ?", (id,))
        self.commit()

    def commit(self) -> None:
        with self._open() as database:
            database.commit()
        self._committed = time.monotonic()

    def _read(self, table: str, kind: type[Stored]) -> dict[str, Stored | None]:
        if self.is_new:
            return {}
        decoder = msgpack.Decoder(kind)
        values: dict[str, Stored | None] = {}
        with self._open() as database:
            for id, data in database.execute(f"SELECT id, data FROM {table}"):
                try:
                    values[id] = decoder.decode(data)
                except DecodeError:  # withdrawn, or from another version of the grader
                    values[id] = None
        return values

    def _write(self, table: str, values: Mapping[str, object]) -> None:
        rows = ((id, msgpack.encode(value)) for id, value in values.items())
        with self._open() as database:
            database.executemany(f"REPLACE INTO {table} VALUES (?, ?)", rows)

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        path = self.out / LEDGER
        try:
            self._database = self._database or _connect(path)
            yield self._database
        except sqlite3.Error as error:
            if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
                problem = f"another run is using {self.out}: wait for it, or choose another --out"
            elif error.sqlite_errorcode in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                problem = f"{path} is damaged: delete it, and everyone is graded again"
            else:
                problem = f"{path} cannot be written ({error}): if the disk is full, make room"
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
        if database.execute("PRAGMA user_version").fetchone()[0] > FORMAT:
            raise GraderError(f"{path} was written by a newer labgrader: upgrade to use it")
        # Only now, or two runs that start together could each keep the other out.
        database.execute("PRAGMA locking_mode = EXCLUSIVE")
        database.execute(f"PRAGMA user_version = {FORMAT}")
        for table in TABLES:
            database.execute(f"CREATE TABLE IF NOT EXISTS {table} (id TEXT PRIMARY KEY, data BLOB)")
        database.commit()
    except BaseException:
        database.close()
        raise
    return database
