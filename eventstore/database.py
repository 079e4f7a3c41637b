"""One connection to a log's database, shared by threads in turn.

Statements are written in SQLAlchemy Core, compiled once and run on the driver's cursor: going
through `Connection.execute` would double the cost of an append. What differs between the two
databases is in `sqlite.py` and `postgres.py`.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import cache, lru_cache
from threading import RLock
from typing import Any, TypeVar

from sqlalchemy import ClauseElement, Connection, Dialect, Engine, Table, insert, inspect, select
from sqlalchemy.exc import DBAPIError
from sqlalchemy.sql.compiler import SQLCompiler

from eventstore import schema
from eventstore.errors import Conflict, LogError

T = TypeVar("T")
Row = tuple[Any, ...]

_FORMAT = select(schema.formats)
_insert = cache(insert)


@lru_cache(maxsize=512)
def _compile(statement: ClauseElement, dialect: Dialect) -> tuple[str, list[tuple[str, Any]]]:
    """The statement's SQL, and the name and default of each parameter in order."""
    compiled = statement.compile(dialect=dialect)
    assert isinstance(compiled, SQLCompiler)
    defaults = compiled.params
    return compiled.string, [(name, defaults[name]) for name in compiled.positiontup or ()]


class Database(ABC):
    """A connection that raises every error of the driver as a `LogError`."""

    erase: ClauseElement  # The statement that erases one slot, given a position and the slot's name.
    exclusive: bool  # Whether the database admits only one writer at a time.

    def __init__(self, engine: Engine, name: str) -> None:
        self.name = name  # The name to show in messages. It holds no password.
        self._engine = engine
        self._driver = engine.dialect.loaded_dbapi
        self._mutex = RLock()
        self._connection: Connection | None = None
        self._cursor: Any = None
        self._closed = False
        self._in_transaction = False

    def query(self, statement: ClauseElement, **values: Any) -> list[Row]:
        rows: list[Row] = self._attempt("read", lambda: self.execute(statement, **values).fetchall())
        return rows

    def transact(self, work: Callable[[], T], long: bool = False) -> T:
        """Run `work` in one transaction, and once more if the first try failed for a cause that is mended.

        `long` work, such as an import, is given the time that it needs and is never run twice.
        """

        def whole() -> T:
            self._in_transaction = True
            try:
                with self._transaction(long):
                    result = work()
                    self._cursor.execute("COMMIT")
                return result
            except BaseException:
                with suppress(self._driver.Error):  # Some failures have rolled back already.
                    self._cursor.execute("ROLLBACK")
                raise
            finally:
                self._in_transaction = False

        return self._attempt("write to", whole, again=not long)

    def execute(self, statement: ClauseElement, **values: Any) -> Any:
        sql, parameters = _compile(statement, self._engine.dialect)
        return self._run(sql, [values.get(name, default) for name, default in parameters])

    def execute_many(self, statement: ClauseElement, rows: Sequence[Iterable[Any]]) -> None:
        self._cursor.executemany(self._sql(statement), rows)

    def insert(self, table: Table, rows: Sequence[Row]) -> None:
        self.execute_many(_insert(table), rows)

    def format(self) -> str | None:
        """The format of the log, or None if there is no log yet. Refuses one that is too new."""
        tables = self._attempt("open", lambda: inspect(self._connect()).get_table_names())
        if not {schema.formats.name, schema.events.name} <= set(tables):
            if tables:
                raise LogError(f"{self.name} holds something other than a wakeledger log.")
            return None
        found = "".join(version for (version,) in self.query(_FORMAT))
        if found not in map(str, range(1, int(schema.FORMAT) + 1)):
            raise LogError(
                f"The log at {self.name} was written by a newer wakeledger; upgrade to read it. "
                f"It has format {found!r}, and this release knows formats up to {schema.FORMAT}. "
                "The log was not changed."
            )
        return found

    def migrate(self) -> None:
        from eventstore.migrations import upgrade  # Alembic takes half a second to import.

        with self.turn():  # Of several machines that start together, only the first finds anything to do.
            self.transact(lambda: upgrade(self._connect()), long=True)

    def turn(self) -> AbstractContextManager[None]:
        """Hold the lock by which several machines take turns at writing."""
        return nullcontext()

    def close(self) -> None:
        with self._mutex:
            self._closed = True
            self._disconnect()

    def scrub(self, wait_seconds: float) -> bool:
        """Overwrite what is left of deleted words, if possible. False means: try again later."""
        return True

    @abstractmethod
    def _remedy(self, error: Exception) -> str: ...

    @abstractmethod
    def _transaction(self, long: bool) -> AbstractContextManager[None]:
        """Begin a transaction. The caller commits it or rolls it back."""

    def _sql(self, statement: ClauseElement) -> str:
        return _compile(statement, self._engine.dialect)[0]

    def _run(self, sql: str, values: list[Any]) -> Any:
        return self._cursor.execute(sql, values)

    def _recover(self, error: Exception) -> bool:
        """Remove the cause of an error, if possible. True if the work is worth another try."""
        if stale := self._stale():
            self._disconnect()
        return stale

    def _stale(self) -> bool:
        """Whether the connection must be replaced before its results can be trusted."""
        return False

    def _connect(self) -> Connection:
        if self._connection is None:
            if self._closed:
                raise LogError(f"The log at {self.name} is closed.")
            self._connection = self._engine.connect()
            self._cursor = self._connection.connection.cursor()
        return self._connection

    def _disconnect(self) -> None:
        if self._connection is not None:
            self._connection.invalidate()
            self._connection.close()
            self._connection = self._cursor = None

    def _attempt(self, verb: str, work: Callable[[], T], again: bool = True) -> T:
        """Run `work`. If the connection proves stale or the error can be mended, run it once more."""
        with self._mutex:
            if self._in_transaction:
                return work()
            try:
                self._connect()
                result = work()
            except (self._driver.Error, DBAPIError, UnicodeError, OverflowError) as error:
                cause = getattr(error, "orig", error)
                if not (self._connection and self._recover(cause) and again):
                    raise self._explain(verb, cause) from error
            else:
                if not (again and self._stale()):
                    return result
                self._disconnect()
            return self._attempt(verb, work, again=False)

    def _explain(self, verb: str, error: Exception) -> LogError:
        cause = str(error).partition("\n")[0].rstrip(".")
        if isinstance(error, self._driver.IntegrityError):
            return Conflict(f"Another writer added to the log at {self.name} first ({cause}). Try again.")
        if isinstance(error, UnicodeError | OverflowError | self._driver.DataError):
            return LogError(f"A log cannot hold this value: {cause}.")
        return LogError(f"Cannot {verb} the log at {self.name}: {cause}. {self._remedy(error)}")
