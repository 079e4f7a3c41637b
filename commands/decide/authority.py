"""On whose authority a turn runs, given the messages that enter it.

`effect_of` is the whole rule, as a table of cases: who sent the message, and what entered the turn before it.
"""

from typing import Literal, NamedTuple

from msgspec.structs import replace

from eventstore.events.sessions import Authority, Sender, Taint
from projections.folds.bounds import MAX_JOBS
from projections.folds.sessions import Session, exposed
from projections.folds.state import State
from projections.queries.authority import authority_of

TAINTS: tuple[Taint, ...] = ("clean", "exposed", "led")

# Where a message stands in its turn. Several messages can enter together at the first step.
Arrival = Literal[
    "first",  # Nothing has opened the turn yet.
    "after_person",  # A human or a guest opened it.
    "after_report",  # A subagent's or a job's report opened it, or a round of a loop or a goal.
    "after_other",  # A parent agent, the host or an unverified sender opened it.
    "late",  # The model is already at work, or one of our notices opened the turn.
]


class Message(NamedTuple):
    """A user-role message, as the host's adapter describes it.

    The kind is `user` only if the host proves that its owner typed the message, or if the session is a
    subagent's. Text that merely looks typed is `unverified`.
    """

    id: str
    kind: Literal[
        "user", "guest", "unverified", "agent", "job", "loop", "goal", "scheduler", "host", "notice"
    ]
    source: str | None = None  # The sending session, the job, or our notice's id.
    text: str = ""
    step: int = 1


class Effect(NamedTuple):
    sender: Sender
    authority: Authority | None = None  # The turn's authority from here on. None leaves it unchanged.
    becomes_default: bool = False  # The session's later turns start with this authority too.
    exposes: bool = False  # The message brings untrusted text into the turn.


def worst(*taints: Taint) -> Taint:
    return max(taints, key=TAINTS.index)


def effect_of(state: State, session: Session, message: Message) -> Effect:
    """The effect of a message that is not our notice, and that will be recorded at the next position."""
    sender, arrival = _sender_of(session, message), _arrival_of(session, message)
    here = state.position + 1
    taint: Taint = "exposed" if session.turn and session.turn.exposed else "clean"

    match sender, arrival:
        # A subagent works for whichever turn of its parent's spoke to it last.
        case "parent", _:
            return Effect(sender, _handed_down(state, session, message), becomes_default=True)
        # A person takes over any turn that has not begun. A grant can be bound only to the owner's message.
        case "human", "first" | "after_person" | "after_report" | "after_other":
            return Effect(sender, Authority("human", here, taint, message.id), becomes_default=True)
        case "guest", "first" | "after_person" | "after_report" | "after_other":
            return Effect(sender, Authority("human", here, taint), becomes_default=True)
        # Nobody vouches for these senders, so the turn gets no authority unless a person opened it.
        case "scheduler" | "unverified", "first" | "after_report" | "after_other":
            return Effect(sender, Authority("ungranted", here, taint), becomes_default=True)
        # A report continues earlier work, under the authority that the work began with.
        case "agent" | "job" | "loop" | "goal", _:
            return _report(sender, session, authority_behind(state, session, message), arrival)
        # Any other message joins the turn and changes nothing.
        case _:
            return Effect(sender)


def _report(sender: Sender, session: Session, began_with: Authority, arrival: Arrival) -> Effect:
    tainted = began_with.taint != "clean"
    keeping_taint = began_with if session.authority.taint == "clean" else exposed(began_with)

    match arrival, session.authority.kind, began_with.kind:
        # The session's latest prompt or wake goes on, so whatever it has read since the work began counts.
        case "first", _, _ if began_with.origin == session.default_authority.origin:
            return Effect(sender, keeping_taint, exposes=tainted)
        case "first", _, _:
            return Effect(sender, began_with, exposes=tainted)
        # When reports of a human's work and of unattended work enter together, the stricter one counts.
        case "after_report", "human", "wake" | "ungranted":
            return Effect(sender, keeping_taint, exposes=tainted)
        case _:
            return Effect(sender, exposes=tainted)


def _sender_of(session: Session, message: Message) -> Sender:
    match message.kind:
        case "user":
            # Hosts present a subagent's brief as if the user had typed it.
            return "parent" if session.parent else "human"
        case "agent" if session.parent and message.source in (session.parent, session.root):
            return "parent"
        case "notice":
            return "host"
        case kind:
            return kind


def _arrival_of(session: Session, message: Message) -> Arrival:
    if message.step > 1:
        return "late"
    match session.turn.opener if session.turn else None:
        case None:
            return "first"
        case "human" | "guest":
            return "after_person"
        case "agent" | "job" | "loop" | "goal":
            return "after_report"
        case "notice":
            return "late"
        case _:
            return "after_other"


def _handed_down(state: State, child: Session, message: Message) -> Authority:
    """The authority that the parent had when it sent the message. It may be in another turn by now."""
    if message.kind == "user":
        parent = state.sessions[child.parent or ""]
        when_sent = parent.call_authority
    else:
        parent = state.sessions[message.source or ""]
        when_sent = parent.jobs.get(child.id)
        if when_sent is None and len(parent.jobs) >= MAX_JOBS:
            return _unknown(state)
    authority = when_sent or parent.authority
    return replace(authority, taint="led") if parent.born_led else authority


def authority_behind(state: State, session: Session, report: Message) -> Authority:
    """The authority of the work that a report is about."""
    if report.kind == "goal" and report.source is None:
        # No call of the model's set this goal, so its rounds are a human's work.
        return session.prompt_authority or Authority("human", state.position + 1)
    if report.kind in ("job", "loop", "goal"):
        return session.jobs.get(report.source or "") or _unknown(state)
    reporter = state.sessions.get(report.source or "")
    return authority_of(state, reporter) if reporter else _unknown(state)


def _unknown(state: State) -> Authority:
    """The strictest authority, for work that was never recorded or has been dropped from live state."""
    return Authority("ungranted", state.position + 1, "led")
