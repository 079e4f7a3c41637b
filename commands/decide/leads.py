"""What a message does to the limits of the turn that it enters."""

from typing import Literal, NamedTuple

from msgspec.structs import replace

from eventstore.events.sessions import Limits, Sender, Taint
from projections.folds.sessions import Session, exposed
from projections.folds.state import State
from projections.queries.authority import limits_of

TAINTS: tuple[Taint, ...] = ("clean", "exposed", "led")


class Message(NamedTuple):
    """A user-role message, as the host describes it."""

    id: str
    kind: Literal["user", "guest", "agent", "job", "goal", "scheduler", "host", "notice"]
    source: str | None = None  # The sending session, the job, or our notice's id.
    text: str = ""
    step: int = 1


class Effect(NamedTuple):
    sender: Sender
    limits: Limits | None = None  # The turn's from here on.
    leads: bool = False
    exposes: bool = False


def worst(*taints: Taint) -> Taint:
    return max(taints, key=TAINTS.index)


def effect_of(state: State, session: Session, message: Message) -> Effect:
    """For a message that is not our notice, and is about to be recorded at the next position."""
    opener = session.turn.opener if session.turn else None
    opens = message.step <= 1 and opener != "notice"
    here = state.position + 1
    taint: Taint = "exposed" if session.turn and session.turn.exposed else "clean"

    match message.kind:
        case "user" if session.parent:
            parent = state.sessions[session.parent]
            return Effect("parent", _handed_down(state, parent, parent.acted), leads=True)
        case "agent" if session.parent and message.source in (session.parent, session.root):
            sender = state.sessions[message.source or ""]
            return Effect("parent", _handed_down(state, sender, sender.jobs.get(session.id)), leads=True)
        case "user":
            return Effect("human", Limits("human", here, taint, message.id) if opens else None, opens)
        case "guest":
            return Effect("guest", Limits("human", here, taint) if opens else None, opens)
        case "scheduler":
            opens = opens and opener not in ("human", "guest")
            return Effect("scheduler", Limits("ungranted", here, taint) if opens else None, opens)
        case "agent":
            reporter = state.sessions.get(message.source or "")
            return _report("agent", session, limits_of(state, reporter) if reporter else None, opens)
        case "job":
            return _report("job", session, session.jobs.get(message.source or ""), opens)
        case "goal":
            # Only a human can set a goal, so its rounds are that human's work.
            return _report("goal", session, session.prompted or Limits("human", here), opens)
        case _:
            return Effect("host")


def _handed_down(state: State, sender: Session, when_sent: Limits | None) -> Limits:
    """By the time that a brief arrives, its sender may be in another turn."""
    limits = when_sent or sender.limits
    return replace(limits, taint="led") if sender.born_led else limits


def _report(sender: Sender, session: Session, carried: Limits | None, opens: bool) -> Effect:
    if carried is None:
        # Work that we did not see begin: only a session that no wake is leading can be trusted with it.
        carried = session.lead
    tainted = carried.taint != "clean"
    opener = session.turn.opener if session.turn else None
    stricter = opener in ("agent", "job", "goal") and session.limits.lead == "human" != carried.lead
    if not (opens and (opener is None or stricter)):
        return Effect(sender, exposes=tainted)
    if session.limits.taint != "clean" and (stricter or session.lead.origin == carried.origin):
        carried = exposed(carried)
    return Effect(sender, carried, exposes=tainted)
