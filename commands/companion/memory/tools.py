"""The model's memory tools. The request structs' docstrings and descriptions are shown to the model."""

import re
from collections.abc import Callable, Sequence
from typing import Annotated, Any, Literal, cast, get_args

from msgspec import Meta, Struct

from commands.companion.memory.editor import MemoryEditor, entry_numbered, forgetting
from commands.companion.notes import is_companion
from commands.decide.base import Rejected, Unknown
from commands.decide.memories import Changed, Edit, ModelCall, Move, Write, place_named, recall_tainted
from commands.feature import Invocation, Result, Tool
from eventstore.events.memories import Kind
from eventstore.masking import mask
from projections.language import _
from projections.memory.entries import CHINESE_KINDS, CORE, Memory, split_kind
from projections.memory.listing import under
from projections.memory.store import MemoryStore
from projections.views.companion import memory as views
from projections.views.phrases import excerpt

KindName = Annotated[str, Meta(description="user, relationship, self, event, or rule (how to behave).")]
Place = Annotated[str, Meta(description="An archive of up to three levels, like people/family.")]
Words = Annotated[str, Meta(max_length=4000)]


class Remember(Struct, forbid_unknown_fields=True):
    """Keep one fact for later sessions. It goes into an archive, where recall finds it."""

    content: Words
    kind: KindName | None = None
    core: Annotated[bool, Meta(description="Put it in the prompt of every later session instead.")] = False
    path: Place | None = None


class Recall(Struct, forbid_unknown_fields=True):
    """Search all your memory, best match first. It matches words, not meanings, so add synonyms."""

    query: Words
    limit: Annotated[int, Meta(ge=1, le=50)] = 8


class Organize(Struct, forbid_unknown_fields=True):
    """Tidy your memory. tree: list the archives. read: show `path`, or the one entry `match`. move: put
    `match` in `to`. index: replace your guide to the archives, shown with core memory, by `content`.
    forget: erase `match` for good."""

    action: Literal["tree", "read", "move", "index", "forget"]
    match: Annotated[Words, Meta(description="An id like #12, or words that only one entry has.")] = ""
    path: Annotated[str, Meta(description='An archive, or "core". It narrows `match` too.')] = ""
    to: Annotated[str, Meta(description='An archive, or "core".')] = ""
    kind: KindName | None = None
    content: Words = ""
    start: Annotated[int, Meta(description="The id from which to go on reading.")] = 0


class MemoryTools:
    def __init__(self, editor: MemoryEditor) -> None:
        self._editor, self._runtime, self._ask = editor, editor.runtime, editor.store.ask

    def tools(self) -> list[Tool[Any]]:
        return [
            Tool("remember", Remember, self._remember, is_companion),
            Tool("recall", Recall, self._recall, is_companion),
            Tool("memory_organize", Organize, self._organize, is_companion),
        ]

    async def _remember(self, call: Invocation, request: Remember) -> Result:
        prefixed, said = split_kind(" ".join(_required("content", request.content).split()))
        kind, text = _kind(request.kind) or prefixed or "event", mask(said)
        path = CORE if request.core else place_named(request.path or f"{kind}/notes")

        def plan(store: MemoryStore) -> list[Edit]:
            known = any((m.text, m.path) == (text, path) and not m.held for m in store.entries())
            return [] if known else [Write(text, path, kind)]

        if not (changed := await self._change(call, plan)):
            return Result(_("You remember that already."))
        masked = _(" What looked like a secret was masked.") if text != said else ""
        return Result(_where_filed(changed[0], path) + masked)

    async def _recall(self, call: Invocation, request: Recall) -> Result:
        query = _required("query", request.query)
        found = await self._ask(lambda store: store.search(query, request.limit))
        text = views.excerpts(found, self._runtime.policy.time_zone)
        return await self._shown(
            call, text or _("Nothing matches. Try other words, or look at the tree."), found
        )

    async def _organize(self, call: Invocation, request: Organize) -> Result:
        match request.action:
            case "tree":
                return Result(await self._ask(lambda store: views.tree(store.entries())))
            case "read":
                found = await self._ask(lambda store: _to_read(store, request))
                return await self._shown(call, *views.page(found, self._runtime.policy.time_zone))
            case "move":
                path = place_named(_required("to", request.to))

                def plan(store: MemoryStore) -> list[Edit]:
                    memory = _matching(store, request)
                    return [Move(memory, path, _kind(request.kind) or memory.kind)]

                return Result(_where_filed((await self._change(call, plan))[0], path))
            case "index":
                index = Write(_required("content", request.content), CORE, "index")
                return Result(_where_filed((await self._change(call, lambda store: [index]))[0], CORE))
            case "forget":
                return await self._forget(call, request)

    async def _forget(self, call: Invocation, request: Organize) -> Result:
        repeats: list[Memory] = []

        def plan(store: MemoryStore) -> Sequence[Edit]:
            memory = _matching(store, request)
            repeats.extend(m for m in store.entries() if memory.text in m.text and m.id != memory.id)
            return forgetting(store, [memory.id], call.position)

        forgotten, *_older = await self._change(call, plan)
        text = _("Forgot #{id}, and erased its words.").format(id=forgotten.entry)
        return Result(
            text
            + (_(" Entries that still hold its words: {ids}.").format(ids=_ids(repeats)) if repeats else "")
        )

    async def _change(self, call: Invocation, plan: Callable[[MemoryStore], Sequence[Edit]]) -> list[Changed]:
        return await self._editor.change(ModelCall(call.session.id, call.position), call.key, plan)

    async def _shown(self, call: Invocation, text: str, entries: Sequence[Memory]) -> Result:
        """Return `text` to the model, first marking the turn as exposed if any of `entries` is tainted."""
        if any(memory.taint != "clean" for memory in entries):
            await self._runtime.submit(recall_tainted, ModelCall(call.session.id, call.position))
        return Result(text)


def _required(field: str, value: str) -> str:
    if not value.strip():
        raise Rejected(_("{field}: this must not be empty.").format(field=field))
    return value.strip()


def _kind(name: str | None) -> Kind | None:
    kind = CHINESE_KINDS.get(name or "", name or None)
    if kind is not None and (kind == "index" or kind not in get_args(Kind)):
        raise Rejected(_("kind: use user, relationship, self, event or rule."))
    return cast(Kind | None, kind)


def _where_filed(changed: Changed, path: str) -> str:
    if changed.held:
        wording = _(
            "#{id} is held back, because outside text may have influenced it. You won't see it until the "
            "user accepts it, in the panel or with `wakeledger memory accept {id}`."
        )
    else:
        wording = (
            _("#{id} is in core memory, from the next session on.")
            if path == CORE
            else _("#{id} is in {path}.")
        )
    return wording.format(id=changed.entry, path=path)


def _entries_at_path(store: MemoryStore, request: Organize) -> list[Memory]:
    path = place_named(request.path) if request.path else None
    kind = {"rules": "rule", "规则": "rule", "index": "index", "索引": "index"}.get(path or "")
    return [memory for memory in store.entries() if under(memory, path) or memory.kind == kind]


def _to_read(store: MemoryStore, request: Organize) -> list[Memory]:
    _required("path", request.path or request.match)
    found = [_matching(store, request)] if request.match else _entries_at_path(store, request)
    if shown := [memory for memory in found if not memory.held and memory.id >= request.start]:
        return shown
    raise Unknown(_('There is nothing to read there. Action "tree" lists the archives.'))


def _matching(store: MemoryStore, request: Organize) -> Memory:
    words = " ".join(_required("match", request.match).casefold().split())
    if numbered := re.fullmatch(r"#(\d{1,18})", words):
        return entry_numbered(store, int(numbered[1]))
    found = [
        memory
        for memory in _entries_at_path(store, request)
        if words in " ".join(memory.text.casefold().split())
    ]
    found = [memory for memory in found if memory.text.casefold() == words] or found
    if not found:
        raise Unknown(_("match: no entry has those words. Find it with recall, and give its id, like #12."))
    if len(found) > 1:
        choices = (f"#{m.id} {excerpt(m.text, 60) if m.taint == 'clean' else ''}" for m in found[:10])
        problem = _("match: {n} entries have those words. Give the id of one:").format(n=len(found))
        raise Rejected("\n".join([problem, *choices]))
    return found[0]


def _ids(entries: Sequence[Memory]) -> str:
    return ", ".join(f"#{memory.id}" for memory in entries[:20])
