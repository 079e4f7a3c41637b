"""Warning of the triggers that an `uninstall` leaves with nobody to wake."""

from collections.abc import Callable

import click

from commands.cli.log_options import log_zone, opened_log
from commands.clock import wall_clock
from eventstore.errors import NoLog
from projections.folds.sessions import Session
from projections.language import _
from projections.moments import moment_at
from projections.views.phrases import printable
from projections.views.service.status import trigger_status
from projections.views.service.status_text import trigger_line


def warn_of_triggers(is_affected: Callable[[Session], bool]) -> None:
    try:
        log = opened_log(None)
    except NoLog:
        return
    state, _then = moment_at(log, None)
    lines = [
        trigger_line(trigger_status(log, state, trigger, wall_clock()), log_zone(log))
        for trigger in state.triggers.values()
        if is_affected(state.sessions[trigger.session])
    ]
    if lines:
        click.echo(_("These alarms and watches will wake nobody until you install it again:"))
        click.echo(printable("\n".join(f"  {line}" for line in lines)))
