"""The model's tools for alarms. The model reads the docstrings and descriptions of the argument structs."""

import asyncio
from typing import Annotated, Any, ClassVar

from msgspec import Meta, Struct
from msgspec.structs import replace

from commands.arguments import Schema
from commands.config.settings import Settings
from commands.decide.alarms import alarm_named
from commands.decide.triggers import Arm, Cancel, arm, cancel
from commands.feature import Invocation, Result, Tool
from commands.grants.terms import Note, Wanted, named_limits
from commands.runtime import Runtime
from commands.triggers.alarms.planning import (
    Alarm,
    advice,
    edited_schedule,
    first_due,
    new_schedule,
    slots,
    terms_for,
)
from commands.triggers.alarms.repeats import repeated
from commands.triggers.granted import armed_result
from eventstore.events.triggers import At, Schedule
from projections.language import _
from projections.views.phrases import when
from projections.views.service.status import trigger_status
from projections.views.service.status_text import trigger_line


class AlarmSet(Alarm):
    """Have this session woken later, even if it is closed: once (after_seconds or at) or repeatedly
    (every_seconds, cron or rrule). A one-time reminder that the user asked for is set at once. If it repeats
    or needs more tools, the user confirms. Tools and limits are as in grant_request."""

    note: Annotated[Note, Meta(description="What you are told on waking. Make it complete.")]

    explained_by: ClassVar[type[Struct]] = Wanted

    @staticmethod
    def configured(settings: Settings) -> dict[str, Schema]:
        return {
            "every_seconds": {"minimum": settings.wakes.min_period_seconds},
            "tools": {"default": list(settings.reminders.tools)},
        }


class AlarmEdit(Alarm):
    """Change an alarm, or cancel an alarm or a watch. The fields are alarm_set's; what you omit stays."""

    id: str
    note: Note | None = None
    cancel: bool = False

    explained_by: ClassVar[type[Struct]] = AlarmSet

    @staticmethod
    def configured(settings: Settings) -> dict[str, Schema]:
        return {"every_seconds": {"minimum": settings.wakes.min_period_seconds}}


class AlarmList(Struct, forbid_unknown_fields=True):
    """List this session's alarms."""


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
        runtime = self._runtime
        schedule = new_schedule(alarm, runtime.settings, runtime.now())
        plan = self._plan(call, alarm, schedule, slots(alarm.note, alarm.title))
        async with self._setting:
            same = repeated(runtime.log, runtime.state, plan, relative=alarm.counts_from_now)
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
        trigger, kept = alarm_named(runtime.state, edit.id, call.session.id)
        old, held = trigger.armed, runtime.state.grants[trigger.grant].terms
        words = runtime.log.text(old.words)
        if edit.tools is None and not held.standing:
            edit = replace(edit, tools=held.tools)
        if not held.standing:
            edit = replace(edit, **named_limits(held) | named_limits(edit))
        schedule = edited_schedule(kept, edit, runtime.settings, runtime.now())
        text = slots(edit.note or words.get("note"), edit.title or words.get("title"))
        plan = self._plan(call, edit, schedule, text)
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

    def _plan(self, call: Invocation, alarm: Alarm, schedule: Schedule, text: dict[str, str]) -> Arm:
        runtime, now = self._runtime, self._runtime.now()
        return Arm(
            call.session.id,
            schedule,
            text,
            terms_for(alarm, schedule, runtime.settings, now),
            alarm.tools is not None,
            first_due(schedule, now),
            alarm.grace,
            tool_kinds=runtime.tool_profiles(call.session).kinds(),
        )

    async def _arm(self, call: Invocation, plan: Arm) -> Result:
        return armed_result(self._runtime, await self._runtime.submit(arm, plan, call.key), advice)
