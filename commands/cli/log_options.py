"""Options and helpers for the verbs that read the log. Those verbs need no service, and never write."""

import os
import sys
from collections.abc import Callable, Collection, Iterable, Iterator
from datetime import datetime
from pathlib import Path
from stat import S_ISREG
from typing import Any, TypeVar

import click

from commands.cli.output import json_option
from commands.clock import wall_clock
from commands.home import Home
from eventstore.errors import NoLog
from eventstore.events.nodes import PolicyLoaded
from eventstore.log import Log, open_log
from eventstore.records import Record
from eventstore.urls import file_url
from projections.moments import Moment, moment_at, parse_moment, session_meant
from projections.views.finding import family_events

F = TypeVar("F", bound=Callable[..., Any])
T = TypeVar("T")

LONG_JOB = 20_000  # Reading this many events shows a progress bar.

db_option = click.option("--db", type=click.Path(path_type=Path), help="Read this log, not the live one.")
session_option = click.option("--session", metavar="ID", help="Only this session. A part of its id will do.")
at_option = click.option("--at", metavar="MOMENT", help='As of a position, an ISO time or "2h ago".')


def log_options(command: F) -> F:
    """Give a command the four usual options: --db, --json, --session and --at."""
    return db_option(json_option(session_option(at_option(command))))


def opened_log(db: Path | None) -> Log:
    """Open the log that --db names, or else the live log. It is closed when the command ends."""
    return click.get_current_context().with_resource(open_log(file_url(db)) if db else live_log(Home.find()))


def live_log(home: Home) -> Log:
    """Open a home's log. A log that was lost is told from one that was never started."""
    try:
        return open_log(home.log_url)
    except NoLog:
        from commands.service.log_care import refuse_lost_log

        refuse_lost_log(home)
        raise


def log_zone(log: Log) -> str:
    """Return the time zone for showing and parsing times: the zone of the latest recorded configuration."""
    for record in log.read(types=[PolicyLoaded.type], newest_first=True, limit=1):
        if isinstance(record.event, PolicyLoaded):
            return record.event.policy.time_zone
    return "UTC"


def moment(log: Log, text: str | None) -> int | datetime | None:
    """Parse an option such as --at into a position or a time."""
    return None if text is None else parse_moment(text, wall_clock(), log_zone(log))


def state_asked(log: Log, db: Path | None, at: str | None) -> Moment:
    """Return the state at --at. Without it, the live log is seen as of now and a copy as of its end."""
    state, then = moment_at(log, moment(log, at))
    return Moment(state, then if db or at else wall_clock())


def session_asked(log: Log, text: str | None) -> str | None:
    return None if text is None else session_meant(log, text)


def with_progress(
    items: Iterable[T], done: Callable[[T], int], total: int, long: int = LONG_JOB
) -> Iterator[T]:
    """Yield `items`, with a progress bar on the terminal if the job's `total` is `long` or more."""
    if total < long or not sys.stderr.isatty():
        yield from items
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=sys.stdout.isatty()) as bar:
        job = bar.add_task("", total=total)
        for count, item in enumerate(items):
            if count % (total // 1000 + 1) == 0:
                bar.update(job, completed=done(item))
            yield item


def stretch(
    log: Log,
    after: int,
    until: int,
    *,
    printed: bool = False,
    session: str | None = None,
    types: Collection[str] | None = None,
) -> Iterator[Record]:
    """Read the events at positions in (after, until], with a progress bar if there are many.

    Set `printed` if the caller prints as it reads. The bar then shows only when the output goes to a file,
    because it would garble a terminal or a pager.
    """
    records, total = family_events(log, session, after, until, types), until - after
    if printed and total >= LONG_JOB and not S_ISREG(os.fstat(1).st_mode):
        return records
    return with_progress(records, lambda record: record.position - after, total)
