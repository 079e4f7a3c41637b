"""Splits Word, Excel, PowerPoint and PDF files into parts, each labelled with its place in the file.

Each parser imports its library when it is called, so a call loads only the one that it needs.
"""

from collections.abc import Iterable, Iterator
from io import BytesIO
from itertools import islice
from typing import Any, NamedTuple, TypeVar

from commands.companion.reach.calls import DocumentCall, Image, ReachError
from projections.language import _

T = TypeVar("T")

PAGE_PIXELS = 1600
SCANNED_BELOW_CHARS = 100  # A scan may still have a stamp or a page number as text.


class Part(NamedTuple):
    text: str
    resume: str  # The tool arguments with which a later call can start reading at this part.
    image: Image | None = None


def encrypted() -> ReachError:
    return ReachError(_("The file is encrypted. Ask for a copy without a password."))


def _in_range(items: Iterable[T], call: DocumentCall) -> Iterator[tuple[int, T, str]]:
    """The items in the call's range, each with its number and the `range` argument that resumes there."""
    first, dash, last = call.range.partition("-")
    end = int(last) if last else None if dash else int(first)
    for number, item in islice(enumerate(items, 1), int(first) - 1, end):
        yield number, item, f'range="{number}-{last}"'


def word(data: bytes, call: DocumentCall) -> Iterator[Part]:
    import docx
    from docx.oxml.ns import nsmap
    from docx.oxml.parser import parse_xml
    from lxml import etree

    def find(element: Any, path: str) -> Any:
        return etree.ElementBase.xpath(element, path, namespaces=nsmap)

    def text(element: Any) -> str:
        # The library's own `.text` drops tracked insertions, form fields and text boxes.
        runs = ".//w:r[not(ancestor::*[local-name()='Fallback' or local-name()='moveFrom'])]"
        return "".join(map(str, find(element, f"{runs}/*[self::w:t or self::w:tab or self::w:br]")))

    document = docx.Document(BytesIO(data))
    stories = [("", document.element.body)]
    for link in document.part.rels.values():
        if (name := link.reltype.rpartition("/")[2]) in (
            "footnotes",
            "endnotes",
            "comments",
            "header",
            "footer",
        ):
            stories.append((f", {name}", parse_xml(link.target_part.blob)))
    outermost = "(.//w:p | .//w:tr)[not(ancestor::w:tr or ancestor::w:p)]"
    blocks = ((name, block) for name, story in stories for block in find(story, outermost))
    for number, (story, block), resume in _in_range(blocks, call):
        cells = [" ".join(map(text, find(cell, ".//w:p"))) for cell in find(block, "w:tc | w:sdt/*/w:tc")]
        if content := (" | ".join(cells) or text(block)).strip():
            yield Part(f"[¶{number}{story}] {content}", resume)


def excel(data: bytes, call: DocumentCall) -> Iterator[Part]:
    from openpyxl import load_workbook

    # A formula has a value only if a spreadsheet program saved the file; otherwise show the formula.
    values, formulas = (
        load_workbook(BytesIO(data), read_only=True, data_only=only) for only in (True, False)
    )
    names = [sheet.title for sheet in values.worksheets]
    if call.sheet is not None and call.sheet not in names:
        raise ReachError(_("There is no such sheet. The sheets are {names}.").format(names=names))
    heading = _("[Sheets: {names}]").format(names=", ".join(names)) + "\n"
    for name in [call.sheet] if call.sheet else names:
        sheets: list[Any] = [values[name], formulas[name]]
        for sheet in sheets:
            sheet.reset_dimensions()  # Some programs record a wrong size, which would hide cells.
        for _number, rows, resume in _in_range(zip(*sheets, strict=True), call):
            cells = (formula if value.value is None else value for value, formula in zip(*rows, strict=True))
            if row := " | ".join(f"{c.coordinate}: {c.value}" for c in cells if c.value is not None):
                yield Part(f"{heading}[{name}] {row}", f'sheet="{name}", {resume}')
                heading = ""


def powerpoint(data: bytes, call: DocumentCall) -> Iterator[Part]:
    from pptx import Presentation

    slides = Presentation(BytesIO(data)).slides
    for number, slide, resume in _in_range(slides, call):
        lines = [_("[Slide {number} of {total}]").format(number=number, total=len(slides))]
        lines += _shape_texts(slide.shapes)
        if slide.has_notes_slide and (notes := slide.notes_slide.notes_text_frame) and notes.text:
            lines.append(_("Notes: {text}").format(text=notes.text))
        yield Part("\n".join(filter(None, lines)).replace("\v", "\n"), resume)


def _shape_texts(shapes: Iterable[Any]) -> Iterator[str]:
    for shape in shapes:
        if shape.has_text_frame:
            yield shape.text_frame.text
        elif getattr(shape, "has_table", False):
            yield from (" | ".join(cell.text for cell in row.cells) for row in shape.table.rows)
        else:
            yield from _shape_texts(getattr(shape, "shapes", ()))


def pdf(data: bytes, call: DocumentCall) -> Iterator[Part]:
    import pypdfium2 as pdfium

    try:
        document = pdfium.PdfDocument(data)
    except pdfium.PdfiumError as error:
        if error.err_code in (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY):
            raise encrypted() from error
        raise
    for number, index, resume in _in_range(range(len(document)), call):
        page = document[index]
        text = page.get_textpage().get_text_bounded().strip()
        drawn = any(item.type != pdfium.raw.FPDF_PAGEOBJ_TEXT for item in page.get_objects())
        label = _("[Page {number} of {total}]").format(number=number, total=len(document))
        image = None
        if call.as_images or (drawn and len(text) < SCANNED_BELOW_CHARS):
            picture = BytesIO()
            page.render(scale=PAGE_PIXELS / max(page.get_size())).to_pil().save(picture, "JPEG")
            image = Image(f"page-{number}.jpg", picture.getvalue())
            label += " " + _("Shown in the image {name}.").format(name=image.name)
        yield Part(f"{label}\n{text}", resume, image)
