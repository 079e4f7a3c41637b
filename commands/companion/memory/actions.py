"""The actions by which a human edits or accepts memories, from the CLI or the panel."""

from collections.abc import Iterator
from typing import Annotated, Any

from msgspec import Meta, Struct

from commands.companion.memory.editor import MemoryEditor, entry_numbered, forgetting, merging
from commands.decide.base import Rejected, Said
from commands.decide.memories import MAX_TEXT, Accept, Changed, Edit, Move, Revise, Write, place_named
from commands.feature import Action, Done
from eventstore.events.memories import Kind
from eventstore.log import Log
from eventstore.masking import mask
from projections.language import _
from projections.memory.entries import CORE, Memory
from projections.memory.store import MemoryStore
from projections.views.companion.forgetting import places

Text = Annotated[str, Meta(pattern=r"\S", max_length=MAX_TEXT)]


class Addition(Struct, forbid_unknown_fields=True):
    text: Text
    path: str = CORE
    kind: Kind = "event"


class Amendment(Struct, forbid_unknown_fields=True):
    """A change to one entry. A field that is left out keeps its value."""

    id: int
    text: Text | None = None
    path: str | None = None
    kind: Kind | None = None
    keywords: Annotated[str, Meta(max_length=1000)] | None = None


class MemoryEdit(Struct, forbid_unknown_fields=True):
    add: list[Addition] = []
    amend: list[Amendment] = []
    forget: list[int] = []


class MemoryAcceptance(Struct, forbid_unknown_fields=True):
    entries: Annotated[list[int], Meta(min_length=1, max_length=10_000)]


def memory_actions(editor: MemoryEditor) -> list[Action[Any]]:
    async def edit(said: Said, request: MemoryEdit) -> Done:
        changed = await editor.change(said, said.key, lambda store: _edits(store, request))
        ids = list(dict.fromkeys(str(each.entry) for each in changed))
        forgotten = len(set(request.forget))
        text = _("Entries added or changed: {n}. Forgotten: {forgotten}.")
        counts = text.format(n=len(ids) - forgotten, forgotten=forgotten)
        return Done(" ".join([counts, *_beyond_entries(editor.runtime.log, changed)]), ids)

    async def accept(said: Said, request: MemoryAcceptance) -> Done:
        def plan(store: MemoryStore) -> list[Edit]:
            entries = [entry_numbered(store, id) for id in dict.fromkeys(request.entries)]
            waiting = (memory for memory in entries if memory.taint != "clean")
            return [edit for memory in waiting for edit in _accepting(store, memory)]

        changed = await editor.change(said, said.key, plan)
        ids = list(dict.fromkeys(str(each.entry) for each in changed if not each.erased))
        return Done(_("Accepted: {ids}.").format(ids=", ".join(ids) or _("none")), ids)

    return [
        Action("memory_edit", MemoryEdit, edit, private=("add", "amend")),
        Action("memory_accept", MemoryAcceptance, accept),
    ]


def _beyond_entries(log: Log, changed: list[Changed]) -> Iterator[str]:
    """Say what else forgetting erased, and what it left."""
    erased = {position for each in changed for position in each.erased}
    if others := erased - {each.entry for each in changed}:
        yield _("Also erased: {places}.").format(places=places(log, others))
    if spared := sorted({position for each in changed for position in each.spared} - erased):
        wording = _(
            "These mention it among other things, and were kept: {places}. "
            "See them with `/forget` in a session, or erase them with `wakeledger erase {positions}`."
        )
        yield wording.format(places=places(log, spared), positions=" ".join(map(str, spared)))


def _accepting(store: MemoryStore, memory: Memory) -> list[Edit]:
    """The edits that accept an entry. A held amendment goes into the entry that it was meant for."""
    amended = store.get(memory.replaces) if memory.held and memory.replaces else None
    if amended is None:
        return [Accept(memory.id)]
    moved = (memory.path, memory.kind) != (amended.path, amended.kind)
    return [
        Revise(amended, memory.text, memory.keywords or None),
        *([Move(amended, memory.path, memory.kind)] if moved else []),
        *([Accept(amended.id)] if amended.taint != "clean" else []),
        merging(store, memory),
    ]


def _edits(store: MemoryStore, request: MemoryEdit) -> list[Edit]:
    edits: list[Edit] = []
    known = {(memory.text, memory.path) for memory in store.entries() if memory.id not in request.forget}
    for new in request.add:
        write = Write(mask(new.text), place_named(new.path), new.kind)
        if write.kind == "index" and write.path != CORE:
            raise Rejected(_("The index stays in core memory, and no other entry can become it."))
        if (write.text, write.path) not in known:
            known.add((write.text, write.path))
            edits.append(write)
    for change in request.amend:
        memory = entry_numbered(store, change.id)
        if memory.id in request.forget:
            raise Rejected(_("#{id} can't be both amended and forgotten.").format(id=memory.id))
        move = Move(
            memory, place_named(change.path) if change.path else memory.path, change.kind or memory.kind
        )
        if (move.path, move.kind) != (memory.path, memory.kind):
            edits.append(move)
        if change.text not in (None, memory.text) or change.keywords not in (None, memory.keywords):
            edits.append(Revise(memory, change.text or memory.text, change.keywords))
    return [*edits, *forgetting(store, [entry_numbered(store, id).id for id in request.forget])]
