"""The ledger as tables: for people, and for a spreadsheet."""

import csv
import io
import re
from typing import NamedTuple, get_args

from eventstore.events.gate import Outcome
from eventstore.events.wakes import Reason
from projections.language import _
from projections.views.grants.ledger import Ledger, Row
from projections.views.outcomes.money import cost_phrase
from projections.views.phrases import excerpt, reason_phrase

_OUTCOMES: tuple[Outcome, ...] = get_args(Outcome)
_REASONS: tuple[Reason, ...] = get_args(Reason)
_NUMBER = re.compile(r"[$\d,.%]*")
# Where a spreadsheet would see a formula begin. In many locales it starts a new cell at a semicolon.
_FORMULA = re.compile(r"""(?:^|(?<=;))(?=[\s"]*[-=+@－＝＋＠])""")


class Table(NamedTuple):
    title: str
    headings: list[str]
    rows: list[list[str | int]]

    def cells(self) -> list[list[str]]:
        return [[f"{cell:,}" if isinstance(cell, int) else cell for cell in row] for row in self.rows]

    def numeric(self) -> list[bool]:
        """Which columns hold only numbers, and so are aligned to the right."""
        return [all(_NUMBER.fullmatch(cell) for cell in column) for column in zip(*self.cells(), strict=True)]


def ledger_tables(ledger: Ledger) -> list[Table]:
    counts = [_("Allowed"), _("Asked"), _("Denied"), _("Tokens"), _("USD")]
    by_grant = Table(_("By grant"), [_("Grant"), _("For"), _("State"), _("Wakes"), _("Left"), *counts], [])
    for grant in ledger.grants:
        left = grant.wakes_left if grant.state in ("live", "exhausted") else None
        purpose = excerpt(grant.purpose, 40)
        by_grant.rows.append(
            [grant.grant, purpose, grant.state, grant.wakes, "" if left is None else left, *_counts(grant)]
        )
    by_day = Table(
        _("By day"),
        [_("Day"), _("Wakes"), *counts],
        [[day.day, day.wakes, *_counts(day)] for day in ledger.days],
    )
    if ledger.days:
        by_day.rows.append([_("Total"), ledger.total.wakes, *_counts(ledger.total)])
    by_session = Table(
        _("By session"),
        [_("Session"), _("Host"), _("Wakes"), *counts],
        [[excerpt(each.session, 60), each.host_name, each.wakes, *_counts(each)] for each in ledger.sessions],
    )
    rows = [*((row.grant, row) for row in ledger.grants), *((row.day, row) for row in ledger.days)]
    refusals = Table(
        _("Wakes refused"),
        [_("Grant or day"), _("Times"), _("Reason")],
        [[name, n, reason_phrase(why)] for name, row in rows for why, n in row.refusals.items()],
    )
    return [table for table in (by_grant, by_session, by_day, refusals) if table.rows]


def ledger_legend() -> str:
    return _("Allowed, asked and denied count tool calls. Tokens and USD are those of unattended work.")


def ledger_csv(ledger: Ledger) -> str:
    """A row for each grant, day and session, and the total. Sum rows of one `kind` only."""
    names = ["kind", "day", "grant", "session", "state", "purpose", "wakes", "wakes_left"]
    names += [f"calls_{outcome}" for outcome in _OUTCOMES]
    names += ["input_tokens", "cached_tokens", "output_tokens", *(f"refused_{reason}" for reason in _REASONS)]
    names += ["cache_write_tokens", "usd", "usd_known", "host"]  # Released columns keep their places.
    file = io.StringIO()
    sheet = csv.writer(file)
    sheet.writerow(names)
    for each in ledger.grants:
        about = [each.grant, _inert(each.session), each.state, _inert(each.purpose or "")]
        sheet.writerow(["grant", "", *about, each.wakes, each.wakes_left, *_cells(each), ""])
    for day in ledger.days:
        sheet.writerow(["day", day.day, "", "", "", "", day.wakes, "", *_cells(day), ""])
    for row in ledger.sessions:
        cells = [*_cells(row), _inert(row.host_kind)]
        sheet.writerow(["session", "", "", _inert(row.session), "", "", row.wakes, "", *cells])
    if ledger.days:
        sheet.writerow(["total", "", "", "", "", "", ledger.total.wakes, "", *_cells(ledger.total), ""])
    return file.getvalue()


def _counts(tally: Row) -> list[str | int]:
    return [
        *(tally.calls.get(outcome, 0) for outcome in _OUTCOMES),
        tally.tokens,
        cost_phrase(tally.usd_known, tally.unpriced),
    ]


def _cells(tally: Row) -> list[int | str]:
    return [
        *(tally.calls.get(outcome, 0) for outcome in _OUTCOMES),
        *(tally.input_tokens, tally.cached_tokens, tally.output_tokens),
        *(tally.refusals.get(reason, 0) for reason in _REASONS),
        tally.cache_write_tokens,
        "unknown" if tally.usd is None else f"{tally.usd:.6f}",
        f"{tally.usd_known:.6f}",
    ]


def _inert(text: str) -> str:
    """Text that a spreadsheet will not run as a formula."""
    return _FORMULA.sub("'", excerpt(text, 300))
