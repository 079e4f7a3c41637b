"""Appends the memories, notes and wishes read from aiyayi's folder to the log. No grant is imported."""

import asyncio
import hmac
from collections.abc import Sequence
from typing import NamedTuple

from commands.companion.aiyayi.folder import Contents, Note, Wish
from commands.decide.base import Decision, Fact, Said
from commands.decide.memories import Origin, Write, apply, place_named
from commands.decide.notes import check_room_for_wish
from commands.feature import Action, Done
from commands.runtime import Runtime
from eventstore.events.companion import StateNoted, VisitImported, WishAdded, WishDone
from eventstore.events.memories import MemoryWritten
from eventstore.masking import mask
from projections.folds.state import State
from projections.language import _
from projections.memory.entries import CORE
from projections.memory.store import MemoryStore


class Import(NamedTuple):
    """The items that no earlier import brought in, each with the fingerprint that identifies it."""

    said: Said
    writes: Sequence[Write]
    wishes: Sequence[tuple[Wish, str]]
    state: tuple[Note, str] | None
    last_visit: int | None


def bring_in(state: State, command: Import, now: int) -> Decision[bool]:
    """Record the imported items, and return whether the state note was among them.

    The imported state note and last visit are skipped if the companion already has newer ones.
    """
    companion, note = state.companion, command.state
    if note and companion.note and companion.note.time >= (note[0].time or 0):
        note = None
    visit = command.last_visit if (companion.visited_at or 0) < (command.last_visit or 0) <= now else None
    if not (command.writes or command.wishes or note or visit):
        return False
    heard = yield command.said.fact(None)
    for write in command.writes:
        yield from apply(write, Origin("import", heard))
    for wish, fingerprint in command.wishes:
        if not wish.done:
            check_room_for_wish(state)
        added = WishAdded(state.next_id("w"), noted=wish.time, fingerprint=fingerprint)
        yield Fact(added, None, heard, {"text": wish.text})
        if wish.done:
            yield Fact(WishDone(added.wish), None, heard)
    if note:
        yield Fact(StateNoted(noted=note[0].time, fingerprint=note[1]), None, heard, {"text": note[0].text})
    if visit:
        yield Fact(VisitImported(visit), None, heard)
    return note is not None


def import_action(runtime: Runtime, store: MemoryStore, lock: asyncio.Lock) -> Action[Contents]:
    async def run(said: Said, contents: Contents) -> Done:
        key = runtime.home.secret("fingerprint").encode()
        async with lock:
            new = await store.ask(lambda store: _whats_new(store, said, contents, key))
            noted = await runtime.submit(bring_in, new, said.key)
        offered = len(contents.notes) + len(contents.wishes) + bool(contents.index)
        lines = [
            _("Imported memories: {memories}. Wishes: {wishes}. Imported before: {old}.").format(
                memories=len(new.writes),
                wishes=len(new.wishes),
                old=offered - len(new.writes) - len(new.wishes),
            )
        ]
        if new.state:
            lines.append(
                _("Imported the state note.") if noted else _("Kept the companion's newer state note.")
            )
        return Done("\n".join(lines))

    return Action("import_aiyayi", Contents, run, private=Contents.__struct_fields__)


def _whats_new(store: MemoryStore, said: Said, contents: Contents, key: bytes) -> Import:
    records = store.log.read(types=[MemoryWritten.type, WishAdded.type, StateNoted.type])
    seen = {getattr(record.event, "fingerprint", None) for record in records}
    # A log restored on another machine comes without the fingerprint key, so compare the text as well.
    known = {(memory.text, memory.path) for memory in store.entries()}

    def new(*parts: object) -> str | None:
        fingerprint = hmac.digest(key, repr(parts).encode(), "sha256")[:16].hex()
        return None if fingerprint in seen else fingerprint

    index = [Note(contents.index, None, "index.md", "index")] if contents.index else []
    writes = []
    for note in [*contents.notes, *index]:
        path = place_named(note.path) if note.path and note.kind != "index" else CORE
        if (fingerprint := new(path, note.text)) and (mask(note.text), path) not in known:
            writes.append(Write(note.text, path, note.kind, note.source, note.time, fingerprint))
    wishes = [(wish, fingerprint) for wish in contents.wishes if (fingerprint := new("wish", wish.text))]
    state = contents.state
    noted = (state, fingerprint) if state and (fingerprint := new("state", state.text)) else None
    return Import(said, writes, wishes, noted, contents.last_visit)
