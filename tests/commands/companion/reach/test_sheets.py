"""Workbooks and CSV files read as a spreadsheet shows them, without rounding."""

from io import BytesIO

import openpyxl
import pytest
import xlsxwriter
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.comments import Comment
from openpyxl.styles import Font
from openpyxl.utils.datetime import CALENDAR_WINDOWS_1900

from commands.companion.reach.calls import DocumentCall, ReachError, ReadDocument
from commands.companion.reach.documents import read_bytes, read_document
from commands.companion.reach.formats.numbers import shown_number
from tests.support.documents import rewritten, saved, strict


@pytest.mark.parametrize(
    ("number", "code", "shown"),
    [
        (0.15, "0%", "15%"),
        (0.0715, "0%", "7.15%"),
        (15, '0"%"', "15%"),
        (2134, "00000", "02134"),
        (21340001, "00000\\-0000", "02134-0001"),
        (0.1 + 0.2, "General", "0.3"),
        (2.55, '0.0 "mg"', "2.55 mg"),
        (3, 'General" days"', "3 days"),
        (-1234.5, '"¥"#,##0.00;[Red]("¥"#,##0.00)', "-¥1234.5"),
        (7, "#,##0.00\\ [$€-407]", "7 €"),
        (1234567, '0.0,,"M"', "1234567"),
        (12345, '0\\.0,"万"', "12345"),
        (5e-7, "0.00E+00", "0.0000005"),
        (43831, 'yyyy"年"m"月"d"日"', "2020-01-01"),
        (0.375, "h:mm AM/PM", "09:00:00"),
        (1.5, "[h]:mm", "36:00:00"),
        (1.5, "h:mm", "36:00:00"),
        (43831, "[$-804]aaaa", "2020-01-01"),
        (43831, '[$-411]ggge"年"', "2020-01-01"),
        (5, "0.0 m", "5 m"),
        (5, "USD 0.00", "USD 5"),
        (90.5 / 86400, "mm:ss.0", "00:01:30.500000"),
        (-5, '0" Dr";0" Cr"', "-5 Cr"),
        (-5, "0.00;\\-0.00", "-5"),
        (-5, '0" (net)"', "-5 (net)"),
        (-0.05, "0.0%;[Red](0.0%)", "-5%"),
        (0.5, '0%" p.a."', "50% p.a."),
        (1, "0%", "100%"),
        (0, '_(* #,##0.00_);_(* (#,##0.00);_(* "-"??_);_(@_)', "0"),
        (0, '0" mg";-0" mg";"none"', "0 (none)"),
        (1, '"Yes";;"No"', "1 (Yes)"),
        (2134, "[<=99999]00000;00000-0000", "02134"),
        (21340001, "[<=99999]00000;00000-0000", "02134-0001"),
        (5551234, "[<=9999999]###-####;(###) ###-####", "555-1234"),
        (2500, '[>=1000]0.0," kg";0" g"', "2500"),
        (250, '[>=1000]0.0," kg";0" g"', "250 g"),
    ],
)
def test_a_number_keeps_its_exact_value_and_gains_what_its_format_says(number, code, shown):
    assert shown_number(number, code, CALENDAR_WINDOWS_1900) == shown


@pytest.mark.parametrize("id", [31, 32, 55, 56, 57, 58])
def test_the_built_in_dates_of_chinese_excel_are_dates(policy, id):
    book = openpyxl.Workbook()
    book.active.cell(1, 1, 43831.5).number_format = "0.00"
    data = rewritten(saved(book), {'numFmtId="2"': f'numFmtId="{id}"'})
    assert read_bytes(data, DocumentCall(), policy).text.endswith("A1: 2020-01-01 12:00:00")


@pytest.mark.parametrize("saved_as", [bytes, strict])
def test_what_a_sheet_hides_or_shows_beside_its_values_is_marked(policy, saved_as):
    book = openpyxl.Workbook()
    sheet = book.active
    sheet.append([CellRichText("5×10", TextBlock(InlineFont(vertAlign="superscript"), "6")), 900, "cost"])
    sheet.append(["old"])
    sheet.append(["Total"])
    sheet["B1"].font = Font(strike=True)
    sheet.row_dimensions[2].hidden = sheet.column_dimensions["C"].hidden = True
    sheet.merge_cells("A3:B3")
    sheet["A3"].hyperlink = "https://example.org/"
    sheet["A5"].comment = Comment("Ask first", "Ann")
    book.create_sheet("Old").sheet_state = "hidden"

    assert read_bytes(saved_as(saved(book)), DocumentCall(), policy).text.splitlines() == [
        "[Sheets: Sheet, Old [hidden]]",
        "[Sheet] A1: 5×10^(6) | B1: ~~900~~ | C1 [hidden]: cost",
        "[Sheet] [hidden] A2: old",
        "[Sheet] A3: Total [merged A3:B3] <https://example.org/>",
        "[Sheet] A5: [comment by Ann: Ask first]",
    ]


def test_a_formula_that_was_never_calculated_is_not_zero_and_links_and_check_boxes_are_whole(policy):
    with xlsxwriter.Workbook(file := BytesIO()) as book:
        sheet = book.add_worksheet("S")
        sheet.write_formula("A1", "=2+3")
        sheet.write_formula("B1", "=2+4", value=6)
        sheet.write_formula("A2", '=HYPERLINK("https://example.org/a","go")', value="go")
        sheet.write_url("B2", "https://example.org/b#part", string="there")
        sheet.insert_button("B3", {"caption": "Insured"})
    box = {'ObjectType="Button">': 'ObjectType="Checkbox"><x:Checked>1</x:Checked>', "Insured": "Insured<br>"}

    assert read_bytes(rewritten(file.getvalue(), box), DocumentCall(), policy).text.splitlines()[1:] == [
        "[S] A1: =2+3 | B1: 6",
        "[S] A2: go <https://example.org/a> | B2: there <https://example.org/b#part>",
        "[S] B3: ☑ Insured",
    ]


@pytest.fixture
def read_csv(tmp_path, policy):
    def read(data, **options):
        (file := tmp_path / "list.CSV").write_bytes(data)
        return read_document(ReadDocument(path=str(file), **options), policy).text.splitlines()

    return read


@pytest.mark.parametrize(
    "text",
    [
        'Name,Dose,Zip\n"Li, Na","1,5",02134\n',
        "\ufeffName;Dose;Zip\r\nLi, Na;1,5;02134\r\n;;\r\n",
        'sep=|\nName|Dose|Zip\n"Li,\nNa"|1,5|02134',
        "Name\tDose\tZip\rLi, Na\t1,5\t02134\r",
    ],
)
def test_a_csv_file_is_read_by_cell_however_it_was_saved(read_csv, text):
    assert read_csv(text.encode(), range="2-")[1:] == ["A2: Li, Na | B2: 1,5 | C2: 02134"]


def test_a_column_of_decimal_commas_is_not_split(read_csv):
    assert read_csv(b"Dose\n1,5\n2,25\n") == ["A1: Dose", "A2: 1,5", "A3: 2,25"]


@pytest.mark.parametrize("encoding", ["gbk", "utf-16"])
def test_another_encoding_is_asked_for_by_name(read_csv, encoding):
    data = "姓名,剂量\n李娜,5\n".encode(encoding)
    with pytest.raises(ReachError, match=r"not utf-8 text\. Give its `encoding`"):
        read_csv(data)
    with pytest.raises(ReachError, match="'chinees' is not known"):
        read_csv(data, encoding="chinees")
    assert read_csv(data, encoding=encoding)[-1] == "A2: 李娜 | B2: 5"


def test_a_quote_that_is_never_closed_is_refused(read_csv):
    with pytest.raises(ReachError, match="Line 2 opens a quote"):
        read_csv(b'a,b\n1,"2\n3,4\n')


def test_a_range_that_runs_backwards_is_refused_and_not_called_empty(read_csv):
    with pytest.raises(ReachError, match="2-1 ends before it begins"):
        read_csv(b"a\nb\n", range="2-1")
