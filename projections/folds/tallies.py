"""Running counts by day, grant and session, so that the recent ledger costs no scan of the log."""

from __future__ import annotations

from datetime import datetime
from functools import lru_cache
from typing import TYPE_CHECKING, Literal
from zoneinfo import ZoneInfo

from msgspec import Struct
from msgspec.structs import replace

from eventstore.events.base import MINUTE, SECOND, Event
from eventstore.events.gate import GateDecided, Outcome
from eventstore.events.grants import GrantBound, GrantExpired, GrantRevoked
from eventstore.events.sessions import ModelReplied, SessionParked, TurnStarted
from eventstore.events.triggers import TriggerArmed
from eventstore.events.wakes import (
    NoticeDelivered,
    NoticeWithdrawn,
    Reason,
    WakeAdmitted,
    WakeRefunded,
    WakeRefused,
)
from eventstore.records import Record
from projections.folds.bounds import MAX_DAYS, MAX_PAST_GRANTS
from projections.folds.registry import on

if TYPE_CHECKING:
    from projections.folds.state import State

_QUARTER = 15 * MINUTE  # Every zone's midnight falls on a quarter of an hour.


class Tally(Struct):
    wakes: int = 0  # Refunded wakes are not counted.
    refused: int = 0
    refusals: dict[Reason, int] = {}  # One refusal can have several reasons.
    calls: dict[Outcome, int] = {}
    input_tokens: int = 0  # Tokens and money count only for unattended work.
    cached_tokens: int = 0
    output_tokens: int = 0
    cache_write_tokens: int = 0
    usd: float = 0.0  # Of the replies whose price is known.
    unpriced: int = 0  # Replies whose price is unknown.

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.cached_tokens + self.cache_write_tokens + self.output_tokens


class Account(Struct):
    """One grant's tally, and where the grant came from."""

    session: str
    position: int
    wakes: int | None
    tally: Tally
    asked: int | None  # The position of the human's message.
    proposal: int | None  # The position of the agent's request, if there was one.
    words: int | None = None  # The position of the event that holds the words of the first trigger.
    ended: Literal["revoked", "expired", "replaced"] | None = None


class Tallies(Struct):
    days: dict[str, Tally] = {}  # By ISO date.
    grants: dict[str, Account] = {}
    sessions: dict[str, Tally] = {}  # By root session, which pays for its subagents.
    refundable: dict[str, tuple[str, tuple[str, ...]]] = {}  # Undelivered notices' day and grants.

    def enter(self, state: State, record: Record) -> None:
        """Count one event. A wake that several grants paid for counts under each, and once for its day."""
        match record.event:
            case GateDecided() as call:
                self.count_call(state, record, call)
            case ModelReplied() as used:
                self.count_tokens(state, record, used)
            case WakeAdmitted(notice, grants=grants):
                self.refundable[notice] = (_day(state, record), grants)
                for tally in self._of(state, record, *self.refundable[notice]):
                    tally.wakes += 1
            case NoticeDelivered(notice):
                self.refundable.pop(notice, None)
            case NoticeWithdrawn(notice) if notice in self.refundable:
                for tally in self._of(state, record, *self.refundable.pop(notice)):
                    tally.wakes = max(0, tally.wakes - 1)
            case WakeRefunded(grants=grants, charged_at=charged_at):
                day = _local_date(charged_at // _QUARTER, state.policy(record.node).time_zone)
                for tally in self._of(state, record, day, grants):
                    tally.wakes = max(0, tally.wakes - 1)
            case WakeRefused(grant=grant, reasons=reasons):
                for tally in self._of(state, record, _day(state, record), (grant,)):
                    tally.refused += 1
                    for reason in reasons:
                        tally.refusals[reason] = tally.refusals.get(reason, 0) + 1
            case GrantBound(grant, terms=terms, proposal=proposal):
                self.grants[grant] = Account(
                    record.session or "", record.position, terms.wakes, Tally(), record.cause, proposal
                )
            case TriggerArmed(grant=grant, words=words) if account := self.grants.get(grant):
                account.words = account.words or words
            case GrantRevoked(grant, successor) if account := self.grants.get(grant):
                account.ended = "replaced" if successor else "revoked"
            case GrantExpired(grant) if account := self.grants.get(grant):
                account.ended = "expired"

    def count_call(self, state: State, record: Record, call: GateDecided) -> None:
        grants = () if call.called_at else state.sessions[record.session or ""].authority.grants
        outcome = call.outcome
        for tally in self._of(state, record, _day(state, record), grants):
            tally.calls[outcome] = tally.calls.get(outcome, 0) + 1

    def count_tokens(self, state: State, record: Record, used: ModelReplied) -> None:
        authority = state.sessions[record.session or ""].authority
        if authority.kind != "human" if used.unattended is None else used.unattended:
            for tally in self._of(state, record, _day(state, record), authority.grants):
                tally.input_tokens += used.input_tokens
                tally.cached_tokens += used.cached_tokens
                tally.output_tokens += used.output_tokens
                tally.cache_write_tokens += used.cache_write_tokens
                tally.usd += used.usd or 0
                tally.unpriced += used.usd is None

    def afresh(self, session: str | None) -> Tallies:
        """New tallies for counting from here on. They hold the open grants, with the wakes that are left."""
        carried = {
            id: replace(each, wakes=each.wakes and each.wakes - each.tally.wakes, tally=Tally())
            for id, each in self.grants.items()
            if not each.ended and session in (None, each.session)
        }
        return Tallies(grants=carried)

    def _of(self, state: State, record: Record, day: str, grants: tuple[str, ...]) -> list[Tally]:
        if day not in self.days:
            self.days[day] = Tally()
        root = state.sessions[record.session or ""].root
        if root not in self.sessions:
            self.sessions[root] = Tally()
        tallies = [self.days[day], self.sessions[root]]
        for id in grants:  # A plain loop: this runs for most events of a replay.
            if id in self.grants:
                tallies.append(self.grants[id].tally)
        return tallies


def _day(state: State, record: Record) -> str:
    return _local_date(record.time // _QUARTER, state.policy(record.node).time_zone)


@lru_cache(maxsize=16)
def _local_date(quarter: int, zone: str) -> str:
    return datetime.fromtimestamp(quarter * _QUARTER // SECOND, ZoneInfo(zone)).date().isoformat()


# Calls and replies are most of a log, so they skip the `match` in `enter`.
@on(GateDecided)
def _call_counted(state: State, record: Record, event: GateDecided) -> None:
    state.tallies.count_call(state, record, event)


@on(ModelReplied)
def _tokens_counted(state: State, record: Record, event: ModelReplied) -> None:
    state.tallies.count_tokens(state, record, event)


@on(WakeAdmitted, WakeRefused, WakeRefunded, NoticeDelivered, NoticeWithdrawn)
@on(GrantBound, GrantRevoked, GrantExpired, TriggerArmed)
def _counted(state: State, record: Record, event: Event) -> None:
    tallies = state.tallies
    if isinstance(event, GrantBound):
        for id in [id for id in tallies.grants if id not in state.grants][:-MAX_PAST_GRANTS]:
            del tallies.grants[id]
    tallies.enter(state, record)


@on(TurnStarted, WakeRefused)
def _oldest_day_dropped(state: State, record: Record, event: Event) -> None:
    days = state.tallies.days
    while len(days) > MAX_DAYS:
        del days[min(days)]


@on(SessionParked)
def _oldest_session_dropped(state: State, record: Record, event: SessionParked) -> None:
    sessions = state.tallies.sessions
    past = [id for id in sessions if id == record.session or id not in state.sessions]
    for id in past[:-MAX_PAST_GRANTS]:
        del sessions[id]
