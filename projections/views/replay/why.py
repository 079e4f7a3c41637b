"""Why an event happened, back to a human's words, and what followed from it."""

import heapq
from collections.abc import Iterator
from itertools import islice

from msgspec import Struct

from eventstore.events.gate import GateDecided
from eventstore.events.grants import GrantBound, GrantProposed
from eventstore.events.memories import MemoryRevised, MemoryWritten
from eventstore.events.sessions import ModelReplied
from eventstore.events.triggers import TriggerFired
from eventstore.events.wakes import NoticeAttached, NoticeDelivered, WakeAdmitted
from eventstore.log import Log
from eventstore.records import Record
from projections.language import _
from projections.moments import BadMoment
from projections.views.events import EventView, event_line, event_views
from projections.views.gate.calls import call_text, fits_its_summary
from projections.views.gate.denials import reasons_for
from projections.views.outcomes.lines import verdict_line, word_lines
from projections.views.outcomes.summary import TurnSummary, turn_around
from projections.views.phrases import printable
from projections.views.replay.causes import MAX_SEARCHED, chain_to

MAX_EFFECTS = 50


class Why(Struct):
    event: EventView
    causes: list[EventView]  # Oldest first.
    complete: bool  # False if there were more causes than are shown.
    followed: list[EventView]  # Oldest first, without the model's token counts.
    more_followed: bool
    turn: TurnSummary | None  # The turn that the event is part of, or that this fire or wake opened.
    reason: str | None = None  # For a call that the gate stopped: its reasons, in full.
    now_reads: str | None = None  # For a memory that was corrected since: its current words.


def why(log: Log, position: int, zone: str, until: int | None = None) -> Why:
    """Explain the event at `position`. Events after position `until` are left out of what followed."""
    head = log.head(until).position
    last = log.head().position
    if position > last or (asked := log.get(position)) is None:
        raise BadMoment(
            _("There is no position {at}: the log ends at {head}.").format(at=position, head=last)
        )
    if position > head:
        raise BadMoment(_("Event {at} had not happened yet at that moment.").format(at=position))
    chain, complete = chain_to(log, asked)
    *causes, event = event_views(log, chain, zone)
    effects = list(islice(_descendants(log, asked, head), MAX_EFFECTS + 1))
    followed = list(event_views(log, effects[:MAX_EFFECTS], zone))
    inside: Record | None = asked
    if isinstance(asked.event, TriggerFired | WakeAdmitted):
        inside = next((each for each in effects if isinstance(each.event, NoticeDelivered)), None)
    turn = turn_around(log, inside, head) if inside else None
    explained = Why(event, causes, complete, followed, len(effects) > MAX_EFFECTS, turn)
    match asked.event:
        case GateDecided(outcome="ask" | "deny") as ruling:
            explained.reason = reasons_for(ruling, event.text.get("reason"))
        case MemoryWritten():
            explained.now_reads = _corrected(log, position, position, head)
        case MemoryRevised(entry=entry):
            explained.now_reads = _corrected(log, entry, position, head)
    return explained


def _corrected(log: Log, entry: int, after: int, until: int) -> str | None:
    for record in log.read(after, until, types=[MemoryRevised.type], newest_first=True):
        if isinstance(record.event, MemoryRevised) and record.event.entry == entry:
            return log.text(record.position).get("text")
    return None


def causes_of(log: Log, position: int, zone: str) -> list[EventView]:
    """Only the causes of the event at `position`, which cost far less than all of `why`."""
    record = log.get(position)
    return list(event_views(log, chain_to(log, record)[0][:-1], zone)) if record else []


def why_text(explained: Why, zone: str) -> str:
    causes = [event_line(event, zone) for event in explained.causes]
    followed = [event_line(event, zone) for event in explained.followed]
    if not explained.complete:
        causes.append(_("There are more causes than the {n} shown.").format(n=len(causes)))
    if explained.more_followed:
        followed.append(_("More events followed than the {n} shown.").format(n=len(followed)))
    turn = explained.turn
    outcome = [verdict_line(turn), *word_lines(turn)] if turn else []
    sections = {
        _("How the turn went"): [printable(f"  {line}") for line in outcome],
        _("What led to it"): causes,
        _("What happened"): [event_line(explained.event, zone)],
        _("It now reads"): [printable(f"  {explained.now_reads}")] if explained.now_reads else [],
        _("The whole call"): _whole_call(explained.event),
        _("What followed"): followed,
    }
    return "\n\n".join("\n".join([heading, *lines]) for heading, lines in sections.items() if lines)


def _whole_call(event: EventView) -> list[str]:
    if event.type != GateDecided.type or fits_its_summary(arguments := event.text.get("arguments")):
        return []
    return [f"  │ {line}" for line in call_text(arguments, event.text.get("cwd")).split("\n")]


def _descendants(log: Log, record: Record, until: int) -> Iterator[Record]:
    """Yield an event's effects in order of position. An effect always comes after its cause in the log."""
    found = {each.position: each for each in _unlinked_effects(log, record, until)}
    waiting = list(found)
    while True:
        direct = log.read(record.position, until, cause=record.position, limit=MAX_SEARCHED)
        for effect in islice(
            (each for each in direct if each.event.type != ModelReplied.type), MAX_EFFECTS + 1
        ):
            if found.setdefault(effect.position, effect) is effect:
                heapq.heappush(waiting, effect.position)
        if not waiting:
            return
        yield (record := found[heapq.heappop(waiting)])


def _unlinked_effects(log: Log, record: Record, until: int) -> Iterator[Record]:
    """Yield the wake that merged this fire, or the grant that was bound from this proposal.

    The `cause` field does not show these links: a wake names only the first fire that it merged, and a grant
    names only the human's confirmation.
    """
    if isinstance(record.event, TriggerFired | GrantProposed):
        later = log.read(record.position, until, session=record.session, limit=MAX_SEARCHED)
        yield from islice((each for each in later if _follows_from(each, record)), 1)


def _follows_from(later: Record, earlier: Record) -> bool:
    match later.event, earlier.event:
        case WakeAdmitted(activity=merged) | NoticeAttached(activity=merged), TriggerFired(trigger):
            return any(each.trigger == trigger and each.first <= earlier.position for each in merged)
        case GrantBound(proposal=proposal), GrantProposed():
            return proposal == earlier.position
    return False
