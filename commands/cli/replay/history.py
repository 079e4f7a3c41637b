"""The verbs that answer from the log: `status` shows the state, `log` lists events, `why` traces causes."""

import fnmatch
from datetime import UTC, datetime
from pathlib import Path
from time import sleep

import click

from commands.cli.failures import DEGRADED
from commands.cli.log_options import (
    log_options,
    log_zone,
    moment,
    opened_log,
    session_asked,
    state_asked,
    stretch,
)
from commands.cli.output import echo_json
from commands.home import Home
from eventstore.errors import LostLog, NoLog
from eventstore.events.base import EVENT_TYPES
from projections.language import _
from projections.moments import position_before, position_of
from projections.queries.schedules import to_instant
from projections.views.events import event_line
from projections.views.finding import Wanted
from projections.views.phrases import when
from projections.views.replay import why as why_view
from projections.views.service import status as status_view
from projections.views.service.health import Health
from projections.views.service.status_shape import Status
from projections.views.service.status_text import status_text
from projections.views.triggers.why_not import why_not, why_not_text

FOLLOW_SECONDS = 0.25


@click.command()
@log_options
def status(db: Path | None, as_json: bool, session: str | None, at: str | None) -> None:
    """Show sessions, grants, triggers and what waits for you.

    Exits 3 if the service is stopped or degraded.
    """
    live = db is None and at is None
    try:
        opened = opened_log(db)
    except NoLog as error:
        if not live:
            raise
        health = Health([str(error)] if isinstance(error, LostLog) else [], [], [])
        shown = Status(0, datetime.now(UTC), False, [], [], [], [], [], health, "UTC")
    else:
        shown = status_view.status(opened, *state_asked(opened, db, at), session_asked(opened, session))
    if live:
        shown.health = _live_health(shown.health)
    if as_json:
        echo_json(shown)
    else:
        if shown.position and not live:
            then = when(to_instant(shown.time), shown.time_zone)
            click.echo(_("As of {time}, after event {n}.").format(time=then, n=shown.position) + "\n")
        click.echo(status_text(shown, shown.time_zone))
    if live and shown.health.problems:
        raise SystemExit(DEGRADED)


def _types(context: click.Context, option: click.Parameter, values: tuple[str, ...]) -> set[str] | None:
    types = set()
    for pattern in (each.strip() for value in values for each in value.split(",")):
        if not (found := fnmatch.filter(EVENT_TYPES, pattern) or fnmatch.filter(EVENT_TYPES, f"{pattern}.*")):
            known = ", ".join(sorted(EVENT_TYPES))
            raise click.BadParameter(
                _("{type!r} matches no event type. The types are: {known}.").format(type=pattern, known=known)
            )
        types.update(found)
    return types or None


@click.command()
@log_options
@click.option(
    "--type",
    "types",
    multiple=True,
    callback=_types,
    help="Only events of this type, such as gate.decided or wake.*.",
)
@click.option("--grep", metavar="TEXT", help="Only events with this text in a command, a reply or a message.")
@click.option("--stopped", is_flag=True, help="Only calls that were denied or put to you.")
@click.option("--since", metavar="MOMENT", help="Start at this position or time.")
@click.option("-f", "--follow", is_flag=True, help="Keep printing new events as they arrive.")
def log(
    db: Path | None,
    as_json: bool,
    session: str | None,
    at: str | None,
    types: set[str] | None,
    grep: str | None,
    stopped: bool,
    since: str | None,
    follow: bool,
) -> None:
    """List events, one per line. A session includes its subagents."""
    if follow and at:
        raise click.UsageError(_("--at ends the list, so it cannot be used with --follow."))
    opened = opened_log(db)
    zone, wanted = log_zone(opened), Wanted(session_asked(opened, session), types, grep, stopped)
    after, until = position_before(opened, moment(opened, since)), position_of(opened, moment(opened, at))
    while True:
        records = stretch(opened, after, until, printed=True, session=wanted.session, types=wanted.tags)
        for event in wanted.among(opened, records, zone):
            if as_json:
                echo_json(event)
            else:
                click.echo(event_line(event, zone))
        if not follow:
            return
        sleep(FOLLOW_SECONDS)
        after, until = until, opened.head().position


@click.command()
@click.argument("position", type=int, required=False)
@log_options
def why(position: int | None, db: Path | None, as_json: bool, session: str | None, at: str | None) -> None:
    """Trace the event at POSITION back to a human's words, and show what followed.

    With --session in place of POSITION, say why that session did not wake, now or --at a moment.
    """
    if (position is None) == (session is None):
        raise click.UsageError(_("Give either an event's POSITION, or --session to ask why it did not wake."))
    opened = opened_log(db)
    zone = log_zone(opened)
    explained: object
    if position is None:
        explained = idle = why_not(opened, *state_asked(opened, db, at), session or "", zone)
        text = why_not_text(idle, zone)
    else:
        explained = chain = why_view.why(opened, position, zone, position_of(opened, moment(opened, at)))
        text = why_view.why_text(chain, zone)
    if as_json:
        echo_json(explained)
    else:
        click.echo(text)


def _live_health(recorded: Health) -> Health:
    from commands.cli.client import NotAnswering, running_service

    try:
        if client := running_service(Home.find()):
            return client.get("/v1/health", Health)
    except NotAnswering as silence:
        recorded.service = "running"
        recorded.problems.insert(0, silence.message)
        return recorded
    recorded.service = "stopped"
    recorded.problems.insert(0, _("The service is not running. Start it with `wakeledger serve`."))
    return recorded
