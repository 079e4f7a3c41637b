"""The output of `replay --check` and `replay --policy`, which make the recorded decisions again."""

import sys
from collections.abc import Iterable
from pathlib import Path

import click

from commands.cli.log_options import log_zone
from commands.cli.output import echo_json
from commands.config.reading import read_settings
from commands.replay.recheck import Difference, Doubt, Recheck
from commands.service.hosts import TOOLS_BY_HOST
from eventstore.log import Log
from eventstore.records import Record
from projections.folds.state import State
from projections.language import _, ngettext
from projections.queries.schedules import to_instant
from projections.views.phrases import excerpt, when


def echo_recheck(
    log: Log, state: State, records: Iterable[Record], session: str | None, policy: Path | None, as_json: bool
) -> None:
    """Recheck `records`, and print each difference and then the counts. With `as_json`, each is one line."""
    recheck = Recheck(log, TOOLS_BY_HOST, read_settings(policy, required=True) if policy else None, session)
    zone = log_zone(log)
    for difference in recheck.differences(state, records):
        if as_json:
            echo_json(difference)
        else:
            # A progress bar replaces sys.stdout, so that what is written there appears above the bar.
            click.echo(_described(difference, zone), sys.stdout)
    if as_json:
        echo_json({name: getattr(recheck, name) for name in ("calls", "wakes", "differing", "apart")})
    else:
        click.echo(_summary(recheck, policy))
    if recheck.differing and not policy:
        raise SystemExit(1)


def _described(difference: Difference, zone: str) -> str:
    where = (
        f"#{difference.position}  {when(to_instant(difference.time), zone)}  {excerpt(difference.session)}"
    )
    lines = [difference.subject, f"{difference.was} → {click.style(difference.would_be, bold=True)}"]
    if difference.doubt:
        lines.append(
            _("Not counted as a difference, because {why}.").format(why=_doubt_phrase(difference.doubt))
        )
    return "\n    ".join([click.style(where, dim=True), *lines]) + "\n"


def _summary(recheck: Recheck, policy: Path | None) -> str:
    count = recheck.differing
    if policy:
        found = (
            _("{n:,} would have had a different outcome.")
            if count
            else _("None would have had a different outcome.")
        )
    else:
        found = ngettext("{n:,} differs.", "{n:,} differ.", count) if count else _("No difference.")
    decided = _("Decided again: {calls} and {wakes}.").format(
        calls=ngettext("{n:,} tool call", "{n:,} tool calls", recheck.calls).format(n=recheck.calls),
        wakes=ngettext("{n:,} wake or refusal", "{n:,} wakes and refusals", recheck.wakes).format(
            n=recheck.wakes
        ),
    )
    apart = (
        ngettext(
            "{n:,} decision could not be checked, because {why}.",
            "{n:,} decisions could not be checked, because {why}.",
            n,
        ).format(n=n, why=_doubt_phrase(doubt))
        for doubt, n in recheck.apart.items()
    )
    return "\n".join([f"{decided} {found.format(n=count)}", *apart])


def _doubt_phrase(doubt: Doubt) -> str:
    return {
        "rules_changed": _("the built-in rules have changed since then"),
        "settings_erased": _("the settings of that time were erased"),
        "settings_masked": _("a secret was masked in the shell or judge settings of that time"),
        "erased": _("the inputs were erased"),
        "masked": _("a secret in the inputs was masked"),
        "unread": _("the log lacks a file or other input that the rules need"),
        "unjudged": _("the judge's answer would be needed, and a replay never asks the judge"),
    }[doubt]
