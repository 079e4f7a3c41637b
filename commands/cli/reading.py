"""`status`, `log` and `why`."""

import time
from pathlib import Path

import click

from commands.cli.failures import DEGRADED
from commands.cli.readers import (
    db_option,
    echo_json,
    json_option,
    log_zone,
    moment,
    opened_log,
    reader_options,
)
from commands.home import Home
from projections.language import _
from projections.moments import moment_at, position_of
from projections.views import status as status_view
from projections.views import why as why_view
from projections.views.events import event_line, event_views
from projections.views.health import Health
from projections.views.status_text import status_text


@click.command()
@reader_options
def status(db: Path | None, as_json: bool, session: str | None, at: str | None) -> None:
    """Show what is live and what waits for you. Exits 3 if the service is stopped or degraded."""
    opened = opened_log(db)
    live = db is None and at is None
    state, now = moment_at(opened, moment(opened, at))
    shown = status_view.status(opened, state, time.time_ns() // 1000 if live else now, session)
    if live:
        shown.health = _live_health(shown.health)
    if as_json:
        echo_json(shown)
    else:
        click.echo(status_text(shown, log_zone(opened)))
    if live and shown.health.problems:
        raise SystemExit(DEGRADED)


@click.command()
@reader_options
def log(db: Path | None, as_json: bool, session: str | None, at: str | None) -> None:
    """List events, one a line."""
    opened = opened_log(db)
    zone = log_zone(opened)
    for event in event_views(
        opened, opened.read(until=position_of(opened, moment(opened, at)), session=session), zone
    ):
        if as_json:
            echo_json(event)
        else:
            click.echo(event_line(event, zone))


@click.command()
@click.argument("position", type=int)
@db_option
@json_option
def why(position: int, db: Path | None, as_json: bool) -> None:
    """Trace the event at POSITION back to a human's words."""
    opened = opened_log(db)
    zone = log_zone(opened)
    explained = why_view.why(opened, position, zone)
    if as_json:
        echo_json(explained)
    else:
        click.echo(why_view.why_text(explained, zone))


def _live_health(recorded: Health) -> Health:
    from commands.cli.client import running_service

    if client := running_service(Home.find()):
        return client.get("/v1/health", Health)
    recorded.service = "stopped"
    recorded.problems.insert(0, _("The service is not running. Start it with `wakeledger serve`."))
    return recorded
