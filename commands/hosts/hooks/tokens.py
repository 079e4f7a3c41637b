"""The line that wakes a session. It holds a token and no words, since hosts show it in a trusted role."""

import hmac
import re
from pathlib import Path

from commands.home import Home
from commands.hosts.hooks.dialect import Dialect
from projections.folds.notices import Notice

_LINE = re.compile(r"wakeledger notice (n\d{1,18})-[0-9a-f]{24}")


def line_for(notice: Notice, secret: str) -> str:
    """It can be used once, because a notice is delivered once."""
    signed = f"wake {notice.session} {notice.id} {notice.time}"
    return (
        f"wakeledger notice {notice.id}-{hmac.digest(secret.encode(), signed.encode(), 'sha256')[:12].hex()}"
    )


def lines_in(dialect: Dialect, prompt: str) -> dict[str, str]:
    """The waking lines that a prompt consists of, with the notice that each names. Empty for any other."""
    report = dialect.read_report(prompt)
    found = [_LINE.fullmatch(line) for line in (report.event if report else prompt).strip().splitlines()]
    return {each[0]: each[1] for each in found if each} if all(found) else {}


def probe_line() -> str:
    """The line with which `doctor` tries the hooks. It wakes nothing, and the service leaves a file."""
    return f"wakeledger notice n0-{'0' * 24}"


def probe_file(home: Home) -> Path:
    return home.path / "probed"
