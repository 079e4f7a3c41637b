"""The verbs that copy a whole log: `backup`, `salvage`, `export` and `import log`."""

import os
import sys
from operator import itemgetter
from pathlib import Path
from typing import TextIO

import click

from commands.cli.failures import BadInput
from commands.cli.log_options import db_option, log_zone, opened_log, with_progress
from commands.home import Home
from eventstore import transfer
from eventstore.chain import Head
from eventstore.salvage import salvage as copy_what_is_sound
from eventstore.urls import file_url
from eventstore.writer import open_writer
from projections.language import _
from projections.views.phrases import printable, when


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
@db_option
def backup(file: Path, db: Path | None) -> None:
    """Copy the log to a new SQLite FILE, even while the service runs. Checkpoints are left out."""
    _report(transfer.backup(opened_log(db), file))
    _mention_checkpoints(db)


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
@db_option
def salvage(file: Path, db: Path | None) -> None:
    """Copy a damaged log, up to the damage, to a new SQLite FILE. The damaged log is not changed."""
    head, time, lost_slots = copy_what_is_sound(file_url(db) if db else Home.find().log_url, file)
    _report(head)
    if lost_slots:
        click.echo(_("Texts that could not be read, and are recorded as erased: {n}.").format(n=lost_slots))
    click.echo(
        _(
            "The copy ends at {time}. It lacks whatever came later, even a pause or a revocation, so read "
            "`wakeledger status --db {file}` before you put it in the log's place."
        ).format(time=when(time, log_zone(opened_log(file))), file=printable(str(file)))
    )


@click.command()
@db_option
@click.option("-o", "--output", type=click.Path(path_type=Path), help="A new file, instead of stdout.")
def export(db: Path | None, output: Path | None) -> None:
    """Write the log, with its words and its chain, as JSON Lines. Checkpoints are left out."""
    log = opened_log(db)
    _mention_checkpoints(db)
    numbered = with_progress(enumerate(transfer.export_lines(log)), itemgetter(0), log.head().position)
    lines = (line for _number, line in numbered)
    if output is None:
        sys.stdout.buffer.writelines(lines)
        return
    with open(output, "xb", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
        file.writelines(lines)


@click.command("log")
@click.argument("file", type=click.File(encoding="utf-8-sig"))
def import_log(file: TextIO) -> None:
    """Fill an empty log from a FILE that `wakeledger export` wrote, or from - for stdin."""
    with open_writer(Home.find().log_url) as writer:
        try:
            _report(transfer.import_lines(writer, file))
        except transfer.BadExport as error:
            raise BadInput(_("{error} Nothing was imported.").format(error=printable(str(error)))) from None


def _mention_checkpoints(db: Path | None) -> None:
    if db is None and (folder := Home.find().checkpoints).exists():
        left_out = _("The copies of your projects' files, in {folder}, are not included. Undo needs them.")
        click.echo(left_out.format(folder=folder), err=True)


def _report(head: Head) -> None:
    click.echo(_("Events copied: {n}. Head: {link}").format(n=head.position, link=head.link.hex()))
