"""The `alarm` verbs, which preview a schedule, and list and cancel alarms."""

from itertools import islice
from pathlib import Path

import click

from commands.cli.log_options import log_options, log_zone, opened_log, session_asked, state_asked
from commands.cli.output import echo_json
from commands.clock import wall_clock
from projections.language import _


@click.group()
def alarm() -> None:
    """Preview, list and cancel alarms. The agent sets them."""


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
