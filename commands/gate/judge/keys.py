"""Where the judge's key comes from."""

import os
from pathlib import Path
from typing import Literal, NamedTuple

from commands.home import Home
from eventstore.events.judge_policy import JudgePolicy


class Key(NamedTuple):
    value: str
    source: Literal["host", "environment", "file"]


def key_file(home: Home, policy: JudgePolicy) -> Path:
    """One for each provider, so that a change of provider does not hand it the other's key."""
    return home.path.joinpath("tokens", policy.provider)


def find_key(home: Home, policy: JudgePolicy, from_host: str = "") -> Key | None:
    if value := from_host.strip():
        return Key(value, "host")
    if value := os.environ.get(policy.key_name, "").strip():
        return Key(value, "environment")
    file = key_file(home, policy)
    if file.is_file() and (value := file.read_text(encoding="utf-8-sig", errors="replace").strip()):
        return Key(value, "file")
    return None


def store_key(home: Home, policy: JudgePolicy, key: str) -> Path:
    file = key_file(home, policy)
    home.write(file, key)
    return file
