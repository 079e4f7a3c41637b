"""Finds a browser and LibreOffice, which on Windows and macOS are rarely on the PATH."""

import os
import shutil
from collections.abc import Iterable

BROWSERS = (
    *("chromium", "chromium-browser", "google-chrome", "microsoft-edge"),
    r"%ProgramFiles%\Google\Chrome\Application\chrome.exe",
    r"%LocalAppData%\Google\Chrome\Application\chrome.exe",
    r"%ProgramFiles(x86)%\Microsoft\Edge\Application\msedge.exe",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/Applications/Microsoft Edge.app/Contents/MacOS/Microsoft Edge",
)
LIBREOFFICE = (
    "soffice",
    r"%ProgramFiles%\LibreOffice\program\soffice.com",
    "/Applications/LibreOffice.app/Contents/MacOS/soffice",
)


def find_program(configured: str | None, usual: Iterable[str]) -> str | None:
    candidates = [configured] if configured else usual
    return next(filter(None, (shutil.which(os.path.expandvars(name)) for name in candidates)), None)
