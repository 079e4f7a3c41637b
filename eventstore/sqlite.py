"""A log in a file: any number of readers, and one writing connection behind a lock file."""

import os
import re
import sqlite3
from abc import abstractmethod
from collections.abc import Callable
from pathlib import Path

from sqlalchemy import LargeBinary, NullPool, cast, create_engine, func, update

from eventstore.database import Database, T
from eventstore.errors import Locked, LogError, NoLog
from eventstore.schema import one_slot, texts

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
    exclusive = True
    # Words are overwritten at the same size, so that no row ever moves. Deleting makes SQLite shuffle
    # neighbouring rows between pages, which leaves stray copies of them even under secure_delete.
    erase = (
        update(texts)
        .where(one_slot)
        .values(
            salt=func.zeroblob(func.length(texts.c.salt)),
            words=func.zeroblob(func.length(cast(texts.c.words, LargeBinary))),
        )
    )

    def __init__(self, path: Path) -> None:
        self.path = path.resolve()
        engine = create_engine("sqlite://", creator=self._open, poolclass=NullPool)
        super().__init__(engine, str(path))

    @abstractmethod
    def _open(self) -> sqlite3.Connection: ...

    def _open_with(self, options: str) -> sqlite3.Connection:
        # SQLite takes a Windows share's server only as part of the path.
        uri = re.sub("^file://(?!/)", "file:////", self.path.as_uri())
        return sqlite3.connect(
            f"{uri}?{options}",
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


class SQLiteReader(_SQLite):
    """A reader that creates no file. A plain read-only connection would create a missing WAL."""

    def __init__(self, path: Path) -> None:
        if not os.path.lexists(path):
            raise NoLog(f"There is no log at {path}. `wakeledger serve` starts one.")
        super().__init__(path)
        self._resting: tuple[int, int] | None = None

    def copy_to(self, path: Path) -> None:
        """Write a consistent copy of the log to another file, leaving out free pages."""

        def copy() -> None:
            path.write_bytes(b"")
            self._cursor.execute("VACUUM INTO ?", [str(path.resolve())])

        self._attempt("back up", copy)

    def _at_rest(self) -> tuple[int, int] | None:
        """The file's size and modification time, or None if a writer has the file open."""
        try:
            if self._beside("-wal").exists():
                return None
            status = self.path.stat()
        except OSError:
            return None  # SQLite will name the cause.
        return status.st_size, status.st_mtime_ns

    def _open(self) -> sqlite3.Connection:
        self._resting = self._at_rest()
        if self._resting:
            return self._open_with("mode=ro&immutable=1")
        if self._beside("-shm").exists() or os.access(self.path.parent, os.W_OK):
            return self._open_with("mode=ro")
        # This is a copy with its WAL, in a read-only folder. The WAL's index must then stay in memory.
        connection = self._open_with(f"mode=ro&vfs={'win32' if os.name == 'nt' else 'unix'}-none")
        connection.execute("PRAGMA locking_mode = EXCLUSIVE")
        return connection

    def _stale(self) -> bool:
        return self._resting is not None and self._resting != self._at_rest()


class SQLiteWriter(_SQLite):
    """The only writing connection. Before SQLite 3.51.3, two could lose a commit in a checkpoint."""

    def __init__(self, path: Path) -> None:
        from filelock import FileLock, Timeout  # Readers need not import it.

        super().__init__(path)
        self._lock = FileLock(self._beside(".lock"), mode=0o600, thread_local=False)
        try:
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._lock.acquire(timeout=0)
            if not self.path.exists():
                self.path.touch(mode=0o600)  # SQLite gives its other files the same mode.
            self._file = self.path.stat()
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

    def transact(self, work: Callable[[], T], again: bool = True) -> T:
        # SQLite would go on committing to a file that nobody can open again.
        try:
            in_place = os.path.samestat(self._file, self.path.stat())
        except OSError:
            in_place = False
        if not in_place:
            raise LogError(f"The log at {self.name} was moved, replaced or deleted. Restart wakeledger.")
        return super().transact(work, again)

    def scrub(self, wait_seconds: float) -> bool:
        # Older images of the zeroed pages are still in the WAL, which cannot be emptied under a reader.
        def empty_wal() -> bool:
            self._cursor.execute(f"PRAGMA busy_timeout = {wait_seconds * 1000:.0f}")
            try:
                return not self._cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
            finally:
                self._cursor.execute(f"PRAGMA busy_timeout = {BUSY_SECONDS * 1000}")

        return self._attempt("clear erased words from", empty_wal)

    def close(self) -> None:
        super().close()
        self._lock.release()
