"""Quoting paths in the command lines that we print for people to paste into their shell."""

import re
import shlex
import sys
from pathlib import PurePath

_BARE_IN_POWERSHELL = re.compile(r"[\w.][\w.:\\/-]*")
# PowerShell ends a string at a typographic quote as well.
_QUOTE_IN_POWERSHELL = re.compile("['‘’‚‛]")


def pasteable(path: PurePath | str, platform: str = sys.platform) -> str:
    """Quote `path` as one argument: for PowerShell on Windows, and for a POSIX shell elsewhere."""
    text = str(path)
    if platform != "win32":
        return shlex.quote(text)
    if _BARE_IN_POWERSHELL.fullmatch(text):
        return text
    return "'" + _QUOTE_IN_POWERSHELL.sub(r"\g<0>\g<0>", text) + "'"
