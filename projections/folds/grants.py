"""Grants and what has been spent of them, and proposals that wait for a human."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from msgspec import Struct
from msgspec.structs import replace

from eventstore.events.base import DAY
from eventstore.events.gate import GateDecided
from eventstore.events.grants import (
    Basis,
    GrantBound,
    GrantExpired,
    GrantExtended,
    GrantProposed,
    GrantRevoked,
    Terms,
)
from eventstore.events.sessions import SessionOpened, SessionParked, SessionResumed
from eventstore.events.triggers import TriggerArmed
from eventstore.records import Record
from projections.folds.bounds import MAX_ENDED_PER_SESSION, MAX_PARKED_GRANTS
from projections.folds.registry import on

if TYPE_CHECKING:
    from projections.folds.state import State


class Proposal(Struct):
    id: str
    session: str
    position: int
    time: int
    terms: Terms
    arms: TriggerArmed | None


class Grant(Struct):
    id: str
    session: str
    position: int
    time: int
    message_id: str
    basis: Basis
    terms: Terms
    # A renewal gives `full_span` and `full_wakes`. After a move or late confirmation, `terms` has less.
    full_span: int
    full_wakes: int | None
    tools_from: tuple[str, ...] = ()
    spent: int = 0
    wake_times: list[int] = []  # The times of the latest wake and of those in the 24 hours before it.
    replies: int = 0
    usd: float = 0.0  # Spent since it was bound, or since a human last renewed its money.
    ended: Literal["revoked", "expired"] | None = None
    ended_at: int = 0
    successor: str | None = None

    @property
    def wakes_left(self) -> int | None:
        return None if self.terms.wakes is None else self.terms.wakes - self.spent

    def live(self, now: int) -> bool:
        return self.ended is None and now < self.terms.expires


def charge(state: State, record: Record, grants: tuple[str, ...]) -> None:
    for id in grants:
        state.grants[id].spent += 1
    for times in _wake_times(state, record, grants):
        times.append(record.time)
        while times[0] <= record.time - DAY:
            del times[0]


def refund(state: State, record: Record, grants: tuple[str, ...], charged_at: int) -> None:
    known = tuple(id for id in grants if id in state.grants)
    for id in known:
        state.grants[id].spent -= 1
    for times in _wake_times(state, record, known):
        if charged_at in times:
            times.remove(charged_at)


def _wake_times(state: State, record: Record, grants: tuple[str, ...]) -> list[list[int]]:
    node = state.nodes[state.session_of(record).node]
    return [node.wake_times, *(state.grants[id].wake_times for id in grants)]


@on(GrantProposed)
def _proposed(state: State, record: Record, event: GrantProposed) -> None:
    state.take_id(event.grant)
    if event.arms:
        state.take_id(event.arms.trigger)
    state.proposals[event.grant] = Proposal(
        event.grant, record.session or "", record.position, record.time, event.terms, event.arms
    )


@on(GrantBound)
def _bound(state: State, record: Record, event: GrantBound) -> None:
    state.take_id(event.grant)
    proposal = state.proposals.pop(event.grant, None)
    grant = state.grants[event.grant] = Grant(
        event.grant,
        record.session or "",
        record.position,
        record.time,
        event.message_id,
        event.basis,
        event.terms,
        event.terms.expires - (proposal or record).time,
        event.terms.wakes,
        event.tools_from,
    )
    if replaced := state.grants.get(event.replaces or ""):
        replaced.successor = event.grant
        if replaced.terms.expires == event.terms.expires:  # A move keeps the expiry, and a renewal does not.
            grant.full_span, grant.full_wakes = replaced.full_span, replaced.full_wakes
            grant.usd = replaced.usd if replaced.session != grant.session else 0.0


@on(GrantExtended)
def _extended(state: State, record: Record, event: GrantExtended) -> None:
    grant = state.grants[event.grant]
    grant.terms = replace(grant.terms, expires=event.expires)


@on(GrantRevoked, GrantExpired)
def _ended(state: State, record: Record, event: GrantRevoked | GrantExpired) -> None:
    if state.proposals.pop(event.grant, None):
        return
    grant = state.grants[event.grant]
    grant.ended = "revoked" if isinstance(event, GrantRevoked) else "expired"
    grant.ended_at = record.time
    in_use = {grant.id, *(trigger.grant for trigger in state.triggers.values())}
    ended = [
        other.id
        for other in state.grants.values()
        if other.session == grant.session and other.ended and other.id not in in_use
    ]
    for id in ended[:-MAX_ENDED_PER_SESSION]:
        del state.grants[id]


@on(GateDecided)
def _replied(state: State, record: Record, event: GateDecided) -> None:
    if event.reply_under:
        state.grants[event.reply_under].replies += 1


@on(SessionParked)
def _parked(state: State, record: Record, event: SessionParked) -> None:
    for id in [id for id, grant in state.grants.items() if grant.session == record.session]:
        grant = state.grants.pop(id)
        if grant.terms.standing and grant.ended == "expired" and not grant.successor:
            state.parked_grants[id] = grant
    for id in list(state.parked_grants)[:-MAX_PARKED_GRANTS]:
        del state.parked_grants[id]


@on(SessionResumed, SessionOpened)
def _unparked(state: State, record: Record, event: SessionResumed | SessionOpened) -> None:
    """A session that is opened anew only shares its id with the parked one, and gets none of its grants."""
    for id in [id for id, grant in state.parked_grants.items() if grant.session == record.session]:
        grant = state.parked_grants.pop(id)
        if isinstance(event, SessionResumed):
            state.grants[id] = grant
