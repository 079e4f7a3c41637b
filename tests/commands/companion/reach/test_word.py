"""What a Word file shows on the page is what the model reads."""

import pytest

from commands.companion.reach.calls import DocumentCall
from commands.companion.reach.documents import read_bytes
from tests.support.documents import cell, clause, field, math, paragraph, run, strict, table, word_file

RAISED = '<w:vertAlign w:val="superscript"/>'
TICKED, UNTICKED = (
    field("FORMCHECKBOX", f'<w:checkBox><w:default w:val="0"/>{state}</w:checkBox>')
    for state in ("<w:checked/>", "")
)
CHOICE = (
    '<w:ddList><w:result w:val="1"/><w:listEntry w:val="Oral"/><w:listEntry w:val="Injected"/></w:ddList>'
)
CONTROL = '<w:sdt><w:sdtPr><w14:checkbox><w14:checked w14:val="1"/></w14:checkbox></w:sdtPr><w:sdtContent>'
FRACTION = f"<m:f><m:num>{math('a+b')}</m:num><m:den>{math('2')}</m:den></m:f>"
ROOT = f"<m:rad><m:deg/><m:e><m:sSup><m:e>{math('x')}</m:e><m:sup>{math('3')}</m:sup></m:sSup></m:e></m:rad>"

PARAGRAPHS = {
    "5×10^(6) of H_(2)O": run("5×10")
    + run("6", RAISED)
    + run(" of H")
    + run("2", '<w:vertAlign w:val="subscript"/>')
    + run("O"),
    "CO_(2) level": run("CO") + run("2", '<w:position w:val="-2"/><w:sz w:val="19"/>') + run(" level"),
    "Room 12": run("Room ", '<w:position w:val="-2"/>')
    + run("12", '<w:position w:val="-2"/><w:sz w:val="19"/>'),
    "rule <https://example.org/#5>": field('HYPERLINK "https://example.org/" \\l "5"', result="rule"),
    "[form control, whose answer can't be read]": "<w:r><w:object><w:control/></w:object></w:r>",
    "3‑5 tablets": run("3") + "<w:r><w:noBreakHyphen/></w:r>" + run("5 tablets"),
    "Rent: ~~900~~ 950": run("Rent: ")
    + run("9", "<w:strike/>")
    + run("00", "<w:dstrike/>")
    + run(" 950", '<w:strike w:val="0"/>'),
    "☑ Yes ☐ No": TICKED + run(" Yes ") + UNTICKED + run(" No"),
    "☑ Agreed": f"{CONTROL}{run('☒')}</w:sdtContent></w:sdt>{run(' Agreed')}",
    "☑ Day ☐ Night": '<w:r><w:sym w:font="Wingdings" w:char="F0FE"/></w:r>'
    + run(" Day ")
    + run("\uf06f", '<w:rFonts w:ascii="Wingdings"/>')
    + run(" Night"),
    "50 μg": run("50 ") + run("m", '<w:rFonts w:ascii="Symbol"/>') + run("g"),
    "Injected": field("FORMDROPDOWN", CHOICE),
    "$(a+b)/(2)+√(x^(3))$": f"<m:oMath>{FRACTION}{math('+')}{ROOT}</m:oMath>",
    "Take 2[footnote 1]": run("Take 2")
    + f'<w:r><w:rPr>{RAISED}</w:rPr><w:footnoteReference w:id="7"/></w:r>',
    "terms <https://example.org/terms>": f'<w:hyperlink r:id="rIdLink">{run("terms")}</w:hyperlink>',
    "help <https://example.org/help>": field('HYPERLINK "https://example.org/help"', result="help"),
    "Due [deleted: May]June": run("Due ")
    + '<w:del w:id="1"><w:r><w:delText>May</w:delText></w:r></w:del>'
    + f'<w:ins w:id="2">{run("June")}</w:ins>',
    "[hidden: draft]": run("draft", "<w:vanish/>"),
    "[picture]": "<w:r><w:drawing/></w:r>",
}
CLAUSES = [clause("Pay", 0), clause("Rent", 1), clause("Cash", 2), clause("Term", 0, 91), clause("End", 1)]
MERGED = table(
    cell("Drug") + cell("Morning") + cell("Night"),
    cell("None", '<w:gridSpan w:val="2"/>') + cell("5", '<w:vMerge w:val="restart"/>'),
    '<w:trPr><w:gridBefore w:val="1"/></w:trPr>' + cell("2") + cell("", "<w:vMerge/>"),
)


@pytest.fixture
def lines(policy):
    return lambda data: read_bytes(data, DocumentCall(), policy).text.splitlines()


@pytest.mark.parametrize("saved_as", [bytes, strict])
def test_each_paragraph_reads_as_it_is_shown(lines, saved_as):
    *body, note = lines(saved_as(word_file(*map(paragraph, PARAGRAPHS.values()))))
    assert body == [f"[¶{number}] {text}" for number, text in enumerate(PARAGRAPHS, 1)]
    assert note.endswith("footnotes] [footnote 1] With food.")


def test_clauses_have_the_numbers_that_word_gives_them(lines):
    found = lines(word_file(*CLAUSES, clause("Law", 0, 92), *[clause("总则", 3)] * 12))
    numbered = [line.partition("] ")[2] for line in found]
    assert numbered[:7] == ["1. Pay", "1.1 Rent", "(a) Cash", "2. Term", "2.1 End", "5. Law", "第一条 总则"]
    assert numbered[17] == "第十二条 总则"


def test_merged_cells_keep_every_value_under_its_column(lines):
    assert lines(word_file(MERGED))[:3] == [
        "[¶1] Drug | Morning | Night",
        "[¶2] None | [merged left] | 5",
        "[¶3] | 2 | [merged up: 5]",
    ]
