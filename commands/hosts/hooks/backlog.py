"""The events that hooks settled alone. Each waits in a file until the service has recorded it."""

from contextlib import suppress
from pathlib import Path

import msgspec

from commands.home import Home
from commands.hosts.hooks.payloads import Delivery

MAX_KEPT = 5000


def _folder(home: Home) -> Path:
    return home.path / "backlog"


def waiting(home: Home) -> list[Path]:
    """Oldest first."""
    with suppress(FileNotFoundError):
        return sorted(file for file in _folder(home).iterdir() if file.suffix == ".json")
    return []


def keep(home: Home, delivery: Delivery) -> bool:
    """False if there is no room."""
    if len(waiting(home)) >= MAX_KEPT:
        return False
    late = msgspec.json.encode(msgspec.structs.replace(delivery, late=True))
    home.write(_folder(home) / f"{delivery.time:015}-{delivery.pid}.json", late.decode())
    return True
