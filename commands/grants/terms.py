"""A grant's terms as people and models write them, and their conversion to `Terms`."""

import re
from typing import Annotated, Any

from msgspec import Meta, Struct
from msgspec.structs import replace

from commands.config.ranges import Budget, Minutes
from commands.config.settings import Settings
from commands.decide.base import Rejected
from commands.decide.schedules import zone_named
from eventstore.events.base import DAY, SECOND
from eventstore.events.grants import QuietHours, Terms
from projections.language import _
from projections.queries.allowances import LIMIT_TERMS

ToolName = Annotated[str, Meta(pattern=r"^[A-Za-z0-9_.:*?-]{1,100}\Z")]
TOOLS_HELP = (
    "What a woken turn may use unasked: read, research, coding (shell and edits), companion, or tool names. "
    "Add outward to push or upload after reading untrusted text."
)
Tools = Annotated[tuple[ToolName, ...], Meta(max_length=32, description=TOOLS_HELP)]
Branch = Annotated[str, Meta(pattern=r"^[\w*?][\w./+@#*?-]{0,99}\Z")]
Days = Annotated[float, Meta(gt=0, le=3660, description="How long the grant lasts.")]
Wakes = Annotated[int, Meta(ge=1, le=1_000_000, description="In all.")]
Zone = Annotated[str, Meta(max_length=200, description="An IANA zone. Default: the user's.")]
Note = Annotated[str, Meta(min_length=1, max_length=4000)]

_QUIET = re.compile(r"\s*([01]?\d|2[0-3]):([0-5]\d)\s*-\s*([01]?\d|2[0-3]):([0-5]\d)\s*")


class WantedLimits(Struct, kw_only=True, forbid_unknown_fields=True):
    usd: Annotated[Budget, Meta(description="In all.")] | None = None
    steps: Annotated[int, Meta(ge=1, le=1_000_000, description="Model requests per wake.")] | None = None
    minutes: Annotated[Minutes, Meta(description="Per wake.")] | None = None
    subagents: Annotated[int, Meta(ge=0, le=1000, description="Per wake.")] | None = None
    branches: Annotated[
        tuple[Branch, ...],
        Meta(max_length=32, description="Where it may push, like fix/*."),
    ] = ()

    def added_to(self, terms: Terms) -> Terms:
        return replace(terms, **named_limits(self))


def named_limits(source: WantedLimits | Terms) -> dict[str, Any]:
    values = {name: getattr(source, name) for name in LIMIT_TERMS}
    return {name: value for name, value in values.items() if value not in (None, ())}


class Wanted(WantedLimits, kw_only=True):
    tools: Tools = ("read",)
    days: Days | None = None
    wakes: Wakes | None = None
    wakes_per_day: Annotated[int, Meta(ge=1, le=10_000)] | None = None
    gap_seconds: Annotated[int, Meta(ge=0, le=31 * 86_400, description="The least time between wakes.")] = 0
    follow_on_turns: (
        Annotated[int, Meta(ge=0, le=1000, description="Turns that finished jobs may open per wake.")] | None
    ) = None
    quiet_hours: Annotated[str, Meta(description="No wakes in these hours, like 22:00-07:00.")] | None = None
    time_zone: Zone | None = None
    led_tools: Annotated[
        tuple[ToolName, ...],
        Meta(max_length=32, description="Like tools, for turns that a watch opened."),
    ] = ()


def standing_terms(wanted: Wanted, settings: Settings, now: int) -> Terms:
    defaults = settings.grants
    zone = zone_named(wanted.time_zone or settings.time_zone).key
    terms = Terms(
        expires=now + round((wanted.days or defaults.days) * DAY),
        wakes=wanted.wakes,
        wakes_per_day=wanted.wakes_per_day or defaults.wakes_per_day,
        min_interval=wanted.gap_seconds * SECOND,
        follow_on_turns=defaults.follow_on_turns
        if wanted.follow_on_turns is None
        else wanted.follow_on_turns,
        quiet=_quiet_hours(wanted.quiet_hours, zone) if wanted.quiet_hours else None,
        tools=wanted.tools,
        led_tools=wanted.led_tools,
        standing=True,
    )
    return wanted.added_to(terms)


def _quiet_hours(text: str, zone: str) -> QuietHours:
    if written := _QUIET.fullmatch(text):
        start_hour, start_minute, end_hour, end_minute = map(int, written.groups())
        if (start_hour, start_minute) != (end_hour, end_minute):
            return QuietHours(start_hour * 60 + start_minute, end_hour * 60 + end_minute, zone)
    raise Rejected(_("quiet_hours: write two different times of day, like 22:00-07:00."))
