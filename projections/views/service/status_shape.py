"""The shape of `status --json` and /v1/status. Fields are added, never removed."""

from datetime import datetime
from typing import Literal

from msgspec import Struct

from eventstore.events.gate import Layer, Verdict
from eventstore.events.grants import Basis
from eventstore.events.sessions import Taint
from eventstore.events.triggers import Mode
from eventstore.events.wakes import Reason
from projections.views.gate.teaching import (
    LessonStatus,
    TeamRulesStatus,
    WatchedCall,
)
from projections.views.grants.limits import StopStatus
from projections.views.notify.channels import ChannelStatus
from projections.views.outcomes.summary import LostJob, TurnSummary
from projections.views.service.health import Health
from projections.views.triggers.outlook import Block


class SessionStatus(Struct):
    id: str
    node: str
    parent: str | None
    cwd: str | None
    lead: Literal["human", "wake", "ungranted"]
    taint: Taint
    busy: bool
    paused: bool
    gone: str | None
    host_connected: bool
    failures: int
    active_at: datetime
    title: str | None  # The session's first message.
    host_name: str


class RenewalOffer(Struct):
    """What a renewal would give, if it named no terms."""

    expires: datetime
    wakes: int | None


class GrantStatus(Struct, kw_only=True):
    id: str
    session: str
    position: int
    state: Literal["proposed", "live", "exhausted", "expired", "revoked", "replaced"]
    terms: str  # The terms in words, as they are shown for confirmation.
    tools: tuple[str, ...]
    wakes: int | None
    wakes_per_day: int | None
    gap_seconds: float
    standing: bool
    expires: datetime
    wakes_left: int | None  # None if its terms set no total. A revoked or expired grant has none left.
    wakes_spent: int = 0
    wakes_today: int = 0  # In the last 24 hours.
    basis: Basis | None = None
    message_id: str | None = None
    purpose: str | None = None  # For a proposal: the model's reason, or its trigger.
    estimate: str | None = None  # For a proposal: what it might cost, as a sentence.
    # For a proposal: the command or URL that it would run or fetch, and why. Show it whole before confirming.
    exact: str | None = None
    caveat: str | None = None  # For a proposal: what its terms may lack.
    # The grant's own limits. Where one is null, the setting under `[unattended]` applies.
    usd: float | None = None
    steps: int | None = None
    minutes: int | None = None
    subagents: int | None = None
    branches: tuple[str, ...] = ()
    usd_spent: float = 0.0  # What counts against `usd`: replies whose price is known.
    led_tools: tuple[str, ...] = ()  # For turns that a room, a file or a webhook opened.
    renewal: RenewalOffer | None = None
    warning: str | None = None  # Set while it is running out. The health's warnings have it too.


class TriggerStatus(Struct):
    id: str
    session: str
    position: int
    grant: str
    kind: str
    schedule: str
    mode: Mode
    title: str | None
    note: str | None
    state: Literal["armed", "spent", "suspended"]
    due: datetime | None
    waiting: int  # How many fires have not been delivered to the session yet.
    reasons: tuple[Reason, ...]  # Why those fires may not wake the session now.
    held: str | None  # Why those fires are still waiting, as a sentence.
    name: str | None = None  # Its title, or else its note, or else what it waits for.
    blocked: Block | None = None  # Set if it cannot wake its session until a human acts.


class NoticeStatus(Struct):
    id: str
    session: str
    position: int
    time: datetime
    kind: Literal["wake", "rider", "follow_up"]  # "rider" is a notice attached to a human's turn.
    stage: Literal["queued", "delivered", "finished"]
    outcome: str | None
    triggers: list[str]
    grants: tuple[str, ...]
    taint: Taint
    about: str  # What the notice's triggers were set for.


class ApprovalStatus(Struct):
    id: str
    session: str
    position: int
    time: datetime
    state: Literal["pending", "approved"]
    tool: str
    call: str  # A one-line summary of the call.
    arguments: str | None
    cwd: str | None
    verdict: Verdict
    layer: Layer
    rule: str
    reason: str
    expires: datetime
    led: bool  # Untrusted text opened the turn that made the call.
    stranger: str | None = None  # That text, if it is on record.
    attended: bool = False  # The user was at work when it was stopped, so it lapses once they move on.
    patterns: list[str] = []  # What `always` would keep. If empty, the call can only be approved once.
    project: str | None = None  # Where `always` can hold. If null, only for the session.


class Status(Struct):
    position: int
    time: datetime
    paused: bool
    sessions: list[SessionStatus]
    grants: list[GrantStatus]
    triggers: list[TriggerStatus]
    notices: list[NoticeStatus]
    approvals: list[ApprovalStatus]
    health: Health
    time_zone: str
    stops: list[StopStatus] = []
    turns: list[TurnSummary] = []  # Unattended turns that no human has seen, oldest first.
    turns_left_out: int = 0  # Earlier ones for which there was no room. `replay` has them.
    lost_jobs: list[LostJob] = []
    tool_sets: dict[str, str] = {}  # What each set that a grant can name allows, in words.
    allowed: list[LessonStatus] = []
    team_rules: list[TeamRulesStatus] = []
    watch_only: bool = False
    watched: list[WatchedCall] = []  # The latest calls that watch-only mode let run.
    watched_count: int = 0  # All such calls, in every session.
    channels: list[ChannelStatus] = []  # Where notifications go.
