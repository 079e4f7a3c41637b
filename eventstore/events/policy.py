"""The effective configuration: `config.toml` over these defaults. It holds no secrets.

Every `policy.loaded` is read back through these structs. So never remove a field or tighten a check here
or in a section's own module: old logs would stop opening. Make a stricter check where the file is read.
"""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from eventstore.events.companion_policy import CompanionPolicy, UpdatesPolicy
from eventstore.events.judge_policy import JudgePolicy
from eventstore.events.reach_policy import ReachPolicy
from eventstore.events.shell_policy import ShellPolicy
from eventstore.events.watch_policy import TechnocorePolicy, WatchPolicy

Count = Annotated[int, Meta(ge=1, le=10_000)]
Days = Annotated[int, Meta(ge=1, le=3660)]
Hours = Annotated[int, Meta(ge=1, le=24 * 366)]


class Section(Struct, frozen=True, forbid_unknown_fields=True):
    """A misspelt key is an error: otherwise it would silently leave the default in force."""


class ServicePolicy(Section, frozen=True):
    # Unset, the last port is used again, so that webhook addresses and bookmarks keep working.
    port: Annotated[int, Meta(ge=0, le=65535)] | None = None
    max_sessions: Annotated[int, Meta(ge=1)] = 10_000


class RemindersPolicy(Section, frozen=True):
    """The small grant that a human's "remind me" binds without a confirmation."""

    wakes: Count = 5
    max_days: Days = 31
    late_hours: Hours = 48  # It outlives its alarm by this much, for a machine that was asleep.
    tools: tuple[str, ...] = ("read",)


class GrantsPolicy(Section, frozen=True):
    days: Days = 7
    wakes_per_day: Count = 24  # Where no schedule suggests a number.
    follow_on_turns: Annotated[int, Meta(ge=0, le=1000)] = 3
    warn_hours: Hours = 24


class WakesPolicy(Section, frozen=True):
    per_day: Count = 1000
    min_period_seconds: Count = 60


class GatePolicy(Section, frozen=True):
    ask_seconds: Annotated[float, Meta(gt=0, le=3600)] = 120
    approval_hours: Hours = 72
    pass_hours: Hours = 12
    hidden_tools: tuple[str, ...] = ("schedule_create",)
    always_ask: tuple[str, ...] = ("user_browser_act",)


class TaintPolicy(Section, frozen=True):
    """Each list holds globs over tool names."""

    mode: Literal["ask", "deny"] = "ask"
    scope: Literal["all-tools", "listed"] = "all-tools"
    exposing_tools: tuple[str, ...] = (
        "web_fetch",
        "web_search",
        "fetch_page",
        "browse",
        "read_document",
        "user_browser_*",
        "technocore_watch_read",
        "watch_read",
        "mcp__technocore__*read*",
        "mcp__technocore__wait*",
    )
    write_tools: tuple[str, ...] = ("mcp__technocore__say", "mcp__technocore__write_note")
    signing_tools: tuple[str, ...] = (
        "mcp__technocore__say_signed",
        "mcp__technocore__claim_room",
        "mcp__technocore__set_room_allow",
    )
    deny_signing: bool = True
    allow: tuple[str, ...] = ()  # Never ask about these, as with our own read-only tools.


class Policy(Section, frozen=True):
    language: Literal["auto", "en", "zh-CN"] = "auto"
    time_zone: str = "UTC"  # When the file names none, loading puts the machine's here.
    service: ServicePolicy = ServicePolicy()
    reminders: RemindersPolicy = RemindersPolicy()
    grants: GrantsPolicy = GrantsPolicy()
    wakes: WakesPolicy = WakesPolicy()
    gate: GatePolicy = GatePolicy()
    taint: TaintPolicy = TaintPolicy()
    tool_sets: dict[str, tuple[str, ...]] = {}  # Added to the shipped sets, or replacing one by name.
    shell: ShellPolicy = ShellPolicy()
    judge: JudgePolicy = JudgePolicy()
    technocore: TechnocorePolicy = TechnocorePolicy()
    watch: WatchPolicy = WatchPolicy()
    reach: ReachPolicy = ReachPolicy()
    companion: CompanionPolicy = CompanionPolicy()
    updates: UpdatesPolicy = UpdatesPolicy()
