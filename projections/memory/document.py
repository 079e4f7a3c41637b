"""Renders memory as a Markdown document that a person can edit, and parses the edited document."""

import re
from collections.abc import Iterable, Iterator
from typing import Any, cast, get_args

from markdown_it import MarkdownIt
from markdown_it.common.utils import unescapeAll
from markdown_it.tree import SyntaxTreeNode
from msgspec import Struct

from eventstore.events.memories import Kind
from projections.language import _
from projections.memory.entries import CORE, Memory
from projections.views.phrases import printable

MARKDOWN = MarkdownIt("commonmark")
KINDS = "|".join(get_args(Kind))
MARK = re.compile(r"<!--\s*wakeledger memory at (\d{1,18})\b")
BULLET = re.compile(r"\s*(?:[-*+]|\d+[.)])(?:\s|$)")
# Editors escape or embolden a label's brackets, and Chinese input methods replace them.
_OPEN, _CLOSE = r"[*_`]*\\?[\[【［〔]\s*", r"\s*\\?[\]】］〕][*_`]*(?=\s)|\s*\\?[\]】］〕]"
_NUMBER = r"\\?[#＃]\s*(?P<id>\d{1,18})"
LABEL = re.compile(rf"\s*{_OPEN}(?:{_NUMBER}\s*)?(?P<kind>{KINDS})(?:\s+held)?(?:{_CLOSE})\s*", re.IGNORECASE)
NUMBERED = re.compile(rf"\s*{_OPEN}{_NUMBER}")
STRAY_LABEL = re.compile(rf"{_NUMBER}\s*(?:{KINDS})\b", re.IGNORECASE)
_SPECIAL = re.compile(r"[\\`*<\[]|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])|#$", re.MULTILINE)


class DocumentError(Exception):
    """The edited document can't be understood. The message names the line and the cause."""


class Item(Struct):
    id: int | None
    kind: Kind
    path: str
    source: str  # The entry's text as Markdown.

    @property
    def text(self) -> str:
        return tidy(unescapeAll(self.source))

    def says(self, text: str) -> bool:
        """Whether the entry still reads `text`, though an editor may have wrapped it or marked its links."""
        # An export of the first release escaped nothing, so there the source itself is the text.
        readings = (self.text, self.text.replace("\n", ""), self.source, re.sub(r"<(\S+)>", r"\1", self.text))
        return any(each.split() == tidy(text).split() for each in readings)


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
        lines += ["", f"## {_escaped(path)}", ""]
        for memory in group:
            held = " held" if memory.held else ""
            # A label inside a text is spelled so that it can't be taken for an entry of its own.
            text = re.sub(r"[#＃](?=\s*\d+\s*[a-zA-Z])", _entity, _escaped(tidy(memory.text)))
            first, *rest = text.split("\n")
            lines += [f"- [#{memory.id} {memory.kind}{held}] {first}", *(f"  {line}" for line in rest)]
    return "\n".join(lines) + "\n"


def parse(document: str) -> tuple[int, list[Item]]:
    """Return the log position at which the document was rendered, and the entries that it lists."""
    mark = MARK.search(document)
    if mark is None:
        raise DocumentError(_("The first comment, “wakeledger memory at …”, is missing."))
    lines = re.split(r"\r\n?|\n", document)
    items: list[Item] = []
    path = CORE
    for block in SyntaxTreeNode(MARKDOWN.parse(document)).children:
        if block.type == "heading":
            path = unescapeAll(block.children[0].content)
        elif block.type in ("bullet_list", "ordered_list"):
            items += (item for node in block.children for item in _items(node, lines, path))
        elif block.type != "hr" and not _is_comment(block):
            message = _(
                "Line {number} is not a heading (“## name”), an entry (“- text”) "
                "or an indented continuation of an entry."
            )
            raise DocumentError(message.format(number=_span(block)[0] + 1))
    return int(mark[1]), items


def difference(before: Iterable[Memory], items: list[Item]) -> dict[str, list[Any]]:
    """The `memory_edit` request that turns the entries in `before` into the document's `items`."""
    left = {memory.id: memory for memory in before}
    add, amend = [], []
    for item in items:
        fields = {"text": item.text, "path": item.path, "kind": item.kind}
        if item.id is None:
            add += [fields] if item.text else []
        elif memory := left.pop(item.id, None):
            text = item.text if item.says(memory.text) else None
            old = {"text": text, "path": memory.path, "kind": memory.kind}
            if not item.text:
                left[item.id] = memory
            elif changed := {name: value for name, value in fields.items() if value != old[name]}:
                amend.append({"id": item.id, **changed})
        else:
            message = _("#{id} is listed twice, or is no longer remembered. A new entry takes no number.")
            raise DocumentError(message.format(id=item.id))
    # An entry whose label was mangled, or ran into the entry above, only seems to have been deleted.
    for stray in (found for item in items for found in STRAY_LABEL.finditer(item.source)):
        if int(stray["id"]) in left:
            message = _(
                "The label of #{id} is not at the start of an entry. Write it like “- [#12 user] text”."
            )
            raise DocumentError(message.format(id=stray["id"]))
    return {"add": add, "amend": amend, "forget": list(left)}


def _items(node: SyntaxTreeNode, lines: list[str], path: str) -> Iterator[Item]:
    """A list item's entry, and any numbered entries that were indented under it by mistake."""
    first, end = _span(node)
    nested = (_span(each)[0] for each in node.walk(include_self=False) if each.type == "list_item")
    slipped = {at for at in nested if NUMBERED.match(BULLET.sub("", lines[at], count=1))}
    starts = sorted({first, *slipped})
    for start, stop in zip(starts, [*starts[1:], end], strict=True):
        opening = BULLET.sub("", lines[start], count=1)
        indent = re.compile(rf"^\t|^ {{0,{len(lines[start]) - len(opening.lstrip())}}}")
        rest = (indent.sub("", line) for line in lines[start + 1 : stop])
        yield _item("\n".join([opening, *rest]).strip(), path, start + 1)


def _item(source: str, path: str, number: int) -> Item:
    if label := LABEL.match(source):
        id = int(label["id"]) if label["id"] else None
        return Item(id, cast(Kind, label["kind"].lower()), path, source[label.end() :])
    if NUMBERED.match(source):
        message = _("Line {number} should begin like “- [#12 user]”. The kinds are {kinds}.")
        raise DocumentError(message.format(number=number, kinds=", ".join(get_args(Kind))))
    return Item(None, "event", path, source)


def _span(node: SyntaxTreeNode) -> tuple[int, int]:
    assert node.map is not None
    return node.map


def _is_comment(block: SyntaxTreeNode) -> bool:
    return block.type == "html_block" and block.content.strip().endswith("-->")


def _escaped(text: str) -> str:
    return _SPECIAL.sub(r"\\\g<0>", text)


def _entity(character: re.Match[str]) -> str:
    return f"&#{ord(character[0])};"
