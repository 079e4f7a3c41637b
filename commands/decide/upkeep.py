"""What happens only because time passes: alarms fire, grants expire and idle sessions are parked.

Each node does this for its own sessions.
"""

from commands.decide.approvals import drop_approval
from commands.decide.base import Decision, Fact
from commands.decide.notices import withdraw
from commands.decide.wakes import review
from eventstore.events.base import DAY, HOUR
from eventstore.events.grants import GrantExpired
from eventstore.events.nodes import BridgeLeft
from eventstore.events.sessions import SessionParked
from eventstore.events.triggers import TriggerCancelled, TriggerFired
from projections.folds.state import State
from projections.queries.schedules import missed, next_due_time, schedule_of

PROPOSAL_LIFETIME = 7 * DAY
UNDELIVERED_LIFETIME = 7 * DAY
UNGRANTED_TRIGGER_LIFETIME = 30 * DAY
SILENT_BRIDGE_LIFETIME = DAY
IDLE_CHILD_LIFETIME = HOUR
IDLE_ROOT_LIFETIME = DAY
OPEN_TURN_LIFETIME = 14 * DAY  # Long, because the session's machine may only be asleep.
UNSEEN_LIFETIME = 14 * DAY


def tick(state: State, node: str, now: int) -> Decision[None]:
    """Do all that is due.

    Expiry comes first, so that nothing is admitted on a grant whose time has passed.
    """
    mine = {session.id for session in state.sessions.values() if session.node == node}
    yield from _expire(state, mine, now)
    for trigger in [each for each in state.triggers.values() if each.session in mine]:
        schedule, due = schedule_of(trigger.armed.spec), trigger.due
        if trigger.active and due is not None and due <= now and schedule:
            count, latest = missed(schedule, due, now)
            following = next_due_time(schedule, now)
            fired = TriggerFired(trigger.id, latest, count, following, last=following is None)
            yield Fact(fired, trigger.session, trigger.position)
        yield from review(state, trigger, now)
    yield from _park(state, mine, now)
    for bridge in list(state.bridges.values()):
        if bridge.node == node and bridge.silent and now > bridge.since + SILENT_BRIDGE_LIFETIME:
            yield Fact(BridgeLeft(bridge.id, silent=False))


def _expire(state: State, mine: set[str], now: int) -> Decision[None]:
    for grant in [each for each in state.grants.values() if each.session in mine]:
        if not grant.ended and now >= grant.terms.expires:
            yield Fact(GrantExpired(grant.id), grant.session, grant.position)
    for proposal in [each for each in state.proposals.values() if each.session in mine]:
        if now >= min(proposal.terms.expires, proposal.time + PROPOSAL_LIFETIME):
            yield Fact(GrantExpired(proposal.id), proposal.session, proposal.position)
    for approval in [each for each in state.approvals.values() if each.session in mine]:
        if now >= approval.expires:
            yield from drop_approval(state, approval, approval.position)
    for notice in [each for each in state.notices.values() if each.session in mine]:
        if notice.stage == "queued" and now >= notice.time + UNDELIVERED_LIFETIME:
            yield withdraw(notice, "undeliverable")
    for trigger in [each for each in state.triggers.values() if each.session in mine]:
        grant = state.grants[trigger.grant]
        if grant.ended and now >= grant.ended_at + UNGRANTED_TRIGGER_LIFETIME:
            yield Fact(TriggerCancelled(trigger.id, "service"), trigger.session, trigger.position)


def _park(state: State, mine: set[str], now: int) -> Decision[None]:
    needed = {
        *(session.parent for session in state.sessions.values()),
        *(grant.session for grant in state.grants.values() if not grant.ended),
        *(proposal.session for proposal in state.proposals.values()),
        *(trigger.session for trigger in state.triggers.values()),
        *(approval.session for approval in state.approvals.values()),
        *(n.session for n in state.notices.values() if n.stage == "queued" or now < n.time + UNSEEN_LIFETIME),
    }
    for id in sorted(mine - needed):
        session = state.sessions[id]
        idle = IDLE_CHILD_LIFETIME if session.parent else IDLE_ROOT_LIFETIME
        if now >= session.active_at + (OPEN_TURN_LIFETIME if session.turn else idle):
            yield Fact(SessionParked(session.dormant()), id)
