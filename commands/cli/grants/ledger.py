"""The `ledger` verb, which shows what was spent by grant, session and day."""

import sys
from pathlib import Path

import click
import rich.table
from rich import box
from rich.cells import cell_len
from rich.console import Console

from commands.cli.log_options import log_options, opened_log, session_asked, state_asked, stretch
from commands.cli.output import echo_json
from eventstore.events.gate import GateDecided
from projections.erasable import family_records
from projections.language import _
from projections.views.gate.stats import GateStats, gate_stats, judge_cost, stats_tables
from projections.views.grants import ledger as ledger_view
from projections.views.grants.ledger_tables import Table, ledger_csv, ledger_legend, ledger_tables

_PIPED_WIDTH = 400
_LONGEST_WORD = 14  # A column of single words shorter than this is never wrapped.


@click.command()
@log_options
@click.option("--all", "everything", is_flag=True, help="Every day and grant, not only the recent ones.")
@click.option("--csv", "as_csv", is_flag=True, help="Print every day and grant for a spreadsheet.")
@click.option("--stats", is_flag=True, help="Show the gate's verdict shares, latency and the judge's cost.")
def ledger(
    db: Path | None,
    as_json: bool,
    session: str | None,
    at: str | None,
    everything: bool,
    as_csv: bool,
    stats: bool,
) -> None:
    """Count wakes, refusals, tool calls, tokens and money, by grant, session and day."""
    if as_csv and (as_json or stats):
        raise click.UsageError(_("--csv cannot be combined with --json or --stats."))
    log = opened_log(db)
    session = session_asked(log, session)
    state, now = state_asked(log, db, at)
    if stats:
        calls = stretch(log, 0, state.position, types=[GateDecided.type])
        _echo_stats(gate_stats(family_records(log, session, state.position) if session else calls), as_json)
        return
    shown = ledger_view.ledger(log, state, now)
    if session or (not shown.complete and (everything or as_csv)):
        shown = ledger_view.whole_ledger(log, stretch(log, 0, state.position), now, session)
    if as_json:
        echo_json(shown)
    elif as_csv:
        sheet = ledger_csv(shown)
        # Without a byte order mark, Excel reads UTF-8 in the machine's own code page.
        click.echo(sheet.encode("ascii" if sheet.isascii() else "utf-8-sig"), nl=False)
    elif tables := ledger_tables(shown):
        _echo_tables(tables)
        click.echo(ledger_legend())
        if not shown.complete:
            click.echo(_("These are the recent days and grants. Add --all for the rest."))
    else:
        click.echo(_("Nothing has been granted or spent yet."))


def _echo_stats(stats: GateStats, as_json: bool) -> None:
    if as_json:
        echo_json(stats)
    elif stats.calls:
        _echo_tables(stats_tables(stats))
        if stats.judge.asked:
            click.echo(judge_cost(stats))
    else:
        click.echo(_("The gate has seen no tool call yet."))


def _echo_tables(tables: list[Table]) -> None:
    width = None if sys.stdout.isatty() else _PIPED_WIDTH
    console = Console(width=width, markup=False, emoji=False, highlight=False)
    for table in tables:
        drawn = rich.table.Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
        for heading, numeric, *cells in zip(table.headings, table.numeric(), *table.cells(), strict=True):
            one_word = not any(" " in cell for cell in cells) and max(map(cell_len, cells)) < _LONGEST_WORD
            drawn.add_column(heading, justify="right" if numeric else "left", no_wrap=one_word)
        for row in table.cells():
            drawn.add_row(*row)
        console.print(table.title, style="bold")
        console.print(drawn, "")
