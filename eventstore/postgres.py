"""A log on a PostgreSQL server, which any number of machines read and write."""

from sqlalchemy import URL, NullPool, create_engine, func, select

from eventstore.database import Database
from eventstore.errors import LogError

# A server that has gone away must fail a call soon. The URL can override these.
_PATIENCE = {"connect_timeout": "5", "tcp_user_timeout": "10000", "keepalives_idle": "5"}
_LOCK_MIGRATION = select(func.pg_advisory_lock(0x77616B65))
_UNLOCK = select(func.pg_advisory_unlock_all())


class Postgres(Database):
    begin = "BEGIN ISOLATION LEVEL READ COMMITTED"

    def __init__(self, url: URL) -> None:
        name = url.set(query={}).render_as_string()
        try:
            engine = create_engine(
                url.set(drivername="postgresql+psycopg", query={**_PATIENCE, **url.query}),
                poolclass=NullPool,
                isolation_level="AUTOCOMMIT",
                paramstyle="format",
                client_encoding="utf8",
            )
        except ImportError as error:
            raise LogError(f"The log at {name} needs a driver: install wakeledger[postgres].") from error
        super().__init__(engine, name)

    def migrate(self) -> None:
        # Machines that start together take turns; the later ones find nothing left to do.
        self.query(_LOCK_MIGRATION)
        super().migrate()
        self.query(_UNLOCK)

    def scrub(self) -> bool:
        self._attempt("clear erased words from", lambda: self._cursor.execute("VACUUM texts"))
        return True

    def _remedy(self, error: Exception) -> str:
        return "Check the server, and the URL in WAKELEDGER_DB."

    def _stale(self) -> bool:
        return bool(self._cursor.connection.closed)
