"""Stopping unattended work at a limit, holding its reports, and letting it go on."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from msgspec.structs import replace

from commands.decide.agenda import Agenda
from commands.decide.authority import Message, authority_behind, effect_of, worst
from commands.decide.base import Decision, Fact, Rejected, Said, Unknown, root_named
from eventstore.events.limits import (
    LastStepGiven,
    LimitReached,
    ReportHeld,
    WorkContinued,
    WorkResumed,
)
from eventstore.events.sessions import Authority
from eventstore.events.wakes import NoticeDelivered
from projections.folds.attendance import unattended_from
from projections.folds.limits import Stop, Work
from projections.folds.sessions import Session
from projections.folds.state import State
from projections.language import _
from projections.queries.allowances import (
    circle,
    day_spent_until,
    limits_met,
    minutes_met,
    spent_grants,
    time_up_at,
)
from projections.queries.authority import live_grants
from projections.queries.crowding import is_crowded
from projections.queries.limits import resumable, stop_of, wound_down_at
from projections.queries.wakes import failing_until, host_present

CIRCLE_TOPIC = "going in circles"  # The topic under which a session is warned. Its value names the streak.


class OnStop(NamedTuple):
    said: Said
    session: str | None = None  # Its latest stop is meant. None if only one session has stopped work.
    position: int | None = None  # The position of one `limit.reached`.


def stop_work(state: State, session: Session, reached: LimitReached) -> Decision[None]:
    if stop_of(state, session, reached.authority) is None:
        yield Fact(reached, session.root, reached.authority.origin)


def check_step(
    state: State, session: Session, authority: Authority, now: int
) -> Decision[Literal["go", "last", "limit_reached"]]:
    """Whether an unattended agent may take a step. Of stopped work, only the root gets a last one."""
    # Many calls in one step can make a whole circle. The warning still comes first.
    found = circle(state, session, authority)
    unwarned = found.limit if found and session.told.get(CIRCLE_TOPIC) != str(found.began) else None
    met = (each for each in limits_met(state, session, authority, "step", now) if each.limit != unwarned)
    # The message that gives a turn a new authority is not in the log yet, so nothing can be tied to it.
    if authority.origin > state.position:
        return "limit_reached" if next(met, None) else "go"
    if reached := next(met, None):
        yield from stop_work(state, session, reached)
    if (stop := stop_of(state, session, authority)) is None:
        return "go"
    turn = state.limits.turns.get(session.id)
    if session.parent or stop.last_step_used or turn is None or turn.ending in ("replied", "defied"):
        return "limit_reached"
    yield Fact(LastStepGiven(authority.origin), session.id, stop.position)
    return "last"


def hold_reports(state: State, session: Session, messages: Sequence[Message]) -> Decision[None]:
    """Keep the reports and the goal's round of a refused step, which the host would throw away."""
    for message in messages:
        if effect_of(state, session, message).sender in ("job", "agent", "loop", "goal"):
            authority = authority_behind(state, session, message)
            held = ReportHeld(authority, message.source)
            yield Fact(held, session.root, authority.origin, {"text": message.text})


def watch_the_clock(state: State, mine: set[str], agenda: Agenda) -> Decision[None]:
    """Stop work whose minutes run out while it takes no step, and note when a turn may have to end."""
    for session in [state.sessions[id] for id in state.limits.turns if id in mine]:
        if not (session.turn and session.turn.opener and host_present(state, session)):
            continue
        if not agenda.reached(unattended_from(state, session)):
            continue
        time_up = time_up_at(state, session, session.authority)
        if (
            time_up is not None
            and agenda.reached(time_up)
            and (reached := minutes_met(state, session, session.authority, agenda.now))
        ):
            yield from stop_work(state, session, reached)
        agenda.note(wound_down_at(state, session))
    for root in mine.intersection(state.limits.work):
        if any(work.continued or work.held for work in state.limits.of_session(root)):
            agenda.note(failing_until(state, state.sessions[root]))


def continue_work(state: State, command: OnStop, now: int) -> Decision[str]:
    """Renew a stopped piece of work's allowance. Money is renewed only if money is what stopped it."""
    work, stop = _stop_meant(state, command)
    session, authority = state.sessions[work.session], work.authority
    if session.gone:
        raise Rejected(_("session: {id} was removed or archived, so it cannot go on.").format(id=session.id))
    if authority.grants and not live_grants(state, authority, now):
        raise Rejected(
            _("grant: {id} has ended. Run `/wake renew {id}` first.").format(id=authority.grants[0])
        )
    limit = stop.reached.limit
    spent = spent_grants(state, authority.grants) if limit == "usd" else []
    day = limit == "usd_per_day" and now < day_spent_until(state, session)
    heard = yield command.said.fact(session.id)._replace(cause=stop.position)
    yield Fact(WorkContinued(authority.origin, tuple(grant.id for grant in spent), day), session.id, heard)
    return session.id


def resume_work(state: State, session: Session, now: int) -> Decision[str | None]:
    """Issue the notice that lets continued or held work go on, if there is any."""
    for work in [] if is_crowded(state, session.id, now) else resumable(state, now, session.id):
        resumed = WorkResumed(state.next_id("n"), work.authority.origin)
        yield Fact(resumed, session.id, work.continued or work.held[0])
        return resumed.notice
    return None


def resumption(state: State, work: Work, notice: str, seq: int | None, now: int) -> NoticeDelivered:
    """The delivery of a notice that resumes work. The turn gets the authority that the work had."""
    session, authority = state.sessions[work.session], work.authority
    # The session may have read untrusted text since the work stopped.
    if session.authority.taint != "clean":
        authority = replace(authority, taint=worst(authority.taint, "exposed"))
    follow_ons = max(0, session.follow_ons.get(authority.origin, 0) - 1)
    if work.continued:
        terms = [grant.terms for grant in live_grants(state, authority, now)]
        usual = state.policy(session.node).grants.follow_on_turns
        follow_ons = max((each.follow_on_turns for each in terms), default=usual)
    return NoticeDelivered(notice, seq, authority, follow_ons)


def _stop_meant(state: State, command: OnStop) -> tuple[Work, Stop]:
    roots = [root_named(state, command.session).id] if command.session else list(state.limits.work)
    stops = [(work, work.stop) for root in roots for work in state.limits.of_session(root) if work.stop]
    stops = [(work, stop) for work, stop in stops if command.position in (None, stop.position)]
    stops = [(work, stop) for work, stop in stops if not stop.seen] or stops
    if not stops:
        raise Unknown(_("No such work is stopped at a limit. `wakeledger status` lists what is."))
    if len(sessions := sorted({work.session for work, _stop in stops})) > 1:
        raise Rejected(
            _("session: several have stopped work, so name one of these: {choices}.").format(
                choices=", ".join(sessions)
            )
        )
    return max(stops, key=lambda each: each[1].position)
