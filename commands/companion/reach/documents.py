"""Reads a document: detects its format from its content, and returns the range that was asked for."""

from collections.abc import Iterator
from io import BytesIO
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from commands.companion.reach.calls import DocumentCall, Extract, Image, ReachError, ReadDocument
from commands.companion.reach.converting import OLE, RTF, ZIP, converted, convertible_format
from commands.companion.reach.formats.package import main_member, name_of, normalised
from commands.companion.reach.formats.parts import Part
from commands.config.companion import ReachSettings
from projections.language import _

PDF = b"%PDF-"
PDF_HEADER_BYTES = 1024  # Viewers accept this much before the header.
TEXT_SUFFIXES = {".csv": "\t;,|", ".tsv": "\t", ".txt": "\t"}  # With the separators that each may have.
MAX_IMAGES = 8
MAX_EXPANSION = 5  # A file may unpack to this many times reach.max_megabytes.


def is_document(data: bytes) -> bool:
    return data.startswith((PDF, ZIP, OLE, RTF))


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
    except Exception as error:  # The parsers report trouble with every kind of exception.
        broken = isinstance(error, BadZipFile) or type(error).__name__ in ("PdfiumError", "OleFileError")
        wording = (
            _("The file is damaged: {cause}")
            if broken
            else _("The file could not be read. It may be damaged, or use a rare feature: {cause}")
        )
        raise ReachError(wording.format(cause=repr(error)[:200])) from error


def _parts(data: bytes, call: DocumentCall, settings: ReachSettings) -> Iterator[Part]:
    # Each reader is imported when it is needed, so that a call loads no other's libraries.
    if not data.startswith((ZIP, OLE, RTF)) and PDF in data[:PDF_HEADER_BYTES]:
        from commands.companion.reach.formats import pdf

        return pdf.read(data, call)
    _refuse_bomb(data, settings)
    if suffix := convertible_format(data):
        data = converted(data, suffix, settings)
        _refuse_bomb(data, settings)
    if data.startswith(ZIP) and (main := main_member(data := normalised(data))):
        from commands.companion.reach.formats import excel, powerpoint, word

        match name_of(main.root):
            case "document":
                return word.read(main, call)
            case "workbook":
                return excel.read(data, main, call)
            case "presentation":
                return powerpoint.read(main, call)
    if isinstance(call, ReadDocument) and (separators := TEXT_SUFFIXES.get(Path(call.path).suffix.lower())):
        from commands.companion.reach.formats import delimited

        return delimited.read(data, separators, call)
    raise ReachError(_("This is not an Office, OpenDocument, RTF, PDF or CSV file, whatever its name says."))


def _refuse_bomb(data: bytes, settings: ReachSettings) -> None:
    members = ZipFile(BytesIO(data)).infolist() if data.startswith(ZIP) else []
    refuse_large(sum(member.file_size for member in members) / MAX_EXPANSION, settings)


def _gather(parts: Iterator[Part], call: DocumentCall) -> Extract:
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
