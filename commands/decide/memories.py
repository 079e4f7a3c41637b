"""Decides changes to memory, and which of them are held back until a human accepts them.

Memory entries are not part of the folded state, so each command carries the entries that it needs.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from commands.decide.authority import worst
from commands.decide.base import Decision, Fact, Rejected, Said, session_named
from commands.decide.observing import expose
from eventstore.events.memories import (
    Author,
    Kind,
    MemoryAccepted,
    MemoryForgotten,
    MemoryMoved,
    MemoryRevised,
    MemoryWritten,
)
from eventstore.events.sessions import Taint
from eventstore.events.texts import TextErased
from projections.folds.state import State
from projections.language import _
from projections.memory.entries import CORE, Memory
from projections.queries.authority import authority_of

DEPTH = 3
MAX_TEXT = 16_000
_SEGMENT = re.compile(r'(?!\.\.?$)[^\x00-\x1f\x7f-\x9f\u2028\u2029<>:"|?*]{1,60}')


class ModelCall(NamedTuple):
    """The tool call in which a model asked for a change: its session, and its position in the log."""

    session: str
    call: int | None


class Write(NamedTuple):
    text: str
    path: str
    kind: Kind
    source: str | None = None  # Only imports set `source`, `noted` and `fingerprint`.
    noted: int | None = None
    fingerprint: str | None = None
    keywords: str | None = None
    replaces: int | None = None


class Move(NamedTuple):
    memory: Memory
    path: str
    kind: Kind


class Revise(NamedTuple):
    memory: Memory
    text: str
    keywords: str | None = None  # If None, the entry keeps those that it has.


class Accept(NamedTuple):
    entry: int


class Forget(NamedTuple):
    entry: int
    slots: tuple[tuple[int, str], ...]  # The slots that hold the entry's text or a copy of it.
    spared: tuple[int, ...] = ()


Edit = Write | Move | Revise | Accept | Forget


class Change(NamedTuple):
    by: ModelCall | Said
    edits: Sequence[Edit]


class Changed(NamedTuple):
    entry: int
    held: bool = False
    erased: tuple[int, ...] = ()  # For a forgotten entry, the events that lost their words.
    spared: tuple[int, ...] = ()


class Origin(NamedTuple):
    """Who made a change to memory, which event caused it, and how tainted the turn was."""

    author: Author
    cause: int | None
    session: str | None = None
    turn: int | None = None
    taint: Taint = "clean"


def place_named(text: str) -> str:
    """Validate and normalise the name of a place in memory: either CORE or an archive's path."""
    segments = [part.strip() for part in re.split(r"[/\\]", text.strip().removesuffix(".md")) if part.strip()]
    if not (1 <= len(segments) <= DEPTH and all(map(_SEGMENT.fullmatch, segments))):
        rule = _('path: give "core", or one to three short names like people/family, without <>:"|?*.')
        raise Rejected(f"{text[:80]!r}: {rule}")
    path = "/".join(segments)
    return CORE if path.lower() in (CORE, "核心") else path


def origin_of(state: State, by: ModelCall) -> Origin:
    session = session_named(state, by.session)
    turn = session.turn.number if session.turn else None
    return Origin("agent", by.call, session.id, turn, authority_of(state, session).taint)


def change_memory(state: State, command: Change, now: int) -> Decision[list[Changed]]:
    by = command.by
    origin = origin_of(state, by) if isinstance(by, ModelCall) else Origin("human", (yield by.fact(None)))
    changed = []
    for edit in _amendments(command.edits, origin.taint):
        changed.append((yield from apply(edit, origin)))
    return changed


def apply(edit: Edit, origin: Origin) -> Decision[Changed]:
    author, cause, session, _turn, taint = origin
    if taint == "led" and not isinstance(edit, Write):
        raise Rejected(_("A stranger's text opened this turn, so it can't move or forget memories."))
    match edit:
        case Write():
            return (yield from _write(edit, origin))
        case Move(memory, path, kind):
            if (kind == "index" or memory.kind == "index") and (path, kind) != (CORE, memory.kind):
                raise Rejected(_("The index stays in core memory, and no other entry can become it."))
            taint = worst(taint, memory.taint)
            moved = MemoryMoved(memory.id, kind, path == CORE, taint, _is_held(path, taint))
            yield Fact(moved, session, cause, _path_slot(path))
            return Changed(memory.id, moved.held)
        case Revise(memory, text, keywords):
            words = {"text": text, **_keywords_slot(keywords)}
            yield Fact(MemoryRevised(memory.id, author, taint), session, cause, words)
            return Changed(memory.id)
        case Accept(entry):
            yield Fact(MemoryAccepted(entry), session, cause)
        case Forget(entry, slots, spared):
            forgotten = yield Fact(MemoryForgotten(entry, spared), session, cause)
            yield Fact(TextErased(slots), session, forgotten)
            return Changed(
                entry, erased=tuple(sorted({position for position, _slot in slots})), spared=spared
            )
    return Changed(edit.entry)


def _write(edit: Write, origin: Origin) -> Decision[Changed]:
    held = _is_held(edit.path, origin.taint) or edit.replaces is not None
    written = MemoryWritten(
        edit.kind,
        edit.path == CORE,
        origin.author,
        origin.taint,
        held,
        origin.turn,
        edit.noted,
        edit.fingerprint,
        edit.replaces,
    )
    words = {"text": edit.text, **_path_slot(edit.path), **_keywords_slot(edit.keywords)}
    words |= {"source": edit.source} if edit.source else {}
    return Changed((yield Fact(written, origin.session, origin.cause, words)), held)


def _amendments(edits: Sequence[Edit], taint: Taint) -> Sequence[Edit]:
    """Turn a model's amendment into a held entry, if a new entry in its place would be held back.

    The entry itself stays as it is, so that outside text can't take a fact out of the prompt.
    """
    revision = next((edit for edit in edits if isinstance(edit, Revise)), None)
    if revision is None:
        return edits
    memory = revision.memory
    path, kind = next(((e.path, e.kind) for e in edits if isinstance(e, Move)), (memory.path, memory.kind))
    if _is_held(memory.path, taint) or _is_held(path, taint):
        return [Write(revision.text, path, kind, keywords=revision.keywords, replaces=memory.id)]
    return edits


def recall_tainted(state: State, by: ModelCall, now: int) -> Decision[None]:
    """Mark a turn as exposed because it recalled a tainted entry.

    Otherwise the turn would stay clean, and could copy a stranger's words into core memory.
    """
    session = session_named(state, by.session)
    yield from expose(session, by.call or session.authority.origin)


def _is_held(path: str, taint: Taint) -> bool:
    return taint == "led" or (taint == "exposed" and path == CORE)


def _keywords_slot(keywords: str | None) -> dict[str, str]:
    return {} if keywords is None else {"keywords": keywords}


def _path_slot(path: str) -> dict[str, str]:
    return {} if path == CORE else {"path": path}
