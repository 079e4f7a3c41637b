"""Finding things in a tool call's arguments, which a model wrote and so may have any shape."""

import re
import shlex
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from typing import Any

_PATCHED_FILE = re.compile(r"^[^\S\n]*\*\*\* (?:(?:Add|Update|Delete) File|Move to):(.+)", re.MULTILINE)


def argument(arguments: Any, name: str) -> Any:
    return arguments.get(name) if isinstance(arguments, dict) else None


def text_in(arguments: Any, name: str) -> str | None:
    value = argument(arguments, name)
    return value if isinstance(value, str) else None


def command_in(arguments: Any, name: str) -> str | None:
    """Some tools take a command as a list of words."""
    words = argument(arguments, name)
    return shlex.join(map(str, words)) if isinstance(words, list) else text_in(arguments, name)


def texts_named(arguments: Any, globs: Iterable[str]) -> Iterator[str]:
    """The texts, at any depth, of the arguments whose names fit one of the globs."""
    waiting = [("", arguments)]
    for name, value in waiting:
        if isinstance(value, dict):
            waiting += value.items()
        elif isinstance(value, list):
            waiting += ((name, item) for item in value)
        elif value and isinstance(value, str) and any(fnmatchcase(name.lower(), g.lower()) for g in globs):
            yield value


def patched_paths(arguments: Any, name: str) -> list[str]:
    """The files that a patch adds, changes, moves or deletes. The patch may be the whole of the arguments."""
    patch = arguments if isinstance(arguments, str) else text_in(arguments, name) or ""
    return [path.strip() for path in _PATCHED_FILE.findall(patch)]
