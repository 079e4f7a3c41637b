"""Reads a document: detects its format from its content, and returns the range that was asked for."""

import subprocess
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path
from tempfile import mkdtemp
from zipfile import ZipFile

import msoffcrypto

from commands.companion.reach import formats
from commands.companion.reach.calls import DocumentCall, Extract, Image, ReachError, ReadDocument
from commands.companion.reach.programs import LIBREOFFICE, find_program
from commands.config.companion import ReachSettings
from projections.language import _

PDF, ZIP, OLE = b"%PDF-", b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
PARSERS = {"word/": formats.word, "xl/": formats.excel, "ppt/": formats.powerpoint}
MODERN_SUFFIXES = {"doc97": "docx", "xls97": "xlsx", "ppt97": "pptx"}
MAX_IMAGES = 8
MAX_EXPANSION = 5  # A file may unpack to this many times reach.max_megabytes.


def is_document(data: bytes) -> bool:
    return data.startswith((PDF, ZIP, OLE))


def refuse_large(size: float, settings: ReachSettings) -> None:
    if size > settings.max_megabytes * 10**6:
        message = _("The content is too large: reach.max_megabytes is {limit}.")
        raise ReachError(message.format(limit=settings.max_megabytes))


def read_document(call: ReadDocument, settings: ReachSettings) -> Extract:
    path = Path(call.path).expanduser()
    if not path.is_absolute():
        raise ReachError(_("Give the file's absolute path."))
    try:
        if not path.is_file():
            raise ReachError(_("There is no file at {path}.").format(path=path))
        refuse_large(path.stat().st_size, settings)
        data = path.read_bytes()
    except OSError as error:
        raise ReachError(_("Can't open the file: {cause}").format(cause=error)) from error
    return read_bytes(data, call, settings)


def read_bytes(data: bytes, call: DocumentCall, settings: ReachSettings) -> Extract:
    try:
        return _gather(_parts(data, call, settings), call)
    except ReachError:
        raise
    except Exception as error:  # The parsers report damage with every kind of exception.
        raise ReachError(_("The file is damaged: {cause}").format(cause=repr(error)[:200])) from error


def _parts(data: bytes, call: DocumentCall, settings: ReachSettings) -> Iterator[formats.Part]:
    if data.startswith(PDF):
        return formats.pdf(data, call)
    if data.startswith(OLE):
        data = _modernised(data, settings)
    if data.startswith(ZIP):
        members = ZipFile(BytesIO(data)).infolist()
        refuse_large(sum(member.file_size for member in members) / MAX_EXPANSION, settings)
        for folder, read in PARSERS.items():
            if any(member.filename.startswith(folder) for member in members):
                return read(data, call)
    raise ReachError(_("This is not a Word, Excel, PowerPoint or PDF file, whatever its name says."))


def _modernised(data: bytes, settings: ReachSettings) -> bytes:
    """Convert an Office 97 file to the current format, with LibreOffice.

    Encrypted files of every Office version use the same container (OLE), so they are refused here.
    """
    document = msoffcrypto.OfficeFile(BytesIO(data))
    if document.is_encrypted():
        raise formats.encrypted()
    program = find_program(settings.libreoffice, LIBREOFFICE)
    if program is None:
        raise ReachError(
            _("Old doc, xls and ppt files need LibreOffice: install it or set reach.libreoffice.")
        )
    folder, suffix = Path(mkdtemp()), MODERN_SUFFIXES[document.format]
    source, result = folder / f"file.{suffix[:3]}", folder / f"file.{suffix}"
    source.write_bytes(data)
    # A separate profile keeps LibreOffice from joining the user's running copy or waiting for another call.
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    command = [program, profile, "--headless", "--convert-to", suffix, "--outdir", str(folder), str(source)]
    subprocess.run(command, capture_output=True, check=False)
    if not result.exists():
        raise ReachError(_("LibreOffice could not convert the file. It may be damaged."))
    return result.read_bytes()


def _gather(parts: Iterator[formats.Part], call: DocumentCall) -> Extract:
    """Collect whole parts of a document until the limit on characters or on images is reached."""
    lines: list[str] = []
    images: list[Image] = []
    room = call.max_chars
    for part in parts:
        if lines and (len(part.text) > room or (part.image and len(images) == MAX_IMAGES)):
            lines.append(_("[There is more. Go on with {arguments}.]").format(arguments=part.resume))
            break
        lines.append(part.text[:room])
        if len(part.text) > room:
            lines.append(_("[Cut short: reading it all takes max_chars={size}.]").format(size=len(part.text)))
        room -= len(part.text) + 1
        images += [part.image] if part.image else []
    return Extract("\n".join(lines) or _("[There is no text in this range.]"), tuple(images))
