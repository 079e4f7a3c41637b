"""A log on a PostgreSQL server, which any number of machines read and write."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from sqlalchemy import URL, NullPool, Table, create_engine, delete, event, func, select

from eventstore.database import Database, Row
from eventstore.errors import LogError
from eventstore.schema import one_slot, texts

# Neither end may wait long for a machine that has vanished. The URL can override `_CLIENT`.
_CLIENT = {"connect_timeout": "5", "tcp_user_timeout": "10000", "keepalives_idle": "5"}
_SERVER = {
    "lock_timeout": "10s",
    "tcp_keepalives_idle": "5",
    "tcp_keepalives_interval": "2",
    "tcp_keepalives_count": "3",
    # Every query here walks an index. With stale statistics, as after an import, the planner would
    # rather scan and sort a whole table for each page.
    **dict.fromkeys(("enable_seqscan", "enable_sort", "enable_hashjoin", "enable_mergejoin", "jit"), "off"),
}

_TAKE = select(func.pg_advisory_lock(int.from_bytes(b"wake")))
_RELEASE = select(func.pg_advisory_unlock_all())


class Postgres(Database):
    exclusive = False
    erase = delete(texts).where(one_slot)
    begin = "BEGIN ISOLATION LEVEL READ COMMITTED"

    def __init__(self, url: URL) -> None:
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
        event.listen(engine, "connect", _configure)
        super().__init__(engine, name)

    @contextmanager
    def turn(self) -> Iterator[None]:
        self.query(_TAKE)
        try:
            yield
        finally:
            with self._mutex:
                try:
                    if self._connection:
                        self.execute(_RELEASE)
                except self._driver.Error:
                    self._disconnect()  # That releases the lock too, and what was committed stands.

    def insert(self, table: Table, rows: Sequence[Row]) -> None:
        if rows:
            with self._cursor.copy(f"COPY {table.name} FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)

    def _remedy(self, error: Exception) -> str:
        return "Check the server, and the URL in WAKELEDGER_DB."

    def _stale(self) -> bool:
        return bool(self._cursor.connection.closed)


def _configure(connection: Any, _record: object) -> None:
    connection.execute("; ".join(f"SET {name} = '{value}'" for name, value in _SERVER.items()))
