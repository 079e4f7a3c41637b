"""Tool calls, and the approvals that they wait for."""

from typing import Literal

from msgspec import Struct

from eventstore.events.base import Event

Verdict = Literal["allow", "revise", "block", "escalate"]
Outcome = Literal["allow", "ask", "deny"]
Layer = Literal["authority", "taint", "self", "shell", "judge", "pass", "outage"]
Degradation = Literal["quota", "auth", "no_key"]
TransientFailure = Literal["timeout", "network", "rate_limit", "server", "refused", "malformed"]
Unjudged = Degradation | TransientFailure | Literal["paused", "too_large"]


class Finding(Struct, frozen=True):
    """What one layer of the gate makes of a call."""

    layer: Layer
    rule: str
    verdict: Verdict
    hard: bool = False  # Nothing lifts it.


class Judgement(Struct, frozen=True, omit_defaults=True):
    """The judge's answer about a command, or why there is none."""

    probability: float | None = None  # That the command destroys data.
    unjudged: Unjudged | None = None
    question: str | None = None  # A digest of the model's name, the question and what it may be shown.
    withheld: int = 0  # Scripts that would run, but that the judge was not shown.
    cached: bool = False
    micros: int = 0  # Spent waiting for it.
    input_tokens: int = 0
    cost_usd: float = 0.0


class Screening(Struct, frozen=True):
    """What was learned by looking at the call itself, before asking who is making it."""

    fingerprint: str  # Keyed, and over the unmasked call, its directory and the scripts that it would run.
    findings: tuple[Finding, ...] = ()
    outward: bool = False  # It pushes, posts or uploads.
    room: str | None = None  # The SHA-256 of the room that it posts in, whose name may be a secret.
    recipient: str | None = None  # The agent that it sends a message to.
    job: str | None = None  # The background job whose output it reads.
    likeness: str | None = None  # Keyed, and shared by commands that differ only in spacing and numbers.
    judgement: Judgement | None = None  # None if the judge is off, or was not needed.
    degraded: bool = False  # The judge was paused or had no key.
    micros: int = 0  # Spent screening, the judge included.


class GateDecided(Event, frozen=True):
    """One for every tool call. Slots: `arguments` and `cwd`; `reason` if a rule or the judge objects;
    `machine`, which lists the paths that were looked at, and `script.N` for the contents of its Nth.
    """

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
    also: Finding | None = None  # An objection to the caller, where one to the call itself decided.


class ApprovalAnswered(Event, frozen=True):
    """`allowed` lets the waiting call run now. `approved` comes later, and issues a one-time pass."""

    type = "approval.answered"
    approval: str
    answer: Literal["allowed", "approved", "rejected", "unanswered"]


class ApprovalExpired(Event, frozen=True):
    type = "approval.expired"
    approval: str


class JudgeDegraded(Event, frozen=True):
    """The judge is not asked before `until` or, for want of a key, until there is one."""

    type = "judge.degraded"
    reason: Degradation
    until: int | None = None


class JudgeRecovered(Event, frozen=True):
    type = "judge.recovered"
    by: Literal["probe", "key", "human"]
