"""Tool calls, and the approvals that they wait for."""

from typing import Literal, get_args

from msgspec import Struct

from eventstore.events.base import Event

Verdict = Literal["allow", "revise", "block", "escalate"]
Outcome = Literal["allow", "ask", "deny"]
Layer = Literal["authority", "taint", "self", "shell", "judge", "pass", "outage", "host"]
# The rules of a second ruling on a call, which records a question of the host's own: one that takes a yes
# or a no, and one that takes any answer.
HostRule = Literal["host_approval", "host_question"]
HOST_RULES = get_args(HostRule)
# What a tool does, whatever its host calls it.
ToolKind = Literal[
    "shell",  # Runs a command line.
    "code",  # Runs a program that the model wrote.
    "read",  # Reads or searches files.
    "write",  # Changes files.
    "fetch",  # Brings in text from outside, which is untrusted.
    "delegate",  # Starts or manages subagents and background jobs.
    "schedule",  # Uses the host's own scheduler.
    "plugins",  # Changes which plugins the host loads.
    "ask",  # Puts a question to the human.
    "harmless",
]
Degradation = Literal["quota", "auth", "no_key"]
TransientFailure = Literal["timeout", "network", "rate_limit", "server", "refused", "malformed"]
Unjudged = Degradation | TransientFailure | Literal["paused", "too_large"]


class Finding(Struct, frozen=True):
    """The verdict of one layer of the gate on a call."""

    layer: Layer
    rule: str
    verdict: Verdict
    hard: bool = False  # If set, no approval can let the call through.


class Judgement(Struct, frozen=True, omit_defaults=True):
    """The judge's answer about a command, or why there is none."""

    probability: float | None = None  # How likely it is that the command destroys data.
    unjudged: Unjudged | None = None
    question: str | None = None  # A digest of the model's name, the question and what it may be shown.
    withheld: int = 0  # Scripts that would run, but that the judge was not shown.
    cached: bool = False
    micros: int = 0  # The time spent waiting for the answer.
    input_tokens: int = 0
    cost_usd: float = 0.0


class Part(Struct, frozen=True):
    """A part of a command that breaks a rule: the digest of its own pattern, then those of wider ones."""

    rule: str
    digests: tuple[str, ...]


class Patterns(Struct, frozen=True):
    """Keyed digests of what "always allow" would keep of a stopped command."""

    command: str  # The whole command, with its folder and the scripts that it runs.
    parts: tuple[Part, ...]
    in_project: bool


class TeamRulesUsed(Struct, frozen=True):
    seen: int  # The position of the `team_rules.seen` that holds them.
    trusted: bool  # What they relax applied too.


class Waiver(Struct, frozen=True):
    """Why the shell rules or the judge did not stop a call that they objected to."""

    lessons: tuple[str, ...]  # The ids of each `always.allowed` that covered a part of it.
    watched: bool = False  # Watch-only mode lifted the rest.


class Screening(Struct, frozen=True):
    """What was learned by looking at the call itself, before asking who is making it."""

    # A keyed digest of the unmasked call, its directory and the scripts that it would run.
    fingerprint: str
    findings: tuple[Finding, ...] = ()
    outward: bool = False  # The call pushes, posts or uploads.
    room: str | None = (
        None  # The SHA-256 of the name of the room that the call posts in. Names can be secret.
    )
    recipient: str | None = None  # The agent that the call sends a message to.
    job: str | None = None  # The background job whose output the call reads.
    # A keyed digest that is the same for commands which differ only in spacing and numbers.
    likeness: str | None = None
    judgement: Judgement | None = None  # None if the judge is off, or was not needed.
    degraded: bool = False  # The judge was paused or had no key.
    micros: int = 0  # The time spent on screening, including the judge's.
    kind: ToolKind | None = None  # None for a tool that no profile describes, and throughout format 1.
    posts: bool = False  # The call would post to Technocore by fetching an address.
    changes_shell: bool = False  # The call would change the state of a shell that later calls use too.
    cancels: str | None = None  # The trigger that the call would cancel: its id, or its room's digest.
    # Keyed digests of the paths that the call would make, which are then the session's own, and of the
    # session's own paths that it would move the user's files into.
    makes: tuple[str, ...] = ()
    fills: tuple[str, ...] = ()
    starts_agent: bool = False  # The call starts a subagent.
    # If the turn's grants name `branches`: for each branch that the call pushes to or merges into, the glob
    # that covers it, or "" if none does. The names themselves are only in the `arguments` slot.
    pushes: tuple[str, ...] = ()
    only_pushes: bool = False  # Those pushes are all that the call sends out.
    patterns: Patterns | None = None  # Set for a stopped command that a human could allow for good.
    team_rules: TeamRulesUsed | None = None


class GateDecided(Event, frozen=True):
    """The gate ruled on a tool call. Every call gets one, and one more for each question of the host's.

    Slots: `arguments` and `cwd`; `reason`, if a rule or the judge objects; `machine`, which lists the paths
    that were looked at; and `script.N`, with the contents of the Nth of those paths; `shells`, with
    the state that the call would leave in the shells that the session keeps open; `patterns` and
    `project`, with what "always allow" would keep.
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
    # The approval that a stopped call waits for, or the one whose pass an allowed call used.
    approval: str | None = None
    # Set when the call posts in a room under a grant that allows replies. It uses up one of those replies.
    reply_under: str | None = None
    # When the call was made. Set only if the bridge decided it alone, during an outage.
    called_at: int | None = None
    # Set when a shell rule or the judge decided the call, and the turn's authority would have stopped it
    # as well. The human is shown both reasons.
    also: Finding | None = None
    waived: Waiver | None = None


class ShellChanged(Event, frozen=True):
    """A call ran that changed a lasting shell's folder, variables or unfinished line."""

    type = "shell.changed"
    call: int  # The position of the `gate.decided`.


class ApprovalAnswered(Event, frozen=True):
    """A question about a call was settled.

    `allowed` lets a call run that is still waiting for its answer. `approved` comes after the call was
    denied, and issues a pass with which it can be made once more.
    """

    type = "approval.answered"
    approval: str
    answer: Literal["allowed", "approved", "rejected", "unanswered"]


class ApprovalExpired(Event, frozen=True):
    type = "approval.expired"
    approval: str
    lapsed: bool = False  # Its time was not up, but the human who saw the denial has moved on.


class JudgeDegraded(Event, frozen=True):
    """The judge cannot be used. It is asked again at `until` or, if it has no key, once it has one."""

    type = "judge.degraded"
    reason: Degradation
    until: int | None = None


class JudgeRecovered(Event, frozen=True):
    type = "judge.recovered"
    by: Literal["probe", "key", "human"]
