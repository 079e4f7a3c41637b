"""Reads the shapes, tables, charts and pictures of slides, which sheets and Word files can hold too."""

import re
from collections.abc import Iterator
from datetime import datetime

from openpyxl.utils.datetime import CALENDAR_MAC_1904, CALENDAR_WINDOWS_1900

from commands.companion.reach.formats import marks
from commands.companion.reach.formats.equations import equation
from commands.companion.reach.formats.marks import Look, Span
from commands.companion.reach.formats.numbering import numeral
from commands.companion.reach.formats.numbers import shown_number
from commands.companion.reach.formats.package import (
    Element,
    Member,
    attribute,
    child,
    is_on,
    name_of,
    outermost,
)
from projections.language import _

_NUMBER_STYLES = {
    "alphaLc": "lowerLetter",
    "alphaUc": "upperLetter",
    "romanLc": "lowerRoman",
    "romanUc": "upperRoman",
}


def drawing_lines(element: Element, member: Member) -> Iterator[str]:
    for each in outermost(element, "txBody", "tbl", "chart", "relIds", "pic", "oleObj", "contentPart"):
        match name_of(each):
            case "txBody":
                yield from _paragraphs(each, member)
                if address := _address(child(each.getparent(), "nvSpPr/cNvPr/hlinkClick"), member):
                    yield marks.link(address).strip()
            case "tbl":
                yield from _rows(each, member)
            case "chart":
                yield _chart(member.follow(each))
            case "relIds":
                diagram = member.follow(each, "dm")
                texts = filter(None, _paragraphs(diagram.root, diagram)) if diagram else ()
                yield _("[diagram: {text}]").format(text="; ".join(texts))
            case "pic":
                yield picture(attribute(each.find(".//{*}cNvPr"), "descr"))
            case _:
                yield embedded(each.get("progId"))


def picture(description: str | None) -> str:
    return (
        _("[picture: {text}]").format(text=" ".join(description.split())) if description else _("[picture]")
    )


def embedded(program: str | None) -> str:
    return _("[embedded object, not shown: {kind}]").format(kind=program or "?")


def _paragraphs(body: Element, member: Member) -> Iterator[str]:
    counts: dict[int, int] = {}  # By depth: how many numbered paragraphs have followed each other.
    for paragraph in outermost(body, "p"):
        runs = outermost(paragraph, "r", "fld", "br", "oMath")
        if not (text := marks.spelled(span for run in runs for span in _spans(run, member))):
            continue
        depth, scheme = int(attribute(child(paragraph, "pPr"), "lvl") or 0), child(paragraph, "pPr/buAutoNum")
        counts = {at: count for at, count in counts.items() if at < depth + (scheme is not None)}
        if scheme is not None:
            counts[depth] = counts.get(depth, 0) + 1
            number = int(scheme.get("startAt", 1)) + counts[depth] - 1
            text = f"{numeral(number, _NUMBER_STYLES.get(scheme.get('type', '')[:7]))}. {text}"
        yield text


def _spans(run: Element, member: Member) -> Iterator[Span]:
    if name_of(run) in ("br", "oMath"):
        yield Span("\n" if name_of(run) == "br" else equation(run))
        return
    if run.get("type") == "slidenum":  # Its saved text may be stale, or just "<number>".
        return
    style = child(run, "rPr")
    looks: list[Look] = []
    if raised := float((attribute(style, "baseline") or "0").rstrip("%")):
        looks.append("superscript" if raised > 0 else "subscript")
    if attribute(style, "strike") not in (None, "noStrike"):
        looks.append("struck")
    text = marks.in_font(run.findtext("{*}t") or "", attribute(child(style, "latin"), "typeface"))
    symbols = attribute(child(style, "sym"), "typeface")
    yield Span(re.sub("[\uf000-\uf0ff]", lambda found: marks.in_font(found[0], symbols), text), tuple(looks))
    address, following = (_address(child(each, "rPr/hlinkClick"), member) for each in (run, run.getnext()))
    if address != following:
        yield Span(marks.link(address))


def _address(link: Element | None, member: Member) -> str | None:
    return None if link is None or link.get("action") else member.address(link)


def _rows(table: Element, member: Member) -> Iterator[str]:
    above: dict[int, str] = {}
    for row in outermost(table, "tr"):
        cells = []
        for column, cell in enumerate(outermost(row, "tc")):
            if cell.get("hMerge") in ("1", "true"):
                cells.append(marks.merged_left())
            elif cell.get("vMerge") in ("1", "true"):
                cells.append(marks.merged_up(above.get(column, "")))
            else:
                above[column] = " ".join(_paragraphs(cell, member))
                cells.append(above[column])
        yield marks.row(cells)


def _chart(chart: Member | None) -> str:
    """A chart's titles, and the values that were saved with it."""
    parts = [text for text in _paragraphs(chart.root, chart) if text] if chart else []
    for series in chart.root.iter("{*}ser") if chart else ():
        names, labels, values = (
            _points(series, *each) for each in (("tx",), ("cat", "xVal"), ("val", "yVal"))
        )
        pairs = (f"{labels[at]} = {each}" if at in labels else each for at, each in values.items())
        parts.append(": ".join(filter(None, [" ".join(names.values()), ", ".join(pairs)])))
    return _("[chart: {text}]").format(text="; ".join(filter(None, parts)) or _("no values were saved"))


def _points(series: Element, *names: str) -> dict[str, str]:
    found: dict[str, str] = {}
    for source in (each for each in series if name_of(each) in names):
        code = source.findtext(".//{*}formatCode")
        for point in source.iter("{*}pt"):
            text, at = point.findtext("{*}v") or "", point.get("idx")
            if code and re.fullmatch(r"-?[\d.]+(?:E[-+]?\d+)?", text):
                text = shown_number(float(text), code, _epoch(series))
            found[at] = f"{text} {found.get(at, '')}".strip()  # A label may have several levels.
    return found


def _epoch(series: Element) -> datetime:
    return (
        CALENDAR_MAC_1904
        if is_on(child(series.getroottree().getroot(), "date1904"))
        else CALENDAR_WINDOWS_1900
    )
