"""What a message does to the limits of the turn that it enters."""

from typing import Literal, NamedTuple

from msgspec.structs import replace

from eventstore.events.sessions import Authority, Sender, Taint
from projections.folds.sessions import Session, exposed
from projections.folds.state import State
from projections.queries.authority import authority_of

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
    authority: Authority | None = None  # The turn's from here on.
    becomes_default: bool = False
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
            return Effect("parent", _handed_down(state, parent, parent.call_authority), becomes_default=True)
        case "agent" if session.parent and message.source in (session.parent, session.root):
            sender = state.sessions[message.source or ""]
            return Effect(
                "parent", _handed_down(state, sender, sender.jobs.get(session.id)), becomes_default=True
            )
        case "user":
            return Effect("human", Authority("human", here, taint, message.id) if opens else None, opens)
        case "guest":
            return Effect("guest", Authority("human", here, taint) if opens else None, opens)
        case "scheduler":
            opens = opens and opener not in ("human", "guest")
            return Effect("scheduler", Authority("ungranted", here, taint) if opens else None, opens)
        case "agent":
            reporter = state.sessions.get(message.source or "")
            return _report("agent", session, authority_of(state, reporter) if reporter else None, opens)
        case "job":
            return _report("job", session, session.jobs.get(message.source or ""), opens)
        case "goal":
            # Only a human can set a goal, so its rounds are that human's work.
            return _report("goal", session, session.prompt_authority or Authority("human", here), opens)
        case _:
            return Effect("host")


def _handed_down(state: State, sender: Session, when_sent: Authority | None) -> Authority:
    """By the time that a brief arrives, its sender may be in another turn."""
    authority = when_sent or sender.authority
    return replace(authority, taint="led") if sender.born_led else authority


def _report(sender: Sender, session: Session, carried: Authority | None, opens: bool) -> Effect:
    if carried is None:
        # Work that we did not see begin: only a session that no wake is leading can be trusted with it.
        carried = session.default_authority
    tainted = carried.taint != "clean"
    opener = session.turn.opener if session.turn else None
    stricter = opener in ("agent", "job", "goal") and session.authority.kind == "human" != carried.kind
    if not (opens and (opener is None or stricter)):
        return Effect(sender, exposes=tainted)
    if session.authority.taint != "clean" and (
        stricter or session.default_authority.origin == carried.origin
    ):
        carried = exposed(carried)
    return Effect(sender, carried, exposes=tainted)
