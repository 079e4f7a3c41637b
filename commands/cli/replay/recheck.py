"""`replay --check` and `replay --policy`."""

import sys
from collections.abc import Iterable
from pathlib import Path

import click

from commands.cli.log_options import log_zone
from commands.cli.output import echo_json
from commands.config import read_policy
from commands.replay.deciding import Difference, Doubt, Recheck
from eventstore.log import Log
from eventstore.records import Record
from projections.folds.state import State
from projections.language import _, ngettext
from projections.queries.schedules import to_instant
from projections.views.phrases import excerpt, when


def retry(
    log: Log, state: State, records: Iterable[Record], session: str | None, policy: Path | None, as_json: bool
) -> None:
    """As JSON, a line for each difference and a last one with the counts."""
    retrial = Recheck(log, read_policy(policy, required=True) if policy else None, session)
    zone = log_zone(log)
    for difference in retrial.differences(state, records):
        if as_json:
            echo_json(difference)
        else:
            click.echo(_described(difference, zone), sys.stdout)  # Which a progress bar makes way for.
    if as_json:
        echo_json({name: getattr(retrial, name) for name in ("calls", "wakes", "differing", "apart")})
    else:
        click.echo(_summary(retrial, policy))
    if retrial.differing and not policy:
        raise SystemExit(1)


def _described(difference: Difference, zone: str) -> str:
    where = (
        f"#{difference.position}  {when(to_instant(difference.time), zone)}  {excerpt(difference.session)}"
    )
    lines = [difference.subject, f"{difference.was} → {click.style(difference.would_be, bold=True)}"]
    if difference.doubt:
        lines.append(_("Counted apart: {why}.").format(why=_doubt_phrase(difference.doubt)))
    return "\n    ".join([click.style(where, dim=True), *lines]) + "\n"


def _summary(retrial: Recheck, policy: Path | None) -> str:
    count = retrial.differing
    if policy:
        found = _("{n:,} would have gone otherwise.") if count else _("None would have gone otherwise.")
    else:
        found = ngettext("{n:,} differs.", "{n:,} differ.", count) if count else _("No difference.")
    decided = _("Decided again: {calls} and {wakes}.").format(
        calls=ngettext("{n:,} tool call", "{n:,} tool calls", retrial.calls).format(n=retrial.calls),
        wakes=ngettext("{n:,} wake or refusal", "{n:,} wakes and refusals", retrial.wakes).format(
            n=retrial.wakes
        ),
    )
    apart = (
        _("Counted apart, {n:,}: {why}.").format(n=n, why=_doubt_phrase(doubt))
        for doubt, n in retrial.apart.items()
    )
    return "\n".join([f"{decided} {found.format(n=count)}", *apart])


def _doubt_phrase(doubt: Doubt) -> str:
    return {
        "rules_changed": _("the shipped rules have changed since"),
        "erased": _("the inputs were erased"),
        "masked": _("a secret in the inputs was masked"),
        "unread": _("an input was never read"),
        "unjudged": _("the judge would be asked, and a replay never asks it"),
    }[doubt]
