"""Finding the words that an erasure should take, and those that it should spare."""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice

from eventstore.events.gate import GateDecided
from eventstore.events.grants import GrantProposed
from eventstore.events.memories import MemoryWritten
from eventstore.events.sessions import SessionOpened
from eventstore.events.triggers import TriggerArmed
from eventstore.events.wakes import NoticeDelivered
from eventstore.log import PAGE, Log
from eventstore.records import Record
from projections.folds.state import State
from projections.memory.store import MemoryStore
from projections.views.phrases import untrusted

Slot = tuple[int, str]


def words_of(log: Log, records: Iterable[Record]) -> Iterator[tuple[Slot, str]]:
    """The slots of these events that have not been erased yet, each with its words."""
    positions = (record.position for record in records)
    while page := log.texts(islice(positions, PAGE)):
        for position, text in page.items():
            yield from (((position, slot), words) for slot, words in text.items() if words is not None)


def with_copies(log: Log, record: Record) -> Iterator[Slot]:
    """An event's slots, the notices that quote them, and the tool call that dictated them."""
    if isinstance(record.event, TriggerArmed):  # A re-armed trigger shows an earlier event's words.
        record = log.get(record.event.words) or record
    quotations: set[str] = set()
    for slot, words in words_of(log, [record]):
        yield slot
        quotations.update(_quotations(slot, words))
    sessions, types = {record.session}, [NoticeDelivered.type]
    if isinstance(record.event, TriggerArmed | GrantProposed | MemoryWritten):
        types.append(GateDecided.type)
        for later in log.read(record.position, types=[TriggerArmed.type]):
            if isinstance(later.event, TriggerArmed) and later.event.words == record.position:
                sessions.add(later.session)
    for session in filter(None, sessions if quotations else ()):
        for slot, words in words_of(log, log.read(session=session, types=types)):
            if any(quotation in words for quotation in quotations):
                yield slot


def _quotations(slot: Slot, words: str) -> Iterator[str]:
    """The forms in which a notice or a call could quote these words."""
    position, name = slot
    value: object = words
    if name == "content":  # A quotation may be cut short, but it always follows the event's number.
        yield untrusted({"event": position}).replace("}", ",")
        return
    if name == "preview":
        value = words.partition(" ")[2]  # A notice quotes the sender separately.
    elif name == "arguments":
        with suppress(ValueError):  # Masking a secret can leave the arguments unparsable.
            value = json.loads(words)
    if value:  # An empty quotation would be found anywhere.
        yield json.dumps(value, ensure_ascii=False)
        yield untrusted(value)


def family_records(log: Log, session: str, until: int) -> Iterator[Record]:
    """The events of a session and of its subagents, whose briefs repeat what it was told."""
    family = {session}
    for record in log.read(until=until, types=[SessionOpened.type]):
        if isinstance(record.event, SessionOpened) and record.session and record.event.parent in family:
            family.add(record.session)
    for member in sorted(family):
        yield from log.read(until=until, session=member)


def awaited_words(state: State) -> set[int]:
    """The positions of words that are still needed by a wake, the companion, a human or a restart."""
    armed = [
        *(trigger.armed for trigger in state.triggers.values()),
        *(proposal.arms for proposal in state.proposals.values() if proposal.arms),
        *(
            part.armed
            for notice in state.notices.values()
            if notice.stage != "finished"
            for part in notice.parts
        ),
    ]
    return {
        *(node.loaded for node in state.nodes.values()),
        *(each.words for each in armed),  # For a retry, these are the approved call's.
        *(proposal.position for proposal in state.proposals.values()),
        *(approval.position for approval in state.approvals.values()),
        *(lesson.position for lesson in state.teaching.lessons.values()),
        *(file.position for file in state.teaching.team_files.values()),
        *(note.position for note in (state.companion.note, *state.companion.wishes.values()) if note),
    }


def remembered_words(log: Log) -> set[int]:
    """The positions of the memories that have not been forgotten."""
    store = MemoryStore(log).catch_up()
    return {version.changed for memory in store.entries() for version in store.versions(memory.id)}
