"""What an inspection may know about the machine. Files are read from the disk, or from a recording."""

import os
import re
import stat
import sys
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Literal

from msgspec import Struct

from commands.gate.shell.facts import NotRecorded, Survey, no_survey

MAX_BYTES = 256 * 1024

_SECRET = re.compile(
    r"""/\.(ssh|gnupg|aws|kube|config/gh)/
      | /(\.env[^/]*|\.netrc|\.npmrc|\.pypirc|\.pgpass|id_(rsa|dsa|ecdsa|ed25519))$
      | \.(env|pem|key|p12|pfx)$
      | /[._]?(credential|secret|token)s?(\.\w+)?$""",
    re.IGNORECASE | re.VERBOSE,
)


class File(Struct, frozen=True, omit_defaults=True):
    """What was found at a path.

    Only a file in the state `text` has its contents here. `present` means that they were not asked for.
    """

    path: str
    state: Literal["text", "present", "empty", "folder", "absent", "too_large", "secret", "unreadable"]
    text: str = ""


# Looks up a file, given its path and whether its contents are wanted.
FileReader = Callable[[str, bool], File]


class Protected(Struct, frozen=True, omit_defaults=True):
    """Files and folders outside wakeledger's home that the gate depends on. `*` stands for any one name."""

    code: tuple[str, ...] = ()  # Ours, such as a bridge. No approval lets an agent change it.
    loaders: tuple[str, ...] = ()  # What loads that code. It has other uses too, so a human may approve.
    variables: dict[str, str] = {}  # The environment variables by which a command can name these paths.

    def __or__(self, other: "Protected") -> "Protected":
        return Protected(
            tuple(dict.fromkeys(self.code + other.code)),
            tuple(dict.fromkeys(self.loaders + other.loaders)),
            self.variables | other.variables,
        )


NOTHING_PROTECTED = Protected()


class Surroundings(Struct, frozen=True):
    home: str
    temp: tuple[str, ...]
    wakeledger_home: str
    platform: str
    read: FileReader
    protected: Protected = NOTHING_PROTECTED
    follow: Callable[[str], str] = str  # Where a path leads, once its symbolic links are followed.
    survey: Survey = no_survey
    folder: str = ""  # The session's folder. If empty, the one where the command starts.

    @classmethod
    def here(cls, wakeledger_home: Path, protected: Protected = NOTHING_PROTECTED) -> "Surroundings":
        return cls(
            str(Path.home()),
            (tempfile.gettempdir(),),
            str(wakeledger_home.absolute()),
            sys.platform,
            read_disk,
            protected,
            os.path.realpath,
        )


def read_disk(path: str, contents: bool) -> File:
    try:
        status = Path(path).stat()
        if stat.S_ISDIR(status.st_mode):
            return File(path, "folder")
        # Pipes, devices and files in /proc also have size 0. Reading them could hang, so they count as empty.
        if not status.st_size:
            return File(path, "empty")
        if not contents:
            return File(path, "present")
        if _SECRET.search(path) or _SECRET.search(Path(path).resolve().as_posix()):
            return File(path, "secret")
        if status.st_size > MAX_BYTES:
            return File(path, "too_large")
        text = Path(path).read_text(encoding="utf-8-sig", errors="replace")
    except (FileNotFoundError, NotADirectoryError):
        return File(path, "absent")
    except (OSError, ValueError):
        return File(path, "unreadable")
    return File(path, "unreadable") if "\0" in text else File(path, "text", text)


def read_recording(files: Iterable[File]) -> FileReader:
    """A file reader that answers from the files that an earlier inspection recorded, without the disk."""
    recorded = {file.path: file for file in files}

    def read(path: str, contents: bool) -> File:
        file = recorded.get(path)
        if file is None or (contents and file.state == "present"):
            raise NotRecorded(path)
        return file

    return read
