"""Renders memory as a Markdown document that a person can edit, and parses the edited document."""

import re
from collections.abc import Iterable
from typing import Any, cast, get_args

from msgspec import Struct

from eventstore.events.memories import Kind
from projections.language import _
from projections.memory.entries import CORE, Memory
from projections.views.phrases import printable

KINDS = "|".join(get_args(Kind))
MARK = re.compile(r"<!--\s*wakeledger memory at (\d{1,18})\b.*?-->", re.DOTALL)
HEADING = re.compile(r"#+\s+(.+)")
ITEM = re.compile(r"[-*+]\s+(.*)")
NUMBERED = re.compile(r"\s*[-*+]\s+\[#\d")
LABEL = re.compile(rf"\[(?:#(?P<id>\d{{1,18}})\s+)?(?P<kind>{KINDS})(?:\s+held)?\]\s*")


class DocumentError(Exception):
    """The edited document can't be understood. The message names the line and the cause."""


class Item(Struct):
    id: int | None
    kind: Kind
    path: str
    text: str


def tidy(text: str) -> str:
    """Make text safe to show, and normalise the line endings and trailing spaces that editors change."""
    return "\n".join(line.rstrip() for line in printable("\n".join(text.splitlines())).split("\n")).strip()


def render(entries: Iterable[Memory], position: int) -> str:
    guide = _(
        "Reword an entry, change its kind, or move it under another heading. Add one as “- text”.\n"
        "Deleting an entry erases it for good. Keep this comment."
    )
    lines = [f"<!-- wakeledger memory at {position}\n{guide} -->"]
    groups: dict[str, list[Memory]] = {CORE: []}
    for memory in sorted(entries, key=lambda memory: memory.path):
        groups.setdefault(memory.path, []).append(memory)
    for path, group in groups.items():
        lines += ["", f"## {path}", ""]
        for memory in group:
            held = " held" if memory.held else ""
            first, *rest = tidy(memory.text).split("\n")
            lines.append(f"- [#{memory.id} {memory.kind}{held}] {first}")
            lines += [
                f"  \\{line}" if NUMBERED.match(line) or line[:1] == "\\" else f"  {line}" for line in rest
            ]
    return "\n".join(lines) + "\n"


def parse(document: str) -> tuple[int, list[Item]]:
    """Return the log position at which the document was rendered, and the entries that it lists."""
    mark = MARK.match(document := document.lstrip())
    if mark is None:
        raise DocumentError(_("The first comment, “wakeledger memory at …”, is missing."))
    items: list[Item] = []
    path, open_item = CORE, None
    for number, line in enumerate(document[mark.end() :].splitlines(), mark[0].count("\n") + 1):
        # A numbered entry that was indented by mistake still counts as an entry. If it were read as part
        # of the entry above, it would seem to have been deleted, and would be erased.
        if open_item and not line[:1].strip() and not NUMBERED.match(line):
            open_item.text += "\n" + re.sub(r"^\s\s?\\?", "", line)
        elif heading := HEADING.fullmatch(line.strip()):
            path, open_item = heading[1], None
        elif item := ITEM.fullmatch(line.strip()):
            items.append(open_item := _item(item[1], path, number))
        elif line.strip():
            message = _(
                "Line {number} is not a heading (“## name”), an entry (“- text”) "
                "or an indented continuation of an entry."
            )
            raise DocumentError(message.format(number=number))
    return int(mark[1]), [Item(item.id, item.kind, item.path, tidy(item.text)) for item in items]


def difference(before: Iterable[Memory], items: Iterable[Item]) -> dict[str, list[Any]]:
    """The `memory_edit` request that turns the entries in `before` into the document's `items`."""
    left = {memory.id: memory for memory in before}
    add, amend = [], []
    for item in items:
        fields = {"text": item.text, "path": item.path, "kind": item.kind}
        if item.id is None:
            add += [fields] if item.text else []
        elif memory := left.pop(item.id, None):
            old = {"text": tidy(memory.text), "path": memory.path, "kind": memory.kind}
            if not item.text:
                left[item.id] = memory
            elif changed := {name: value for name, value in fields.items() if value != old[name]}:
                amend.append({"id": item.id, **changed})
        else:
            message = _("#{id} is listed twice, or is no longer remembered. A new entry takes no number.")
            raise DocumentError(message.format(id=item.id))
    return {"add": add, "amend": amend, "forget": list(left)}


def _item(text: str, path: str, number: int) -> Item:
    if label := LABEL.match(text):
        return Item(
            int(label["id"]) if label["id"] else None, cast(Kind, label["kind"]), path, text[label.end() :]
        )
    if text.startswith("[#"):
        message = _("Line {number} should begin like “- [#12 user]”. The kinds are {kinds}.")
        raise DocumentError(message.format(number=number, kinds=", ".join(get_args(Kind))))
    return Item(None, "event", path, text)
