"""The state of a log at any position or instant. This module is public.

from projections.history import state_at

then = state_at("log.db", datetime(2027, 1, 5, 9, tzinfo=UTC))
print(then.position, [(grant.id, grant.wakes_left) for grant in then.grants])
"""

from datetime import datetime
from os import PathLike
from pathlib import Path

from eventstore.errors import LogError
from eventstore.log import open_log
from eventstore.urls import file_url
from projections.moments import moment_at
from projections.views.service.status import status
from projections.views.service.status_shape import Status

__all__ = ["LogError", "state_at"]


def state_at(log: str | PathLike[str], at: int | datetime | None = None) -> Status:
    """Return what `wakeledger status --json --at` shows, as objects with the same field names.

    `log` is a file or a database URL, and is only read. `at` is a position, or a time with a zone,
    which selects the latest event not after it. Raises LogError if the log cannot be read, and
    ValueError for a position that the log lacks or a time without a zone.
    """
    with open_log(log if isinstance(log, str) and "://" in log else file_url(Path(log))) as opened:
        state, now = moment_at(opened, at)
        return status(opened, state, now)
