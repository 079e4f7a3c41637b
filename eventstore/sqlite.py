"""A log in a file: any number of readers, and one writing connection behind a lock file."""

import os
import sqlite3
from pathlib import Path

from sqlalchemy import NullPool, create_engine

from eventstore.database import Database
from eventstore.errors import Locked, LogError, NoLog

BUSY_SECONDS = 5
_PERMISSIONS = "Check that you may write to the file and its folder."
_DAMAGED = "Keep a copy of the file, then restore a backup."
_REMEDIES = {
    sqlite3.SQLITE_FULL: "Free some space on that disk.",
    sqlite3.SQLITE_IOERR: "Check that the disk has space and is healthy.",
    sqlite3.SQLITE_READONLY: _PERMISSIONS,
    sqlite3.SQLITE_CANTOPEN: "Check the path, and your permissions on the file and its folder.",
    sqlite3.SQLITE_BUSY: "Close the other program that has it open.",
    sqlite3.SQLITE_NOTADB: "Check that this is the right file; if it is, restore a backup.",
    sqlite3.SQLITE_CORRUPT: _DAMAGED,
}


class _SQLite(Database):
    begin = "BEGIN IMMEDIATE"

    def __init__(self, path: Path) -> None:
        self.path = path.resolve()
        engine = create_engine("sqlite://", creator=self._open, poolclass=NullPool)
        super().__init__(engine, str(path))

    def _open(self) -> sqlite3.Connection:
        raise NotImplementedError

    def _open_with(self, options: str) -> sqlite3.Connection:
        return sqlite3.connect(
            f"{self.path.as_uri()}?{options}",
            uri=True,
            timeout=BUSY_SECONDS,
            isolation_level=None,
            check_same_thread=False,
        )

    def _beside(self, suffix: str) -> Path:
        return self.path.with_name(self.path.name + suffix)

    def _remedy(self, error: Exception) -> str:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        return _REMEDIES.get(code, "Run `wakeledger verify`.")

    def _stale(self) -> bool:
        return False

    def scrub(self) -> bool:
        # secure_delete has zeroed the pages, but their older images are still in the WAL, which
        # cannot be emptied under a reader. Don't keep appends waiting for one.
        def empty_wal() -> bool:
            self._cursor.execute("PRAGMA busy_timeout = 20")
            try:
                return not self._cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
            finally:
                self._cursor.execute(f"PRAGMA busy_timeout = {BUSY_SECONDS * 1000}")

        return self._attempt("clear erased words from", empty_wal)


class SQLiteReader(_SQLite):
    """Creates no file, which a plain read-only connection would: it makes a WAL if there is none."""

    def __init__(self, path: Path) -> None:
        if not os.path.lexists(path):
            raise NoLog(f"There is no log at {path}. `wakeledger serve` starts one.")
        super().__init__(path)
        self._resting: tuple[int, int] | None = None

    def _at_rest(self) -> tuple[int, int] | None:
        """The file's size and age, if no writer has it open."""
        try:
            if self._beside("-wal").exists():
                return None
            status = self.path.stat()
        except OSError:
            return None  # SQLite will name the cause.
        return status.st_size, status.st_mtime_ns

    def _open(self) -> sqlite3.Connection:
        self._resting = self._at_rest()
        return self._open_with("mode=ro&immutable=1" if self._resting else "mode=ro")

    def _stale(self) -> bool:
        return self._resting is not None and self._resting != self._at_rest()


class SQLiteWriter(_SQLite):
    """The lock keeps to one writing connection: before 3.51.3, two could lose a commit in a checkpoint."""

    def __init__(self, path: Path) -> None:
        from filelock import FileLock, Timeout  # Readers need not import it.

        super().__init__(path)
        self._lock = FileLock(self._beside(".lock"), mode=0o600, thread_local=False)
        try:
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._lock.acquire(timeout=0)
            if not self.path.exists():
                self.path.touch(mode=0o600)  # SQLite gives its other files the same mode.
        except Timeout:
            raise Locked(
                f"Another wakeledger is writing to the log at {path}. Use it, or run `wakeledger stop`."
            ) from None
        except OSError as error:
            self._lock.release()
            raise LogError(f"Cannot write to the log at {path}: {error.strerror}. {_PERMISSIONS}") from error

    def _open(self) -> sqlite3.Connection:
        connection = self._open_with("mode=rw")
        for setting in ("journal_mode = WAL", "synchronous = FULL", "secure_delete = ON"):
            connection.execute(f"PRAGMA {setting}")
        return connection

    def close(self) -> None:
        super().close()
        self._lock.release()
