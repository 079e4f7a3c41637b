"""A human's actions on alarms. None of them makes a model request."""

from typing import Any

from msgspec.structs import replace

from commands.decide import alarms
from commands.decide.base import Said
from commands.decide.triggers import Armed
from commands.feature import Action, Done, Id
from commands.grants.requests import TriggerChoice
from commands.grants.terms import Note, named_limits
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
from commands.triggers.granted import granted_text
from eventstore.events.base import DAY
from eventstore.events.grants import Terms
from eventstore.events.triggers import At, Schedule
from projections.folds.grants import Grant
from projections.language import _
from projections.views.phrases import grant_sentence
from projections.views.service.status import trigger_status


class NewAlarm(Alarm, kw_only=True):
    """Wake a session with a prompt, which is `note`. Give one of after_seconds, at, every_seconds, cron and
    rrule. The alarm gets a grant of its own."""

    session: Id
    note: Note


class AlarmChange(Alarm, kw_only=True):
    """Move an alarm, reword it or change its terms. What is left out stays."""

    trigger: Id
    session: Id | None = None
    note: Note | None = None


class AlarmActions:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime

    def actions(self) -> list[Action[Any]]:
        return [
            Action("alarm", NewAlarm, self._add, private=("note", "title")),
            Action("reschedule", AlarmChange, self._change, private=("note", "title")),
            Action("run", TriggerChoice, self._run),
        ]

    async def _add(self, said: Said, alarm: NewAlarm) -> Done:
        runtime = self._runtime
        await runtime.recall(alarm.session)
        settings, now = runtime.settings, runtime.now()
        schedule = new_schedule(alarm, settings, now)
        due, terms = first_due(schedule, now), terms_for(alarm, schedule, settings, now)
        text = slots(alarm.note, alarm.title)
        add = alarms.AddAlarm(said, alarm.session, schedule, due, alarm.grace, text, terms)
        return self._set(await runtime.submit(alarms.add_alarm, add, said.key))

    async def _change(self, said: Said, edit: AlarmChange) -> Done:
        runtime, now = self._runtime, self._runtime.now()
        old, kept = alarms.alarm_named(runtime.state, edit.trigger, edit.session)
        schedule = edited_schedule(kept, edit, runtime.settings, now)
        words = runtime.log.text(old.armed.words)
        change = alarms.ChangeAlarm(
            said,
            old.id,
            schedule,
            first_due(schedule, now),
            edit.grace or old.armed.grace,
            slots(edit.note or words.get("note"), edit.title or words.get("title")),
            reworded=edit.note not in (None, words.get("note")),
            terms=self._new_terms(runtime.state.grants[old.grant], edit, kept, schedule),
        )
        return self._set(await runtime.submit(alarms.change_alarm, change, said.key))

    def _new_terms(self, grant: Grant, edit: Alarm, kept: Schedule, schedule: Schedule) -> Terms | None:
        """The old tools and limits, with a budget for the new schedule. None if the old grant will do."""
        held, now = grant.terms, self._runtime.now()
        lasts = grant.live(now) and grant.wakes_left != 0 and first_due(schedule, now) < held.expires
        same_budget = schedule == kept or (isinstance(schedule, At) and isinstance(kept, At))
        asks_for_terms = edit.tools is not None or edit.days or edit.wakes or named_limits(edit)
        if lasts and (held.standing or same_budget) and not asks_for_terms:
            return None
        days_left = (held.expires - now) / DAY if lasts and not isinstance(kept, At) else None
        wanted = replace(
            edit,
            tools=held.tools if edit.tools is None else edit.tools,
            days=edit.days or days_left,
            **named_limits(held) | named_limits(edit),
        )
        terms = terms_for(wanted, schedule, self._runtime.settings, now)
        return replace(terms, quiet=held.quiet, follow_on_turns=held.follow_on_turns)

    async def _run(self, said: Said, request: TriggerChoice) -> Done:
        runtime = self._runtime
        run = alarms.RunAlarm(said, request.trigger, request.session)
        copy = await runtime.submit(alarms.run_alarm, run, said.key)
        state = runtime.state
        lines = [
            _("One extra run of {id} is due now, as {run}. {id} keeps its own schedule.").format(
                id=request.trigger, run=copy.trigger
            ),
            grant_sentence(copy.grant, state.grants[copy.grant].terms, runtime.settings.time_zone),
        ]
        trigger = state.triggers.get(copy.trigger)
        if trigger and (held := trigger_status(runtime.log, state, trigger, runtime.now()).held):
            lines.append(_("Not delivered yet: {why}").format(why=held))
        return Done("\n".join(lines), [copy.trigger, copy.grant])

    def _set(self, armed: Armed) -> Done:
        text = granted_text(self._runtime, armed.grant, armed.trigger, advice, for_human=True)
        return Done(text, [armed.trigger, armed.grant])
