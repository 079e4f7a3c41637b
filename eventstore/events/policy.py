"""The policy: the settings that folds, deciders and views of the state read.

Every `policy.loaded` event is read back through these structs, so they check nothing and ignore fields
that they do not know. `commands/config` extends them with the allowed ranges and all other settings.
A field added here is a setting at once. Its default also applies to events from before it existed.
The policy cannot be erased from the log, so it must hold no secret, path or free text.
"""

from msgspec import Struct


class ServicePolicy(Struct, frozen=True):
    max_sessions: int = 10_000


class RemindersPolicy(Struct, frozen=True):
    """The terms of the small grant that a human's "remind me" binds without a confirmation."""

    wakes: int = 5
    max_days: int = 31
    late_hours: int = 48  # The grant outlives its alarm by this much, in case the machine was asleep.
    tools: tuple[str, ...] = ("read",)


class GrantsPolicy(Struct, frozen=True):
    days: int = 7
    follow_on_turns: int = 3
    warn_hours: int = 24


class WakesPolicy(Struct, frozen=True):
    per_day: int = 1000
    at_once: int = 3


class UnattendedPolicy(Struct, frozen=True):
    away_minutes: int = 30
    # For each wake or prompt, unless its grant says otherwise. docs/unattended.md gives the reasons.
    steps: int = 500
    minutes: int = 480
    subagents: int = 20
    usd: float | None = None  # For a grant in all, or for a prompt's work.
    usd_per_day: float = 50.0  # Over all unattended work.
    repeats: int = 20
    denials: int = 10


class GatePolicy(Struct, frozen=True):
    approval_hours: int = 72
    pass_hours: int = 12
    always_ask: tuple[str, ...] = ("user_browser_act",)
    under_full_access: str = "deny"  # As it was before this could be set. The setting's default is "ask".
    watch_only: bool = False


class TaintPolicy(Struct, frozen=True):
    """What a turn may do after it has met untrusted text. Each list holds globs over tool names, or kinds."""

    mode: str = "ask"
    scope: str = "all-tools"
    exposing_tools: tuple[str, ...] = (
        "kind:fetch",
        "user_browser_*",
        "technocore_watch_read",
        "watch_read",
        "stagehand_*",
        # The user names an MCP server. Technocore's own instructions call it `technocore-chat`.
        "mcp__*[Tt]echnocore*__*read*",
        "mcp__*[Tt]echnocore*__wait*",
        "mcp__*[Tt]echnocore*__list_*",
        "mcp__*[Tt]echnocore*__discover_*",
        "mcp__*[Tt]echnocore*__*scan",
    )
    write_tools: tuple[str, ...] = ("mcp__*[Tt]echnocore*__say", "mcp__*[Tt]echnocore*__write_note")
    signing_tools: tuple[str, ...] = (
        "mcp__*[Tt]echnocore*__say_signed",
        "mcp__*[Tt]echnocore*__claim_room",
        "mcp__*[Tt]echnocore*__set_room_allow",
    )
    deny_signing: bool = True
    allow: tuple[str, ...] = ()  # The gate never asks about these, as with our own read-only tools.


class JudgePolicy(Struct, frozen=True):
    enabled: bool = True
    retry_limit: int = 2
    never_ask: tuple[str, ...] = ()  # Verdicts that are denied even where a human could be asked.
    quota_pause_minutes: int = 15
    auth_pause_minutes: int = 30
    while_degraded: str = "rules"


class TechnocorePolicy(Struct, frozen=True):
    origin: str = "https://technocore.chat"  # A host and a port only. Every room notice names it.
    max_rooms_per_session: int = 16
    max_rooms: int = 64
    min_wake_seconds: float = 8.4
    max_unread_backoff_seconds: float = 3600
    notice_chars: int = 1500
    model_tools: tuple[str, ...] = ("status", "read", "unsubscribe")


class WatchPolicy(Struct, frozen=True):
    max_per_session: int = 16
    webhooks_per_minute: int = 30


class Policy(Struct, frozen=True):
    time_zone: str = "UTC"  # When config.toml names no zone, the machine's is recorded here.
    service: ServicePolicy = ServicePolicy()
    reminders: RemindersPolicy = RemindersPolicy()
    grants: GrantsPolicy = GrantsPolicy()
    wakes: WakesPolicy = WakesPolicy()
    unattended: UnattendedPolicy = UnattendedPolicy()
    gate: GatePolicy = GatePolicy()
    taint: TaintPolicy = TaintPolicy()
    tool_sets: dict[str, tuple[str, ...]] = {}  # Added to the shipped sets, or replacing one by name.
    judge: JudgePolicy = JudgePolicy()
    technocore: TechnocorePolicy = TechnocorePolicy()
    watch: WatchPolicy = WatchPolicy()


DEFAULT = Policy()
