"""The model's tools for alarms. The model reads the docstrings and descriptions of the argument structs."""

import asyncio
from itertools import islice, pairwise
from typing import Annotated, Any

from msgspec import Meta, Struct
from msgspec.structs import replace

from commands.decide.base import Rejected
from commands.decide.schedules import at_schedule, budget_for, cron_schedule, rule_schedule, zone_named
from commands.decide.triggers import Arm, Cancel, arm, cancel, trigger_named
from commands.feature import Invocation, Result, Tool
from commands.grants.terms import Days, Note, Tools, Wakes, WantedLimits, Zone, named_limits
from commands.runtime import Runtime
from commands.triggers.alarms.repeats import repeated, same_rhythm
from commands.triggers.granted import armed_result
from eventstore.events.base import DAY, HOUR, SECOND
from eventstore.events.grants import Terms
from eventstore.events.triggers import At, Cron, Every, Rrule, Schedule
from projections.folds.triggers import Trigger
from projections.language import _
from projections.queries.schedules import due_times_after, next_due_time, schedule_of
from projections.views.phrases import when
from projections.views.service.status import trigger_status
from projections.views.service.status_text import trigger_line

TEN_YEARS = 3660 * 86_400
Written = Annotated[str, Meta(max_length=500)]


class Alarm(WantedLimits, kw_only=True):
    after_seconds: (
        Annotated[float, Meta(gt=0, le=TEN_YEARS, description="Once, this long from now.")] | None
    ) = None
    at: Annotated[Written, Meta(description="Once, at an ISO time like 2027-01-31T17:00.")] | None = None
    every_seconds: Annotated[int, Meta(ge=1, le=TEN_YEARS, description="Repeat at this interval.")] | None = (
        None
    )
    cron: Annotated[Written, Meta(description="Repeat by a five-field cron expression.")] | None = None
    rrule: (
        Annotated[Written, Meta(description="Repeat by an RFC 5545 rule, like FREQ=DAILY;BYHOUR=9.")] | None
    ) = None
    time_zone: Zone | None = None
    title: Annotated[str, Meta(max_length=200)] | None = None
    grace_seconds: (
        Annotated[
            int, Meta(ge=5, le=TEN_YEARS, description="Do not wake if later than this. Default: come late.")
        ]
        | None
    ) = None
    tools: Tools | None = None
    days: Days | None = None
    wakes: Wakes | None = None


class AlarmSet(Alarm):
    """Have this session woken later, even if it is closed. Give one of after_seconds, at, every_seconds,
    cron and rrule. A one-time reminder that the user asked for is set at once, with read-only tools. If it
    repeats, or the woken turn needs more (name that in `tools`), the user is asked to confirm, once."""

    note: Annotated[Note, Meta(description="What you are told on waking. Make it complete.")]


class AlarmEdit(Alarm):
    """Reschedule, reword or cancel an alarm. What you leave out stays."""

    id: str
    note: Note | None = None
    cancel: bool = False


class AlarmList(Struct, forbid_unknown_fields=True):
    """List this session's alarms, with when each is next due."""


class AlarmTools:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._setting = asyncio.Lock()  # A model may send the same call several times in one step.

    def tools(self) -> list[Tool[Any]]:
        return [
            Tool("alarm_set", AlarmSet, self._set),
            Tool("alarm_edit", AlarmEdit, self._edit),
            Tool("alarm_list", AlarmList, self._list),
        ]

    async def _set(self, call: Invocation, alarm: AlarmSet) -> Result:
        if (schedule := self._schedule(alarm)) is None:
            raise Rejected(_("Say when: give one of after_seconds, at, every_seconds, cron and rrule."))
        runtime, plan = self._runtime, self._plan(call, alarm, schedule, note=alarm.note, title=alarm.title)
        async with self._setting:
            same = repeated(runtime.log, runtime.state, plan, relative=_counts_from_now(alarm))
            if same is None:
                return await self._arm(call, plan)
        result = armed_result(runtime, same, advice)
        # A retried call finds the alarm that it made itself, and gets the same answer as before.
        if same.proposed or runtime.state.triggers[same.trigger].position > call.position:
            return result
        already = _("This alarm was set already, so no second one was made.")
        return Result(f"{result.text}\n{already}")

    async def _edit(self, call: Invocation, edit: AlarmEdit) -> Result:
        runtime = self._runtime
        if edit.cancel:
            await runtime.submit(cancel, Cancel(edit.id, call.session.id), call.key)
            return Result(_("Cancelled {id}.").format(id=edit.id))
        old = trigger_named(runtime.state, edit.id, call.session.id).armed
        if not isinstance(old.spec, Schedule):
            raise Rejected(_("id: {id} is not an alarm, so it can only be cancelled.").format(id=edit.id))
        words = runtime.log.text(old.words)
        held, kept = runtime.state.grants[old.grant].terms, old.spec
        if edit.tools is None and not held.standing:
            edit = replace(edit, tools=held.tools)
        if not held.standing:
            edit = replace(edit, **named_limits(held) | named_limits(edit))
        if isinstance(kept, Cron | Rrule):
            kept = replace(kept, zone=zone_named(edit.time_zone or kept.zone).key)
            edit = replace(edit, time_zone=kept.zone)
        schedule = self._schedule(edit) or kept
        if _counts_from_now(edit) and same_rhythm(schedule, kept):
            schedule = kept  # Counting afresh from now would skip the run that is due next.
        plan = self._plan(
            call, edit, schedule, edit.note or words.get("note"), edit.title or words.get("title")
        )
        new_terms = bool(edit.days or edit.wakes) and not isinstance(schedule, At)
        return await self._arm(
            call, plan._replace(replaces=edit.id, grace=plan.grace or old.grace, new_terms=new_terms)
        )

    async def _list(self, call: Invocation, request: AlarmList) -> Result:
        runtime = self._runtime
        state, now, zone = runtime.state, runtime.now(), runtime.settings.time_zone
        lines = [
            trigger_line(trigger_status(runtime.log, state, trigger, now), zone)
            for trigger in state.triggers.values()
            if trigger.session == call.session.root and isinstance(trigger.armed.spec, Schedule)
        ]
        return Result(
            "\n".join([*(lines or [_("No alarms.")]), _("It is {now}.").format(now=when(now, zone))])
        )

    def _schedule(self, alarm: Alarm) -> Schedule | None:
        settings, now = self._runtime.settings, self._runtime.now()
        zone = zone_named(alarm.time_zone or settings.time_zone).key
        given = [
            name for name in ("after_seconds", "at", "every_seconds", "cron", "rrule") if getattr(alarm, name)
        ]
        if len(given) > 1:
            raise Rejected(_("{fields}: give only one of these.").format(fields=", ".join(given)))
        schedule: Schedule
        if alarm.after_seconds:
            schedule = At(now + round(alarm.after_seconds * SECOND))
        elif alarm.at:
            schedule = at_schedule(alarm.at, zone, now)
        elif alarm.every_seconds:
            schedule = Every(alarm.every_seconds * SECOND, now)
        elif alarm.cron:
            schedule = cron_schedule(alarm.cron, zone, now)
        elif alarm.rrule:
            schedule = rule_schedule(alarm.rrule, zone, now)
        else:
            return None
        least = settings.wakes.min_period_seconds
        if any(b - a < least * SECOND for a, b in pairwise(islice(due_times_after(schedule, now), 10))):
            raise Rejected(
                _("{field}: leave at least {n} seconds between wakes.").format(field=given[0], n=least)
            )
        return schedule

    def _plan(
        self, call: Invocation, alarm: Alarm, schedule: Schedule, note: str | None, title: str | None
    ) -> Arm:
        settings, now = self._runtime.settings, self._runtime.now()
        if (due := next_due_time(schedule, now)) is None:
            raise Rejected(_("That alarm's time has passed. Give it a new one."))
        if due > now + TEN_YEARS * SECOND:
            raise Rejected(_("That alarm is not due in the next ten years. Check its dates."))
        late = settings.reminders.late_hours * HOUR
        if alarm.days:
            expires = now + round(alarm.days * DAY)
        elif next_due_time(schedule, due) is None or due >= now + settings.grants.days * DAY:
            expires = due + late
        else:
            expires = now + settings.grants.days * DAY
        if due >= expires:
            raise Rejected(_("days: the grant would end before the alarm is first due. Ask for more days."))
        budget = budget_for(schedule, now, expires)
        terms = Terms(
            expires=expires,
            wakes=alarm.wakes or budget.wakes,
            wakes_per_day=budget.wakes_per_day,
            follow_on_turns=settings.grants.follow_on_turns,
            tools=settings.reminders.tools if alarm.tools is None else alarm.tools,
        )
        text = {slot: words for slot, words in (("note", note), ("title", title)) if words}
        grace = alarm.grace_seconds * SECOND if alarm.grace_seconds else None
        kinds = self._runtime.tool_profiles(call.session).kinds()
        return Arm(
            call.session.id,
            schedule,
            text,
            alarm.added_to(terms),
            alarm.tools is not None,
            due,
            grace,
            tool_kinds=kinds,
        )

    async def _arm(self, call: Invocation, plan: Arm) -> Result:
        return armed_result(self._runtime, await self._runtime.submit(arm, plan, call.key), advice)


def _counts_from_now(alarm: Alarm) -> bool:
    without_start = alarm.rrule is not None and "DTSTART" not in alarm.rrule.upper()
    return bool(alarm.after_seconds or alarm.every_seconds or without_start)


def advice(runtime: Runtime, trigger: Trigger) -> str | None:
    """Warn of an alarm that is due more often than its grant allows."""
    schedule, terms = schedule_of(trigger.armed.spec), runtime.state.grants[trigger.grant].terms
    if schedule and terms.wakes_per_day:
        over_budget = islice(due_times_after(schedule, runtime.now()), terms.wakes_per_day, None)
        if next(over_budget, terms.expires) < min(runtime.now() + DAY, terms.expires):
            return _("Tell the user: it is due more often than this grant allows in a day.")
    return None
