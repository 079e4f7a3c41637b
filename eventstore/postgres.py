"""A log on a PostgreSQL server, which any number of machines read and write.

Every setting and lock lasts for one transaction, and no statement is prepared. So nothing stays behind on a
connection that a pooler such as PgBouncer hands to somebody else.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from sqlalchemy import URL, ClauseElement, Dialect, NullPool, Table, create_engine, delete, event

from eventstore.database import Database, Row
from eventstore.errors import LogError, Unreachable
from eventstore.schema import one_slot, texts

# Each limit is longer than the one before, so that the cause that is reported is the first in the chain.
IDLE_SECONDS = 3  # The server then ends a transaction whose machine was suspended, and frees its lock.
LOCK_SECONDS = 5
SILENT_SECONDS = 7
LONG_WORK_SECONDS = 600  # In place of all three, for a migration or an import.

# The URL can override these.
_CLIENT = {"connect_timeout": "5", "tcp_user_timeout": "10000", "keepalives_idle": "5"}
# Every query here walks an index. With stale statistics, as after an import, the planner would
# rather scan and sort a whole table for each page.
_PLANNER = "".join(
    f"SET LOCAL {name} = off;"
    for name in ("enable_seqscan", "enable_sort", "enable_hashjoin", "enable_mergejoin", "jit")
)
_LIMITS = "SET LOCAL idle_in_transaction_session_timeout = '{}s'; SET LOCAL lock_timeout = '{}s';"
_USUAL_LIMITS = _LIMITS.format(IDLE_SECONDS, LOCK_SECONDS)
_BEGIN = f"BEGIN ISOLATION LEVEL READ COMMITTED; {_PLANNER} {_USUAL_LIMITS}"
_TAKE_TURN = f"{_BEGIN} SELECT pg_advisory_xact_lock({int.from_bytes(b'wake')})"
_LOCK_NOT_AVAILABLE = "55P03"


class Postgres(Database):
    exclusive = False
    erase = delete(texts).where(one_slot)

    def __init__(self, url: URL, patience: float = SILENT_SECONDS) -> None:
        name = url.set(query={}).render_as_string()
        try:
            engine = create_engine(
                url.set(drivername="postgresql+psycopg", query={**_CLIENT, **url.query}),
                poolclass=NullPool,
                isolation_level="AUTOCOMMIT",
                paramstyle="format",
                client_encoding="utf8",
            )
        except ImportError as error:
            raise LogError(
                f'The log at {name} needs a driver. In the clone, run: pip install ".[postgres]"'
            ) from error
        event.listen(engine, "do_connect", self._open)
        super().__init__(engine, name)
        self.url, self._patience = url, patience
        self._long = False

    @contextmanager
    def turn(self) -> Iterator[None]:
        """The turn is a transaction. It ends with the block, or at the first commit inside it."""
        with self._mutex:
            try:
                self._attempt("write to", lambda: self._cursor.execute(_TAKE_TURN))
                yield
            finally:
                try:
                    if self._connection and self._transaction_is_open():
                        self._cursor.execute("ROLLBACK")
                except self._driver.Error:
                    self._disconnect()  # That releases the lock too.

    def insert(self, table: Table, rows: Sequence[Row]) -> None:
        if not rows:
            return
        if self._long:
            with self._cursor.copy(f"COPY {table.name} FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)
        else:
            # No timeout of the server's ends a COPY whose machine was suspended halfway.
            values = ",".join([f"({','.join(['%s'] * len(rows[0]))})"] * len(rows))
            self._run(f"INSERT INTO {table.name} VALUES {values}", [value for row in rows for value in row])

    def execute_many(self, statement: ClauseElement, rows: Sequence[Iterable[Any]]) -> None:
        # psycopg would use a pipeline, which no timeout of the server's ends either.
        if rows:
            sql = self._sql(statement)
            self._run(";".join([sql] * len(rows)), [value for row in rows for value in row])

    def _open(self, _dialect: Dialect, _record: object, arguments: Any, options: dict[str, Any]) -> Any:
        from psycopg import ClientCursor

        from eventstore.postgres_connection import BoundedConnection

        # A ClientCursor sends each statement whole, as one message.
        connection = BoundedConnection.connect(
            *arguments, **options, cursor_factory=ClientCursor, prepare_threshold=None
        )
        connection.patience = self._patience
        return connection

    def _run(self, sql: str, values: list[Any]) -> Any:
        if self._transaction_is_open():
            return self._cursor.execute(sql, values)
        # Statements that are sent together share one transaction.
        self._cursor.execute(_PLANNER + sql, values)
        while self._cursor.nextset():
            pass
        return self._cursor

    @contextmanager
    def _transaction(self, long: bool) -> Iterator[None]:
        connection = self._cursor.connection
        if not self._transaction_is_open():
            self._cursor.execute(_BEGIN)
        if long:
            self._cursor.execute(_LIMITS.format(LONG_WORK_SECONDS, LONG_WORK_SECONDS))
        self._long, connection.patience = long, LONG_WORK_SECONDS if long else self._patience
        try:
            yield
        finally:
            self._long, connection.patience = False, self._patience

    def _transaction_is_open(self) -> bool:
        return bool(self._cursor.connection.pgconn.transaction_status)  # 0 is idle.

    def _explain(self, verb: str, error: Exception) -> LogError:
        explained = super()._explain(verb, error)
        return Unreachable(explained) if self._connection is None or self._stale() else explained

    def _remedy(self, error: Exception) -> str:
        if getattr(error, "sqlstate", None) == _LOCK_NOT_AVAILABLE:
            return "Another machine or program holds its write lock. `pg_locks` on the server names it."
        return "Check the server, and the URL in WAKELEDGER_DB."

    def _stale(self) -> bool:
        return bool(self._cursor.connection.closed)

    def _recover(self, error: Exception) -> bool:
        from eventstore.postgres_connection import Silent

        if isinstance(error, Silent):  # A second try would only double the wait.
            self._disconnect()
            return False
        return super()._recover(error)
