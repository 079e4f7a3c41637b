"""Spending by grant, session and day: the shape of `ledger --json`. Fields are added, never removed."""

from collections import Counter
from collections.abc import Iterable, Mapping
from copy import deepcopy
from datetime import datetime
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import asdict

from eventstore.log import Log
from eventstore.records import Record
from projections.folds.bounds import MAX_DAYS, MAX_PAST_GRANTS
from projections.folds.registry import evolve
from projections.folds.state import State
from projections.folds.tallies import Account, Tallies, Tally
from projections.moments import in_family
from projections.queries.schedules import to_datetime
from projections.views.outcomes.money import exact
from projections.views.phrases import Text


class Row(Tally, kw_only=True):
    usd: float | None  # type: ignore[assignment]  # None if the price of any reply is unknown.
    usd_known: float


class SessionRow(Row, kw_only=True):
    session: str  # A root session. The row includes its subagents, and calls in turns that a human opened.


class DayRow(Row, kw_only=True):
    day: str  # An ISO date in the configured zone. The row also counts calls in turns that a human opened.


class GrantRow(Row, kw_only=True):
    grant: str
    session: str
    position: int
    state: Literal["live", "exhausted", "expired", "revoked", "replaced"]
    purpose: str | None  # Its first trigger's title or note, the agent's reason, or else the human's words.
    wakes_left: int | None  # None if its terms set no total.


class Ledger(Struct):
    position: int
    time: datetime
    grants: list[GrantRow]  # Oldest first, like the days.
    days: list[DayRow]
    complete: bool  # False if older days, grants or sessions may have been left out.
    sessions: list[SessionRow]  # Those that were woken or worked unattended.
    total: Row  # Of the days that are shown.


def ledger(log: Log, state: State, now: int) -> Ledger:
    """The recent ledger, whose cost does not grow with the log."""
    tallies = state.tallies
    past = (tallies.grants.keys() - state.grants, tallies.sessions.keys() - state.sessions)
    left_out = len(tallies.days) >= MAX_DAYS or max(map(len, past)) >= MAX_PAST_GRANTS
    return ledger_of(log, state, tallies, now, complete=not left_out)


def whole_ledger(log: Log, records: Iterable[Record], now: int, session: str | None = None) -> Ledger:
    """The whole ledger, folded from every record. With a `session`, only it and its subagents count."""
    state, tallies = State(), Tallies()
    for record in records:
        evolve(state, record)
        if session is None or in_family(state, record, session):
            tallies.enter(state, record)
    return ledger_of(log, state, tallies, now, complete=True)


def ledger_of(log: Log, state: State, tallies: Tallies, now: int, *, complete: bool) -> Ledger:
    texts = log.texts(at for account in tallies.grants.values() for at in _sources(account))
    return Ledger(
        state.position,
        to_datetime(now),
        [_grant_row(state, id, account, texts, now) for id, account in tallies.grants.items()],
        [DayRow(day=day, **_fields(tally)) for day, tally in sorted(tallies.days.items())],
        complete,
        [
            SessionRow(session=id, **_fields(tally))
            for id, tally in tallies.sessions.items()
            if tally.wakes or tally.refused or tally.tokens or tally.unpriced
        ],
        Row(**_fields(_sum(tallies.days.values()))),
    )


def _fields(tally: Tally) -> dict[str, Any]:
    return asdict(deepcopy(tally)) | {"usd": exact(tally), "usd_known": round(tally.usd, 10)}


def _sum(tallies: Iterable[Tally]) -> Tally:
    total = asdict(Tally())
    for tally in tallies:
        for name, value in asdict(tally).items():
            total[name] = (
                dict(Counter(total[name]) + Counter(value))
                if isinstance(value, dict)
                else total[name] + value
            )
    return Tally(**total)


def _sources(account: Account) -> list[int]:
    """The positions of the events whose text may say what a grant is for, with the best source last."""
    return [at for at in (account.asked, account.proposal, account.words) if at]


def _grant_row(state: State, id: str, account: Account, texts: Mapping[int, Text], now: int) -> GrantRow:
    text = {slot: words for at in _sources(account) for slot, words in texts[at].items()}
    left = None if account.wakes is None else account.wakes - account.tally.wakes
    # The grant may have expired while no service was running to record that.
    lapsed = id in state.grants and not state.grants[id].live(now)
    return GrantRow(
        grant=id,
        session=account.session,
        position=account.position,
        state=account.ended or ("expired" if lapsed else "exhausted" if left == 0 else "live"),
        purpose=text.get("title") or text.get("note") or text.get("reason") or text.get("text"),
        wakes_left=left,
        **_fields(account.tally),
    )
