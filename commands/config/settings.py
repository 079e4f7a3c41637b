"""All of `config.toml`, and its tables for the service, grants, wakes and the gate."""

from typing import Annotated, Literal

from msgspec import Meta, field

from commands.config.checkpoints import CheckpointSettings
from commands.config.companion import CompanionSettings, ReachSettings, UpdatesSettings
from commands.config.judge import JudgeSettings
from commands.config.notify import NotifySettings
from commands.config.outcomes import Price, RecordSettings
from commands.config.ranges import Budget, Count, Days, Hours, Minutes, Positive, Turns, one_of
from commands.config.shell import ShellSettings
from commands.config.tools import ToolProfile
from commands.config.watching import TechnocoreSettings, WatchSettings
from eventstore.events import policy
from eventstore.events.policy import DEFAULT


class ServiceSettings(policy.ServicePolicy, frozen=True):
    max_sessions: Positive = DEFAULT.service.max_sessions
    # When no port is set, the last one is used again, so that webhook addresses and bookmarks keep working.
    port: Annotated[int, Meta(ge=0, le=65535)] | None = None


class RemindersSettings(policy.RemindersPolicy, frozen=True):
    wakes: Count = DEFAULT.reminders.wakes
    max_days: Days = DEFAULT.reminders.max_days
    late_hours: Hours = DEFAULT.reminders.late_hours


class GrantsSettings(policy.GrantsPolicy, frozen=True):
    days: Days = DEFAULT.grants.days
    follow_on_turns: Turns = DEFAULT.grants.follow_on_turns
    warn_hours: Hours = DEFAULT.grants.warn_hours
    wakes_per_day: Count = 24  # For a grant whose schedule suggests no number.


class WakesSettings(policy.WakesPolicy, frozen=True):
    per_day: Count = DEFAULT.wakes.per_day
    at_once: Count = DEFAULT.wakes.at_once
    min_period_seconds: Count = 60


class UnattendedSettings(policy.UnattendedPolicy, frozen=True):
    away_minutes: Minutes = DEFAULT.unattended.away_minutes
    steps: Positive = DEFAULT.unattended.steps
    minutes: Minutes = DEFAULT.unattended.minutes
    subagents: Turns = DEFAULT.unattended.subagents
    usd: Budget | None = DEFAULT.unattended.usd
    usd_per_day: Budget = DEFAULT.unattended.usd_per_day
    repeats: Annotated[int, Meta(ge=4, le=10_000)] = DEFAULT.unattended.repeats
    denials: Annotated[int, Meta(ge=2, le=10_000)] = DEFAULT.unattended.denials


class GateSettings(policy.GatePolicy, frozen=True):
    approval_hours: Hours = DEFAULT.gate.approval_hours
    pass_hours: Hours = DEFAULT.gate.pass_hours
    under_full_access: Annotated[str, one_of("ask", "deny")] = "ask"
    ask_seconds: Annotated[float, Meta(gt=0, le=3600)] = 120
    hidden_tools: tuple[str, ...] = ("kind:schedule",)


class TaintSettings(policy.TaintPolicy, frozen=True):
    mode: Annotated[str, one_of("ask", "deny")] = DEFAULT.taint.mode
    scope: Annotated[str, one_of("all-tools", "listed")] = DEFAULT.taint.scope


class Settings(policy.Policy, frozen=True):
    language: Literal["auto", "en", "zh-CN"] = "auto"
    service: ServiceSettings = ServiceSettings()
    reminders: RemindersSettings = RemindersSettings()
    grants: GrantsSettings = GrantsSettings()
    wakes: WakesSettings = WakesSettings()
    unattended: UnattendedSettings = UnattendedSettings()
    gate: GateSettings = GateSettings()
    taint: TaintSettings = TaintSettings()
    # Tools that no host describes, by a glob over their names.
    tools: dict[str, ToolProfile] = field(default_factory=dict)
    record: RecordSettings = RecordSettings()
    prices: dict[str, Price] = field(default_factory=dict)  # By a glob over `model` or `provider/model`.
    checkpoints: CheckpointSettings = CheckpointSettings()
    notify: NotifySettings = NotifySettings()
    shell: ShellSettings = ShellSettings()
    judge: JudgeSettings = JudgeSettings()
    technocore: TechnocoreSettings = TechnocoreSettings()
    watch: WatchSettings = WatchSettings()
    reach: ReachSettings = ReachSettings()
    companion: CompanionSettings = CompanionSettings()
    updates: UpdatesSettings = UpdatesSettings()
