"""What the reading verbs share. They need no service, and never write."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from pathlib import Path
from stat import S_ISREG
from typing import Any, TypeVar

import click

from commands.cli.output import json_option
from commands.clock import wall_clock
from commands.home import Home
from eventstore.events.nodes import PolicyLoaded
from eventstore.log import Log, open_log
from eventstore.records import Record
from eventstore.urls import file_url
from projections.moments import Moment, moment_at, parse_moment, session_meant

F = TypeVar("F", bound=Callable[..., Any])
T = TypeVar("T")

LONG_JOB = 20_000  # Events.

db_option = click.option("--db", type=click.Path(path_type=Path), help="Read this log, not the live one.")
session_option = click.option("--session", metavar="ID", help="Only this session. A part of its id will do.")
at_option = click.option("--at", metavar="MOMENT", help='As of a position, an ISO time or "2h ago".')


def reader_options(command: F) -> F:
    return db_option(json_option(session_option(at_option(command))))


def opened_log(db: Path | None) -> Log:
    """The log, closed when the command ends."""
    return click.get_current_context().with_resource(open_log(file_url(db) if db else Home.find().log_url))


def log_zone(log: Log) -> str:
    """Times are shown and read in the zone of the latest configuration."""
    for record in log.read(types=[PolicyLoaded.type], newest_first=True, limit=1):
        if isinstance(record.event, PolicyLoaded):
            return record.event.policy.time_zone
    return "UTC"


def moment(log: Log, text: str | None) -> int | datetime | None:
    return None if text is None else parse_moment(text, wall_clock(), log_zone(log))


def state_asked(log: Log, db: Path | None, at: str | None) -> Moment:
    """The live log is seen as of now, and a copy as of its last event."""
    state, then = moment_at(log, moment(log, at))
    return Moment(state, then if db or at else wall_clock())


def session_asked(log: Log, text: str | None) -> str | None:
    return None if text is None else session_meant(log, text)


def with_progress(
    items: Iterable[T], done: Callable[[T], int], total: int, long: int = LONG_JOB
) -> Iterator[T]:
    """A bar on the terminal, if the job's `total` is `long` or more."""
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


def stretch(log: Log, after: int, until: int, *, printed: bool = False, **filters: Any) -> Iterator[Record]:
    """The events in (after, until], with progress, unless they are `printed` to a terminal or a pager."""
    records, total = log.read(after, until, **filters), until - after
    if printed and total >= LONG_JOB and not S_ISREG(os.fstat(1).st_mode):
        return records
    return with_progress(records, lambda record: record.position - after, total)
