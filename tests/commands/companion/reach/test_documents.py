import json
import subprocess
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile

import docx
import openpyxl
import pptx
import pytest
from docx.oxml import OxmlElement
from msgspec.structs import replace
from msoffcrypto.format.ooxml import OOXMLFile
from PIL import Image

from commands.companion.reach.calls import FetchPage, ReachError, ReadDocument
from commands.companion.reach.documents import read_document
from commands.companion.reach.fetching import fetch_page
from commands.companion.reach.programs import LIBREOFFICE, find_program
from tests.support.documents import rewritten
from tests.support.programs import missing


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("documents")
    report = docx.Document()
    report.add_heading("季度报告")
    paragraph = report.add_paragraph("Sales rose")
    insertion = OxmlElement("w:ins")
    insertion.append(paragraph.add_run(" sharply.")._r)
    paragraph._p.append(insertion)
    for cell, text in zip(report.add_table(1, 2).rows[0].cells, ["North", "12"], strict=True):
        cell.text = text
    report.add_page_break()
    report.add_paragraph("The end.")
    report.sections[0].footer.paragraphs[0].text = "Draft"
    report.save(folder / "report.docx")

    book = openpyxl.Workbook()
    book.active.title = "销售"
    for row in [["North", 12], [], ["Twice", "=B1*2"]]:
        book.active.append(row)
    for number in range(1, 31):
        (book["Long"] if number > 1 else book.create_sheet("Long")).append([f"row {number}"])
    book.save(folder / "book.xlsx")

    deck = pptx.Presentation()
    for title in ["Opening", "Plan"]:
        slide = deck.slides.add_slide(deck.slide_layouts[5])
        slide.shapes.title.text = title
    slide.shapes.add_group_shape().shapes.add_textbox(0, 0, 9, 9).text = "Grouped"
    slide.shapes.add_table(1, 1, 0, 0, 9, 9).table.cell(0, 0).text = "Tabled"
    slide.notes_slide.notes_text_frame.text = "Smile"
    deck.save(folder / "deck.pptx")

    pages = [Image.new("RGB", (200, 300), "red")] * 9
    pages[0].save(folder / "scan.pdf", save_all=True, append_images=pages[1:])
    return folder


@pytest.fixture
def read(folder, policy):
    return lambda name, **options: read_document(ReadDocument(path=str(folder / name), **options), policy)


@pytest.fixture
def convert(folder):
    program = find_program(None, LIBREOFFICE) or missing("LibreOffice is not installed")
    command = [
        program,
        f"-env:UserInstallation={(folder / 'profile').as_uri()}",
        "--headless",
        "--convert-to",
    ]
    return lambda name, to: subprocess.run([*command, to, name], cwd=folder, check=True, capture_output=True)


def test_a_word_file_is_read_by_paragraph_with_tables_insertions_and_footers(read):
    assert read("report.docx").text.splitlines() == [
        "[¶1] 季度报告",
        "[¶2] Sales rose sharply.",
        "[¶3] North | 12",
        "[¶5] The end.",
        "[¶6, footer] Draft",
    ]
    assert read("report.docx", range="3").text == "[¶3] North | 12"


def test_a_workbook_is_read_by_cell_and_shows_a_formula_that_has_no_value(read):
    assert read("book.xlsx", sheet="销售").text.splitlines() == [
        "[Sheets: 销售, Long]",
        "[销售] A1: North | B1: 12",
        "[销售] A3: Twice | B3: =B1*2",
    ]


def test_a_long_document_stops_at_a_whole_part_and_says_how_to_go_on(read):
    lines = read("book.xlsx", max_chars=200).text.splitlines()
    assert lines[-2:] == ["[Long] A7: row 7", '[There is more. Go on with sheet="Long", range="8-".]']
    assert read("book.xlsx", sheet="Long", range="8-").text.splitlines()[1] == "[Long] A8: row 8"


def test_a_deck_is_read_by_slide_with_groups_tables_and_notes(read):
    assert read("deck.pptx", range="2-").text == "[Slide 2 of 2]\nPlan\nGrouped\nTabled\nNotes: Smile"


def test_a_pdf_is_read_by_page(read, convert):
    convert("report.docx", "pdf")
    reading = read("report.pdf", range="2")
    assert (" ".join(reading.text.split()), reading.images) == ("[Page 2 of 2] The end. Draft", ())
    assert "季度报告" in read("report.pdf").text
    assert len(read("report.pdf", range="2", as_images=True).images) == 1


@pytest.mark.parametrize(
    ("name", "suffix", "line"),
    [
        ("report.docx", "odt", "North | 12"),
        ("report.docx", "rtf", "季度报告"),
        ("book.xlsx", "ods", "B3: 24"),
    ],
)
def test_open_document_and_rtf_files_are_read(read, convert, name, suffix, line):
    convert(name, suffix)
    assert line in read(f"{name.partition('.')[0]}.{suffix}").text


@pytest.mark.parametrize("suffix", ["odp", "ppt"])
def test_a_converted_deck_reads_like_the_deck(read, convert, suffix):
    convert("deck.pptx", suffix)
    assert read(f"deck.{suffix}").text == read("deck.pptx").text


def test_the_answers_in_an_open_document_form_are_read(folder, read, convert):
    convert("report.docx", "odt")
    controls = [
        ("checkbox", 'form:label="Yes" form:current-state="checked"'),
        ("radio", 'form:label="No"'),
        ("text", 'form:name="Name" form:current-value="Ada"'),
    ]
    form = "".join(f'<form:{kind} form:id="{kind}" {state}/>' for kind, state in controls)
    shapes = "".join(f'<draw:control draw:control="{kind}"/>' for kind, _ in controls)
    forms = f"<office:text><office:forms><form:form>{form}</form:form></office:forms>"
    data = rewritten(
        (folder / "report.odt").read_bytes(), {"<office:text( [^>]*)?>": forms, r"The end\.": shapes}
    )
    (folder / "form.odt").write_bytes(data)
    assert "] ☑ Yes ☐ No [field Name: Ada]\n" in read("form.odt").text


def test_scanned_pages_come_as_images_a_few_at_a_time(folder, policy, run):
    reading = run(ReadDocument(path=str(folder / "scan.pdf")), policy)
    assert [image.name for image in reading.images] == [f"page-{number}.jpg" for number in range(1, 9)]
    assert Image.open(BytesIO(reading.images[0].data)).getpixel((9, 9)) == pytest.approx((255, 0, 0), abs=5)
    assert 'Go on with range="9-"' in reading.text


@pytest.mark.parametrize(
    ("name", "old", "line"), [("report.docx", "doc", "[¶3] North | 12"), ("book.xlsx", "xls", "B3: 24")]
)
def test_an_old_office_file_is_read_with_its_locations_if_whole(
    folder, convert, policy, run, name, old, line
):
    convert(name, old)
    call = ReadDocument(path=str(folder / name[:-1]))
    assert line in run(call, policy).text
    with pytest.raises(ReachError, match="need LibreOffice"):
        read_document(call, replace(policy, libreoffice="no-such-program"))
    (folder / f"cut.{old}").write_bytes((folder / name[:-1]).read_bytes()[:2000])
    with pytest.raises(ReachError, match="is damaged: OleFileError"):
        read_document(ReadDocument(path=str(folder / f"cut.{old}")), policy)


def test_a_fetched_document_is_read_like_a_file(folder, site, policy):
    url = site.page("/get", (folder / "deck.pptx").read_bytes(), content_type="application/octet-stream")
    assert fetch_page(FetchPage(url=url, range="1"), policy).text.endswith("[Slide 1 of 2]\nOpening")


def test_an_encrypted_office_file_says_so(folder, read):
    with (folder / "report.docx").open("rb") as plain, (folder / "locked.docx").open("wb") as locked:
        OOXMLFile(plain).encrypt("password", locked)
    with pytest.raises(ReachError, match="is encrypted"):
        read("locked.docx")


def test_an_encrypted_pdf_says_so(read, convert):
    options = {
        "EncryptFile": {"type": "boolean", "value": "true"},
        "DocumentOpenPassword": {"type": "string", "value": "password"},
    }
    convert("deck.pptx", f"pdf:impress_pdf_Export:{json.dumps(options)}")
    with pytest.raises(ReachError, match="is encrypted"):
        read("deck.pdf")


@pytest.mark.parametrize("name", ["report.docx", "book.xlsx", "deck.pptx", "scan.pdf"])
def test_a_file_that_was_cut_short_is_called_damaged(folder, read, name):
    (folder / f"cut-{name}").write_bytes((folder / name).read_bytes()[:900])
    with pytest.raises(ReachError, match=r"is damaged: (BadZipFile|PdfiumError)"):
        read(f"cut-{name}")


def test_a_file_that_unpacks_to_too_much_is_not_unpacked(tmp_path, policy):
    with ZipFile(tmp_path / "bomb.docx", "w", ZIP_DEFLATED) as bomb:
        bomb.writestr("word/document.xml", bytes(6_000_000))
    with pytest.raises(ReachError, match="too large"):
        read_document(ReadDocument(path=str(tmp_path / "bomb.docx")), replace(policy, max_megabytes=1))


def test_a_wrong_name_is_explained(folder, read):
    (folder / "renamed.doc").write_text("plain text")
    with pytest.raises(ReachError, match="not an Office, OpenDocument, RTF, PDF or CSV file"):
        read("renamed.doc")
    with pytest.raises(ReachError, match="There is no file at"):
        read("absent.pdf")
    with pytest.raises(ReachError, match=r"The sheets are \['销售', 'Long'\]"):
        read("book.xlsx", sheet="Sales")
