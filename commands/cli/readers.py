"""What the reading verbs share. They need no service, and never write."""

import time
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import Any, TypeVar

import click
import msgspec

from commands.home import Home
from eventstore.events.nodes import PolicyLoaded
from eventstore.log import Log, open_log
from eventstore.urls import file_url
from projections.moments import parse_moment
from projections.views.phrases import UNPRINTABLE

F = TypeVar("F", bound=Callable[..., Any])

db_option = click.option("--db", type=click.Path(path_type=Path), help="Read this log, not the live one.")
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
session_option = click.option("--session", help="Only this session.")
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
    return None if text is None else parse_moment(text, time.time_ns() // 1000, log_zone(log))


def echo_json(value: object) -> None:
    """On one line, and with no control code that a terminal would obey."""
    click.echo(UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", msgspec.json.encode(value).decode()))
