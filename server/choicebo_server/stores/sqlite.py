"""The embedded store: one SQLite file, which the processes of one machine may share."""

import os
import sqlite3
import threading
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from queue import Empty, SimpleQueue

from choicebo_server.errors import Reason, Refusal
from choicebo_server.stores.base import MEMO, STAGING_EVENTS, STAGING_SECONDS

# How long to wait for another writer's lock. Longer fails fewer calls, but reports a hang later.
BUSY_SECONDS = 5.0

# The size past which the write-ahead log is copied into the file. Larger syncs the file less often.
WAL_BYTES = 4 * 2**20

APPLICATION_ID = int.from_bytes(b"chbo")
SCHEMA_VERSION = 1

# A study without a name is one that `install` is still writing.
SCHEMA = (
    """CREATE TABLE studies (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        name TEXT UNIQUE,
        created INTEGER NOT NULL DEFAULT (strftime('%s', 'now'))
    )""",
    """CREATE TABLE events (
        study INTEGER NOT NULL REFERENCES studies ON DELETE CASCADE,
        position INTEGER NOT NULL,
        data BLOB NOT NULL,
        PRIMARY KEY (study, position)
    )""",
    """CREATE TABLE blobs (
        study INTEGER NOT NULL REFERENCES studies ON DELETE CASCADE,
        name TEXT NOT NULL,
        data BLOB NOT NULL,
        PRIMARY KEY (study, name)
    )""",
    f"PRAGMA application_id = {APPLICATION_ID}",
    f"PRAGMA user_version = {SCHEMA_VERSION}",
)

# Permanent failures. All others are reported as STORE_UNAVAILABLE, which clients retry.
REASONS = {
    sqlite3.SQLITE_CORRUPT: Reason.STUDY_DAMAGED,
    sqlite3.SQLITE_NOTADB: Reason.INVALID_FIELD,
}

STUDY_ID = "(SELECT id FROM studies WHERE name = ?)"


class SqliteStore:
    """A `Store` in which every write is on the disk before it returns.

    An `archive` is not switched to a write-ahead log. So it stays one file, and can be read
    from read-only media.
    """

    def __init__(self, path: Path, *, archive: bool = False) -> None:
        self._path = path.resolve()
        self._wal = Path(f"{self._path}-wal")
        self._idle: SimpleQueue[sqlite3.Connection] = SimpleQueue()
        # SQLite makes waiting writers poll. Those of one process queue here instead.
        self._writer = threading.Lock()
        try:
            self._prepare(archive)
        except Refusal as refusal:
            self.close()
            raise Refusal(refusal.reason, f"{path}: {refusal.message}") from None

    def __str__(self) -> str:
        return f"SQLite file {self._path}"

    def read(self, study: str, start: int = 0, limit: int | None = None) -> list[bytes]:
        with self._connection() as db:
            rows = db.execute(
                f"SELECT data FROM events WHERE study = {STUDY_ID} AND position >= ?"
                " ORDER BY position LIMIT ?",
                (study, start, limit or -1),
            )
            return [data for (data,) in rows]

    def append(
        self,
        study: str,
        event: bytes,
        *,
        length: int,
        after: bytes | None,
        blobs: Mapping[str, bytes | None] = {},
        when_full: bool = False,
    ) -> bool:
        with self._transaction() as db:
            if not _ends_with(db, study, length, after):
                return _event_at(db, study, length) == event
            if length == 0:
                db.execute("INSERT INTO studies (name) VALUES (?)", (study,))
            db.execute(f"INSERT INTO events VALUES ({STUDY_ID}, ?, ?)", (study, length, event))
            for name, data in blobs.items():
                _put_blob(db, study, name, data)
            return True

    def confirm(self, study: str, *, length: int, after: bytes | None) -> bool:
        # Every commit is synced, so an event that can be read is already durable.
        with self._connection() as db:
            return _event_at(db, study, max(length - 1, 0)) == after

    def install(
        self,
        study: str,
        events: Sequence[bytes],
        blobs: Iterable[tuple[str, bytes]],
        *,
        length: int,
        after: bytes | None,
    ) -> bool:
        with self._staged() as staged:
            for start in range(0, len(events), STAGING_EVENTS):
                batch = enumerate(events[start : start + STAGING_EVENTS], start)
                with self._transaction() as db:
                    db.executemany(
                        "INSERT INTO events VALUES (?, ?, ?)", [(staged, *row) for row in batch]
                    )
            for name, data in blobs:
                with self._transaction() as db:
                    db.execute("INSERT INTO blobs VALUES (?, ?, ?)", (staged, name, data))
            with self._transaction() as db:
                if not _ends_with(db, study, length, after):
                    return False
                db.execute("DELETE FROM studies WHERE name = ?", (study,))
                shown = db.execute("UPDATE studies SET name = ? WHERE id = ?", (study, staged))
                if not shown.rowcount:
                    raise Refusal(Reason.STORE_UNAVAILABLE, "the copy took too long and expired")
                return True

    def studies(self) -> Sequence[str]:
        with self._connection() as db:
            rows = db.execute("SELECT name FROM studies WHERE name IS NOT NULL ORDER BY name")
            return [name for (name,) in rows]

    def delete(self, study: str, *, length: int, after: bytes) -> bool:
        with self._transaction() as db:
            if not _ends_with(db, study, length, after):
                return False
            db.execute("DELETE FROM studies WHERE name = ?", (study,))
            return True

    def blob(self, study: str, name: str) -> bytes | None:
        with self._connection() as db:
            return _blob(db, study, name)

    def blob_names(self, study: str) -> Sequence[str]:
        with self._connection() as db:
            rows = db.execute(
                f"SELECT name FROM blobs WHERE study = {STUDY_ID} ORDER BY name", (study,)
            )
            return [name for (name,) in rows if not name.startswith(MEMO)]

    def memo(self, study: str, name: str) -> bytes:
        return self.blob(study, MEMO + name) or b""

    def put_memo(self, study: str, name: str, data: bytes, *, old: bytes | None = None) -> bool:
        with self._transaction() as db:
            if old is not None and old != (_blob(db, study, MEMO + name) or b""):
                return False
            _put_blob(db, study, MEMO + name, data or None)
            return True

    def ping(self) -> None:
        with self._connection() as db:
            db.execute("SELECT 1 FROM studies LIMIT 1").fetchall()

    def warnings(self) -> Sequence[str]:
        return []

    def close(self) -> None:
        with suppress(Empty):
            while True:
                self._idle.get_nowait().close()

    def _prepare(self, archive: bool) -> None:
        if not self._path.parent.is_dir():
            raise Refusal(Reason.INVALID_FIELD, "its folder does not exist")
        if self._path.is_dir():
            raise Refusal(Reason.INVALID_FIELD, "this is a folder, not a file")
        # SQLite gives its side files the mode of this one, and reports it if there can be none.
        with suppress(OSError):
            self._path.touch(mode=0o600, exist_ok=False)
        with self._connection() as db:
            new = _is_blank(db)
        if new:
            with self._transaction() as db:
                if _is_blank(db):
                    for statement in SCHEMA:
                        db.execute(statement)
        with self._connection() as db:
            if db.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
                raise Refusal(Reason.INVALID_FIELD, "this database belongs to another program")
            if db.execute("PRAGMA user_version").fetchone()[0] > SCHEMA_VERSION:
                raise Refusal(Reason.NEWER_FORMAT, "a newer release of choicebo wrote this file")
            if not archive:
                _use_write_ahead_log(db)

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        try:
            try:
                db = self._idle.get_nowait()
            except Empty:
                db = sqlite3.connect(
                    self._path, BUSY_SECONDS, isolation_level=None, check_same_thread=False
                )
                db.executescript(
                    "PRAGMA synchronous = EXTRA; PRAGMA fullfsync = ON; PRAGMA foreign_keys = ON;"
                    f"PRAGMA wal_autocheckpoint = 0; PRAGMA journal_size_limit = {WAL_BYTES}"
                )
            try:
                yield db
            finally:
                self._idle.put(db)
        except sqlite3.Error as error:
            code, message = getattr(error, "sqlite_errorcode", 0), f"SQLite: {error}"
            if code & 0xFF in (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN):
                self.close()  # a connection that was opened read-only stays so
                if names := self._read_only_files():
                    message += f". Give this user the right to write to {', '.join(names)}"
            raise Refusal(REASONS.get(code, Reason.STORE_UNAVAILABLE), message) from error

    def _read_only_files(self) -> list[str]:
        """SQLite makes two files beside the store, which keep the mode that it had then."""
        paths = [self._path, self._wal, Path(f"{self._path}-shm"), self._path.parent]
        return [str(each) for each in paths if each.exists() and not os.access(each, os.W_OK)]

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        if not self._writer.acquire(timeout=BUSY_SECONDS):
            raise Refusal(Reason.STORE_UNAVAILABLE, "SQLite: database is locked")
        try:
            with self._connection() as db, db:
                db.execute("BEGIN IMMEDIATE")
                yield db
            with suppress(OSError, Refusal):  # the write is safe, and the next one tries again
                if self._wal.stat().st_size > WAL_BYTES:
                    self._checkpoint()
        finally:
            self._writer.release()

    def _checkpoint(self) -> None:
        """Copy the write-ahead log into the file, while no process can write.

        SQLite's own checkpoints let writers in. Before 3.51.3, one that resets the log just as a
        checkpoint begins can have its commit left out of the file: the WAL-reset bug.
        """
        with self._connection() as lock, self._connection() as db, lock:
            lock.execute("BEGIN IMMEDIATE")
            db.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()

    @contextmanager
    def _staged(self) -> Iterator[int | None]:
        """The id of a new, hidden study, which is removed again unless it is given a name."""
        with self._transaction() as db:
            db.execute(
                "DELETE FROM studies WHERE name IS NULL AND created < strftime('%s', 'now') - ?",
                (STAGING_SECONDS,),
            )
            staged = db.execute("INSERT INTO studies DEFAULT VALUES").lastrowid
        try:
            yield staged
        finally:
            with self._transaction() as db:
                db.execute("DELETE FROM studies WHERE name IS NULL AND id = ?", (staged,))


def _is_blank(db: sqlite3.Connection) -> bool:
    return not db.execute("SELECT 1 FROM sqlite_master LIMIT 1").fetchall()


def _use_write_ahead_log(db: sqlite3.Connection) -> None:
    # This pragma ignores the busy timeout, and replicas that start together all run it.
    deadline = time.monotonic() + BUSY_SECONDS
    while True:
        try:
            db.execute("PRAGMA journal_mode = WAL").fetchall()
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(BUSY_SECONDS / 100)


def _blob(db: sqlite3.Connection, study: str, name: str) -> bytes | None:
    row = db.execute(
        f"SELECT data FROM blobs WHERE study = {STUDY_ID} AND name = ?", (study, name)
    ).fetchone()
    return row[0] if row else None


def _put_blob(db: sqlite3.Connection, study: str, name: str, data: bytes | None) -> None:
    db.execute(f"DELETE FROM blobs WHERE study = {STUDY_ID} AND name = ?", (study, name))
    if data is not None:
        db.execute(
            "INSERT INTO blobs SELECT id, ?, ? FROM studies WHERE name = ?", (name, data, study)
        )


def _event_at(db: sqlite3.Connection, study: str, position: int) -> bytes | None:
    row = db.execute(
        f"SELECT data FROM events WHERE study = {STUDY_ID} AND position = ?", (study, position)
    ).fetchone()
    return row[0] if row else None


def _ends_with(db: sqlite3.Connection, study: str, length: int, after: bytes | None) -> bool:
    last = db.execute(
        f"SELECT position + 1, data FROM events WHERE study = {STUDY_ID}"
        " ORDER BY position DESC LIMIT 1",
        (study,),
    ).fetchone()
    return (last or (0, None)) == (length, after)
