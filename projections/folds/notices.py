"""Notices, from when one is issued until a human has seen its outcome."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from msgspec import Struct
from msgspec.structs import replace

from eventstore.events.sessions import (
    MessageSeen,
    SessionGone,
    SessionParked,
    Taint,
    TurnEnded,
    TurnRejected,
)
from eventstore.events.triggers import TriggerArmed
from eventstore.events.wakes import (
    Activity,
    NoticeAcknowledged,
    NoticeAttached,
    NoticeDelivered,
    NoticeRepeated,
    NoticeWithdrawn,
    Reason,
    WakeAdmitted,
    WakeRefunded,
)
from eventstore.records import Record
from projections.folds.bounds import MAX_UNSEEN_PER_SESSION
from projections.folds.grants import charge, refund
from projections.folds.registry import on
from projections.folds.triggers import Trigger

if TYPE_CHECKING:
    from projections.folds.state import State


class Part(Struct, frozen=True):
    """One trigger's share of a notice, with the trigger as it was when the notice was issued."""

    activity: Activity
    armed: TriggerArmed
    refused: tuple[Reason, ...]


class Notice(Struct):
    id: str
    session: str
    position: int
    time: int
    kind: Literal["wake", "attached", "follow_up"]
    parts: tuple[Part, ...]
    grants: tuple[str, ...]
    taint: Taint
    stage: Literal["queued", "delivered", "finished"] = "queued"
    delivered: int | None = None  # The position of its `notice.delivered`.
    outcome: str | None = None  # How its turn ended.
    acknowledged: bool = False  # The agent completed the notice's turn.
    bounces: int = 0  # How many turns something other than wakeledger blocked while the notice was queued.
    spent: tuple[Trigger, ...] = ()  # Triggers that ended with this notice, in case its wake is refunded.


def _take(state: State, activities: tuple[Activity, ...]) -> tuple[Part, ...]:
    parts = []
    for activity in activities:
        trigger = state.triggers[activity.trigger]
        parts.append(Part(activity, trigger.armed, trigger.refused))
        trigger.waiting, trigger.refused = None, ()
    return tuple(parts)


def _of_session(state: State, record: Record) -> list[Notice]:
    return [notice for notice in state.notices.values() if notice.session == record.session]


@on(WakeAdmitted, NoticeAttached)
def _issued(state: State, record: Record, event: WakeAdmitted | NoticeAttached) -> None:
    grants = event.grants if isinstance(event, WakeAdmitted) else ()
    if grants:
        charge(state, record, grants)
    state.take_id(event.notice)
    state.notices[event.notice] = Notice(
        event.notice,
        record.session or "",
        record.position,
        record.time,
        "wake" if grants else "attached",
        _take(state, event.activity),
        grants,
        event.taint,
    )


@on(NoticeRepeated)
def _repeated(state: State, record: Record, event: NoticeRepeated) -> None:
    state.take_id(event.notice)
    state.notices[event.notice] = replace(
        state.notices[event.of],
        id=event.notice,
        position=record.position,
        time=record.time,
        kind="follow_up",
        stage="queued",
        delivered=None,
        outcome=None,
        spent=(),
    )


@on(NoticeDelivered)
def _delivered(state: State, record: Record, event: NoticeDelivered) -> None:
    if (notice := state.notices.get(event.notice)) is None:
        return
    notice.stage, notice.delivered = "delivered", record.position
    for part in notice.parts:
        trigger = state.triggers.get(part.activity.trigger)
        if trigger and trigger.spent and not trigger.waiting:
            notice.spent += (state.triggers.pop(trigger.id),)


@on(NoticeWithdrawn)
def _withdrawn(state: State, record: Record, event: NoticeWithdrawn) -> None:
    notice = state.notices.pop(event.notice)
    if notice.kind != "follow_up":
        _give_back(state, record, notice)


@on(WakeRefunded)
def _refunded(state: State, record: Record, event: WakeRefunded) -> None:
    notice = state.notices.pop(event.notice)
    state.triggers.update((each.id, each) for each in notice.spent if each.grant in state.grants)
    _give_back(state, record, notice)


def _give_back(state: State, record: Record, notice: Notice) -> None:
    """Refund a notice's wake, and let its fires wait again."""
    if notice.grants:
        refund(state, record, notice.grants, notice.time)
    for part in notice.parts:
        trigger = state.triggers.get(part.activity.trigger)
        if trigger and trigger.armed.spec == part.armed.spec:
            trigger.wait(part.activity)
            trigger.refused = trigger.refused or part.refused


@on(TurnRejected)
def _rejected(state: State, record: Record, event: TurnRejected) -> None:
    # A turn that wakeledger rejects also ends as blocked. Starting at -1 keeps that turn from counting.
    for notice in _of_session(state, record):
        notice.bounces = -1


@on(TurnEnded, SessionGone)
def _turn_over(state: State, record: Record, event: TurnEnded | SessionGone) -> None:
    outcome = event.outcome if isinstance(event, TurnEnded) else "interrupted"
    notices = _of_session(state, record)
    for notice in notices:
        if notice.stage == "delivered":
            notice.stage, notice.outcome = "finished", outcome
        elif notice.stage == "queued" and outcome == "blocked":
            notice.bounces += 1
    finished = [notice for notice in notices if notice.stage == "finished"]
    for notice in finished[:-MAX_UNSEEN_PER_SESSION]:
        del state.notices[notice.id]


@on(NoticeAcknowledged)
def _acknowledged(state: State, record: Record, event: NoticeAcknowledged) -> None:
    notice = state.notices[event.notice]
    notice.acknowledged = True
    if notice.stage == "finished" and (event.by == "human" or notice.kind == "attached"):
        del state.notices[event.notice]


@on(MessageSeen)
def _seen(state: State, record: Record, event: MessageSeen) -> None:
    """A human who writes in a session has seen its finished turns, so drop their notices."""
    if (event.sender, event.channel) == ("human", "prompt"):
        for notice in _of_session(state, record):
            if notice.stage == "finished":
                del state.notices[notice.id]


@on(SessionParked)
def _parked(state: State, record: Record, event: SessionParked) -> None:
    """Drop all of a parked session's notices, even one whose turn never ended because its host died."""
    for notice in _of_session(state, record):
        del state.notices[notice.id]
