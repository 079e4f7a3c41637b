"""The `adopt` action, which brings an alarm or a watched room over from DSH as a proposal."""

from commands.decide.adopting import AdoptAlarm, adopt_alarm
from commands.decide.base import Rejected, Said
from commands.decide.schedules import cron_schedule, rule_schedule
from commands.decide.sessions import Open, open_session
from commands.feature import Action, Done, Feature, SessionExtras
from commands.hosts.dsh.leftovers import Adoption, HostAlarm
from commands.hosts.dsh.presets import HOST_TOOLS
from commands.runtime import Runtime
from commands.triggers.rooms.controls import request_room
from eventstore.events.base import SECOND
from eventstore.events.sessions import SessionOpened
from eventstore.events.triggers import At, Every, Schedule
from projections.language import _
from projections.queries.schedules import to_instant
from projections.views.service.status import proposal_status


def feature(runtime: Runtime) -> Feature:
    async def adopt(said: Said, request: Adoption) -> Done:
        await runtime.recall(request.session)
        if request.session not in runtime.state.sessions:
            opened = SessionOpened(request.host, request.created, request.next_seq, preset=request.preset)
            await runtime.submit(open_session, Open(runtime.node, request.session, opened, request.cwd))
        if alarm := request.alarm:
            text = {"note": alarm.prompt, "title": alarm.title}
            command = AdoptAlarm(request.session, _schedule(alarm, runtime.now()), text)
            id = await runtime.submit(adopt_alarm, command, said.key)
        elif watch := request.watch:
            armed = await request_room(runtime, request.session, watch.room, watch.mode, said.key)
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
