"""One plain sentence for each event. Other modules register theirs on `sentence`."""

from functools import singledispatch

from eventstore.events import gate, grants, nodes, sessions, texts, triggers, wakes
from eventstore.events.base import Event
from projections.language import _
from projections.views.phrases import (
    Text,
    call_summary,
    excerpt,
    quoted,
    reason_phrase,
    refusal_phrase,
    spec_phrase,
    terms_phrase,
)


@singledispatch
def sentence(event: Event, text: Text, zone: str) -> str:
    """`text` holds the event's slots."""
    return event.type


@sentence.register
def _message(event: sessions.MessageSeen, text: Text, zone: str) -> str:
    wording = {
        "human": _("The user said {words} ({channel})."),
        "guest": _("Someone other than the owner said {words}."),
        "parent": _("The parent agent said {words}."),
        "agent": _("Another agent reported {words}."),
        "job": _("A background job reported {words}."),
        "goal": _("The host began a round of the user's goal."),
        "scheduler": _("DSH's own scheduler, with no grant, said {words}."),
        "host": _("The host said {words}."),
    }[event.sender]
    return wording.format(words=quoted(text.get("text"), 300), channel=event.channel)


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
            return _("The session was set aside as idle.")
        case sessions.SessionResumed():
            return _("The idle session came back.")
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
        "notice_withdrawn": _("The turn was stopped: its notice no longer held."),
        "follow_on_exhausted": _("The turn was stopped: its wake had no follow-on turns left."),
        "grant_ended": _("The turn was stopped: its grant had ended."),
        "paused": _("The turn was stopped: wakes were paused."),
    }[event.reason]


@sentence.register
def _turn_ended(event: sessions.TurnEnded, text: Text, zone: str) -> str:
    ended = _("Turn {n} ended: {outcome}.").format(n=event.turn, outcome=event.outcome)
    return f"{ended} {excerpt(text['error'])}" if "error" in text else ended


@sentence.register
def _replied(event: sessions.ModelReplied, text: Text, zone: str) -> str:
    return _("The model read {read} tokens and wrote {wrote}.").format(
        read=event.input_tokens + event.cached_tokens, wrote=event.output_tokens
    )


@sentence.register
def _proposed(event: grants.GrantProposed, text: Text, zone: str) -> str:
    return _("The agent proposed grant {id} for {purpose}: {terms}.").format(
        id=event.grant,
        purpose=quoted(text.get("reason") or text.get("note")),
        terms=terms_phrase(event.terms, zone),
    )


@sentence.register
def _bound(event: grants.GrantBound, text: Text, zone: str) -> str:
    return _("Grant {id} was bound to the user's message {message}: {terms}.").format(
        id=event.grant, message=event.message_id, terms=terms_phrase(event.terms, zone)
    )


@sentence.register
def _grant(
    event: grants.GrantExtended | grants.GrantRevoked | grants.GrantExpired, text: Text, zone: str
) -> str:
    match event:
        case grants.GrantExtended(grant):
            return _("Grant {id} was extended for a later reminder from the same message.").format(id=grant)
        case grants.GrantRevoked(grant, successor) if successor:
            return _("Grant {id} gave way to {new}.").format(id=grant, new=successor)
        case grants.GrantRevoked(grant):
            return _("Grant {id} was revoked.").format(id=grant)
        case grants.GrantExpired(grant):
            return _("Grant {id} expired.").format(id=grant)


@sentence.register
def _armed(event: triggers.TriggerArmed, text: Text, zone: str) -> str:
    armed = _("Trigger {id} was armed under grant {grant}: {schedule}.").format(
        id=event.trigger, grant=event.grant, schedule=spec_phrase(event.spec, text, zone)
    )
    return f"{armed} {quoted(text['note'])}" if "note" in text else armed


@sentence.register
def _fired(event: triggers.TriggerFired, text: Text, zone: str) -> str:
    wording = _("Trigger {id} fired.") if event.count == 1 else _("Trigger {id} fired, counting {n}.")
    return wording.format(id=event.trigger, n=event.count)


@sentence.register
def _cancelled(event: triggers.TriggerCancelled, text: Text, zone: str) -> str:
    return {
        "human": _("The user cancelled trigger {id}."),
        "agent": _("The agent cancelled trigger {id}."),
        "service": _("Trigger {id} was dropped, having nothing left to wake for."),
    }[event.by].format(id=event.trigger)


@sentence.register
def _admitted(event: wakes.WakeAdmitted, text: Text, zone: str) -> str:
    return _("Wake {id} was admitted for {triggers} and charged to {grants}.").format(
        id=event.notice,
        triggers=", ".join(activity.trigger for activity in event.activity),
        grants=", ".join(event.grants),
    )


@sentence.register
def _refused(event: wakes.WakeRefused, text: Text, zone: str) -> str:
    return _("Trigger {id} woke nobody: {why}").format(id=event.trigger, why=refusal_phrase(event, zone))


@sentence.register
def _notice(
    event: wakes.NoticeAttached
    | wakes.NoticeRepeated
    | wakes.NoticeDelivered
    | wakes.NoticeWithdrawn
    | wakes.NoticeAcknowledged,
    text: Text,
    zone: str,
) -> str:
    match event:
        case wakes.NoticeAttached(notice):
            return _("Notice {id} rode along with the user's turn.").format(id=notice)
        case wakes.NoticeRepeated(notice, of):
            return _("A crash cut the turn of {of} short, so {id} follows it up for free.").format(
                id=notice, of=of
            )
        case wakes.NoticeDelivered(notice):
            return _("Notice {id} reached the session.").format(id=notice)
        case wakes.NoticeWithdrawn(notice, reason):
            return _("Notice {id} was withdrawn and refunded: {why}.").format(
                id=notice, why=reason_phrase(reason)
            )
        case wakes.NoticeAcknowledged(notice, by):
            wording = (
                _("The user has seen {id}.") if by == "human" else _("The agent dealt with notice {id}.")
            )
            return wording.format(id=notice)


@sentence.register
def _paused(event: wakes.WakesPaused | wakes.WakesResumed, text: Text, zone: str) -> str:
    return _("Wakes were paused.") if isinstance(event, wakes.WakesPaused) else _("Wakes were resumed.")


@sentence.register
def _decided(event: gate.GateDecided, text: Text, zone: str) -> str:
    wording = {
        "allow": _("{call} was allowed ({layer}: {rule})."),
        "ask": _("{call} was put to the user ({layer}: {rule})."),
        "deny": _("{call} was denied ({layer}: {rule})."),
    }[event.outcome]
    rule = event.approval if event.layer == "pass" else event.rule
    decided = wording.format(
        call=call_summary(event.tool, text.get("arguments")), layer=event.layer, rule=rule
    )
    if event.approval and event.outcome != "allow":
        return f"{decided} {_('It waits as {id}.').format(id=event.approval)}"
    return decided


@sentence.register
def _approval(event: gate.ApprovalAnswered | gate.ApprovalExpired, text: Text, zone: str) -> str:
    return {
        "allowed": _("The user allowed call {id}."),
        "approved": _("The user approved call {id} for one retry."),
        "rejected": _("The user declined call {id}."),
        "unanswered": _("Nobody answered about call {id}, so it was denied."),
        "expired": _("Approval {id} expired."),
    }[event.answer if isinstance(event, gate.ApprovalAnswered) else "expired"].format(id=event.approval)


@sentence.register
def _node(event: nodes.PolicyLoaded | nodes.BridgeConnected | nodes.BridgeLeft, text: Text, zone: str) -> str:
    match event:
        case nodes.PolicyLoaded():
            return _("wakeledger {version} loaded its configuration.").format(version=event.product_version)
        case nodes.BridgeConnected():
            return _("DSH {version} connected ({profile}).").format(
                version=event.host_version, profile=event.profile
            )
        case nodes.BridgeLeft():
            return _("A bridge went silent.") if event.silent else _("A bridge disconnected.")


@sentence.register
def _erased(event: texts.TextErased, text: Text, zone: str) -> str:
    return _("Texts erased: {n}.").format(n=len(event.slots))
