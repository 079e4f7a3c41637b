"""Has LibreOffice convert the formats that we have no reader for to docx, xlsx or pptx."""

import subprocess
from io import BytesIO
from pathlib import Path
from tempfile import mkdtemp
from zipfile import ZipFile

import msoffcrypto
import olefile

from commands.companion.reach.calls import ReachError
from commands.companion.reach.formats.controls import with_controls_as_text
from commands.companion.reach.formats.parts import encrypted
from commands.companion.reach.programs import LIBREOFFICE, find_program
from commands.config.companion import ReachSettings
from projections.language import _

ZIP, OLE, RTF = b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"{\\rtf"
_TARGETS = {
    **dict.fromkeys(("doc", "rtf", "odt"), "docx"),
    **dict.fromkeys(("xls", "xlsb", "ods"), "xlsx"),
    **dict.fromkeys(("ppt", "odp"), "pptx"),
}
_OLE_STREAMS = {"WordDocument": "doc", "Workbook": "xls", "Book": "xls", "PowerPoint Document": "ppt"}
_OPEN_DOCUMENTS = {
    b"opendocument.text": "odt",
    b"opendocument.spreadsheet": "ods",
    b"opendocument.pres": "odp",
}
# A document may link to addresses and to other files, which LibreOffice must not load for it.
_PROFILE = """<oor:items xmlns:oor="http://openoffice.org/2001/registry">
<item oor:path="/org.openoffice.Office.Common/Security/Scripting">
<prop oor:name="BlockUntrustedRefererLinks"><value>true</value></prop>
<prop oor:name="DisableMacrosExecution"><value>true</value></prop>
</item></oor:items>"""


def convertible_format(data: bytes) -> str | None:
    """The usual suffix of the file's format, if it is one to convert. An encrypted file is refused."""
    if data.startswith(OLE):
        streams = olefile.OleFileIO(BytesIO(data))
        suffix = next((suffix for name, suffix in _OLE_STREAMS.items() if streams.exists(name)), None)
        # msoffcrypto does not know Excel 95, whose stream is named Book.
        known = streams.exists("EncryptionInfo") or (suffix and not streams.exists("Book"))
        if known and msoffcrypto.OfficeFile(BytesIO(data)).is_encrypted():
            raise encrypted()
        return suffix
    if data.startswith(ZIP):
        archive = ZipFile(BytesIO(data))
        if {"mimetype", "META-INF/manifest.xml"} <= archive.NameToInfo.keys():
            if b"encryption-data" in archive.read("META-INF/manifest.xml"):
                raise encrypted()
            return next(
                (suffix for kind, suffix in _OPEN_DOCUMENTS.items() if kind in archive.read("mimetype")), None
            )
        return "xlsb" if "xl/workbook.bin" in archive.NameToInfo else None
    return "rtf" if data.startswith(RTF) else None


def converted(data: bytes, suffix: str, settings: ReachSettings) -> bytes:
    program = find_program(settings.libreoffice, LIBREOFFICE)
    if program is None:
        wording = _("Files of the type {suffix} need LibreOffice: install it or set reach.libreoffice.")
        raise ReachError(wording.format(suffix=suffix))
    folder, target = Path(mkdtemp()), _TARGETS[suffix]
    source, result = folder / f"file.{suffix}", folder / f"file.{target}"
    source.write_bytes(with_controls_as_text(data) if suffix == "odt" else data)
    # A separate profile keeps LibreOffice from joining the user's running copy or waiting for another call.
    (folder / "profile" / "user").mkdir(parents=True)
    (folder / "profile" / "user" / "registrymodifications.xcu").write_text(_PROFILE, encoding="utf-8")
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    command = [program, profile, "--headless", "--convert-to", target, "--outdir", str(folder), str(source)]
    subprocess.run(command, capture_output=True, check=False)
    if not result.exists():
        raise ReachError(_("LibreOffice could not convert the file. It may be damaged."))
    return result.read_bytes()
