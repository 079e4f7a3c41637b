"""Tool calls, and the approvals that they wait for."""

from typing import Literal

from msgspec import Struct

from eventstore.events.base import Event

Verdict = Literal["allow", "revise", "block", "escalate"]
Outcome = Literal["allow", "ask", "deny"]
Layer = Literal["authority", "taint", "self", "shell", "judge", "pass", "outage"]


class Finding(Struct, frozen=True):
    """What one layer of the gate makes of a call."""

    layer: Layer
    rule: str
    verdict: Verdict
    hard: bool = False  # Nothing lifts it.


class Screening(Struct, frozen=True):
    """What was learned by looking at the call itself, before asking who is making it."""

    fingerprint: str  # Keyed, and over the unmasked call.
    findings: tuple[Finding, ...] = ()
    outward: bool = False  # It pushes, posts or uploads.
    room: str | None = None  # The SHA-256 of the room that it posts in, whose name may be a secret.
    recipient: str | None = None  # The agent that it sends a message to.


class GateDecided(Event, frozen=True):
    """One for every tool call. Slots: `arguments`, `cwd`, and whatever the screening read."""

    type = "gate.decided"
    call_id: str
    tool: str
    verdict: Verdict
    outcome: Outcome
    layer: Layer
    rule: str
    screening: Screening
    can_ask: bool = False  # A client that could answer was connected.
    policy_asks: bool = False  # The host's own policy is to ask, rather than full access.
    approval: str | None = None  # The one that it waits for or, if allowed, the pass that it used.
    reply_under: str | None = None  # The grant that this uses one of the replies of.
    called_at: int | None = None  # Only for a call that the bridge settled alone, during an outage.


class ApprovalAnswered(Event, frozen=True):
    """`allowed` lets the waiting call run now. `approved` comes later, and issues a one-time pass."""

    type = "approval.answered"
    approval: str
    answer: Literal["allowed", "approved", "rejected", "unanswered"]


class ApprovalExpired(Event, frozen=True):
    type = "approval.expired"
    approval: str
