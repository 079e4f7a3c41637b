"""Taking over an alarm from a host's own scheduler. No record says who allowed it, so it is only proposed."""

from collections.abc import Mapping
from typing import NamedTuple

from commands.decide.base import Decision, session_named
from commands.decide.grants import Propose, propose
from commands.decide.schedules import budget_for
from eventstore.events.base import DAY, HOUR
from eventstore.events.grants import Terms
from eventstore.events.triggers import Schedule, TriggerArmed
from projections.folds.state import State
from projections.queries.schedules import next_due_time


class AdoptAlarm(NamedTuple):
    session: str
    schedule: Schedule
    text: Mapping[str, str]


def adopt_alarm(state: State, command: AdoptAlarm, now: int) -> Decision[str]:
    session, schedule, text = command
    policy = state.policy(session_named(state, session).node)
    # An alarm that is overdue in the host's scheduler fires as soon as it is confirmed.
    due = next_due_time(schedule, now) or now
    once = next_due_time(schedule, due) is None
    expires = due + (policy.reminders.late_hours * HOUR if once else policy.grants.days * DAY)
    budget = budget_for(schedule, now, expires)
    terms = Terms(
        expires=expires,
        wakes=1 if once else budget.wakes,
        wakes_per_day=budget.wakes_per_day,
        follow_on_turns=policy.grants.follow_on_turns,
        tools=policy.reminders.tools,
    )
    armed = TriggerArmed(state.next_id("t"), grant="", spec=schedule, words=0, due=due)
    return (yield from propose(state, Propose(session, terms, text, armed), now))
