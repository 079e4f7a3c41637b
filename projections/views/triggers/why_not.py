"""Why a session did not wake: what stood in the way at one moment."""

from datetime import datetime
from itertools import islice
from typing import Literal

from msgspec import Struct

from eventstore.events.base import MINUTE
from eventstore.events.grants import GrantExpired, GrantRevoked
from eventstore.events.triggers import TriggerCancelled
from eventstore.events.wakes import NoticeWithdrawn, Reason, WakeAdmitted, WakeRefunded, WakeRefused
from eventstore.log import Log
from projections.folds.grants import Proposal
from projections.folds.state import State
from projections.folds.triggers import Trigger
from projections.language import _
from projections.moments import session_meant
from projections.queries.schedules import to_datetime
from projections.queries.wakes import host_present, in_flight, refusal
from projections.views.events import EventView, event_line, event_views
from projections.views.hosts import for_host
from projections.views.names import grant_name
from projections.views.phrases import printable, quoted, refusal_phrase, when
from projections.views.replay.causes import MAX_SEARCHED
from projections.views.service.status import trigger_status
from projections.views.triggers.outlook import block_on

MAX_RECENT = 5
_RELEVANT = (
    WakeAdmitted,
    WakeRefused,
    WakeRefunded,
    NoticeWithdrawn,
    TriggerCancelled,
    GrantRevoked,
    GrantExpired,
)


class Obstacle(Struct):
    id: str  # The id of a trigger or of a proposed grant.
    position: int  # The event to pass to `why`.
    reasons: tuple[Reason, ...]  # Empty unless a wake would be refused.
    summary: str
    # What a human could do about it. `confirm` is for a proposed grant.
    remedy: Literal["renew", "move", "resume", "resume_watch", "confirm"] | None = None
    advice: str = ""  # The remedy as a command. The summary ends with it.
    grant: str | None = None


class WhyNot(Struct):
    position: int
    time: datetime
    session: str
    answer: str
    obstacles: list[Obstacle]
    recent: list[
        EventView
    ]  # The session's last wakes, refusals, and ended triggers and grants, oldest first.


def why_not(log: Log, state: State, now: int, session: str, zone: str) -> WhyNot:
    """Explain why a session did not wake.

    A subagent is never woken, so the answer is about its root session.
    """
    session = session_meant(log, session)
    root = state.sessions[session].root if session in state.sessions else session
    obstacles = [
        *(_obstacle(log, state, each, now, zone) for each in state.triggers.values() if each.session == root),
        *(_unconfirmed(log, state, each) for each in state.proposals.values() if each.session == root),
    ]
    latest = log.read(until=state.position, session=root, newest_first=True, limit=MAX_SEARCHED)
    recent = islice((record for record in latest if isinstance(record.event, _RELEVANT)), MAX_RECENT)
    return WhyNot(
        state.position,
        to_datetime(now),
        root,
        _answer(log, state, root, zone, bool(obstacles)),
        obstacles,
        list(event_views(log, reversed(list(recent)), zone)),
    )


def why_not_text(explained: WhyNot, zone: str) -> str:
    lines = [explained.answer, *(f"  {each.summary}" for each in explained.obstacles)]
    if explained.recent:
        lines += ["", _("Before that"), *(event_line(event, zone) for event in explained.recent)]
    return "\n".join(lines)


def _answer(log: Log, state: State, session: str, zone: str, armed: bool) -> str:
    if notice := in_flight(state, session):
        if notice.stage == "delivered":
            wording = _("It did wake, at {time}, and that turn was still running.")
        elif host_present(state, state.sessions[session]):
            wording = _("A wake was admitted at {time}, but the host had not taken it yet.")
        else:
            wording = _("A wake was admitted at {time}, but the host went away before taking it.")
        return wording.format(time=when(notice.time, zone))
    if armed:
        return _("Nothing could wake it then:")
    if any(log.read(until=state.position, session=session, limit=1)):
        return _("Nothing was armed to wake it then.")
    return _("The session had not opened yet.")


def _obstacle(log: Log, state: State, trigger: Trigger, now: int, zone: str) -> Obstacle:
    shown = trigger_status(log, state, trigger, now)
    reasons = shown.reasons
    if block := block_on(state, trigger, now):
        refused = refusal(state, trigger, now)
        reasons = refused.reasons if refused else ()
        why = _("{reasons}. {remedy}").format(reasons=block.why, remedy=block.advice)
        why = _("it had fired, but {why}").format(why=why) if trigger.waiting else why
    elif shown.held:
        why = _("it had fired, but {why}").format(why=shown.held)
    elif trigger.armed.mode != "wake":
        why = _("its mode is {mode}, which wakes nobody.").format(mode=trigger.armed.mode)
    elif not trigger.active:
        why = _("it had fired for the last time.")
    elif trigger.due is not None and trigger.due + MINUTE < now:
        why = _("it was due at {time}, but the service was not running, or its machine was asleep.").format(
            time=when(trigger.due, zone)
        )
    elif trigger.due is not None:
        why = _("it was not due until {time}.").format(time=when(trigger.due, zone))
    elif refused := refusal(state, trigger, now):
        reasons = refused.reasons
        why = _("nothing new had come, and {why}").format(why=refusal_phrase(refused, zone))
        why = for_host(state.sessions[trigger.session].host_kind, why)
    else:
        why = _("nothing new had come.")
    about = shown.title or shown.note
    name = f"{quoted(about, 60)} ({shown.schedule})" if about else shown.schedule
    remedy, advice = (block.remedy, block.advice) if block else (None, "")
    summary = printable(f"{name}: {why}")
    return Obstacle(trigger.id, trigger.position, reasons, summary, remedy, advice, trigger.grant)


def _unconfirmed(log: Log, state: State, proposal: Proposal) -> Obstacle:
    advice = _("Run `/wake confirm {id}`.").format(id=proposal.id)
    advice = for_host(state.sessions[proposal.session].host_kind, advice)
    summary = _("{name}: it was proposed, and nobody had confirmed it. {advice}").format(
        name=quoted(grant_name(log, proposal.position, None), 60), advice=advice
    )
    return Obstacle(proposal.id, proposal.position, (), summary, "confirm", advice, proposal.id)
