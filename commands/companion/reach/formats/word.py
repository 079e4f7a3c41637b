"""Reads a Word file by paragraph and table row: the body first, then its notes, comments and margins."""

import re
from collections.abc import Iterator
from functools import cache

from commands.companion.reach.calls import DocumentCall
from commands.companion.reach.formats import marks
from commands.companion.reach.formats.drawings import drawing_lines, embedded, picture
from commands.companion.reach.formats.equations import equation
from commands.companion.reach.formats.marks import TICKED, UNTICKED, Look, Span
from commands.companion.reach.formats.numbering import Numbering
from commands.companion.reach.formats.package import (
    Element,
    Member,
    attribute,
    child,
    is_on,
    name_of,
    outermost,
    value,
)
from commands.companion.reach.formats.parts import Part, in_range
from projections.language import _

STORIES = ("footnotes", "endnotes", "comments", "header", "footer")
_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "\u2011"}
_NOTES = ("footnote", "endnote", "comment")
RAISED_HALF_POINTS = 4  # Some writers make an exponent by raising it, and not with a superscript.
LOWERED_HALF_POINTS = 2
LONGEST_EXPONENT = 4
MAX_COLUMNS = 64  # Word allows no more.


def read(document: Member, call: DocumentCall) -> Iterator[Part]:
    # The blocks before the range are read too, since clause and note numbers count from the start.
    for number, (story, text), resume in in_range(_Reader(document).blocks(), call):
        if text.strip(" |\t\n"):
            yield Part(f"[¶{number}{story}] {text.rstrip()}", resume)


class _Reader:
    def __init__(self, document: Member) -> None:
        self._document = self._member = document
        styles = (style for each in document.linked("styles") for style in each.root.iter("{*}style"))
        self._styles = {attribute(style, "styleId"): style for style in styles}
        self._lineage = cache(self._style_and_bases)
        self._numbering = Numbering(next((each.root for each in document.linked("numbering")), None))
        self._notes: dict[str, dict[str | None, int]] = {kind: {} for kind in _NOTES}
        self._fields: list[str] = []  # The instructions of the fields that are open.
        self._above: dict[tuple[Element, int], str] = {}  # By table and column: the last cell's text.

    def blocks(self) -> Iterator[tuple[str, str]]:
        for block in outermost(self._document.root, "p", "tr", "altChunk"):
            yield "", self._block(block)
        for story in STORIES:
            for member in self._document.linked(story):
                self._member = member
                for block in outermost(self._member.root, "p", "tr"):
                    text, note = self._block(block), next(block.iterancestors("{*}" + story[:-1]), None)
                    if note is not None and text.strip():
                        text = f"{self._note_mark(story[:-1], note)} {text.strip()}"
                    yield f", {story}", text

    def _block(self, block: Element) -> str:
        if name_of(block) == "altChunk":
            return embedded(self._member.address(block))
        return self._row(block) if name_of(block) == "tr" else self._paragraph(block)

    def _inside(self, container: Element) -> str:
        """The paragraphs and tables of a cell or a text box, on one line."""
        texts = []
        for each in outermost(container, "p", "tbl"):
            if name_of(each) == "p":
                texts.append(self._paragraph(each).strip())
            else:
                texts.append(
                    _("[table: {rows}]").format(rows="; ".join(map(self._row, outermost(each, "tr"))))
                )
        return " ¶ ".join(filter(None, texts))

    def _row(self, row: Element) -> str:
        table = next(row.iterancestors("{*}tbl"), None)
        cells = [""] * min(int(value(row, "trPr/gridBefore") or 0), MAX_COLUMNS)
        for cell in outermost(row, "tc"):
            text, place = self._inside(cell), (table, len(cells))
            if not text and _continues(cell, "vMerge"):
                text = marks.merged_up(self._above.get(place, ""))
            elif not text and _continues(cell, "hMerge"):
                text = marks.merged_left()
            else:
                self._above[place] = text
            width = min(int(value(cell, "tcPr/gridSpan") or 1), MAX_COLUMNS)
            cells += [text, *[marks.merged_left()] * (width - 1)]
        return marks.row(cells)

    def _paragraph(self, paragraph: Element) -> str:
        styles = self._lineage(value(paragraph, "pPr/pStyle"))
        list_id, depth = (
            attribute(_first([paragraph, *styles], f"pPr/numPr/{name}")) for name in ("numId", "ilvl")
        )
        counted = list_id is not None and child(paragraph, "pPr/rPr/del") is None
        label = self._numbering.next_label(list_id, int(depth or 0)) if counted else ""
        unfilled = any(
            is_on(child(each, "sdtPr/showingPlcHdr")) for each in paragraph.iterancestors("{*}sdt")
        )
        text = marks.spelled(self._spans(paragraph, styles, ("placeholder",) if unfilled else ()))
        return f"{label} {text}" if label else text.strip()

    def _spans(self, parent: Element, styles: list[Element], looks: tuple[Look, ...]) -> Iterator[Span]:
        """The text of a paragraph's children. An element that is not known is searched for text too."""
        for each in parent:
            match name := name_of(each):
                case "r":
                    yield from self._run(each, styles, looks)
                case "oMath":
                    yield Span(equation(each), looks)
                case "del" | "moveFrom":
                    yield from self._spans(each, styles, (*looks, "deleted"))
                case "sdt" if (box := child(each, "sdtPr/checkbox")) is not None:
                    yield Span(TICKED if is_on(child(box, "checked")) else UNTICKED, looks)
                case "sdt" if is_on(child(each, "sdtPr/showingPlcHdr")):
                    yield from self._spans(each, styles, ("placeholder",))
                case "hyperlink":
                    yield from self._spans(each, styles, looks)
                    if (address := self._address(each)) != self._address(each.getnext()):
                        yield Span(marks.link(address), looks)
                case "fldSimple":
                    yield from self._spans(each, styles, looks)
                    yield Span(_field_ending(attribute(each, "instr") or ""), looks)
                case _ if name != "Fallback" and not name.endswith("Pr"):
                    yield from self._spans(each, styles, looks)

    def _run(self, run: Element, styles: list[Element], outer: tuple[Look, ...]) -> Iterator[Span]:
        sources = [run, *self._lineage(value(run, "rPr/rStyle")), *styles]
        settings = {name_of(each): each for source in sources[::-1] for each in source.iterfind("{*}rPr/*")}
        looks = (*_looks(settings, run), *outer)
        for each in run:
            match name := name_of(each):
                case "t" | "delText":
                    yield Span(
                        marks.in_font(each.text or "", attribute(settings.get("rFonts"), "ascii")), looks
                    )
                case "sym":
                    symbol = chr(int(attribute(each, "char") or "FFFD", 16))
                    yield Span(marks.in_font(symbol, attribute(each, "font")), looks)
                case "footnoteReference" | "endnoteReference" | "commentReference":
                    yield Span(self._note_mark(name.removesuffix("Reference"), each), outer)
                case "fldChar" | "instrText":
                    yield Span(self._field(each), outer)
                case "drawing" | "pict" | "object" | "AlternateContent" | "contentPart":
                    yield Span(self._drawing(each[0] if name == "AlternateContent" else each), outer)
                case "ruby":
                    base, reading = (
                        "".join(each.xpath(f"*[local-name()='{part}']//*[local-name()='t']/text()"))
                        for part in ("rubyBase", "rt")
                    )
                    yield Span(f"{base}({reading})", looks)
                case _:
                    yield Span(_CHARACTERS.get(name, ""), looks)

    def _address(self, link: Element | None) -> str | None:
        address = None if link is None else self._member.address(link)
        return address and "#".join(filter(None, [address, attribute(link, "anchor")]))

    def _field(self, element: Element) -> str:
        kind = attribute(element, "fldCharType")
        if kind == "begin":
            self._fields.append("")
            return _form_answer(child(element, "ffData"))
        if self._fields and kind == "end":
            return _field_ending(self._fields.pop())
        if self._fields and kind is None:
            self._fields[-1] += element.text or ""
        return ""

    def _drawing(self, drawing: Element) -> str:
        boxes = list(outermost(drawing, "txbxContent"))
        texts = [_("[text box: {text}]").format(text=text) for text in map(self._inside, boxes) if text]
        texts += (each.get("string", "") for each in outermost(drawing, "textpath"))
        if (ole := drawing.find(".//{*}OLEObject")) is not None:
            return embedded(ole.get("ProgID"))
        if drawing.find(".//{*}control") is not None:
            return _("[form control, whose answer can't be read]")
        if boxes or texts:
            return " ".join(texts)
        description = attribute(drawing.find(".//{*}docPr"), "descr")
        lines = [line for line in drawing_lines(drawing, self._member) if line != picture(None)]
        return " ".join(lines) or picture(description)

    def _note_mark(self, kind: str, element: Element) -> str:
        """The mark that ties a note or a comment to its place. They are numbered in order of use."""
        numbers = self._notes[kind]
        number = numbers.setdefault(attribute(element, "id"), len(numbers) + 1)
        name = {"footnote": _("footnote"), "endnote": _("endnote"), "comment": _("comment")}[kind]
        return "[" + ", ".join(filter(None, [f"{name} {number}", attribute(element, "author")])) + "]"

    def _style_and_bases(self, id: str | None) -> list[Element]:
        found: list[Element] = []
        while id and (style := self._styles.get(id)) is not None and style not in found:
            found.append(style)
            id = value(style, "basedOn")
        return found


def _first(sources: list[Element], path: str) -> Element | None:
    return next((found for source in sources if (found := child(source, path)) is not None), None)


def _looks(settings: dict[str, Element], run: Element) -> Iterator[Look]:
    alignment, position = attribute(settings.get("vertAlign")), attribute(settings.get("position")) or ""
    short = len(run.findtext("{*}t") or "") <= LONGEST_EXPONENT
    shift = int(position) if short and re.fullmatch(r"-?\d+", position) else 0
    if alignment == "superscript" or shift >= RAISED_HALF_POINTS:
        yield "superscript"
    elif alignment == "subscript" or (shift <= -LOWERED_HALF_POINTS and _is_set_apart(run)):
        yield "subscript"
    if is_on(settings.get("strike")) or is_on(settings.get("dstrike")):
        yield "struck"
    if is_on(settings.get("vanish")):
        yield "hidden"


def _is_set_apart(run: Element) -> bool:
    """Whether a run differs in both height and size from the one before. Whole lines get lowered too."""
    before = next(run.itersiblings("{*}r", preceding=True), None)
    return before is not None and all(
        value(run, f"rPr/{x}") != value(before, f"rPr/{x}") for x in ("position", "sz")
    )


def _continues(cell: Element, merge: str) -> bool:
    found = child(cell, f"tcPr/{merge}")
    return found is not None and attribute(found) != "restart"


def _form_answer(form: Element | None) -> str:
    """The state of a check box or a drop-down list, which is not among the document's text."""
    if (box := child(form, "checkBox")) is not None:
        state = child(box, "checked")
        return TICKED if is_on(child(box, "default") if state is None else state) else UNTICKED
    if (choices := child(form, "ddList")) is not None:
        chosen = int(value(choices, "result") or value(choices, "default") or 0)
        return "".join(attribute(each) or "" for each in choices.findall("{*}listEntry")[chosen : chosen + 1])
    return ""


def _field_ending(instruction: str) -> str:
    """What a field shows besides its saved result: a link's address, or what Word draws for it."""
    if link := re.match(r'\s*HYPERLINK\s+"?([^"\\\s][^"]*)', instruction):
        anchor = re.search(r'\\l\s+"([^"]*)"', instruction)
        return marks.link(link[1].strip(), anchor and anchor[1])
    if symbol := re.match(r'\s*SYMBOL\s+(\d{1,5})\s.*?\\f\s*"([^"]+)"', instruction):
        return marks.in_font(chr(int(symbol[1])), symbol[2])
    drawn = re.match(r"\s*(EQ|SYMBOL|MACROBUTTON)\b", instruction, re.IGNORECASE)
    return f"[{instruction.strip()}]" if drawn else ""
