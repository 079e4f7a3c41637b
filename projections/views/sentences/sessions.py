"""Sentences about sessions, messages and turns."""

import re

from eventstore.events import sessions
from projections.language import _
from projections.views.names import Words
from projections.views.phrases import (
    Text,
    excerpt,
    quoted,
)
from projections.views.sentences import sentence

_ID_FIELD = re.compile(r"\b(?:approval|grant|trigger)s?=([agt]\d+)\b")


@sentence.register
def _message(event: sessions.MessageSeen, text: Words, zone: str) -> str:
    if event.sender == "human" and event.channel not in ("prompt", "steer"):
        return _acted(event.channel, text)
    wording = {
        "human": _("The user said {words}."),
        "guest": _("Someone other than the owner said {words}."),
        "unverified": _("A prompt that is not known to be the user's said {words}."),
        "parent": _("The parent agent said {words}."),
        "agent": _("Another agent reported {words}."),
        "job": _("A background job reported {words}."),
        "loop": _("The host began a round of the user's /loop: {words}."),
        "goal": _("The host began a round of a goal."),
        "scheduler": _("The host's own scheduler, with no grant, said {words}."),
        "host": _("The host said {words}."),
    }[event.sender]
    return wording.format(words=quoted(text.get("text"), 300))


def _acted(channel: str, text: Words) -> str:
    """What a human typed, answered or clicked. An action is recorded as its name and its fields."""
    words = text.get("text")
    if channel == "command":
        return _("The user typed {words}.").format(words=quoted(words, 300))
    if channel == "question":
        return _("The user answered {words}.").format(words=quoted(words, 300))
    verb = {
        "approve": _("Approve"),
        "reject": _("Reject"),
        "confirm": _("Confirm"),
        "decline": _("Decline"),
        "renew": _("Renew"),
        "revoke": _("Revoke"),
        "cancel": _("Cancel it"),
        "continue": _("Continue"),
        "pause": _("Pause"),
        "resume": _("Resume"),
        "ack": _("Seen"),
        "undo": _("Undo"),
        "grant": _("Give a grant"),
        "alarm": _("Add a wake"),
        "reschedule": _("Move"),
        "run": _("Run now"),
        "memory_accept": _("Accept"),
        "memory_edit": _("Edit memory"),
    }.get((words or "").partition(" ")[0])
    named = map(text.name, _ID_FIELD.findall(words or ""))
    where = {
        "panel": _("In the panel, the user chose: {action}."),
        "cli": _("At the command line, the user chose: {action}."),
        "api": _("Through the API, the user chose: {action}."),
        "phone": _("On a phone, the user chose: {action}."),
        "config": _("In the config, the user chose: {action}."),
    }.get(channel, _("The user chose: {action}."))
    return where.format(action=" ".join([verb, *named]) if verb else quoted(words, 300))


@sentence.register
def _opened(event: sessions.SessionOpened, text: Text, zone: str) -> str:
    wording = (
        _("A subagent of {parent} started in {cwd}.") if event.parent else _("The session opened in {cwd}.")
    )
    return wording.format(parent=event.parent, cwd=excerpt(text.get("cwd")))


@sentence.register
def _session(
    event: sessions.SessionParked | sessions.SessionResumed | sessions.SessionGone | sessions.SessionTold,
    text: Text,
    zone: str,
) -> str:
    match event:
        case sessions.SessionParked():
            return _("The idle session was parked.")
        case sessions.SessionResumed():
            return _("The parked session became active again.")
        case sessions.SessionGone(how):
            return _("The session was archived.") if how == "archived" else _("The session was removed.")
        case sessions.SessionTold(topic):
            return _("The session was told about: {topic}.").format(topic=topic)


@sentence.register
def _turn(
    event: sessions.TurnStarted | sessions.TurnFollowedOn | sessions.TurnExposed | sessions.JobStarted,
    text: Text,
    zone: str,
) -> str:
    match event:
        case sessions.TurnStarted(turn):
            return _("Turn {n} started.").format(n=turn)
        case sessions.TurnFollowedOn():
            return _("The host opened this turn after a wake; it used one follow-on turn.")
        case sessions.TurnExposed():
            return _("Untrusted text entered the turn.")
        case sessions.JobStarted(job):
            return _("Work went on in the background as {job}.").format(job=job)


@sentence.register
def _turn_rejected(event: sessions.TurnRejected, text: Text, zone: str) -> str:
    return {
        "notice_withdrawn": _("The turn was stopped: its notice had been withdrawn."),
        "follow_on_exhausted": _("The turn was stopped: its wake had no follow-on turns left."),
        "grant_ended": _("The turn was stopped: its grant had ended."),
        "paused": _("The turn was stopped: wakes were paused."),
        "limit_reached": _("The turn was stopped: its work had reached a limit."),
    }[event.reason]


@sentence.register
def _turn_ended(event: sessions.TurnEnded, text: Text, zone: str) -> str:
    outcome = {
        "completed": _("completed"),
        "aborted": _("it was cancelled"),
        "blocked": _("its next step was refused"),
        "error": _("it failed"),
        "interrupted": _("the host stopped during the turn"),
        "max-tokens": _("the reply reached its length limit"),
    }.get(event.outcome, event.outcome)
    ended = _("Turn {n} ended: {outcome}.").format(n=event.turn, outcome=outcome)
    return f"{ended} {excerpt(text['error'])}" if "error" in text else ended


@sentence.register
def _replied(event: sessions.ModelReplied, text: Text, zone: str) -> str:
    if reply := text.get("reply"):
        return _("The agent said {words}.").format(words=quoted(reply, 300))
    return _("The model read {read} tokens and wrote {wrote}.").format(
        read=event.input_tokens + event.cached_tokens, wrote=event.output_tokens
    )
