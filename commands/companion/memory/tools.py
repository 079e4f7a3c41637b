"""The model's memory tools. The request structs' docstrings and descriptions are shown to the model."""

import re
from collections.abc import Callable, Sequence
from typing import Annotated, Any, Literal, cast, get_args

from msgspec import Meta, Struct

from commands.companion.memory.editor import MemoryEditor, entry_numbered, forgetting, merging
from commands.companion.notes import is_companion
from commands.decide.base import Rejected, Unknown
from commands.decide.memories import (
    Changed,
    Edit,
    ModelCall,
    Move,
    Revise,
    Write,
    place_named,
    recall_tainted,
)
from commands.feature import Invocation, Result, Tool
from eventstore.events.memories import Kind
from eventstore.masking import mask
from projections.language import _
from projections.memory.entries import CHINESE_KINDS, CORE, Memory, split_kind
from projections.memory.listing import under
from projections.memory.store import MemoryStore
from projections.memory.wording import Wording
from projections.views.companion import memory as views
from projections.views.companion.forgetting import places
from projections.views.phrases import excerpt

KindName = Annotated[str, Meta(description="user, relationship, self, event or rule.")]
Words = Annotated[str, Meta(max_length=4000)]
MAX_SIMILAR = 3
MAX_KEYWORD_CHARS = 1000
_WORD_EDGE = r"(?!(?<=[a-z])[a-z]|(?<=\d)\d)"  # Unlike \b, this also holds between Chinese characters.


class Remember(Struct, forbid_unknown_fields=True):
    """Keep one fact for later sessions, or correct one."""

    content: Words
    keywords: Annotated[str, Meta(description="Words to find it by, in English and the user's language.")] = (
        ""
    )
    replaces: Annotated[str, Meta(description="The #id to amend.")] | None = None
    kind: KindName | None = None
    core: Annotated[bool, Meta(description="Put it in every later prompt.")] = False
    path: Annotated[str, Meta(description="An archive, like people/family.")] | None = None


class Recall(Struct, forbid_unknown_fields=True):
    """Search your memory by words. Give synonyms, in English and the user's language."""

    query: Words
    limit: Annotated[int, Meta(ge=1, le=50)] = 8


class Organize(Struct, forbid_unknown_fields=True):
    """tree: list memory's archives. read: show `path` or `match`. move: put `match` in `to`. index: set
    your guide to the archives to `content`. forget: erase `match` for good, if asked to."""

    action: Literal["tree", "read", "move", "index", "forget"]
    match: Annotated[Words, Meta(description="An entry's #id, or words that only it has.")] = ""
    path: Annotated[str, Meta(description='An archive, or "core".')] = ""
    to: str = ""
    kind: str | None = None
    content: Words = ""
    start: int = 0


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
        kind, text = _kind(request.kind) or prefixed, mask(said)
        keywords = " ".join(request.keywords[:MAX_KEYWORD_CHARS].split()) or None
        place = CORE if request.core else place_named(request.path) if request.path else None
        masked = _(" What looked like a secret was masked.") if text != said else ""
        if request.replaces:
            return Result(await self._amend(call, request.replaces, text, keywords, place, kind) + masked)
        write = Write(text, place or f"{kind or 'event'}/notes", kind or "event", keywords=keywords)

        def plan(store: MemoryStore) -> list[Edit]:
            known = any((m.text, m.path) == (text, write.path) and not m.held for m in store.entries())
            return [] if known else [write]

        if not (changed := await self._change(call, plan)):
            return Result(_("You remember that already."))
        lines = [_where_filed(changed[0], write.path) + masked]
        if not changed[0].held and (
            similar := await self._ask(lambda store: _similar(store, changed[0].entry))
        ):
            lines.append(_("If it replaces one of these, remember it again with that id as `replaces`:"))
            lines += [f"- #{memory.id} {_glimpse(memory, 200)}" for memory in similar]
        return Result("\n".join(lines))

    async def _amend(
        self, call: Invocation, id: str, text: str, keywords: str | None, path: str | None, kind: Kind | None
    ) -> str:
        if not (numbered := re.fullmatch(r"#?(\d{1,18})", id.strip())):
            raise Rejected(_("replaces: give an entry's id, like #12. Find it with recall."))
        entry = int(numbered[1])

        def plan(store: MemoryStore) -> list[Edit]:
            memory = entry_numbered(store, entry)
            if memory.held:
                raise Rejected(_("#{id} is held back, so only the user can change it.").format(id=entry))
            move = Move(memory, path or memory.path, kind or memory.kind)
            moves = [move] if (move.path, move.kind) != (memory.path, memory.kind) else []
            # The model may have written the new fact first, and only then heard of the old one.
            twins = (m for m in store.entries() if m.text == text and m.id > entry and not m.held)
            mine = [m for m in twins if m.session == call.session.id and m.changed == m.id]
            inherited = next((m.keywords for m in mine if m.keywords), None)
            return [Revise(memory, text, keywords or inherited), *moves, *(merging(store, m) for m in mine)]

        changed = await self._change(call, plan)
        if held := next((each for each in changed if each.held), None):
            return _where_filed(held, CORE)
        return _("#{id} is amended, and its earlier wording is kept as history.").format(id=entry)

    async def _recall(self, call: Invocation, request: Recall) -> Result:
        query, zone = _required("query", request.query), self._runtime.policy.time_zone

        def look(store: MemoryStore) -> tuple[str, list[Memory]]:
            found = store.search(query, request.limit)
            if found and store.answers(found[0], query):
                return views.excerpts(found, zone), found
            verdict = (
                _("These match weakly. If none answers it, try other words or read an archive.")
                if found
                else _("Nothing matches. Try other words, or read an archive.")
            )
            lines = [views.excerpts(found, zone), verdict, views.archives_line(store.archives())]
            return "\n".join(filter(None, lines)), found

        return await self._shown(call, *await self._ask(look))

    async def _organize(self, call: Invocation, request: Organize) -> Result:
        match request.action:
            case "tree":
                return Result(await self._ask(lambda store: views.tree(store.entries())))
            case "read":
                found = await self._ask(lambda store: _to_read(store, request))
                zone = self._runtime.policy.time_zone
                text, shown = views.page(found, zone)
                versions = await self._ask(lambda store: store.versions(found[0].id))
                earlier = views.earlier_wordings(versions, zone) if request.match and versions else []
                return await self._shown(call, "\n".join([text, *earlier]), shown)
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
            words, others = (
                Wording.of(memory.text),
                store.search(memory.text, 20, lambda m: m.id != memory.id),
            )
            repeats.extend(
                m
                for m in [*others, *store.indexes()[-1:]]
                if m.id != memory.id and Wording.of(m.text).covers(words)
            )
            return forgetting(store, [memory.id], call.position)

        forgotten, *_older = await self._change(call, plan)
        log, id = self._runtime.log, forgotten.entry
        lines = [_("Forgot #{id}.").format(id=id)]
        if forgotten.erased:
            lines.append(_("Erased: {places}.").format(places=places(log, forgotten.erased)))
        if repeats:
            lines.append(_("Entries that still hold its words: {ids}.").format(ids=_ids(repeats)))
        if forgotten.spared:
            wording = _(
                "These mention it too, and only the user can erase them: {places}. "
                "Tell the user that `/forget` shows them and `/forget {id}` erases them."
            )
            lines.append(wording.format(places=places(log, forgotten.spared), id=id))
        if (note := self._runtime.state.companion.note) and note.position in forgotten.spared:
            lines.append(_("Your state note says other things too. Write it again without this."))
        return Result("\n".join(lines))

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
    if re.fullmatch(r"\d{1,18}", words) and store.get(int(words)):
        problem = _("match: write #{n} for the entry with that id, or give more of an entry's words.")
        raise Rejected(problem.format(n=int(words)))
    # Only whole words and numbers match, so that forgetting "car" cannot take the entry about Oscar.
    whole = re.compile(_WORD_EDGE + re.escape(words) + _WORD_EDGE)
    found = [
        memory
        for memory in _entries_at_path(store, request)
        if whole.search(" ".join(memory.text.casefold().split()))
    ]
    found = [memory for memory in found if memory.text.casefold() == words] or found
    if not found:
        raise Unknown(_("match: no entry has those words. Find it with recall, and give its id, like #12."))
    if len(found) > 1:
        choices = (f"#{m.id} {_glimpse(m, 60)}" for m in found[:10])
        problem = _("match: {n} entries have those words. Give the id of one:").format(n=len(found))
        raise Rejected("\n".join([problem, *choices]))
    return found[0]


def _similar(store: MemoryStore, entry: int) -> list[Memory]:
    """The older entries that a new one may replace."""
    if (new := store.get(entry)) is None:
        return []
    asked = f"{new.text} {new.keywords}"
    text, keywords = Wording.of(new.text), Wording.of(new.keywords)
    return [
        old
        for old in store.search(asked, MAX_SIMILAR, lambda memory: memory.id < entry and not memory.held)
        if text.resembles(Wording.of(old.text)) or keywords.resembles(Wording.of(old.keywords or old.text))
    ]


def _glimpse(memory: Memory, most: int) -> str:
    """The start of an entry, unless reading it would expose the turn."""
    return excerpt(memory.text, most) if memory.taint == "clean" else f"({views.label(memory)})"


def _ids(entries: Sequence[Memory]) -> str:
    return ", ".join(f"#{memory.id}" for memory in entries[:20])
