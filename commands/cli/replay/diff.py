"""The `diff` verb: how the status changed between two moments."""

from pathlib import Path

import click

from commands.cli.log_options import (
    db_option,
    log_zone,
    opened_log,
    session_asked,
    session_option,
    state_asked,
)
from commands.cli.output import echo_json, json_option
from projections.language import _
from projections.queries.schedules import to_instant
from projections.views.phrases import when
from projections.views.replay.diff import Change, change_line, changes
from projections.views.service.status import status
from projections.views.service.status_shape import Status

_COLOURS = {"added": "green", "removed": "red", "changed": None}


@click.command()
@click.argument("a")
@click.argument("b", required=False)
@db_option
@json_option
@session_option
def diff(a: str, b: str | None, db: Path | None, as_json: bool, session: str | None) -> None:
    """Show how the status differs from moment A to moment B, or to now.

    A moment is a position, an ISO time, a time of day such as 03:00, or "2h ago".
    """
    log = opened_log(db)
    zone, session = log_zone(log), session_asked(log, session)
    before, after = (status(log, *state_asked(log, db, at), session) for at in (a, b))
    found = list(changes(before, after))
    if as_json:
        echo_json({"from": before.position, "to": after.position, "changes": found})
        return
    click.secho(_("From {a} to {b}").format(a=_label(before, zone), b=_label(after, zone)), bold=True)
    for change in found:
        echo_change(change, zone)
    if not found:
        click.echo(_("Nothing differs."))


def echo_change(change: Change, zone: str, indent: int = 0) -> None:
    click.secho(" " * indent + change_line(change, zone), fg=_COLOURS[change.how])


def _label(moment: Status, zone: str) -> str:
    if moment.position == 0:
        return _("the start of the log")
    return f"{when(to_instant(moment.time), zone)} (#{moment.position})"
