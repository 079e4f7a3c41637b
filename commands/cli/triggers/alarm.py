"""The `alarm` verbs, which preview a schedule, and add, edit, run, list and cancel alarms."""

from collections.abc import Callable
from itertools import islice
from pathlib import Path
from typing import Any

import click

from commands.cli.log_options import log_options, log_zone, opened_log, session_asked, state_asked
from commands.cli.output import echo_json
from commands.cli.triggers.terms import act_with_terms, session_option, terms_options
from commands.clock import wall_clock
from projections.language import _


@click.group()
def alarm() -> None:
    """Schedule a session's wakes yourself, or see and change those that the agent set."""


def _alarm_options(command: Callable[..., None]) -> Callable[..., None]:
    options = (
        click.option("--every", metavar="30m", help="Repeat at this interval."),
        click.option("--cron", metavar="EXPRESSION"),
        click.option("--rrule", metavar="RULE"),
        click.option("--in", "after", metavar="2h", help="Once, this long from now."),
        click.option("--at", metavar="ISO", help="Once, at this time."),
        click.option("--tz", "time_zone", metavar="ZONE", help="An IANA zone. [default: the configured one]"),
        click.option("--title"),
        click.option("--grace", metavar="10m", help="Do not wake if later than this. [default: come late]"),
    )
    command = terms_options(command)
    for option in reversed(options):
        command = option(command)
    return command


def _schedule(action: str, every: str | None, after: str | None, grace: str | None, **fields: Any) -> None:
    from commands.grants.schedule_words import seconds_in

    spans = {"every_seconds": every, "after_seconds": after, "grace_seconds": grace}
    act_with_terms(action, **{name: seconds_in(span) for name, span in spans.items() if span}, **fields)


@alarm.command()
@click.argument("note", metavar="PROMPT")
@session_option
@_alarm_options
def add(**fields: Any) -> None:
    """Wake a session with PROMPT. Give one of --every, --cron, --rrule, --in and --at."""
    _schedule("alarm", **fields)


@alarm.command()
@click.argument("trigger", metavar="ID")
@click.option("--prompt", "note", help="A new prompt.")
@_alarm_options
def edit(**fields: Any) -> None:
    """Move alarm ID, reword it or change its terms. What you leave out stays."""
    _schedule("reschedule", **fields)


@alarm.command()
@click.argument("id")
def run(id: str) -> None:
    """Run alarm ID now, once. Its schedule and its budget stay as they are."""
    act_with_terms("run", trigger=id)


@alarm.command()
@click.option("--cron", metavar="EXPRESSION")
@click.option("--rrule", metavar="RULE")
@click.option("--tz", metavar="ZONE", help="An IANA zone. [default: the configured one]")
@click.option("--after", metavar="ISO", help="[default: now]")
@click.option("-n", "count", type=click.IntRange(1, 10_000), default=5, show_default=True)
def preview(cron: str | None, rrule: str | None, tz: str | None, after: str | None, count: int) -> None:
    """Print a schedule's next fire times, in UTC."""
    from commands.config.reading import read_settings
    from commands.decide.schedules import cron_schedule, instant_written, rule_schedule, zone_named
    from commands.home import Home
    from projections.queries.schedules import due_times_after, to_datetime

    if (cron is None) == (rrule is None):
        raise click.UsageError(_("Give one of --cron and --rrule."))
    zone = zone_named(tz or read_settings(Home.find().config).time_zone, "--tz").key
    start = instant_written(after, zone, "--after") if after else wall_clock()
    schedule = rule_schedule(rrule, zone, start) if rrule else cron_schedule(cron or "", zone, start)
    for due in islice(due_times_after(schedule, start), count):
        click.echo(to_datetime(due).isoformat().replace("+00:00", "Z"))


@alarm.command("list")
@log_options
def list_alarms(db: Path | None, as_json: bool, session: str | None, at: str | None) -> None:
    """List the alarms that are set."""
    from projections.queries.schedules import schedule_of
    from projections.views.phrases import printable
    from projections.views.service.status import status
    from projections.views.service.status_text import trigger_line

    log = opened_log(db)
    state, now = state_asked(log, db, at)
    for trigger in status(log, state, now, session_asked(log, session)).triggers:
        if schedule_of(state.triggers[trigger.id].armed.spec) is None:
            continue
        if as_json:
            echo_json(trigger)
        else:
            click.echo(printable(f"{trigger.session}  {trigger_line(trigger, log_zone(log))}"))


@alarm.command()
@click.argument("id")
def cancel(id: str) -> None:
    """Cancel alarm ID."""
    from commands.cli.client import act

    act("cancel", trigger=id)
