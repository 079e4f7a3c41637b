"""Spending by grant, session and day: the shape of `ledger --json`. Fields are added, never removed."""

from collections import Counter
from collections.abc import Iterable
from copy import deepcopy
from datetime import datetime
from typing import Any, Literal, get_args

from msgspec import Struct
from msgspec.structs import asdict

from eventstore.events.sessions import SessionOpened
from eventstore.events.wakes import Reason
from eventstore.log import Log
from eventstore.records import Record
from projections.folds.bounds import MAX_DAYS, MAX_PAST_GRANTS
from projections.folds.registry import evolve
from projections.folds.state import State
from projections.folds.tallies import Account, Tallies, Tally
from projections.moments import in_family
from projections.queries.schedules import to_datetime
from projections.views.hosts import host_name
from projections.views.names import grant_name
from projections.views.outcomes.money import exact
from projections.views.phrases import Text, reason_phrase


class Row(Tally, kw_only=True):
    usd: float | None  # type: ignore[assignment]  # None if the price of any reply is unknown.
    usd_known: float


class SessionRow(Row, kw_only=True):
    session: str  # A root session. The row includes its subagents, and calls in turns that a human opened.
    host_kind: str
    host_name: str


class DayRow(Row, kw_only=True):
    day: str  # An ISO date in the configured zone. The row also counts calls in turns that a human opened.


class GrantRow(Row, kw_only=True):
    grant: str
    session: str
    position: int
    state: Literal["live", "exhausted", "expired", "revoked", "replaced"]
    purpose: str | None  # Its first trigger's title or note, the agent's reason, or else the human's words.
    wakes_left: int | None  # None if its terms set no total. An ended grant has none left.


class Ledger(Struct):
    position: int
    time: datetime
    grants: list[GrantRow]  # Oldest first, like the days.
    days: list[DayRow]
    complete: bool  # False if older days, grants or sessions may have been left out.
    sessions: list[SessionRow]  # Those that were woken or worked unattended.
    total: Row  # Of the days that are shown.
    reasons: dict[Reason, str] = {}  # Each reason for a refusal, in words.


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
    texts = log.texts(account.words for account in tallies.grants.values() if account.words)
    return Ledger(
        state.position,
        to_datetime(now),
        [
            _grant_row(log, state, id, account, texts.get(account.words or 0, {}), now)
            for id, account in tallies.grants.items()
        ],
        [DayRow(day=day, **_fields(tally)) for day, tally in sorted(tallies.days.items())],
        complete,
        [
            _session_row(log, id, tally)
            for id, tally in tallies.sessions.items()
            if tally.wakes or tally.refused or tally.tokens or tally.unpriced
        ],
        Row(**_fields(_sum(tallies.days.values()))),
        {reason: reason_phrase(reason) for reason in get_args(Reason)},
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


def _session_row(log: Log, id: str, tally: Tally) -> SessionRow:
    """The host is read from the log, since a past session has left live state."""
    events = (record.event for record in log.read(session=id, types=[SessionOpened.type], limit=1))
    kind = next((event.host_kind for event in events if isinstance(event, SessionOpened)), "")
    return SessionRow(session=id, host_kind=kind, host_name=host_name(kind), **_fields(tally))


def _grant_row(log: Log, state: State, id: str, account: Account, words: Text, now: int) -> GrantRow:
    """`words` are the slots of the grant's first trigger."""
    left = None if account.wakes is None else account.wakes - account.tally.wakes
    # The grant may have expired while no service was running to record that.
    lapsed = id in state.grants and not state.grants[id].live(now)
    return GrantRow(
        grant=id,
        session=account.session,
        position=account.position,
        state=account.ended or ("expired" if lapsed else "exhausted" if left == 0 else "live"),
        purpose=words.get("title") or words.get("note") or grant_name(log, account.position, account.words),
        wakes_left=0 if left and (account.ended or lapsed) else left,
        **_fields(account.tally),
    )
