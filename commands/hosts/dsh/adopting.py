"""Bringing alarms and rooms over from DSH. They come as proposals, since no record says who allowed them."""

from commands.decide.base import Decision, Rejected, Said
from commands.decide.grants import Propose, propose
from commands.decide.schedules import budget_for, cron_schedule, rule_schedule
from commands.decide.sessions import Open, open_session
from commands.feature import Action, Done, Feature, SessionExtras
from commands.hosts.dsh.leftovers import Adoption, HostAlarm
from commands.hosts.dsh.presets import HOST_TOOLS
from commands.runtime import Runtime
from commands.triggers.rooms.controls import request_room
from eventstore.events.base import DAY, HOUR, SECOND
from eventstore.events.grants import Terms
from eventstore.events.sessions import SessionOpened
from eventstore.events.triggers import At, Every, Schedule, TriggerArmed
from projections.folds.state import State
from projections.language import _
from projections.queries.schedules import next_due_time, to_instant
from projections.views.service.status import proposal_status


def feature(runtime: Runtime) -> Feature:
    async def adopt(said: Said, request: Adoption) -> Done:
        await runtime.recall(request.session)
        if request.session not in runtime.state.sessions:
            opened = SessionOpened(request.host, request.created, request.next_seq, preset=request.preset)
            await runtime.submit(open_session, Open(runtime.node, request.session, opened, request.cwd))
        if request.alarm:
            id = await runtime.submit(_propose_alarm, (request.session, request.alarm), said.message_id)
        elif watch := request.watch:
            armed = await request_room(runtime, request.session, watch.room, watch.mode, said.message_id)
            if not armed.proposed:
                return Done(_("Armed {trigger} under the standing grant {grant}.").format(**armed._asdict()))
            id = armed.grant
        else:
            raise Rejected(_("Give one of alarm and watch."))
        shown = proposal_status(runtime.log, runtime.state, runtime.state.proposals[id])
        return Done(f"{id}  {shown.purpose} ({shown.terms})", [id])

    return Feature(
        actions=[Action("adopt", Adoption, adopt)],
        extras=lambda session: SessionExtras(only=HOST_TOOLS.get(session.preset or "")),
    )


def _propose_alarm(state: State, wanted: tuple[str, HostAlarm], now: int) -> Decision[str]:
    session, alarm = wanted
    policy = state.policy(state.sessions[session].node)
    schedule = _schedule(alarm, now)
    # One that DSH still owes comes as soon as it is confirmed.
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
    text = {"note": alarm.prompt, "title": alarm.title}
    return (yield from propose(state, Propose(session, terms, text, armed), now))


def _schedule(alarm: HostAlarm, now: int) -> Schedule:
    first, clock = to_instant(alarm.scheduled_at), alarm.time_of_day
    match alarm.kind:
        case "after" | "at":
            return At(first)
        case "every":
            return Every(alarm.every_seconds * SECOND, first - alarm.every_seconds * SECOND)
        case "daily" | "weekly":
            days = ",".join(map(str, alarm.weekdays)) or "*"
            return cron_schedule(f"{clock.minute} {clock.hour} * * {days}", alarm.time_zone, now)
        case "cron":
            return cron_schedule(alarm.expression, alarm.time_zone, now)
        case "rrule":
            return rule_schedule(alarm.rrule, alarm.time_zone, now)
