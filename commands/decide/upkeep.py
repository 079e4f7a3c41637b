"""What happens only because time passes: alarms fire, grants expire and idle sessions are parked.

Each node does this for its own sessions. Every comparison with the time goes through the agenda, which
is how the timer learns when to come back.
"""

from commands.decide.agenda import Agenda
from commands.decide.approvals import drop_approval
from commands.decide.base import Decision, Fact
from commands.decide.limits import watch_the_clock
from commands.decide.notices import withdraw
from commands.decide.outcomes import lose_orphaned_jobs
from commands.decide.wakes import review
from eventstore.events.base import DAY, HOUR, MINUTE
from eventstore.events.gate import ApprovalExpired
from eventstore.events.grants import GrantExpired
from eventstore.events.nodes import BridgeLeft
from eventstore.events.sessions import SessionParked
from eventstore.events.triggers import TriggerCancelled, TriggerFired
from projections.folds.state import State
from projections.folds.triggers import Trigger
from projections.language import _
from projections.queries.outcomes import has_news
from projections.queries.schedules import missed, next_due_time, schedule_of
from projections.queries.wakes import delays_of, wants_to_wake

PROPOSAL_LIFETIME = 7 * DAY
UNDELIVERED_LIFETIME = 7 * DAY
UNGRANTED_TRIGGER_LIFETIME = 30 * DAY
SILENT_BRIDGE_LIFETIME = DAY
IDLE_CHILD_LIFETIME = HOUR
IDLE_ROOT_LIFETIME = DAY
OPEN_TURN_LIFETIME = 14 * DAY  # Long, because the session's machine may only be asleep.
UNSEEN_LIFETIME = 14 * DAY
MAX_DUE_TIMES_PER_TICK = 200


def tick(state: State, node: str, now: int) -> Decision[Agenda]:
    """Do what is due, and answer with when something next will be.

    Expiry comes first, so that nothing is admitted on a grant whose time has passed.
    """
    agenda = Agenda(now)
    mine = {session.id for session in state.sessions.values() if session.node == node}
    yield from _expire(state, mine, agenda)
    yield from _tend_triggers(state, mine, agenda)
    yield from watch_the_clock(state, mine, agenda)
    yield from lose_orphaned_jobs(state, node)
    yield from _park(state, mine, agenda)
    for bridge in list(state.bridges.values()):
        if bridge.node == node and bridge.silent and agenda.reached(bridge.since + SILENT_BRIDGE_LIFETIME):
            yield Fact(BridgeLeft(bridge.id, silent=False))
    return agenda


def _tend_triggers(state: State, mine: set[str], agenda: Agenda) -> Decision[None]:
    counted = 0
    for trigger in [each for each in state.triggers.values() if each.session in mine]:
        if counted >= MAX_DUE_TIMES_PER_TICK:
            agenda.unfinished = True
            return
        try:
            if fired := _firing(trigger, agenda):
                counted += fired.count
                yield Fact(fired, trigger.session, trigger.position)
            yield from review(state, trigger, agenda.now)
            _note_holds(state, trigger, agenda)
        except Exception as error:  # noqa: BLE001 - status names the trigger, and the others go on
            problem = _("Trigger {id} cannot fire ({error!r}). Cancel it, and set it again.")
            agenda.failures.append(problem.format(id=trigger.id, error=error))


def _firing(trigger: Trigger, agenda: Agenda) -> TriggerFired | None:
    schedule, due = schedule_of(trigger.armed.spec), trigger.due
    if not (schedule and trigger.active and due is not None and agenda.reached(due)):
        return None
    count, latest = missed(schedule, due, agenda.now)
    following = next_due_time(schedule, agenda.now)
    agenda.note(following)
    return TriggerFired(trigger.id, latest, count, following, last=following is None)


def _note_holds(state: State, trigger: Trigger, agenda: Agenda) -> None:
    """Note when time alone could change whether a trigger's waiting fires may wake their session."""
    if not (trigger.waiting and wants_to_wake(trigger)):
        return
    for until in delays_of(state, trigger, agenda.now).values():
        agenda.note(until)
    if trigger.armed.grace is not None:
        agenda.note(trigger.waiting.due + trigger.armed.grace + 1)
    if state.grants[trigger.grant].terms.quiet:
        agenda.note(agenda.now - agenda.now % MINUTE + MINUTE)  # Quiet hours begin on a whole minute.


def _expire(state: State, mine: set[str], agenda: Agenda) -> Decision[None]:
    for grant in [each for each in state.grants.values() if each.session in mine]:
        if not grant.ended and agenda.reached(grant.terms.expires):
            yield Fact(GrantExpired(grant.id), grant.session, grant.position)
    for proposal in [each for each in state.proposals.values() if each.session in mine]:
        if agenda.reached(min(proposal.terms.expires, proposal.time + PROPOSAL_LIFETIME)):
            yield Fact(GrantExpired(proposal.id), proposal.session, proposal.position)
    for approval in [each for each in state.approvals.values() if each.session in mine]:
        if agenda.reached(approval.expires):
            yield from drop_approval(state, approval, approval.position)
        # The next prompt may be about the denial, so it lapses only when that prompt's turn is over.
        elif approval.passed_over and not (approval.approved or state.sessions[approval.session].turn):
            yield Fact(ApprovalExpired(approval.id, lapsed=True), approval.session, approval.position)
    for notice in [each for each in state.notices.values() if each.session in mine]:
        if notice.stage == "queued" and agenda.reached(notice.time + UNDELIVERED_LIFETIME):
            yield withdraw(notice, "undeliverable")
    for trigger in [each for each in state.triggers.values() if each.session in mine]:
        grant = state.grants[trigger.grant]
        # A wake that failed at every attempt stays a problem in `status` until a human has seen it.
        never_came = trigger.waiting and trigger.session in state.backoffs.refunded
        if grant.ended and not never_came and agenda.reached(grant.ended_at + UNGRANTED_TRIGGER_LIFETIME):
            yield Fact(TriggerCancelled(trigger.id, "service"), trigger.session, trigger.position)


def _park(state: State, mine: set[str], agenda: Agenda) -> Decision[None]:
    needed = {
        *(session.parent for session in state.sessions.values()),
        *(grant.session for grant in state.grants.values() if not grant.ended),
        *(proposal.session for proposal in state.proposals.values()),
        *(trigger.session for trigger in state.triggers.values()),
        *(
            work.session
            for pieces in state.limits.work.values()
            for work in pieces.values()
            if (work.stop or work.held or work.continued)
            and not agenda.reached(state.sessions[work.session].active_at + UNSEEN_LIFETIME)
        ),
        *(approval.session for approval in state.approvals.values()),
        *(
            n.session
            for n in state.notices.values()
            if n.stage == "queued" or not agenda.reached(n.time + UNSEEN_LIFETIME)
        ),
    }
    for id in sorted(mine - needed):
        session = state.sessions[id]
        idle = IDLE_CHILD_LIFETIME if session.parent else IDLE_ROOT_LIFETIME
        if has_news(state, id) or state.outcomes.jobs.get(id):
            idle = UNSEEN_LIFETIME
        if agenda.reached(session.active_at + (OPEN_TURN_LIFETIME if session.turn else idle)):
            yield Fact(SessionParked(session.dormant()), id)
