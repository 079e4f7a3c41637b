"""A log in a file: any number of readers, and one writing connection behind a lock file."""

import logging
import os
import re
import sqlite3
from abc import abstractmethod
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import LargeBinary, NullPool, cast, create_engine, func, update

from eventstore.database import Database, T
from eventstore.errors import Damaged, Locked, LogError, NoLog
from eventstore.schema import events, one_slot, texts
from eventstore.sqlite_repair import DISPOSABLE, compact, damaged_tables, first_fault, is_damage, rebuild

BUSY_SECONDS = 5
_PERMISSIONS = "Check that you may write to the file and its folder."
_DAMAGED = "Restore a backup, or copy what is sound with `wakeledger salvage FILE`."
_REMEDIES = {
    sqlite3.SQLITE_FULL: "Free some space on that disk.",
    sqlite3.SQLITE_IOERR: "Check that the disk has space and is healthy.",
    sqlite3.SQLITE_READONLY: _PERMISSIONS,
    sqlite3.SQLITE_CANTOPEN: "Check the path, and your permissions on the file and its folder.",
    sqlite3.SQLITE_BUSY: "Close the other program that has it open.",
    sqlite3.SQLITE_NOTADB: "Check that this is the right file; if it is, restore a backup.",
    sqlite3.SQLITE_CORRUPT: _DAMAGED,
}
WHOLE_FILE = "the file"  # Stands for damage that is in no one table.

logger = logging.getLogger(__name__)


class _SQLite(Database):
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

    def damaged_parts(self, among: Sequence[str] | None = None) -> list[str]:
        """The damaged tables among those named. By default, every page of the file is checked."""

        def check() -> list[str]:
            if among is not None:
                return damaged_tables(self._cursor, among)
            if first_fault(self._cursor) is None:
                return []
            return damaged_tables(self._cursor, (events.name, texts.name, *DISPOSABLE)) or [WHOLE_FILE]

        return self._attempt("check", check)

    def _transaction(self, long: bool) -> AbstractContextManager[None]:
        self._cursor.execute("BEGIN IMMEDIATE")
        return nullcontext()

    def _explain(self, verb: str, error: Exception) -> LogError:
        explained = super()._explain(verb, error)
        return Damaged(explained) if is_damage(error) else explained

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
        # SQLite would take this for a new database, and delete the WAL with the latest events in it.
        if _size(self.path) == 0 and _size(self._beside("-wal")):
            raise Damaged(
                f"The log at {path} was emptied, and only its -wal file is left. "
                "Move both away, then restore a backup."
            )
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


class SQLiteSalvager(SQLiteReader):
    """A reader that opens a file even if it is shorter than its header says."""

    def _open(self) -> sqlite3.Connection:
        connection = super()._open()
        connection.execute("PRAGMA writable_schema = ON")  # The connection stays read-only.
        return connection


class _Seen(NamedTuple):
    identity: tuple[int, int]
    size: int
    modified: int


def _seen(path: str) -> _Seen | None:
    try:
        status = os.stat(path)  # noqa: PTH116 - this runs at every commit, and pathlib would double its cost
    except OSError:
        return None
    return _Seen((status.st_dev, status.st_ino), status.st_size, status.st_mtime_ns)


def _size(path: Path) -> int | None:
    seen = _seen(str(path))
    return seen.size if seen else None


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
        except Timeout:
            raise Locked(
                f"Another wakeledger is writing to the log at {path}. Use it, or run `wakeledger stop`."
            ) from None
        except OSError as error:
            self._lock.release()
            raise LogError(f"Cannot write to the log at {path}: {error.strerror}. {_PERMISSIONS}") from error
        self.ruin: str | None = None  # Why nothing more may be written, until the log is opened anew.
        self._files = (str(self.path), str(self._beside("-wal")))
        self._written_by_another = False
        self._note_files()

    def _open(self) -> sqlite3.Connection:
        connection = self._open_with("mode=rw")
        for setting in ("journal_mode = WAL", "synchronous = FULL", "secure_delete = ON"):
            connection.execute(f"PRAGMA {setting}")
        return connection

    def transact(self, work: Callable[[], T], long: bool = False) -> T:
        with self._mutex:
            if ruin := self.look():
                raise Damaged(ruin)
            try:
                return super().transact(work, long)
            finally:
                self._note_files()

    def look(self) -> str | None:
        """Compare the files with how we left them, and return `ruin`.

        SQLite itself would go on committing to a file that nobody can read again.
        """
        with self._mutex:
            for file, left in zip(self._files, self._left, strict=True):
                if self.ruin or left is None or (found := _seen(file)) == left:
                    continue
                if found is None or found.identity != left.identity:
                    self.ruin = f"The log at {file} was moved, replaced or deleted. Restart wakeledger."
                elif found.size < left.size:
                    self.ruin = (
                        f"The log at {file} was cut short. Stop wakeledger, and run `wakeledger verify`."
                    )
                else:
                    self._written_by_another = True
            return self.ruin

    def was_written_by_another(self) -> bool:
        """Whether another program has changed the files since this was last asked."""
        with self._mutex:
            sound = not self.look()
            self._note_files()
            written, self._written_by_another = self._written_by_another, False
            return written and sound

    def mend(self, damaged: Sequence[str]) -> None:
        """Rebuild the damaged parts if all are disposable. Otherwise refuse to write any more."""
        if not set(damaged) <= set(DISPOSABLE):
            self.ruin = f"The log at {self.name} is damaged. Stop wakeledger. {_DAMAGED}"
        elif damaged and not self.look():
            self._attempt("repair", lambda: self._rebuild(damaged), again=False)

    def _rebuild(self, tables: Sequence[str]) -> None:
        for table in tables:
            logger.warning("The table %s of the log was damaged, and is rebuilt. No event is lost.", table)
            rebuild(self._cursor, table)
        compact(self._cursor)
        self._note_files()

    def _recover(self, error: Exception) -> bool:
        if not is_damage(error) or self.look():
            return False
        try:
            if damaged := damaged_tables(self._cursor, DISPOSABLE):
                self._rebuild(damaged)
                return True
        except sqlite3.Error as failure:
            logger.error("The log could not be repaired: %s", failure)
            return False
        self.mend([WHOLE_FILE])
        return False

    def _note_files(self) -> None:
        self._left = [_seen(file) for file in self._files]

    def scrub(self, wait_seconds: float) -> bool:
        # Older images of the zeroed pages are still in the WAL, which cannot be emptied under a reader.
        def empty_wal() -> bool:
            self._cursor.execute(f"PRAGMA busy_timeout = {wait_seconds * 1000:.0f}")
            try:
                return not self._cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
            finally:
                self._cursor.execute(f"PRAGMA busy_timeout = {BUSY_SECONDS * 1000}")

        with self._mutex:
            if self.look():
                return False
            try:
                return self._attempt("clear erased words from", empty_wal)
            finally:
                self._note_files()

    def close(self) -> None:
        super().close()
        self._lock.release()
