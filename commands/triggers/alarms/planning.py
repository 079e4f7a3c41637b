"""From a request for an alarm, by a model or a human, to its schedule and the terms that it needs."""

from itertools import islice, pairwise
from typing import Annotated

from msgspec import Meta
from msgspec.structs import replace

from commands.config.settings import Settings
from commands.decide.base import Rejected
from commands.decide.schedules import at_schedule, budget_for, cron_schedule, rule_schedule, zone_named
from commands.grants.terms import Days, Tools, Wakes, WantedLimits, Zone
from commands.runtime import Runtime
from commands.triggers.alarms.repeats import same_rhythm
from eventstore.events.base import DAY, HOUR, SECOND
from eventstore.events.grants import Terms
from eventstore.events.triggers import At, Cron, Every, Rrule, Schedule
from projections.folds.triggers import Trigger
from projections.language import _
from projections.queries.schedules import due_times_after, next_due_time, schedule_of

TEN_YEARS = 3660 * 86_400
Written = Annotated[str, Meta(max_length=500)]


class Alarm(WantedLimits, kw_only=True):
    after_seconds: Annotated[float, Meta(gt=0, le=TEN_YEARS)] | None = None
    at: Annotated[Written, Meta(description="Like 2027-01-31T17:00.")] | None = None
    every_seconds: Annotated[int, Meta(ge=1, le=TEN_YEARS)] | None = None
    cron: Annotated[Written, Meta(description="Five fields.")] | None = None
    rrule: Annotated[Written, Meta(description="Like FREQ=DAILY;BYHOUR=9.")] | None = None
    time_zone: Zone | None = None
    title: Annotated[str, Meta(max_length=200)] | None = None
    grace_seconds: (
        Annotated[int, Meta(ge=5, le=TEN_YEARS, description="Skip a wake that is later than this.")] | None
    ) = None
    tools: Tools | None = None
    days: Days | None = None
    wakes: Wakes | None = None

    @property
    def grace(self) -> int | None:
        return self.grace_seconds * SECOND if self.grace_seconds else None

    @property
    def counts_from_now(self) -> bool:
        without_start = self.rrule is not None and "DTSTART" not in self.rrule.upper()
        return bool(self.after_seconds or self.every_seconds or without_start)


def new_schedule(alarm: Alarm, settings: Settings, now: int) -> Schedule:
    if (schedule := _schedule(alarm, settings, now)) is None:
        raise Rejected(_("Say when: give one of after_seconds, at, every_seconds, cron and rrule."))
    return schedule


def edited_schedule(kept: Schedule, edit: Alarm, settings: Settings, now: int) -> Schedule:
    """An alarm's schedule after an edit, which may leave it as it is."""
    if isinstance(kept, Cron | Rrule):
        kept = replace(kept, zone=zone_named(edit.time_zone or kept.zone).key)
        edit = replace(edit, time_zone=kept.zone)
    schedule = _schedule(edit, settings, now) or kept
    # Counting afresh from now would skip the run that is due next.
    return kept if edit.counts_from_now and same_rhythm(schedule, kept) else schedule


def first_due(schedule: Schedule, now: int) -> int:
    if (due := next_due_time(schedule, now)) is None:
        raise Rejected(_("That alarm's time has passed. Give it a new one."))
    if due > now + TEN_YEARS * SECOND:
        raise Rejected(_("That alarm is not due in the next ten years. Check its dates."))
    return due


def terms_for(alarm: Alarm, schedule: Schedule, settings: Settings, now: int) -> Terms:
    """The terms of a grant that gives a wake to each due time, unless the request names fewer."""
    due = first_due(schedule, now)
    if alarm.days:
        expires = now + round(alarm.days * DAY)
    elif next_due_time(schedule, due) is None or due >= now + settings.grants.days * DAY:
        expires = due + settings.reminders.late_hours * HOUR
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
    return alarm.added_to(terms)


def slots(note: str | None, title: str | None) -> dict[str, str]:
    return {slot: words for slot, words in (("note", note), ("title", title)) if words}


def advice(runtime: Runtime, trigger: Trigger) -> str | None:
    """Warn of an alarm that is due more often than its grant allows."""
    schedule, terms = schedule_of(trigger.armed.spec), runtime.state.grants[trigger.grant].terms
    if schedule and terms.wakes_per_day:
        over_budget = islice(due_times_after(schedule, runtime.now()), terms.wakes_per_day, None)
        if next(over_budget, terms.expires) < min(runtime.now() + DAY, terms.expires):
            return _("It is due more often than this grant allows in a day.")
    return None


def _schedule(alarm: Alarm, settings: Settings, now: int) -> Schedule | None:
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
