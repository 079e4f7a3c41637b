"""Reads the form controls that lie on top of a document: OpenDocument's, and a sheet's check boxes."""

from collections.abc import Iterator
from io import BytesIO
from zipfile import ZipFile

from lxml import etree

from commands.companion.reach.formats.marks import TICKED, UNTICKED
from commands.companion.reach.formats.package import Element, Member, attribute, name_of, parse
from projections.language import _

_TEXT = "{urn:oasis:names:tc:opendocument:xmlns:text:1.0}"
# Excel writes its controls as VML, with tags such as <br> left open.
_LENIENT = etree.XMLParser(resolve_entities=False, recover=True)


def with_controls_as_text(odt: bytes) -> bytes:
    """Write each control's answer in the control's place, since conversion would turn it into a picture."""
    source = ZipFile(BytesIO(odt))
    root = parse(source.read("content.xml"))
    controls = {attribute(each, "id"): each for form in root.iter("{*}form") for each in form}
    if not (shapes := [each for each in root.iter("{*}control") if attribute(each, "control") in controls]):
        return odt
    for shape in shapes:
        answer = _answer(controls[attribute(shape, "control")])
        in_paragraph = next(shape.iterancestors(f"{_TEXT}p", f"{_TEXT}h"), None) is not None
        shape.clear(keep_tail=True)
        shape.tag, shape.text = _TEXT + ("span" if in_paragraph else "p"), f"{answer} "
    with ZipFile(result := BytesIO(), "w") as target:
        for each in source.infolist():
            target.writestr(
                each, etree.tostring(root) if each.filename == "content.xml" else source.read(each)
            )
    return result.getvalue()


def _answer(control: Element) -> str:
    label = attribute(control, "label") or ""
    if name_of(control) in ("checkbox", "radio"):
        return f"{TICKED if _is_chosen(control) else UNTICKED} {label}"
    chosen = ", ".join(attribute(each, "label") or "" for each in control if _is_chosen(each))
    text = chosen or attribute(control, "current-value") or attribute(control, "value") or ""
    return label or _("[field {name}: {text}]").format(name=attribute(control, "name") or "", text=text)


def _is_chosen(element: Element) -> bool:
    return (
        attribute(element, "current-state") == "checked" or attribute(element, "current-selected") == "true"
    )


def check_boxes(sheet: Member) -> Iterator[tuple[int, int, str]]:
    """A sheet's check boxes and option buttons, each with the row and the column of its corner."""
    for member in sheet.linked("vmlDrawing"):
        root = etree.fromstring(
            member.archive.read(member.name).replace(b"<br>", b" ") or b"<xml/>", _LENIENT
        )
        for each in () if root is None else root.iter("{*}ClientData"):
            if each.get("ObjectType") in ("Checkbox", "Radio"):
                column, _offset, row, *_end = map(int, (each.findtext("{*}Anchor") or "0,0,0").split(","))
                box = TICKED if (each.findtext("{*}Checked") or "").strip() == "1" else UNTICKED
                label = each.xpath("string(../*[local-name()='textbox'])")
                yield row + 1, column + 1, " ".join([box, *str(label).split()])
