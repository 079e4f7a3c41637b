"""Files in the formats xlsb and Excel 95, which no library writes, are built here from their records."""

from io import BytesIO
from struct import pack
from zipfile import ZipFile

import pytest

from commands.companion.reach.calls import DocumentCall
from commands.companion.reach.documents import read_bytes
from commands.companion.reach.programs import LIBREOFFICE, find_program
from tests.support.programs import missing

OPEN_XML = "http://schemas.openxmlformats.org"
FREE, LAST, TABLE = -1, -2, -3  # What the table of a compound file says of a sector.


def xlsb():
    def record(kind, body=b""):
        return bytes([kind] if kind < 128 else [kind & 127 | 128, kind >> 7]) + bytes([len(body)]) + body

    def wide(text):
        return pack("<I", len(text)) + text.encode("utf-16-le")

    def link(kind, target):
        return (
            f'<Relationships xmlns="{OPEN_XML}/package/2006/relationships"><Relationship Id="rId1" '
            f'Type="{OPEN_XML}/officeDocument/2006/relationships/{kind}" Target="{target}"/></Relationships>'
        )

    name = record(156, pack("<II", 0, 1) + wide("rId1") + wide("Doses"))
    row = record(0, bytes(17)) + record(6, bytes(8) + wide("Café")) + record(5, pack("<IId", 1, 0, 2.5))
    with ZipFile(file := BytesIO(), "w") as archive:
        archive.writestr(
            "[Content_Types].xml",
            f'<Types xmlns="{OPEN_XML}/package/2006/content-types"><Default Extension="bin" '
            'ContentType="application/vnd.ms-excel.sheet.binary.macroEnabled.main"/></Types>',
        )
        archive.writestr("_rels/.rels", link("officeDocument", "xl/workbook.bin"))
        archive.writestr("xl/_rels/workbook.bin.rels", link("worksheet", "sheet.bin"))
        archive.writestr("xl/workbook.bin", record(131) + record(143) + name + record(144) + record(132))
        archive.writestr("xl/sheet.bin", record(129) + record(145) + row + record(146) + record(130))
    return file.getvalue()


def excel_95():
    def record(kind, body=b""):
        return pack("<HH", kind, len(body)) + body

    def book(sheet_at):
        name = record(0x85, pack("<IHB", sheet_at, 0, 5) + b"Doses")
        return record(0x809, pack("<4H", 0x500, 5, 0, 0)) + record(0x42, pack("<H", 1252)) + name + record(10)

    cells = record(0x204, pack("<4H", 0, 0, 0, 4) + b"Caf\xe9") + record(0x203, pack("<3Hd", 0, 1, 0, 2.5))
    sheet = record(0x809, pack("<4H", 0x500, 0x10, 0, 0)) + cells + record(10)
    return compound_file("Book", book(len(book(0))) + sheet)


def compound_file(name, stream):
    """A header, then one sector for the table, one for the directory, and eight for the only stream."""

    def entry(name, kind, child, start, size):
        title = f"{name}\0".encode("utf-16-le")
        return pack("<64sHBB3i36xiQ", title, len(title), kind, 1, FREE, FREE, child, start, size)

    header = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + pack(
        "<16x5H10x8i", 62, 3, 0xFFFE, 9, 6, 1, 1, 0, 4096, LAST, 0, LAST, 0
    )
    table = pack("<10i", TABLE, LAST, *range(3, 10), LAST)
    directory = entry("Root Entry", 5, 1, LAST, 0) + entry(name, 2, FREE, 2, 4096)
    start = (header + bytes(4)).ljust(512, b"\xff") + table.ljust(512, b"\xff")
    return start + directory.ljust(512, b"\0") + stream.ljust(4096, b"\0")


@pytest.mark.parametrize("build", [xlsb, excel_95])
def test_a_binary_workbook_is_read_by_cell(policy, build):
    find_program(None, LIBREOFFICE) or missing("LibreOffice is not installed")
    assert read_bytes(build(), DocumentCall(), policy).text.splitlines() == [
        "[Sheets: Doses]",
        "[Doses] A1: Café | B1: 2.5",
    ]
