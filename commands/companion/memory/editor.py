"""The memory editor, through which both the model's tools and the human's actions change memory."""

import asyncio
from collections.abc import Callable, Sequence

from commands.decide.base import Said, Unknown
from commands.decide.memories import Change, Changed, Edit, Forget, ModelCall, change_memory
from commands.idempotency import Key
from commands.runtime import Runtime
from projections.folds.sessions import Session
from projections.language import _
from projections.memory.copies import CopyFinder
from projections.memory.entries import Memory
from projections.memory.store import MemoryStore
from projections.views.companion.memory import archives_line, core_section


class MemoryEditor:
    def __init__(self, runtime: Runtime) -> None:
        self.runtime = runtime
        self.store = MemoryStore(runtime.log)
        self.lock = asyncio.Lock()  # Held from looking at the entries until the change is committed.
        self.prompts: dict[str, str] = {}  # The memory section of each session's prompt, by session id.

    async def change(
        self, by: ModelCall | Said, key: Key | None, plan: Callable[[MemoryStore], Sequence[Edit]]
    ) -> list[Changed]:
        """Commit the edits that `plan` derives from the current entries. `key` is the idempotency key."""
        async with self.lock:
            # A retry gets the first answer: planning again could fail on entries that the first try forgot.
            if (answer := self.runtime.dispatcher.answer(change_memory, key)) is not None:
                return answer
            edits = await self.store.ask(plan)
            changed = await self.runtime.submit(change_memory, Change(by, edits), key) if edits else []
        if any(isinstance(edit, Forget) for edit in edits):
            for id in list(self.prompts):
                if session := self.runtime.state.sessions.get(id):
                    await self.prepare_prompt(session)
        return changed

    async def prepare_prompt(self, session: Session) -> None:
        """Render core memory and the archives' names for a session's prompt, as they stood when it began.

        Later entries are left out, because any change to the prompt invalidates the provider's cache.
        """
        core = await self.store.ask(lambda store: store.core(session.opened))
        archives = await self.store.ask(lambda store: store.archives(session.opened))
        self.prompts = {id: text for id, text in self.prompts.items() if id in self.runtime.state.sessions}
        parts = [core_section(core, self.runtime.policy.time_zone), archives_line(archives)]
        self.prompts[session.id] = "\n".join(filter(None, parts))


def entry_numbered(store: MemoryStore, id: int) -> Memory:
    if memory := store.get(id):
        return memory
    raise Unknown(_("There is no memory #{id}.").format(id=id))


def forgetting(store: MemoryStore, entries: Sequence[int], call: int | None = None) -> list[Forget]:
    """The edits that forget these entries and erase their copies in the log."""
    indexes = [index.id for index in store.indexes() if not index.held]
    # Forgetting the current index forgets the older ones too, or the previous one would become current.
    if indexes and indexes[-1] in entries:
        entries = [*entries, *indexes[:-1]]
    if not entries:
        return []
    finder = CopyFinder(store, entries, call)
    return [Forget(entry, *finder.copies(entry)) for entry in dict.fromkeys(entries)]


def merging(store: MemoryStore, memory: Memory) -> Forget:
    """The edit that drops an entry whose words have gone into another. Nothing else is erased."""
    slots = store.log.texts(version.changed for version in store.versions(memory.id))
    return Forget(memory.id, tuple((position, slot) for position, each in slots.items() for slot in each))
