"""The `verify` verb, which checks the log against its hash chain."""

import re
from pathlib import Path

import click

from commands.cli.failures import DEGRADED
from commands.cli.log_options import db_option, opened_log, with_progress
from commands.cli.output import echo_json, json_option
from eventstore import verify as verifier
from eventstore.errors import UnknownEvent
from projections.language import _


def _link(context: click.Context, option: click.Parameter, value: str | None) -> bytes | None:
    if value is None:
        return None
    if not re.fullmatch("[0-9a-fA-F]{64}", value.strip()):
        raise click.BadParameter(_("give the 64 hex digits that an earlier `wakeledger verify` printed."))
    return bytes.fromhex(value)


@click.command()
@db_option
@json_option
@click.option(
    "--head", metavar="HASH", callback=_link, help="A head from before, to detect a cut or rewrite."
)
def verify(db: Path | None, as_json: bool, head: bytes | None) -> None:
    """Check every event and its words against the hash chain, and every page of the log's file.

    Exits 1 at the first fault. Exits 3 if the chain holds, but a newer wakeledger wrote some of the events
    or a table that the service can rebuild is damaged.
    """
    log = opened_log(db)
    (position, link), fault = verifier.verify(
        log, head, lambda events: with_progress(events, lambda event: event.row[0], log.head().position)
    )
    if as_json:
        found = fault and {
            "kind": "newer" if isinstance(fault, UnknownEvent) else fault.kind,
            "position": fault.position,
            "message": str(fault),
        }
        echo_json({"ok": not fault, "position": position, "head": link.hex(), "fault": found})
    elif isinstance(fault, UnknownEvent):
        click.echo(_("The hash chain holds. Events: {n}. Head: {link}").format(n=position, link=link.hex()))
        click.echo(fault)
    elif fault:
        click.echo(fault)
    else:
        click.echo(_("The log is intact. Events: {n}. Head: {link}").format(n=position, link=link.hex()))
    if fault:
        raise SystemExit(DEGRADED if isinstance(fault, UnknownEvent) or fault.kind == "disposable" else 1)
