"""The messages that tell of notifications.

A title holds only our own words. With `Style.words` off, so does the body: no command, reply, note or path.
"""

from collections.abc import Callable, Iterator, Sequence
from pathlib import PureWindowsPath
from typing import Literal, NamedTuple

from eventstore.events.limits import LimitReached
from eventstore.events.notifications import Button, NotificationAnswered, Subject
from eventstore.events.sessions import SessionOpened, TurnStarted
from eventstore.events.triggers import TriggerFired
from eventstore.log import Log
from eventstore.masking import mask
from projections.folds.outbox import Notification
from projections.folds.state import State
from projections.folds.turns import TurnFacts
from projections.language import _
from projections.queries.wakes import is_paused
from projections.views.gate.calls import call_text
from projections.views.gate.denials import reasons_for
from projections.views.grants.limits import limit_phrase
from projections.views.hosts import for_host
from projections.views.notify.approving import proposal_text, why_not_by_phone, why_not_confirmable
from projections.views.notify.digest import digest_lines
from projections.views.outcomes.lines import verdict_line, word_lines
from projections.views.outcomes.summary import summarise, turn_around
from projections.views.phrases import call_summary, excerpt, printable, quoted, wakes_left_clause, when
from projections.views.service.status import proposal_status

MAX_BYTES = 3800  # ntfy takes a message of over 4,096 for an attachment.
MAX_MERGED = 10
MERGED_LINE_CHARACTERS = 300


class Style(NamedTuple):
    zone: str
    words: bool
    buttons_until: int | None  # None for a channel that has no buttons.
    cautions: Sequence[str] = ()  # For a proposal: its default limits, and what its host cannot promise.


class Message(NamedTuple):
    title: str
    body: str
    urgency: Literal["silent", "usual", "urgent"] = "usual"
    buttons: Sequence[Button] = ()


class _Told(NamedTuple):
    """What there is to say of one notification. The first lines say the most."""

    lines: Sequence[str]
    buttons: Sequence[Button] = ()
    remedy: str = ""  # What to do about it at the computer.


class _Writing(NamedTuple):
    log: Log
    state: State
    style: Style


def message_for(log: Log, state: State, notifications: Sequence[Notification], style: Style) -> Message:
    if len(notifications) > 1:
        return _merged(_Writing(log, state, style._replace(buttons_until=None)), notifications)
    writing, (notification,) = _Writing(log, state, style), notifications
    told = _WRITERS[notification.subject](writing, notification)
    lines = [*told.lines, told.remedy, _place(writing, notification)]
    buttons = told.buttons if style.buttons_until else ()
    if buttons and style.buttons_until:
        lines.append(_("Buttons work until {time}.").format(time=when(style.buttons_until, style.zone)))
    title = f"wakeledger: {subject_phrase(notification.subject)}"
    return Message(title, _fitted(lines), _urgency(notifications), buttons)


def reads_history(state: State, notification: Notification) -> bool:
    """Whether writing its message is slow, because live state does not have what it tells of."""
    of_turn = _WRITERS[notification.subject] is _turn
    return notification.subject == "digest" or (of_turn and _kept_turn(state, notification) is None)


def subject_phrase(subject: Subject) -> str:
    return {
        "call": _("A call waits for you"),
        "proposal": _("A grant waits for you"),
        "limit": _("Work stopped at a limit"),
        "failure": _("Unattended work failed"),
        "reminder": _("Reminder"),
        "report": _("The agent reports"),
        "grant": _("A grant is running out"),
        "host": _("The host is away"),
        "running": _("Unattended work is running"),
        "digest": _("Daily digest"),
        "receipt": _("Your answer"),
    }[subject]


def button_label(button: Button) -> str:
    return {
        "approve": _("Approve"),
        "reject": _("Reject"),
        "confirm": _("Confirm"),
        "decline": _("Decline"),
        "continue": _("Continue"),
        "pause": _("Pause"),
    }[button]


def _merged(writing: _Writing, notifications: Sequence[Notification]) -> Message:
    # What needs the human comes first, so that it is not what a long message loses.
    ordered = sorted(notifications, key=lambda each: list(_WRITERS).index(each.subject))
    lines = []
    for each in ordered[:MAX_MERGED]:
        first = _WRITERS[each.subject](writing, each).lines[:3]
        lines.append(" · ".join(filter(None, [f"• {subject_phrase(each.subject)}", _place(writing, each)])))
        lines += (f"  {excerpt(line, MERGED_LINE_CHARACTERS)}" for line in first if line)
    if len(ordered) > MAX_MERGED:
        lines.append(_("And {n} more.").format(n=len(ordered) - MAX_MERGED))
    lines.append(_("`wakeledger status` has the rest, and says how to answer."))
    title = _("{n} notifications").format(n=len(ordered))
    return Message(f"wakeledger: {title}", _fitted(lines), _urgency(ordered))


def _urgency(notifications: Sequence[Notification]) -> Literal["silent", "usual", "urgent"]:
    subjects = {each.subject for each in notifications}
    if subjects & {"call", "limit"}:
        return "urgent"
    return "silent" if subjects <= {"running", "receipt"} else "usual"


def _fitted(lines: Sequence[str]) -> str:
    text = mask(printable("\n".join(filter(None, lines)))).encode()
    return text.decode() if len(text) <= MAX_BYTES else f"{text[:MAX_BYTES].decode(errors='ignore')}…"


def _place(writing: _Writing, notification: Notification) -> str:
    if notification.session is None:
        return ""
    opened = next(writing.log.read(session=notification.session, types=[SessionOpened.type], limit=1), None)
    cwd = writing.log.text(opened.position).get("cwd") if opened and writing.style.words else None
    session = _("Session {id}").format(id=excerpt(notification.session, 60))
    # A Windows path is split at either kind of slash.
    return f"{excerpt(PureWindowsPath(cwd).name, 60)} · {session}" if cwd else session


def _settled() -> _Told:
    return _Told([_("It has been settled meanwhile.")])


def _call(writing: _Writing, notification: Notification) -> _Told:
    log, state, style = writing
    if (approval := state.approvals.get(notification.key)) is None or approval.approved:
        return _settled()
    remedy = _("At the computer: `wakeledger approve {id}` or `revoke {id}`").format(id=approval.id)
    if not style.words:
        return _Told([_("Call {id}").format(id=approval.id)], ["reject"], remedy)
    call, text = approval.call, log.text(approval.position)
    reasons = excerpt(reasons_for(call, text.get("reason")), 250)
    obstacle = why_not_by_phone(log, state, approval)
    if obstacle or not style.buttons_until:
        summary = f"{approval.id}  {call_summary(call.tool, text.get('arguments'), 250)}"
        warning = obstacle if style.buttons_until else _taint_warning(approval.authority.taint)
        return _Told([summary, reasons, warning or ""], ["reject"], remedy)
    whole = call_text(text.get("arguments"), text.get("cwd"))
    heading = f"{approval.id}  {excerpt(call.tool)}"
    return _Told([heading, whole, _taint_warning(approval.authority.taint), reasons], ["approve", "reject"])


def _taint_warning(taint: str) -> str:
    return "" if taint == "clean" else _("The agent had read untrusted text before it made this call.")


def _proposal(writing: _Writing, notification: Notification) -> _Told:
    log, state, style = writing
    if (proposal := state.proposals.get(notification.key)) is None:
        return _settled()
    shown = proposal_status(log, state, proposal)
    remedy = _("At the computer: `wakeledger grant --confirm {id}` or `revoke {id}`").format(id=shown.id)
    if not style.words:
        return _Told([shown.id], ["decline"], remedy)
    obstacle = why_not_confirmable(log, state, proposal) if style.buttons_until else None
    if obstacle or not style.buttons_until:
        summary = f"{shown.id}  {quoted(shown.purpose, 300)}"
        return _Told([summary, shown.terms, obstacle or ""], ["decline"], remedy)
    lines = [shown.id, proposal_text(log, state, proposal), shown.estimate or "", shown.caveat or ""]
    return _Told([*lines, *style.cautions], ["confirm", "decline"])


def _limit(writing: _Writing, notification: Notification) -> _Told:
    record = writing.log.get(notification.about)
    if not (record and isinstance(record.event, LimitReached)):
        return _settled()
    return _Told(
        [_("The work was stopped: {why}.").format(why=limit_phrase(record.event))],
        ["continue"],
        _("At the computer: `wakeledger continue {position}`").format(position=record.position),
    )


def _kept_turn(state: State, notification: Notification) -> TurnFacts | None:
    turns = state.turns.get(notification.session or "")
    return next((turn for turn in (turns.kept if turns else []) if turn.ended == notification.about), None)


def _turn(writing: _Writing, notification: Notification) -> _Told:
    log, state, style = writing
    if facts := _kept_turn(state, notification):
        turn = summarise(log, notification.session or "", facts)
    else:
        began = log.get(int(notification.key))
        if began is None or (found := turn_around(log, began, state.position)) is None:
            return _settled()
        turn = found
    remedy = _("More: `wakeledger why {position}`").format(position=turn.opened)
    if not style.words:
        return _Told([verdict_line(turn)], remedy=remedy)
    said = list(word_lines(turn, 1000))
    verdict = f"{verdict_line(turn)} · {turn.about}"
    return _Told(
        [*said[:1], verdict, *said[1:]] if turn.state != "failed" else [verdict, *said], remedy=remedy
    )


def _grant(writing: _Writing, notification: Notification) -> _Told:
    if (grant := writing.state.grants.get(notification.key)) is None:
        return _settled()
    line = _("Grant {id} lasts until {time}{left}.").format(
        id=grant.id,
        time=when(grant.terms.expires, writing.style.zone),
        left=wakes_left_clause(grant.wakes_left),
    )
    remedy = _("At the computer: `wakeledger grant --renew {id}`").format(id=grant.id)
    return _Told([line, *_purposes(writing, lambda id, under: under == grant.id)], remedy=remedy)


def _host(writing: _Writing, notification: Notification) -> _Told:
    record = writing.log.get(notification.about)
    if record and isinstance(record.event, TurnStarted):
        return _Told([_("The host stopped during unattended work. Start it again.")])
    fired = record.event.trigger if record and isinstance(record.event, TriggerFired) else None
    line = _("A wake is due, and waits until the host is running again.")
    return _Told([line, *_purposes(writing, lambda id, under: id == fired)])


def _purposes(writing: _Writing, chosen: Callable[[str, str], bool]) -> Iterator[str]:
    """What some triggers were set for. `chosen` takes a trigger's id and its grant's."""
    triggers = [each for each in writing.state.triggers.values() if chosen(each.id, each.grant)]
    for text in (writing.log.text(each.armed.words) for each in triggers[:3] if writing.style.words):
        if purpose := text.get("title") or text.get("note"):
            yield quoted(purpose, 300)


def _running(writing: _Writing, notification: Notification) -> _Told:
    log, state, style = writing
    turns = state.turns.get(notification.session or "")
    facts = [turn for turn in (turns.kept if turns else []) if turn.origin == notification.about]
    about = summarise(log, notification.session or "", facts[0]).about if facts and style.words else ""
    began = _("It began with {opening}.").format(opening=about) if about else ""
    return _Told([began, _("Pause holds this session's unattended work until you resume it.")], ["pause"])


def _digest(writing: _Writing, notification: Notification) -> _Told:
    log, state, style = writing
    return _Told(list(digest_lines(log, state, notification, style.zone, words=style.words)))


def _receipt(writing: _Writing, notification: Notification) -> _Told:
    record = writing.log.get(notification.about)
    if not (record and isinstance(record.event, NotificationAnswered)):
        return _settled()
    if not record.event.done:
        refusal = excerpt(writing.log.text(record.position).get("refusal"), 300)
        return _Told([_("Nothing was done. {why}").format(why=refusal)])
    done = {
        "approve": _("Approved {id}."),
        "reject": _("Rejected {id}."),
        "confirm": _("Confirmed {id}."),
        "decline": _("Declined {id}."),
        "continue": _("The work's allowance is renewed."),
        "pause": _("Paused this session."),
    }[record.event.button]
    session = writing.state.sessions.get(notification.session or "")
    paused = (
        session and is_paused(writing.state, session) and record.event.button not in ("reject", "decline")
    )
    waits = _("Its unattended work waits for `/wake resume`.")
    remedy = for_host(session.host_kind, waits) if session and paused else ""
    return _Told([done.format(id=notification.key)], remedy=remedy)


_WRITERS: dict[Subject, Callable[[_Writing, Notification], _Told]] = {
    "call": _call,
    "limit": _limit,
    "proposal": _proposal,
    "reminder": _turn,
    "report": _turn,
    "host": _host,
    "failure": _turn,
    "grant": _grant,
    "running": _running,
    "digest": _digest,
    "receipt": _receipt,
}
