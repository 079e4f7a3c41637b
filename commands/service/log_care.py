"""Looking after the log itself: noticing that it is gone, and that its file was damaged."""

import asyncio
import logging
from contextlib import closing, suppress
from hashlib import sha256
from pathlib import Path

from commands.feature import Feature
from commands.home import Home
from commands.runtime import Runtime
from eventstore.errors import LogError, LostLog, NoLog
from eventstore.log import open_log
from eventstore.sqlite import WHOLE_FILE, SQLiteReader, SQLiteWriter
from eventstore.sqlite_repair import DISPOSABLE
from eventstore.urls import locate
from eventstore.verify import Fault, verify
from projections.language import _

LOOK_SECONDS = 1
_OWN_FILE = "log.db"

logger = logging.getLogger(__name__)


def refuse_lost_log(home: Home) -> None:
    """Raise if this home has written to its log, and yet the log holds no event."""
    if _mark(home) not in _used_logs(home):
        return
    with suppress(NoLog), open_log(home.log_url) as log:
        if log.head().position:
            return
    place = locate(home.log_url)
    raise LostLog(
        _(
            "The log at {place} is missing or empty, though it has been in use. Restore a backup, or start "
            "again with no grants and no history: `wakeledger serve --new-log`."
        ).format(place=place if isinstance(place, Path) else place.set(query={}))
    )


def remember_log(home: Home) -> None:
    marks = {*_used_logs(home), _mark(home)}
    if not home.used_logs.exists() or marks != _used_logs(home):
        home.write(home.used_logs, "\n".join(sorted(marks)))


def _used_logs(home: Home) -> set[str]:
    try:
        return set(home.used_logs.read_text(encoding="utf-8").split())
    except FileNotFoundError:  # Release 0.1 kept no list. It left the lock of a log in the home.
        return (
            {_OWN_FILE} if home.node_file.exists() and (home.path / f"{_OWN_FILE}.lock").exists() else set()
        )


def _mark(home: Home) -> str:
    """What stands for the log in the home's list. It outlives a move of the home, and a new password."""
    place = locate(home.log_url)
    if place == home.path / _OWN_FILE:
        return _OWN_FILE
    address = (
        place
        if isinstance(place, Path)
        else (place.host, place.port, place.database, place.query.get("options"))
    )
    return sha256(ascii(address).encode()).hexdigest()[:16]


def feature(runtime: Runtime) -> Feature:
    database = runtime.log.database
    if not isinstance(database, SQLiteWriter):
        return Feature()

    def damaged_disposable() -> list[str]:
        with closing(SQLiteReader(database.path)) as reader:
            return reader.damaged_parts(DISPOSABLE)

    def damaged_anywhere() -> list[str]:
        """SQLite checks only how pages fit together. A changed byte inside a row shows in the chain."""
        try:
            with open_log(runtime.home.log_url) as log:
                fault = verify(log).fault
        except LogError as error:
            logger.error("%s", error)
            return [WHOLE_FILE]
        if not isinstance(fault, Fault):
            return []
        return damaged_disposable() if fault.kind == "disposable" else [WHOLE_FILE]

    async def watch() -> None:
        """Reading the whole file takes long, so that is done only after another program wrote to it."""
        database.mend(await asyncio.to_thread(damaged_disposable))
        wal_is_trusted = True
        while not database.ruin:
            await asyncio.sleep(LOOK_SECONDS)
            if database.was_written_by_another():
                database.mend(await asyncio.to_thread(damaged_anywhere))
                wal_is_trusted = False
            if not wal_is_trusted:
                # Damage to an outdated page in the WAL shows in no check. Yet after a crash, SQLite would
                # drop every commit that follows it. Emptying the WAL into the file makes them safe.
                wal_is_trusted = database.scrub(wait_seconds=0)

    return Feature(background=watch, problems=lambda: [ruin] if (ruin := database.look()) else [])
