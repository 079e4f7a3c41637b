"""Which calls and grants may get a yes from a phone, which shows one message and none of the session."""

from eventstore.events.gate import GateDecided
from eventstore.events.sessions import MessageSeen, TurnEnded, TurnExposed, TurnStarted
from eventstore.events.triggers import CommandCheck, PortCheck, ProcessCheck, Retry, TriggerArmed
from eventstore.events.wakes import NoticeDelivered
from eventstore.log import Log
from eventstore.masking import MASK, mask
from projections.folds.approvals import Approval
from projections.folds.grants import Proposal
from projections.folds.state import State
from projections.language import _
from projections.queries.schedules import schedule_of
from projections.views.gate.calls import call_text
from projections.views.phrases import argument_fields, visible
from projections.views.service.status import proposal_status

# About what a phone shows of an opened notification.
MAX_CALL_CHARACTERS = 700
MAX_CALL_LINES = 12
MAX_PROPOSAL_CHARACTERS = 1000  # Some 300 of a check's are our own explanation.
# Every watch opens a `led` turn. These watch this machine, and quote only a confirmed command.
_OwnCheck = CommandCheck | ProcessCheck | PortCheck


def open_to_a_yes(log: Log, state: State, id: str) -> int | None:
    """The position of the waiting call or proposal with this id, if a phone may say yes to it."""
    if (call := state.approvals.get(id)) and not why_not_by_phone(log, state, call):
        return call.position
    if (proposal := state.proposals.get(id)) and not why_not_confirmable(log, state, proposal):
        return proposal.position
    return None


def proposal_text(log: Log, state: State, proposal: Proposal) -> str:
    """All that a human confirms. The agent's words stay on one line, so that they cannot pass for terms."""
    shown = proposal_status(log, state, proposal)
    wording = _("Terms: {terms}.\nThe agent wants it for: {purpose}")
    title = log.text(proposal.position).get("title")
    purpose = " · ".join(filter(None, [title, shown.purpose])).replace("\n", "⏎")
    asked = wording.format(terms=shown.terms, purpose=f"“{purpose}”")
    return visible("\n".join(filter(None, [shown.exact, asked])))


def why_not_confirmable(log: Log, state: State, proposal: Proposal) -> str | None:
    if _tainted(log, proposal):
        return _("Untrusted text led to this proposal, so it cannot be confirmed from a phone.")
    shown, words = proposal_text(log, state, proposal), log.text(proposal.position).values()
    fits = len(shown) <= MAX_PROPOSAL_CHARACTERS and shown.count("\n") < MAX_CALL_LINES
    # A trigger's phrase shortens a long path or pattern, so each of the agent's words is looked for.
    whole = all(text is not None and _is_shown(text, shown) for text in words)
    if not (fits and whole) or MASK in mask(shown):
        return _("This proposal cannot be shown whole, so it cannot be confirmed from a phone.")
    return None


def why_not_by_phone(log: Log, state: State, approval: Approval) -> str | None:
    if approval.call.rule == "host_question":
        return _("It needs an answer in words, so open the session.")
    if _stranger_led_to(log, state, approval):
        return _("Untrusted text led to this call, so it cannot be approved from a phone.")
    text = log.text(approval.position)
    arguments = text.get("arguments")
    shown = call_text(arguments, text.get("cwd"))
    readable = (
        arguments is not None and argument_fields(arguments) is not None and text.get("cwd", "") is not None
    )
    fits = len(shown) <= MAX_CALL_CHARACTERS and shown.count("\n") < MAX_CALL_LINES
    if not (readable and fits) or MASK in mask(shown):
        return _("This call cannot be shown whole, so it cannot be approved from a phone.")
    return None


def _is_shown(text: str, shown: str) -> bool:
    return all(visible(word) in shown for word in text.split())


def _tainted(log: Log, proposal: Proposal) -> bool:
    """Stricter than for a call, since a grant lasts: any untrusted text in the work that proposed it."""
    record, arms = log.get(proposal.position), proposal.arms
    # An alarm keeps the taint of the one that it rewords. A watch is `led` whoever sets it.
    if record is None or (arms and schedule_of(arms.spec) and arms.taint != "clean"):
        return True
    since, types = (record.cause or 1) - 1, [MessageSeen.type, NoticeDelivered.type]
    heard = (each.event for each in log.read(since, record.position, session=record.session, types=types))
    authorities = (each.authority for each in heard if isinstance(each, MessageSeen | NoticeDelivered))
    opened_tainted = any(each and each.taint != "clean" for each in authorities)
    return opened_tainted or _read_untrusted_text(log, record.position)


def _stranger_led_to(log: Log, state: State, approval: Approval) -> bool:
    call = approval.call
    if approval.authority.taint == "exposed":
        stopped_for_it = "taint" in (call.layer, call.also and call.also.layer)
        return stopped_for_it or _read_untrusted_text(log, approval.position)
    caller = log.get(approval.position)
    if caller and (session := state.sessions.get(caller.session or "")) and session.born_led:
        return True
    return approval.authority.taint == "led" and not _led_by_own_check(log, state, approval.position)


def _led_by_own_check(log: Log, state: State, call: int) -> bool:
    """Whether such checks alone woke the turn that made this call, and it read nothing untrusted since."""
    ruling = log.get(call)
    if not (ruling and ruling.cause and isinstance(ruling.event, GateDecided)):
        return False
    notices = [each for each in state.notices.values() if each.delivered == ruling.cause]
    armed = [part.armed for notice in notices if notice.session == ruling.session for part in notice.parts]

    def is_own(trigger: TriggerArmed) -> bool:
        if isinstance(trigger.spec, Retry):
            return _led_by_own_check(log, state, trigger.spec.call)
        return isinstance(trigger.spec, _OwnCheck) and not _led_at(log, ruling.session, trigger.words)

    return bool(armed) and all(map(is_own, armed)) and not _read_untrusted_text(log, call)


def _read_untrusted_text(log: Log, call: int) -> bool:
    """Whether such text reached the agent between the prompt or wake that began this work, and the call."""
    if (ruling := log.get(call)) is None:
        return True
    exposures = log.read(ruling.cause or 0, call, session=ruling.session, types=[TurnExposed.type], limit=1)
    return next(exposures, None) is not None


def _led_at(log: Log, session: str | None, position: int) -> bool:
    """Whether a `led` turn was running. A stranger may have dictated the note of a check that it set."""
    edges = [TurnStarted.type, TurnEnded.type]
    edge = next(log.read(until=position, session=session, types=edges, newest_first=True, limit=1), None)
    if edge is None or isinstance(edge.event, TurnEnded):
        return False
    heard = log.read(edge.position, position, session=session, types=[MessageSeen.type, NoticeDelivered.type])
    authorities = (r.event.authority for r in heard if isinstance(r.event, MessageSeen | NoticeDelivered))
    return any(authority and authority.taint == "led" for authority in authorities)
