"""Reads a PDF by page, with its form's answers, its comments and its links where they stand."""

import ctypes
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing
from io import BytesIO
from math import atan2, degrees, hypot
from string import ascii_letters
from typing import Any

import pypdfium2 as pdfium
from pypdfium2 import raw

from commands.companion.reach.calls import DocumentCall, Image
from commands.companion.reach.formats import marks
from commands.companion.reach.formats.layout import Box, Glyph, insert, page_text
from commands.companion.reach.formats.parts import Part, encrypted, in_range
from commands.companion.reach.formats.ruling import Ruling, ruling_of
from projections.language import _

PAGE_PIXELS = 1600
SCANNED_BELOW_CHARS = 100  # A scan may still have a stamp or a page number as text.
MAX_PATHS = 5000  # A page with more is a map or a plot, and searching it for tables takes too long.
MAX_ADDRESS = 4096
_BREAKING_HYPHENS = (0x02, 0xFFFE)  # PDFium's codes for a hyphen at the end of a line.
_TICKABLE = (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON)


def read(data: bytes, call: DocumentCall) -> Iterator[Part]:
    try:
        document = pdfium.PdfDocument(data)
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise encrypted() from error
        raise
    with closing(document):
        document.init_forms()  # Without this, a form's answers are neither read nor drawn.
        for number, index, resume in in_range(range(len(document)), call):
            page = _Page(document, index)
            text = page.text()
            label = _("[Page {number} of {total}]").format(number=number, total=len(document))
            image = None
            if call.as_images or (page.drawn and len(text) < SCANNED_BELOW_CHARS):
                image = Image(f"page-{number}.jpg", page.picture())
                label += " " + _("Shown in the image {name}.").format(name=image.name)
            elif raw.FPDF_PAGEOBJ_IMAGE in page.drawn or page.drawn[raw.FPDF_PAGEOBJ_PATH] > MAX_PATHS:
                label += " " + _("It has pictures, which as_images shows.")
            if document.get_formtype() == raw.FORMTYPE_XFA_FULL:
                label += " " + _("This is an XFA form, whose fields can't be read.")
            yield Part(f"{label}\n{text}", resume, image)


class _Page:
    def __init__(self, document: Any, index: int) -> None:
        self._document, self._index, self._page = document, index, document[index]
        self._media, self._characters = self._page.get_mediabox(), self._page.get_textpage()
        # The page is turned so that most of its text runs from left to right, however it is displayed.
        sample = Counter(map(self._direction, range(0, self._characters.count_chars(), 7)))
        self._rotation = max(sample, key=sample.__getitem__, default=self._page.get_rotation())
        kinds = (each.type for each in self._page.get_objects())
        self.drawn = Counter(kind for kind in kinds if kind != raw.FPDF_PAGEOBJ_TEXT)

    def picture(self) -> bytes:
        scale = PAGE_PIXELS / max(self._page.get_size())
        self._page.render(scale=scale).to_pil().save(file := BytesIO(), "JPEG")
        return file.getvalue()

    def text(self) -> str:
        glyphs = list(self._glyphs())
        ruled = glyphs and 0 < self.drawn[raw.FPDF_PAGEOBJ_PATH] <= MAX_PATHS
        ruling = ruling_of(self._alone()) if ruled else Ruling([], [], [])
        remarks = []
        for index in range(raw.FPDFPage_GetAnnotCount(self._page)):
            annotation, rect = raw.FPDFPage_GetAnnot(self._page, index), raw.FS_RECTF()
            raw.FPDFAnnot_GetRect(annotation, rect)
            box = self._box(rect.left, rect.bottom, rect.right, rect.top)
            if raw.FPDFAnnot_GetSubtype(annotation) == raw.FPDF_ANNOT_STRIKEOUT:
                glyphs = [each._replace(struck=True) if box.holds(each.box) else each for each in glyphs]
            if remark := self._remark(annotation):
                remarks.append((remark, box))
            raw.FPDFPage_CloseAnnot(annotation)
        taken = [box for _remark, box in remarks] + [each.box for each in glyphs]
        remarks += (each for each in ruling.check_boxes if not any(map(each[1].holds, taken)))
        for remark, box in remarks:
            insert(glyphs, remark, box)
        text = page_text(glyphs, ruling.tables, ruling.rules)
        # PDFium gives a character beyond U+FFFF as two halves.
        return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")

    def _glyphs(self) -> Iterator[Glyph]:
        page, x, y = self._characters, ctypes.c_double(), ctypes.c_double()
        font, matrix, before = ctypes.create_string_buffer(128), raw.FS_MATRIX(), ""
        for index in range(page.count_chars()):
            code = raw.FPDFText_GetUnicode(page, index)
            text = "-" if code in _BREAKING_HYPHENS else chr(code) if 0 < code < 0x110000 else "\ufffd"
            if text.isspace():
                before = "\n" if "\n" in before + text else " "
                continue
            if 0xF000 <= code < 0xF100 or text in ascii_letters:
                raw.FPDFText_GetFontInfo(page, index, font, len(font), None)
                text = marks.in_pdf_font(text, font.value.decode(errors="replace"))
            raw.FPDFText_GetCharOrigin(page, index, x, y)
            raw.FPDFText_GetMatrix(page, index, matrix)
            size = abs(raw.FPDFText_GetFontSize(page, index)) * hypot(matrix.c, matrix.d)
            box = self._box(*page.get_charbox(index, loose=True))
            baseline, sideways = self._point(x.value, y.value)[1], _direction(matrix) != self._rotation
            yield Glyph(text, box, baseline, size or box.height or 1, before, sideways=sideways)
            before = "\n" if code in _BREAKING_HYPHENS else ""

    def _direction(self, character: int) -> int:
        raw.FPDFText_GetMatrix(self._characters, character, matrix := raw.FS_MATRIX())
        return _direction(matrix)

    def _alone(self) -> BytesIO:
        """This page as a PDF of its own, turned for reading. PDFium mends damage that pdfplumber stops at."""
        with closing(pdfium.PdfDocument.new()) as single:
            single.import_pages(self._document, [self._index])
            single[0].set_rotation(self._rotation)
            single.save(file := BytesIO())
        return file

    def _remark(self, annotation: Any) -> str:
        kind, form = raw.FPDFAnnot_GetSubtype(annotation), self._document.formenv
        if kind == raw.FPDF_ANNOT_WIDGET:
            return _answer(form, annotation) if form else _entry(annotation, b"V")
        if kind == raw.FPDF_ANNOT_LINK:
            action = raw.FPDFLink_GetAction(raw.FPDFAnnot_GetLink(annotation))
            address = ctypes.create_string_buffer(MAX_ADDRESS)
            raw.FPDFAction_GetURIPath(self._document, action, address, MAX_ADDRESS)
            return marks.link(address.value.decode(errors="replace")).strip()
        if kind != raw.FPDF_ANNOT_POPUP and (text := _entry(annotation, b"Contents")):
            return marks.comment(_entry(annotation, b"T"), text)
        drawn = (raw.FPDF_ANNOT_INK, raw.FPDF_ANNOT_STAMP, raw.FPDF_ANNOT_FILEATTACHMENT)
        return _("[stamp, drawing or attachment]") if kind in drawn else ""

    def _point(self, x: float, y: float) -> tuple[float, float]:
        """A point's distance from the left and from the top, with the page turned for reading."""
        left, bottom, right, top = self._media
        turned = {90: (y - bottom, x - left), 180: (right - x, y - bottom), 270: (top - y, right - x)}
        return turned.get(self._rotation, (x - left, top - y))

    def _box(self, left: float, bottom: float, right: float, top: float) -> Box:
        (x0, y0), (x1, y1) = self._point(left, bottom), self._point(right, top)
        return Box(min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1))


def _direction(matrix: Any) -> int:
    """The direction in which text runs, in degrees to the nearest right angle."""
    return round(degrees(atan2(matrix.b, matrix.a)) / 90) % 4 * 90


def _answer(form: Any, widget: Any) -> str:
    kind = raw.FPDFAnnot_GetFormFieldType(form, widget)
    if kind == raw.FPDF_FORMFIELD_PUSHBUTTON:
        return ""
    if kind in _TICKABLE:
        return marks.TICKED if raw.FPDFAnnot_IsChecked(form, widget) else marks.UNTICKED
    options = range(max(0, raw.FPDFAnnot_GetOptionCount(form, widget)))
    chosen = (at for at in options if raw.FPDFAnnot_IsOptionSelected(form, widget, at))
    answer = ", ".join(_wide(raw.FPDFAnnot_GetOptionLabel, form, widget, at) for at in chosen)
    answer = answer or _wide(raw.FPDFAnnot_GetFormFieldValue, form, widget)
    name = _wide(raw.FPDFAnnot_GetFormFieldName, form, widget).rpartition(".")[2]
    if kind == raw.FPDF_FORMFIELD_SIGNATURE:
        return _("[signature field {name}]").format(name=name)
    return _("[field {name}: {text}]").format(name=name, text=" ".join(answer.split()))


def _entry(annotation: Any, key: bytes) -> str:
    return _wide(raw.FPDFAnnot_GetStringValue, annotation, key)


def _wide(getter: Callable[..., int], *arguments: object) -> str:
    """Call one of PDFium's functions that fill a buffer with UTF-16."""
    size = getter(*arguments, None, 0)
    buffer = ctypes.create_string_buffer(size)
    getter(*arguments, ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), size)
    return buffer.raw[:-2].decode("utf-16-le", "replace")
