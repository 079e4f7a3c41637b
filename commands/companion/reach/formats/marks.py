"""Spells in plain text what a document shows by other means: raised or struck text, symbols, merged cells."""

import re
from collections.abc import Iterable
from itertools import groupby, pairwise
from typing import Literal, NamedTuple

from projections.language import _

Look = Literal["superscript", "subscript", "struck", "hidden", "deleted", "placeholder"]

TICKED, UNTICKED = "☑", "☐"
_SYMBOL_FONT = re.compile(
    r"(?:\w{6}\+)?(symbol|webdings|wingdings)[ -]?([23]?)(?:MT|-Regular)?", re.IGNORECASE
)
_PRIVATE_AREA = 0xF000  # Office stores a symbol font's characters from here on, or else as Latin letters.
_COMMON_BOXES = str.maketrans("🗹🗷🞏🞎□◻❑❒", "☑☒☐☐☐☐☐☐")


class Span(NamedTuple):
    text: str
    looks: tuple[Look, ...] = ()


def spelled(spans: Iterable[Span]) -> str:
    """Join spans, marking once each stretch that has the same looks."""
    pieces = []
    for looks, stretch in groupby((span for span in spans if span.text), key=lambda span: span.looks):
        text = "".join(span.text for span in stretch)
        marked = core = text.strip()
        for look in looks:
            marked = _pattern(look).format(text=marked)
        pieces.append(text.replace(core, marked, 1) if core else text)
    return "".join(pieces)


def in_font(text: str, font: str | None) -> str:
    """The characters that a font draws for `text`. In the font Symbol, "mg" is "μg"."""
    if not (named := _SYMBOL_FONT.fullmatch(font or "")):
        return text
    from mammoth.docx.dingbats import dingbats

    family = f"{named[1].title()} {named[2]}".strip()
    codes = (ord(each) - _PRIVATE_AREA if _PRIVATE_AREA <= ord(each) < 0xF100 else ord(each) for each in text)
    return "".join(chr(dingbats.get((family, code), code)) for code in codes).translate(_COMMON_BOXES)


def in_pdf_font(character: str, font: str) -> str:
    """As `in_font`. LibreOffice draws both Symbol and Wingdings with OpenSymbol, and does not say which."""
    if not font.endswith("OpenSymbol"):
        return in_font(character, font)
    symbol, wingding = in_font(character, "Symbol"), in_font(character, "Wingdings")
    return symbol if symbol == "•" else _("[symbol: {one} or {other}]").format(one=symbol, other=wingding)


def link(address: str | None, anchor: str | None = None) -> str:
    return f" <{'#'.join(filter(None, [address, anchor]))}>" if address else ""


def comment(author: str | None, text: str) -> str:
    author = (author or "").strip()
    wording = _("[comment by {author}: {text}]") if author else _("[comment: {text}]")
    return wording.format(author=author, text=" ".join(text.split()))


def merged_left() -> str:
    return _("[merged left]")


def merged_up(text: str) -> str:
    """Stands for a cell that belongs to the one above. It repeats the value, since a page may begin here."""
    return _("[merged up: {text}]").format(text=text if len(text) <= 40 else f"{text[:40]}…") if text else ""


def row(cells: Iterable[str]) -> str:
    texts = [" ".join(cell.split()).replace("|", "\\|") for cell in cells]
    # A form's cell may span a dozen columns, and is said to be merged only once.
    short = ("←" if text == last == merged_left() else text for last, text in pairwise(["", *texts]))
    return " | ".join(short).strip()


def _pattern(look: Look) -> str:
    match look:
        case "superscript":
            return "^({text})"
        case "subscript":
            return "_({text})"
        case "struck":
            return "~~{text}~~"
        case "hidden":
            return _("[hidden: {text}]")
        case "deleted":
            return _("[deleted: {text}]")
        case "placeholder":
            return _("[not filled in: {text}]")
