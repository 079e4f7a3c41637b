"""The verbs `changes` and `undo`."""

import os
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

import click
from msgspec import to_builtins
from msgspec.structs import asdict, replace

from commands.checkpoints.store import comparing
from commands.checkpoints.store.database import Place
from commands.checkpoints.store.entries import CannotCheckpoint
from commands.cli.client import act, at_a_terminal
from commands.cli.failures import BadInput
from commands.cli.log_options import db_option, log_zone, moment, opened_log, session_asked, session_option
from commands.cli.output import echo_json, json_option
from commands.home import Home
from eventstore.events.checkpoints import CheckpointCompared, UndoFinished
from eventstore.records import Record
from projections.language import _
from projections.moments import position_before
from projections.views.checkpoints.lines import full_lines, heading
from projections.views.checkpoints.listing import Changes, Selection, changes_at, selected
from projections.views.checkpoints.phrases import failure_phrase
from projections.views.phrases import printable

F = TypeVar("F", bound=Callable[..., Any])

LATEST = 20
_PATCH_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


def _selectors(command: F) -> F:
    since = click.option(
        "--from", "since", metavar="MOMENT", help='Every turn since a position, a time or "8h ago".'
    )
    turn = click.option(
        "--turn",
        type=click.IntRange(min=1),
        metavar="POSITION",
        help="The turn that holds this event, or an undo.",
    )
    return session_option(since(turn(command)))


@click.command()
@_selectors
@click.option("--patch", is_flag=True, help="Show the diffs too, with secrets masked.")
@json_option
@db_option
def changes(
    session: str | None, since: str | None, turn: int | None, patch: bool, as_json: bool, db: Path | None
) -> None:
    """Show the files, commits and branches that turns changed. By default, the latest 20 such turns."""
    log = opened_log(db)
    after = None if since is None else position_before(log, moment(log, since))
    found = selected(log, Selection(session_asked(log, session), after, turn))
    records = list(found if since or turn else islice(found, LATEST))
    zone = log_zone(log)
    for record in reversed(records):
        listed, diff, problem = _from_store(record, changes_at(log, record), patch)
        if as_json:
            echo_json(to_builtins(listed) | ({"patch": diff} if patch else {}))
            continue
        click.secho(heading(listed, zone), bold=True)
        click.echo("".join(f"  {line}\n" for line in (*full_lines(listed), *problem)))
        for line in diff.split("\n") if diff else ():
            click.secho(printable(line), fg=_PATCH_COLOURS.get(line[:1]))
    if not (records or as_json):
        click.echo(_("No checkpoint shows a change. A turn that is still running is listed when it ends."))


def _from_store(record: Record, listed: Changes, with_patch: bool) -> tuple[Changes, str | None, list[str]]:
    """Add what only the store has: the paths beyond the first, and the diff. Or say why it has not."""
    event = record.event
    if not isinstance(event, CheckpointCompared | UndoFinished) or (listed.complete and not with_patch):
        return listed, None, []
    place = Place(Home.find().checkpoints, event.store)
    try:
        if not listed.complete and listed.project is not None:  # Paths that were erased stay hidden.
            listed = replace(listed, complete=True, **asdict(comparing.all_details(place, event.checkpoint)))
        return listed, comparing.patch(place, event.checkpoint)[0] if with_patch else None, []
    except CannotCheckpoint as error:
        return (
            listed,
            None,
            [_("No more can be shown: {cause}.").format(cause=failure_phrase(error.reason, error.error))],
        )


@click.command()
@_selectors
@click.option(
    "--overwrite",
    multiple=True,
    metavar="PATH",
    help="Restore this path, named as in the preview, even if it has changed since. May be repeated.",
)
@click.option("--yes", is_flag=True, help="Go ahead without asking.")
def undo(
    session: str | None, since: str | None, turn: int | None, overwrite: tuple[str, ...], yes: bool
) -> None:
    """Take back what turns changed in their project. By default, the last turn that changed files.

    It shows what it would do, and asks. Later edits are merged or left alone, and no git ref is moved.
    """
    if not at_a_terminal():
        raise BadInput(
            _("Only a human may undo, so this command needs a terminal. Or use /wake undo or the panel.")
        )
    log = opened_log(None)
    # "8h ago" must mean the same turns when the human has answered as when they were shown.
    if since is not None and (before := position_before(log, moment(log, since))) < log.head().position:
        since = str(before + 1)
    paths = [os.fsencode(path).decode(errors="backslashreplace") for path in overwrite]
    fields = {"session": session_asked(log, session), "from": since, "turn": turn, "overwrite": paths}
    if not (preview := act("undo", **fields)).ids:
        return
    if not (yes or click.confirm(_("Go ahead?"))):
        raise click.ClickException(_("Nothing was done."))
    click.echo()
    act("undo", **fields, confirm=preview.ids[0])
