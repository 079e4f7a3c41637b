"""Reads dsh-aiyayi's data folder, in the layouts of its versions 1.4 to 1.10."""

import os
import re
from datetime import tzinfo
from pathlib import Path
from typing import Annotated, NoReturn, TypeVar

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

from commands.companion.aiyayi import markdown
from commands.decide.base import Rejected
from commands.decide.memories import DEPTH, MAX_TEXT, place_named
from eventstore.events.memories import Kind
from eventstore.masking import mask
from projections.language import _
from projections.memory.entries import CHINESE_KINDS, CORE, UNFILED, split_kind

T = TypeVar("T")

NOT_MEMORIES = {"location.json", "updates.json", "pwsh.json", "desktop.ini", "thumbs.db", ".ds_store"}

# Microseconds since the Unix epoch, between the years 1973 and 2286.
Instant = Annotated[int, Meta(ge=10**14, lt=10**16)]
Text = Annotated[str, Meta(min_length=1, max_length=MAX_TEXT)]


class FolderError(Rejected):
    """The folder can't be read as it is. The message names the file and the cause."""


class Note(Struct, frozen=True):
    text: Text
    time: Instant | None
    source: str  # The file and line that the note came from, with its date as it was written there.
    kind: Kind = "event"
    path: str | None = None  # The path of the note's archive, or None for core memory.


class Wish(Struct, frozen=True):
    text: Text
    time: Instant | None
    done: bool


class Contents(Struct):
    notes: list[Note] = []
    index: str = ""
    state: Note | None = None
    wishes: list[Wish] = []
    last_visit: Instant | None = None
    remarks: list[str] = []  # Everything that was left out, or read in a way that could surprise.


class _Location(Struct):
    root: str


class _Wish(Struct):
    content: Annotated[str, Meta(pattern=r"\S", max_length=4000)]
    done: bool
    at: str = ""


class _Presence(Struct, rename="camel"):
    last_visit_at: Annotated[int, Meta(ge=10**12, lt=10**13)] | None  # Milliseconds, not seconds.


def read_folder(folder: Path, zone: tzinfo) -> Contents:
    root = _root(folder)
    reader = _Reader(root, zone)
    tree = os.walk(root, onerror=_refuse, followlinks=True)
    files = [
        Path(at, name) for at, _folders, names in tree for name in names if name.lower() not in NOT_MEMORIES
    ]
    # `index.md` sorts before `memory.md`, so it wins over the older index block inside `memory.md`.
    for path in sorted(files, key=lambda path: path.as_posix().lower()):
        reader.read(path)
    if not reader.found_aiyayi_file:
        raise FolderError(_("{folder} holds none of aiyayi's files, such as memory.md.").format(folder=root))
    return reader.contents


def _root(folder: Path) -> Path:
    """The folder that holds the data: `folder` itself, or the one that its location.json points to."""
    if folder.resolve().name.startswith("aiyayi.old"):
        raise FolderError(
            _("{folder} is a backup left by a move. Name the live folder.").format(folder=folder)
        )
    pointer = folder / "location.json"
    if not pointer.exists():
        return folder
    root = Path(_json(pointer, _Location).root)
    if not (root.is_absolute() and root.is_dir()):
        message = _("{file} says that the data is in {root}, but there is no such folder.")
        raise FolderError(message.format(file=pointer, root=root))
    return root


def _refuse(error: OSError) -> NoReturn:
    raise FolderError(str(error)) from error


def _text(path: Path) -> str:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        _refuse(error)
    except UnicodeDecodeError as error:
        raise FolderError(_("{file} is not UTF-8. Save it as UTF-8.").format(file=path)) from error
    if "\0" in text:
        raise FolderError(_("{file} is not UTF-8. Save it as UTF-8.").format(file=path))
    return text


def _json(path: Path, shape: type[T]) -> T:
    try:
        return msgspec.json.decode(_text(path), type=shape, strict=False)
    except msgspec.DecodeError as error:
        raise FolderError(f"{path}: {error}") from error


class _Reader:
    """Reads the folder's files one at a time, and collects what they hold in `contents`."""

    def __init__(self, root: Path, zone: tzinfo) -> None:
        self._root, self._zone = root, zone
        self._seen: dict[tuple[str | None, str], str] = {}
        self.contents = Contents()
        self.found_aiyayi_file = False

    def read(self, path: Path) -> None:
        name = path.relative_to(self._root).as_posix()
        match name.lower().split("/"):
            case ["memory.md"]:
                self._core(name, _text(path))
            case ["memories", *_folders, file] if file.endswith(".md"):
                self._entries(name, _text(path), self._category(name))
            case ["docs", file] if file.endswith(".md"):
                self._document(name, _text(path))
            case ["index.md"]:
                self.contents.index = self._capped(name, markdown.prose(_text(path)), MAX_TEXT)
            case ["rules.md"]:
                self._rules(name, _text(path))
            case ["state.md"]:
                self._state(name, _text(path))
            case ["wishes.json"]:
                for wish in _json(path, list[_Wish]):
                    text, time = self._dated(name, wish.at.strip(), wish.content.strip())
                    self.contents.wishes.append(Wish(text, time, wish.done))
            case ["presence.json"]:
                visit = _json(path, _Presence).last_visit_at
                self.contents.last_visit = visit and visit * 1000
            case _unknown:
                self._remark(name, _("left out: not one of aiyayi's files"))
                return
        self.found_aiyayi_file = True

    def _core(self, name: str, text: str) -> None:
        text, index = markdown.split_index(text)
        if not self.contents.index:
            self.contents.index = self._capped(name, markdown.prose(index), MAX_TEXT)
        elif markdown.prose(index):
            self._remark(name, _("left out its index block, since index.md replaces it"))
        # aiyayi itself writes the title and the two quoted lines under it, so they are not memories.
        header = re.compile(r"\s*#.*(\s*>.*){0,2}").match(text)
        if header:
            text = "\n" * header[0].count("\n") + text[header.end() :]
        self._entries(name, text, None)

    def _category(self, name: str) -> str:
        segments = [segment.strip() for segment in name[: -len(".md")].split("/")[1:]]
        category = "/".join([*segments[: DEPTH - 1], *filter(None, ["-".join(segments[DEPTH - 1 :])])])
        try:
            category = UNFILED if place_named(category) == CORE else place_named(category)
        except Rejected:
            category = UNFILED
        if category != "/".join(segments):
            self._remark(name, _("not a usable name, so filed under {path}").format(path=category))
        return category

    def _entries(self, name: str, text: str, category: str | None) -> None:
        for block in markdown.blocks(text):
            place = f"{name}:{block.line}"
            if block.stamp is None:
                message = _("left out, since it does not begin with “- [date]”: {text}")
                self._remark(place, message.format(text=block.text[:80]))
                continue
            kind, content = split_kind(block.text)
            kind = kind or CHINESE_KINDS.get((category or "").partition("/")[0], "event")
            content, time = self._dated(place, block.stamp, content)
            self._add(Note(content, time, f"{place} [{block.stamp}]", kind, category))

    def _document(self, name: str, text: str) -> None:
        # Entries refer to a document by its file name, so recall must find it by that.
        stamp = re.sub(r"(?i)docs/(\d{4})(\d\d)(\d\d)(\d\d)(\d\d).*", r"\1-\2-\3 \4:\5", name)
        self._add(Note(f"{name}\n{text.strip()}", markdown.instant(stamp, self._zone), name, path="docs"))

    def _rules(self, name: str, text: str) -> None:
        body = markdown.prose(re.sub(r"\A\s*#.*", "", text))
        for paragraph in filter(None, re.split(r"\n\n|\n(?=[-*] )", body)):
            self._add(Note(paragraph.removeprefix("- "), None, name, "rule"))

    def _state(self, name: str, text: str) -> None:
        text, stamp = text.strip(), ""
        if heading := re.match(r"\[(.*?)\]\s*更新", text):
            text, stamp = text[heading.end() :], heading[1]
        if text := markdown.prose(text):
            self.contents.state = Note(*self._dated(name, stamp, self._capped(name, text, 4000)), name)

    def _dated(self, place: str, stamp: str, text: str) -> tuple[str, int | None]:
        time = markdown.instant(stamp, self._zone)
        if time is None and stamp:
            message = _("“{stamp}” is not a date like 2026-11-08 21:05, so it was kept as part of the text")
            self._remark(place, message.format(stamp=stamp))
            return f"[{stamp}] {text}", None
        return text, time

    def _add(self, note: Note) -> None:
        if first := self._seen.get((note.path, note.text)):
            self._remark(note.source, _("left out, since it repeats {place}").format(place=first))
        else:
            self._seen[note.path, note.text] = note.source
            if mask(note.text) != note.text:
                self._remark(note.source, _("left out a value that looks like a password or a key"))
            self.contents.notes += self._pieces(note)

    def _pieces(self, note: Note) -> list[Note]:
        if len(note.text) <= MAX_TEXT:
            return [note]
        size = MAX_TEXT - 20  # Leaves room to number the pieces, so equal ones don't look like repeats.
        texts = [note.text[start : start + size] for start in range(0, len(note.text), size)]
        self._remark(note.source, _("long, so split into {n} entries").format(n=len(texts)))
        return [replace(note, text=f"({n}/{len(texts)}) {text}") for n, text in enumerate(texts, 1)]

    def _capped(self, name: str, text: str, most: int) -> str:
        if len(text) > most:
            self._remark(name, _("left out all but its first {n} characters").format(n=most))
        return text[:most]

    def _remark(self, place: str, remark: str) -> None:
        self.contents.remarks.append(f"{place}: {remark}")
