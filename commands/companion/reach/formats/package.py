"""Opens the zip of XML files that a docx, xlsx or pptx file is, and follows the links between them."""

import posixpath
import re
from collections.abc import Iterator
from functools import cached_property
from io import BytesIO
from typing import Any, NamedTuple
from urllib.parse import unquote
from zipfile import ZipFile

from lxml import etree

Element = Any  # lxml's stubs don't know the wildcard paths and unions that the readers use.

RELATIONSHIP = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}"
_STRICT = re.compile(rb"http://purl\.oclc\.org/ooxml/(\w+)/")
_PARSER = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)


class Link(NamedTuple):
    kind: str  # Such as "footnotes" or "hyperlink".
    target: str  # A member's name, or an outside address.


class Member:
    """One file in the zip. The name "" stands for the zip itself."""

    def __init__(self, archive: ZipFile, name: str = "") -> None:
        self.archive, self.name = archive, name

    @cached_property
    def root(self) -> Element:
        return parse(self.archive.read(self.name))

    @cached_property
    def links(self) -> dict[str, Link]:
        folder, file = posixpath.split(self.name)
        listing = posixpath.join(folder, "_rels", f"{file}.rels")
        found = {}
        for each in Member(self.archive, listing).root if listing in self.archive.NameToInfo else ():
            target = each.get("Target", "")
            if each.get("TargetMode") != "External":
                target = posixpath.normpath(posixpath.join("/", folder, unquote(target))).lstrip("/")
            found[each.get("Id")] = Link(each.get("Type", "").rpartition("/")[2], target)
        return found

    def address(self, element: Element, attribute: str = "id") -> str | None:
        """Where an element's link leads."""
        link = self.links.get(element.get(RELATIONSHIP + attribute))
        return link.target if link else None

    def follow(self, element: Element, attribute: str = "id") -> "Member | None":
        name = self.address(element, attribute) or ""
        return Member(self.archive, name) if name in self.archive.NameToInfo else None

    def linked(self, *kinds: str) -> Iterator["Member"]:
        for kind, target in self.links.values():
            if kind in kinds and target in self.archive.NameToInfo:
                yield Member(self.archive, target)


def parse(content: bytes) -> Element:
    return etree.fromstring(content, _PARSER)


def main_member(data: bytes) -> Member | None:
    return next(Member(ZipFile(BytesIO(data))).linked("officeDocument"), None)


def normalised(data: bytes) -> bytes:
    """Give a Strict Open XML file the usual namespaces, and a zip with backslashes the usual names."""
    source = ZipFile(BytesIO(data))
    strict = "_rels/.rels" in source.NameToInfo and _STRICT.search(source.read("_rels/.rels"))
    if not strict and "_rels\\.rels" not in source.NameToInfo:
        return data
    with ZipFile(result := BytesIO(), "w") as target:
        for name in source.namelist():
            content = source.read(name) if name.endswith((".xml", ".rels")) else b""
            target.writestr(
                name.replace("\\", "/"), _STRICT.sub(rb"http://schemas.openxmlformats.org/\1/2006/", content)
            )
    return result.getvalue()


def name_of(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def attribute(element: Element | None, name: str = "val") -> str | None:
    """An attribute's value, in whatever namespace. An element that is missing has none."""
    pairs = () if element is None else element.items()
    return next((str(value) for key, value in pairs if key.rpartition("}")[2] == name), None)


def value(element: Element | None, path: str) -> str | None:
    """The `val` of the descendant at a path such as "pPr/numPr/ilvl"."""
    return attribute(child(element, path))


def child(element: Element | None, path: str) -> Element | None:
    return None if element is None else element.find("{*}" + path.replace("/", "/{*}"))


def is_on(switch: Element | None) -> bool:
    return switch is not None and attribute(switch) not in ("0", "false", "off")


def outermost(element: Element, *names: str) -> Iterator[Element]:
    """The descendants of these names that lie in no other, without the copies kept for older programs."""
    for each in element:
        if name_of(each) in names:
            yield each
        elif name_of(each) == "AlternateContent":
            yield from outermost(each[0], *names) if len(each) else ()
        else:
            yield from outermost(each, *names)
