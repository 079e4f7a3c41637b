"""How a browser gets in: a one-time code in a link, exchanged for a signed token.

The token goes in a header and never in a cookie, which a browser would also send to every other
port on this machine.
"""

import hmac
import secrets
from typing import Literal, get_args

from commands.home import Home
from eventstore.events.base import DAY, MINUTE

PanelRole = Literal["operator", "viewer"]

CODE_LIFE = 10 * MINUTE
TOKEN_LIFE = 3 * DAY
MAX_CODES = 32


class Codes:
    """The one-time codes in panel links. They are kept only in memory, so a restart voids unused links."""

    def __init__(self) -> None:
        self._unused: dict[str, tuple[PanelRole, int]] = {}

    def issue(self, role: PanelRole, now: int) -> str:
        if len(self._unused) >= MAX_CODES:
            del self._unused[next(iter(self._unused))]
        code = secrets.token_urlsafe(24)
        self._unused[code] = role, now + CODE_LIFE
        return code

    def redeem(self, code: str, now: int) -> PanelRole | None:
        role, expires = self._unused.pop(code, (None, 0))
        return role if now < expires else None


class PanelTokens:
    """Issues and checks the tokens that a signed-in panel holds.

    Each is signed with its role's token from the home folder. So a panel token survives a restart, and stops
    working when the role's token is replaced.
    """

    def __init__(self, home: Home) -> None:
        self._keys: dict[PanelRole, bytes] = {
            role: home.secret(role).encode() for role in get_args(PanelRole)
        }

    def issue(self, role: PanelRole, now: int) -> str:
        return self._signed(role, str(now + TOKEN_LIFE).encode()).decode()

    def role_of(self, token: bytes, now: int) -> PanelRole | None:
        expires = token.partition(b".")[0]
        for role in self._keys:
            if hmac.compare_digest(token, self._signed(role, expires)) and now < int(expires):
                return role
        return None

    def _signed(self, role: PanelRole, expires: bytes) -> bytes:
        return expires + b"." + hmac.digest(self._keys[role], b"panel " + expires, "sha256").hex().encode()
