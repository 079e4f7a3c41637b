"""Chooses the events that get a line of their own in a story, and words those lines."""

import re
from datetime import datetime
from pathlib import PureWindowsPath
from typing import Literal, get_args

from msgspec import Struct

from eventstore.events import (
    checkpoints,
    companion,
    gate,
    grants,
    nodes,
    notifications,
    outcomes,
    sessions,
    triggers,
    wakes,
    watches,
)
from eventstore.events.base import Event
from eventstore.log import Log
from eventstore.records import Record
from projections.folds.outcomes import IMPORTED as IMPORTED
from projections.folds.state import State
from projections.folds.turns import latest_turn
from projections.language import _
from projections.queries.outcomes import TurnState
from projections.queries.schedules import to_datetime
from projections.views.events import words_at
from projections.views.gate.denials import reasons_for
from projections.views.gate.teaching import waiver_text
from projections.views.names import Names, Words, call_at
from projections.views.phrases import (
    Text,
    call_summary,
    excerpt,
    printable,
    quoted,
    terms_phrase,
)
from projections.views.sentences import sentence
from projections.views.triggers.kinds import spec_phrase

Tone = Literal["plain", "granted", "held", "stopped"]
STATE_TONES: dict[TurnState, Tone] = {
    "running": "plain",
    "done": "plain",
    "nothing_to_do": "plain",
    "needs_you": "held",
    "limit": "held",
    "cut_short": "held",
    "failed": "stopped",
}

# Events that get no line: they are bookkeeping, or a scene's first and last lines already cover them.
_SILENT = (
    sessions.SessionOpened,
    sessions.SessionParked,
    sessions.SessionResumed,
    sessions.SessionTold,
    sessions.TurnStarted,
    sessions.TurnFollowedOn,
    sessions.TurnExposed,
    sessions.ModelReplied,
    sessions.JobStarted,
    gate.ShellChanged,
    outcomes.TurnReported,
    outcomes.TurnsSeen,
    notifications.NotificationQueued,
    notifications.NotificationsSent,
    notifications.NotificationClosed,
    notifications.NotificationWithdrawn,
    notifications.ChannelFailed,
    checkpoints.CheckpointTaken,
    checkpoints.CheckpointMissed,
    checkpoints.CheckpointCompared,
    triggers.TriggerFired,
    grants.GrantExtended,
    wakes.WakeAdmitted,
    wakes.NoticeDelivered,
    wakes.NoticeAcknowledged,
    watches.RoomRead,
    *get_args(watches.BasicWatchEvent),
    companion.StateNoted,
    companion.VisitImported,
)
_UUID = re.compile(r"(?:session-)?([0-9a-f]{8})(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")


class StoryLine(Struct):
    position: int
    time: datetime
    type: str  # The event's type.
    tone: Tone
    text: str
    detail: str = ""


def line_for(log: Log, state: State, record: Record, zone: str, unfolded: bool) -> StoryLine | None:
    """Return the record's line in the story, or None if it gets none.

    `state` must already include the record. A routine call gets a line only when `unfolded` is set.
    """
    event = record.event
    if not (_worth_telling(state, record) or (unfolded and isinstance(event, gate.GateDecided))):
        return None
    text, detail = Words(log.text(words_at(record)), Names(log), record), ""
    if isinstance(event, gate.GateDecided):
        told = _call_text(event, text, record.node == IMPORTED)
        detail = "" if event.outcome == "allow" else reasons_for(event, text.get("reason"))
    else:
        told = _event_text(event, text, zone)
    if isinstance(event, grants.GrantProposed | grants.GrantBound) and not getattr(event, "proposal", None):
        detail = terms_phrase(event.terms, zone)
    time = to_datetime(record.time, zone)
    return StoryLine(record.position, time, event.type, _tone(event), printable(told), excerpt(detail, 600))


def opening_of(log: Log, state: State, record: Record, zone: str) -> str | None:
    """Say how a turn began, if `record` is the message or the notice that opened the turn."""
    match record.event:
        case sessions.MessageSeen(channel="prompt", authority=sessions.Authority()):
            said = Words(log.text(record.position), Names(log), record)
            return printable(_event_text(record.event, said, zone))
        case wakes.NoticeDelivered(id, authority=sessions.Authority()):
            notice = state.notices[id]
            if not notice.parts:
                return _("Woke to go on with work that a limit or a pause had stopped.")
            purposes = (_purpose(log, part.armed, zone) for part in notice.parts)
            wording = (
                _("Woke again after a crash, for {purposes}.")
                if notice.kind == "follow_up"
                else _("Woke for {purposes}.")
            )
            return printable(wording.format(purposes=", ".join(purposes)))
    return None


def session_label(log: Log, session: str, child: bool = False) -> str:
    """Name a session by its id or, if that is a UUID, by its folder and enough of the id for --session."""
    if not (generated := _UUID.fullmatch(session)):
        return excerpt(session, 40)
    opened = next(log.read(session=session, limit=1))
    # A Windows path splits at either kind of slash.
    folder = "" if child else PureWindowsPath(log.text(opened.position).get("cwd") or "").name
    # Version 7 begins with the time, which sessions of the same minute share.
    short = session[-8:] if session[-22] == "7" else generated[1]
    return f"{excerpt(folder, 24)} {short}".strip()


def _worth_telling(state: State, record: Record) -> bool:
    match record.event:
        case gate.GateDecided() as call:
            unattended = state.session_of(record).authority.kind != "human"
            sent_out = call.reply_under or (call.screening.outward and unattended)
            return (
                call.outcome != "allow" or call.layer in ("pass", "outage") or bool(sent_out or call.waived)
            )
        case outcomes.CallEnded(status=status):
            turn = latest_turn(state, record.session)
            return status in ("failed", "error") and bool(turn and turn.unattended)
        case outcomes.JobEnded(status=ending):
            return ending in ("failed", "lost")
        case sessions.TurnEnded(outcome=outcome):
            return outcome not in ("completed", "blocked")
        case sessions.MessageSeen(sender=sender, channel=channel):
            # A click or an answer needs no line, because the event that it caused has one.
            return sender != "host" and channel in ("prompt", "steer", "command")
        case watches.RoomAdvanced(gaps=gaps, change=change):
            return bool(gaps or change)
        case grants.GrantExpired(id):
            in_use = any(trigger.grant == id for trigger in state.triggers.values())
            return in_use or id not in state.grants or state.grants[id].terms.standing
        case (
            grants.GrantBound(basis="approval")
            | triggers.TriggerArmed(spec=triggers.Retry())
            | triggers.TriggerCancelled(by="service")
        ):
            return False
        case nodes.PolicyLoaded() | gate.ApprovalExpired():
            return record.node != IMPORTED
    return not isinstance(record.event, _SILENT)


def _event_text(event: Event, text: Words, zone: str) -> str:
    match event:
        case sessions.MessageSeen(sender="human"):
            return _("The user said {words}").format(words=quoted(text.get("text"), 300))
        case sessions.MessageSeen(sender="parent"):
            return _("This subagent was told {words}").format(words=quoted(text.get("text"), 300))
        case grants.GrantBound(id, basis="confirmed"):
            return _("The user confirmed the grant {name}.").format(name=text.name(id))
        case grants.GrantBound(basis="reminder"):
            return _("That message allows a reminder.")
        case grants.GrantBound(id):
            return _("The user gave the grant {name}.").format(name=text.name(id))
        case grants.GrantProposed(arms=arms):
            about = text.get("reason") or text.get("title") or text.get("note")
            purpose = spec_phrase(arms.spec, text, zone) if arms and not about else quoted(about, 300)
            return _("The agent asked for a grant: {purpose}").format(purpose=purpose)
    return sentence(event, text, zone)


def _call_text(event: gate.GateDecided, text: Text, imported: bool) -> str:
    if event.layer == "outage":
        ran = _("Ran {call} while the service was down.")
        wording = ran if event.outcome == "allow" else _("Denied {call} while the service was down.")
    elif event.layer == "pass":
        wording = _("Ran {call}, as the user had approved.")
    elif event.outcome == "allow":
        wording = _("Ran {call}.")
    elif event.outcome == "ask":
        wording = _("Would have asked about {call}.") if imported else _("Asked the user about {call}.")
    elif imported:
        wording = _("Would have denied {call}.")
    elif event.approval:
        wording = _("Denied {call}. A human could approve it.")
    else:
        wording = _("Denied {call}. No approval can lift that.")
    told = wording.format(call=call_summary(event.tool, text.get("arguments")))
    return f"{told} {waiver_text(event)}".rstrip()


def _purpose(log: Log, armed: triggers.TriggerArmed, zone: str) -> str:
    if isinstance(armed.spec, triggers.Retry):
        return _("the retry of {call}").format(call=call_at(log, armed.words))
    text = log.text(armed.words)
    return quoted(text.get("title") or text.get("note") or spec_phrase(armed.spec, text, zone), 80)


def _tone(event: Event) -> Tone:
    match event:
        case (
            gate.GateDecided(outcome="deny")
            | sessions.TurnEnded(outcome="error")
            | nodes.BridgeLeft(silent=True)
        ):
            return "stopped"
        case (
            grants.GrantBound()
            | gate.GateDecided(layer="pass")
            | gate.ApprovalAnswered(answer="allowed" | "approved")
        ):
            return "granted"
        case (
            gate.GateDecided(outcome="ask")
            | gate.JudgeDegraded()
            | outcomes.CallEnded()
            | outcomes.JobEnded()
            | grants.GrantProposed()
            | sessions.TurnEnded()
            | sessions.TurnRejected()
            | wakes.WakeRefused()
            | wakes.NoticeWithdrawn()
            | wakes.WakeRefunded()
            | wakes.WakesPaused()
        ):
            return "held"
    return "plain"
