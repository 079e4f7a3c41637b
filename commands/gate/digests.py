"""Keyed digests, which let the log recognise a call again without holding its words."""

import hmac
import json
from collections.abc import Callable
from pathlib import Path

from commands.gate.shell import File
from commands.home import Home

Digest = Callable[..., str]


def digest_with(home: Home) -> Digest:
    key = home.secret("fingerprint").encode()

    def digest(*parts: object) -> str:
        return hmac.digest(key, json.dumps(parts, sort_keys=True).encode(), "sha256")[:16].hex()

    return digest


def versions_of(files: tuple[File, ...]) -> list[object]:
    """The version of each script: its contents or, if it could not be read, its size and age."""
    versions: list[object] = [(file.path, file.text) for file in files if file.text]
    for file in files:
        if file.state in ("too_large", "secret", "unreadable"):
            try:
                status = Path(file.path).stat()
            except (OSError, ValueError):
                continue
            versions.append((file.path, status.st_size, status.st_mtime_ns))
    return versions
