"""The `replay` verb: it reads a range of the log and prints a story, writes a report, or rechecks it."""

from collections.abc import Iterable
from pathlib import Path

import click

from commands.cli.failures import BadInput
from commands.cli.log_options import (
    db_option,
    log_zone,
    moment,
    opened_log,
    session_asked,
    session_option,
    stretch,
)
from commands.cli.output import json_option
from commands.cli.replay.story import echo_steps, echo_story
from eventstore.records import Record
from projections.folding import fold
from projections.language import _
from projections.moments import position_before, position_of
from projections.views.replay.report import Wordless, report
from projections.views.replay.story import Story

_FILE = click.Path(dir_okay=False, path_type=Path)


@click.command()
@db_option
@json_option
@session_option
@click.option("--from", "start", metavar="MOMENT", help='Start at a position, a time, or "12h ago".')
@click.option("--to", "--at", "end", metavar="MOMENT", help="End at this position or time.")
@click.option("--all", "unfolded", is_flag=True, help="List routine calls and repeated wakes one by one.")
@click.option("--no-text", is_flag=True, help="Leave out messages, commands, paths and notes.")
@click.option("--step", is_flag=True, help="Show one event at a time, with what it changed.")
@click.option("--html", type=_FILE, help="Write the story to this file, as an HTML report to share.")
@click.option("--check", is_flag=True, help="Decide every call and wake again. Exits 1 on a difference.")
@click.option("--policy", type=_FILE, help="List the decisions that this config.toml would have changed.")
def replay(
    db: Path | None,
    as_json: bool,
    session: str | None,
    start: str | None,
    end: str | None,
    unfolded: bool,
    no_text: bool,
    step: bool,
    html: Path | None,
    check: bool,
    policy: Path | None,
) -> None:
    """Tell what happened, turn by turn, or recheck the recorded decisions. Never changes the log."""
    if sum(map(bool, (step, html, check, policy))) > 1:
        raise click.UsageError(_("Choose one of --step, --html, --check and --policy."))
    if (html and as_json) or (no_text and (check or policy)):
        raise click.UsageError(
            _("--html cannot be used with --json, and --no-text not with --check or --policy.")
        )
    log = Wordless(opened_log(db).database) if no_text else opened_log(db)
    zone, session = log_zone(log), session_asked(log, session)
    after, until = position_before(log, moment(log, start)), position_of(log, moment(log, end))
    if after > until:
        raise BadInput(_("--from is later than --to."))
    state = fold(log, after)
    if check or policy:
        from commands.cli.replay.recheck import echo_recheck

        echo_recheck(log, state, stretch(log, after, until, printed=as_json), session, policy, as_json)
    elif step:
        echo_steps(log, state, until, session, as_json)
    elif html:
        _write_report(Story(log, state, zone, session, unfolded=unfolded), stretch(log, after, until), html)
    else:
        echo_story(
            Story(log, state, zone, session, unfolded=unfolded),
            stretch(log, after, until, printed=True),
            as_json,
        )


def _write_report(story: Story, records: Iterable[Record], file: Path) -> None:
    if file.suffix.lower() not in (".html", ".htm") and file.is_file():
        raise BadInput(_("--html: {file} exists, and is not a report. Name another file.").format(file=file))
    pieces = report(story, records)
    # The first piece comes only once the log has been read, so a failed read overwrites no earlier report.
    head = next(pieces)
    with file.open("w", encoding="utf-8") as written:
        written.write(head)
        written.writelines(pieces)
    click.echo(_("The report is in {file}.").format(file=file), err=True)
