"""Finding and storing the judge's API key."""

import os
from pathlib import Path
from typing import Literal, NamedTuple

from commands.config.judge import JudgeSettings
from commands.home import Home


class Key(NamedTuple):
    value: str
    source: Literal["host", "environment", "file"]


def key_file(home: Home, settings: JudgeSettings) -> Path:
    """The key's file. Each provider has its own, so that no provider is ever sent another's key."""
    return home.path.joinpath("tokens", settings.provider)


def find_key(home: Home, settings: JudgeSettings, from_host: str = "") -> Key | None:
    if value := from_host.strip():
        return Key(value, "host")
    if value := os.environ.get(settings.key_name, "").strip():
        return Key(value, "environment")
    file = key_file(home, settings)
    if file.is_file() and (value := file.read_text(encoding="utf-8-sig", errors="replace").strip()):
        return Key(value, "file")
    return None


def store_key(home: Home, settings: JudgeSettings, key: str) -> Path:
    file = key_file(home, settings)
    home.write(file, key)
    return file
