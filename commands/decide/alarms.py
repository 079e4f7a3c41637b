"""What a human does to alarms without the model: adding one, changing one, and running one now."""

from collections.abc import Mapping
from typing import NamedTuple

from msgspec.structs import replace

from commands.decide.base import Decision, Fact, Rejected, Said, root_named
from commands.decide.grants import Give, give
from commands.decide.triggers import Armed, check_room_for_trigger, release, trigger_named
from eventstore.events.base import HOUR
from eventstore.events.grants import Terms
from eventstore.events.triggers import At, Schedule, TriggerArmed, TriggerFired
from projections.folds.state import State
from projections.folds.triggers import Trigger
from projections.language import _


class AddAlarm(NamedTuple):
    said: Said
    session: str
    schedule: Schedule
    due: int
    grace: int | None
    text: Mapping[str, str]
    terms: Terms


class ChangeAlarm(NamedTuple):
    said: Said
    trigger: str
    schedule: Schedule
    due: int
    grace: int | None
    text: Mapping[str, str]
    reworded: bool  # The human wrote the note, so nothing untrusted is left in it.
    terms: Terms | None  # For a new grant. None keeps the one that the alarm has.


class RunAlarm(NamedTuple):
    said: Said
    trigger: str
    session: str | None


def add_alarm(state: State, command: AddAlarm, now: int) -> Decision[Armed]:
    session = root_named(state, command.session).id
    check_room_for_trigger(state, session)
    grant = yield from give(state, Give(command.said, session, command.terms), now)
    id = state.next_id("t")
    armed = TriggerArmed(id, grant, command.schedule, state.position + 1, command.due, command.grace)
    yield Fact(armed, session, state.grants[grant].position, command.text)
    return Armed(id, grant)


def change_alarm(state: State, command: ChangeAlarm, now: int) -> Decision[Armed]:
    old, schedule = alarm_named(state, command.trigger, None)
    if command.terms:
        grant = yield from give(state, Give(command.said, old.session, command.terms), now)
        cause = state.grants[grant].position
    else:
        yield command.said.fact(old.session)
        grant, cause = old.grant, state.grants[old.grant].position
    armed = replace(
        old.armed,
        grant=grant,
        spec=command.schedule,
        words=state.position + 1,
        due=old.due if schedule == command.schedule and not old.suspended else command.due,
        grace=command.grace,
        taint="clean" if command.reworded else old.armed.taint,
    )
    position = yield Fact(armed, old.session, cause, command.text)
    # Revoking a grant would stop the work that runs under it.
    if not any(old.grant in session.authority.grants for session in state.sessions.values()):
        yield from release(state, old.grant, position)
    return Armed(old.id, grant)


def run_alarm(state: State, command: RunAlarm, now: int) -> Decision[Armed]:
    """Fire a one-time copy of an alarm, under a grant for one wake with the same tools and limits.

    The alarm's own budget is cut to fit its schedule, so a wake taken from that would be missed later.
    """
    alarm, _schedule = alarm_named(state, command.trigger, command.session)
    for other in state.triggers.values():
        same = (other.session, other.armed.words) == (alarm.session, alarm.armed.words)
        if same and other.id != alarm.id and other.waiting and not other.suspended:
            raise Rejected(_("A run of {id} is waiting already, as {run}.").format(id=alarm.id, run=other.id))
    check_room_for_trigger(state, alarm.session)
    late = state.policy(state.sessions[alarm.session].node).reminders.late_hours * HOUR
    terms = replace(
        state.grants[alarm.grant].terms,
        expires=now + late,
        wakes=1,
        wakes_per_day=None,
        min_interval=0,
        quiet=None,
        standing=False,
    )
    grant = yield from give(state, Give(command.said, alarm.session, terms), now)
    copy = TriggerArmed(state.next_id("t"), grant, At(now), alarm.armed.words, now, taint=alarm.armed.taint)
    armed = yield Fact(copy, alarm.session, state.grants[grant].position)
    yield Fact(TriggerFired(copy.trigger, now, last=True), alarm.session, armed)
    return Armed(copy.trigger, grant)


def alarm_named(state: State, id: str, session: str | None) -> tuple[Trigger, Schedule]:
    trigger = trigger_named(state, id, session)
    if not isinstance(schedule := trigger.armed.spec, Schedule):
        raise Rejected(_("id: {id} is not an alarm, so it can only be cancelled.").format(id=id))
    return trigger, schedule
