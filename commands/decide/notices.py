"""How a notice ends: it is withdrawn, acknowledged, refunded, or followed up after a crash."""

from collections.abc import Mapping
from typing import NamedTuple

from commands.decide.base import Decision, Fact, Rejected, Said, Unknown
from eventstore.events.outcomes import TurnsSeen
from eventstore.events.sessions import TurnEnded
from eventstore.events.wakes import (
    NoticeAcknowledged,
    NoticeRepeated,
    NoticeWithdrawn,
    WakeRefunded,
    Withdrawal,
)
from projections.folds.notices import Notice
from projections.folds.sessions import Session, Turn
from projections.folds.state import State
from projections.language import _
from projections.queries.allowances import day_spent_until, spent_grants
from projections.queries.authority import as_renewed
from projections.queries.outcomes import has_news
from projections.queries.wakes import grant_ended, is_paused

MAX_BOUNCES = 5


class Acknowledge(NamedTuple):
    said: Said
    notice: str | None = None  # None for every notice whose turn has ended.
    session: str | None = None  # With no notice named, acknowledge only this session's.


def objection(state: State, notice: Notice, now: int) -> Withdrawal | None:
    """Why a notice that was admitted must now be withdrawn. None if it may still enter its turn."""
    for id in notice.grants:
        # A withdrawn wake is admitted again under the renewed grant. A withdrawn follow-up would be lost,
        # so it is checked against the renewed grant here.
        grant = next(as_renewed(state, [id]), None) if notice.kind == "follow_up" else state.grants.get(id)
        if ended := grant_ended(grant, now):
            return ended
    if is_paused(state, state.sessions[notice.session]):
        return "paused"
    if notice.kind == "wake" and spent_grants(state, notice.grants):
        return "usd_spent"
    if notice.kind == "wake" and now < day_spent_until(state, state.sessions[notice.session]):
        return "day_spent"
    if notice.bounces >= MAX_BOUNCES:
        return "undeliverable"
    for part in notice.parts if notice.kind == "wake" else ():
        trigger = state.triggers.get(part.activity.trigger)
        if trigger is None or (trigger.session, trigger.armed.spec) != (notice.session, part.armed.spec):
            return "trigger_changed"
        if part.armed.grace is not None and now > part.activity.due + part.armed.grace:
            return "too_late"
    return None


def withdraw(notice: Notice, reason: Withdrawal) -> Fact:
    return Fact(NoticeWithdrawn(notice.id, reason), notice.session, notice.position)


def withdraw_queued(state: State, session: str, reason: Withdrawal) -> Decision[None]:
    for notice in list(state.notices.values()):
        if notice.session == session and notice.stage == "queued":
            yield withdraw(notice, reason)


def close_turn(state: State, session: Session, ended: TurnEnded, text: Mapping[str, str]) -> Decision[None]:
    """End a session's turn, and settle the notices that were in it or waiting for it."""
    open_notices = [n for n in state.notices.values() if n.session == session.id and n.stage != "finished"]
    cause = session.authority.origin if session.turn and session.turn.opener else None
    failed_untouched = _failed_untouched(session.turn, ended)
    position = yield Fact(ended, session.id, cause, text)
    for notice in open_notices:
        if notice.stage == "queued":
            if notice.kind == "attached":
                yield withdraw(notice, "turn_ended")
        elif ended.outcome == "completed" and not notice.acknowledged:
            yield Fact(NoticeAcknowledged(notice.id, "agent"), session.id, notice.delivered)
        elif failed_untouched and notice.kind == "wake":
            yield Fact(WakeRefunded(notice.id, notice.grants, notice.time), session.id, position)
        elif ended.outcome == "interrupted" and notice.kind == "wake":
            yield Fact(NoticeRepeated(state.next_id("n"), notice.id), session.id, position)


def _failed_untouched(turn: Turn | None, ended: TurnEnded) -> bool:
    """Whether a woken turn failed before it called any tool, so that trying again repeats nothing."""
    return ended.outcome == "error" and turn is not None and turn.opener == "notice" and not turn.called


def acknowledge(state: State, command: Acknowledge, now: int) -> Decision[list[str]]:
    """Answer with the ids of the notices, and of the sessions whose news came without one."""
    sessions = []
    if command.notice is None:
        sessions = [id for id in state.sessions if command.session in (None, id) and has_news(state, id)]
        mine = (notice for notice in state.notices.values() if command.session in (None, notice.session))
        notices = [notice for notice in mine if notice.stage == "finished"]
    elif (named := state.notices.get(command.notice)) is None:
        raise Unknown(
            _("notice: no notice {id} waits to be seen. `wakeledger status` lists them.").format(
                id=command.notice
            )
        )
    elif named.stage != "finished":
        raise Rejected(_("notice: the turn of {id} has not ended yet. Try again later.").format(id=named.id))
    else:
        notices = [named]
    if notices or sessions:
        heard = yield command.said.fact(command.session)
        for notice in notices:
            yield Fact(NoticeAcknowledged(notice.id, "human"), notice.session, heard)
        for id in sessions:
            yield Fact(TurnsSeen(), id, heard)
    woken = {notice.session for notice in notices}
    return [*(notice.id for notice in notices), *(id for id in sessions if id not in woken)]
