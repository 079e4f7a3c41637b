"""Builds small documents with the features that converters tend to misread."""

import re
from io import BytesIO
from zipfile import ZipFile

import docx
from docx.opc.constants import CONTENT_TYPE, RELATIONSHIP_TYPE
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

NAMESPACES = nsdecls("w", "m", "r", "w14")


def run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def field(instruction, form="", result=""):
    return (
        f'<w:r><w:fldChar w:fldCharType="begin">{form and f"<w:ffData>{form}</w:ffData>"}</w:fldChar></w:r>'
        f"<w:r><w:instrText>{instruction}</w:instrText></w:r>"
        + (result and f'<w:r><w:fldChar w:fldCharType="separate"/></w:r>{run(result)}')
        + '<w:r><w:fldChar w:fldCharType="end"/></w:r>'
    )


def paragraph(content):
    return f"<w:p>{content}</w:p>"


def clause(text, level, numbering=90):
    position = f'<w:ilvl w:val="{level}"/><w:numId w:val="{numbering}"/>'
    return paragraph(f"<w:pPr><w:numPr>{position}</w:numPr></w:pPr>{run(text)}")


def table(*rows):
    return "<w:tbl>" + "".join(f"<w:tr>{row}</w:tr>" for row in rows) + "</w:tbl>"


def cell(text, properties=""):
    return f"<w:tc><w:tcPr>{properties}</w:tcPr>{paragraph(run(text))}</w:tc>"


def math(text):
    return f"<m:r><m:t>{text}</m:t></m:r>"


def word_file(*blocks):
    """A docx of these blocks, with footnote 7, the link `rIdLink`, and the numberings 90 to 92."""
    document = docx.Document()
    for block in parse_xml(f"<w:body {NAMESPACES}>{''.join(blocks)}</w:body>"):
        document.element.body.insert(-1, block)
    levels = [
        ("decimal", "%1."),
        ("decimal", "%1.%2"),
        ("lowerLetter", "(%3)"),
        ("chineseCounting", "第%4条"),
    ]
    definition = "".join(
        f'<w:lvl w:ilvl="{level}"><w:start w:val="1"/><w:numFmt w:val="{form}"/>'
        f'<w:lvlText w:val="{text}"/></w:lvl>'
        for level, (form, text) in enumerate(levels)
    )
    base, restart = '<w:abstractNumId w:val="90"/>', '<w:startOverride w:val="5"/>'
    numbering = document.part.numbering_part.element
    numbering.insert(
        0, parse_xml(f'<w:abstractNum {NAMESPACES} w:abstractNumId="90">{definition}</w:abstractNum>')
    )
    for id, more in [(90, ""), (91, ""), (92, f'<w:lvlOverride w:ilvl="0">{restart}</w:lvlOverride>')]:
        numbering.append(parse_xml(f'<w:num {NAMESPACES} w:numId="{id}">{base}{more}</w:num>'))
    note = (
        f'<w:footnote w:id="7">{paragraph("<w:r><w:footnoteRef/></w:r>" + run(" With food."))}</w:footnote>'
    )
    notes = f"<w:footnotes {NAMESPACES}>{note}</w:footnotes>".encode()
    part = Part(PackURI("/word/footnotes.xml"), CONTENT_TYPE.WML_FOOTNOTES, notes, document.part.package)
    document.part.relate_to(part, RELATIONSHIP_TYPE.FOOTNOTES)
    document.part.rels.add_relationship(
        RELATIONSHIP_TYPE.HYPERLINK, "https://example.org/terms", "rIdLink", True
    )
    return saved(document)


def saved(document):
    document.save(file := BytesIO())
    return file.getvalue()


def rewritten(data, replacements):
    """An Office file with these patterns replaced in each of its XML parts."""
    with ZipFile(BytesIO(data)) as source, ZipFile(result := BytesIO(), "w") as target:
        for name in source.namelist():
            content = source.read(name)
            for old, new in replacements.items() if name.endswith((".xml", ".rels", ".vml")) else ():
                content = re.sub(old.encode(), new.encode(), content)
            target.writestr(name, content)
    return result.getvalue()


def strict(data):
    """The file as Office saves it under "Strict Open XML"."""
    families = "wordprocessingml|spreadsheetml|presentationml|drawingml|officeDocument"
    return rewritten(data, {rf"schemas.openxmlformats.org/({families})/2006/": r"purl.oclc.org/ooxml/\1/"})


def pdf_file(content, annotations=()):
    """A PDF of one page, drawn by `content` with the font /F. Widgets among `annotations` make its form."""
    numbers = [f"{6 + index} 0 R" for index in range(len(annotations))]
    fields = " ".join(number for number, each in zip(numbers, annotations, strict=True) if "/Widget" in each)
    fonts = "<</Font<</F 5 0 R>>>>"
    form = fields and f"/AcroForm<</Fields[{fields}]/NeedAppearances true/DR{fonts}/DA(/F 12 Tf 0 g)>>"
    objects = [
        f"<</Type/Catalog/Pages 2 0 R{form}>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 400 400]/Contents 4 0 R/Resources{fonts}"
        f"/Annots[{' '.join(numbers)}]>>",
        f"<</Length {len(content)}>>\nstream\n{content}\nendstream",
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
        *(f"<</Type/Annot/F 4{each}>>" for each in annotations),
    ]
    body, index = "%PDF-1.7\n", ""
    for number, each in enumerate(objects, 1):
        index += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{each}\nendobj\n"
    size = len(objects) + 1
    trailer = f"trailer\n<</Size {size}/Root 1 0 R>>\nstartxref\n{len(body)}\n%%EOF"
    return f"{body}xref\n0 {size}\n0000000000 65535 f \n{index}{trailer}".encode()


def pdf_text(x, y, text, size=12):
    return f"BT /F {size} Tf {x} {y} Td ({text}) Tj ET\n"
