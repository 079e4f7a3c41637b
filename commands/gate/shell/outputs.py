"""The names that a call gives its program to make, where no effect shows that.

A wrong guess costs little: a path becomes the session's own only if it is absent before the call.
"""

import re
from collections.abc import Iterator

from commands.gate.shell.calls import Call

# A program makes such a file if it is absent. The name may follow `--store=` or `sqlite:///`.
_MADE_ON_USE = re.compile(r"(?:-[\w-]++=)?+(?:sqlite3?:///|file:)?+(?P<name>.+\.(db|sqlite3?|duckdb|log))")
_VARIABLES = ("DATABASE_URL", "DATABASE_PATH", "DB_PATH")
_MAKES_PROJECT = {"new", "init", "create", "create-project", "startproject", "venv"}
_UNPACKS_TO = {"unzip": ("-d",), "expand-archive": ("-destinationpath", "-destination")}


def names_to_make(call: Call) -> Iterator[str]:
    for text in (*call.args, *filter(None, map(call.scope.variables.get, _VARIABLES))):
        if found := _MADE_ON_USE.fullmatch(text):
            yield found["name"]
    if call.program in _UNPACKS_TO:
        yield from call.values(*_UNPACKS_TO[call.program])
    match call.program, call.operands:
        case "rsync", [_, *_, destination] if not call.has("--remove-source-files"):
            yield destination
        case "gh" | "glab", ["repo", "clone", *_, name]:
            yield name if len(call.operands) > 3 else name.rpartition("/")[2]
        case "git", ["worktree", "add", *names]:
            yield from names
        case program, names if program in ("venv", "virtualenv") or program.startswith("create-"):
            yield from names[:1]
        case "npm" | "pnpm" | "yarn" | "bun" | "composer", [verb, _, name, *_] if verb in _MAKES_PROJECT:
            yield name
        case _, [verb, name, *_] if verb in _MAKES_PROJECT:
            yield name
