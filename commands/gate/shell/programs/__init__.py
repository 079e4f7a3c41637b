"""Handlers that trace what particular programs do. Importing a module here registers its handlers."""

from commands.gate.shell.programs import (
    copying,
    databases,
    files,
    git,
    interpreters,
    launchers,
    others,
    packing,
    printing,
    state,
    tasks,
)

__all__ = [
    "copying",
    "databases",
    "files",
    "git",
    "interpreters",
    "launchers",
    "others",
    "packing",
    "printing",
    "state",
    "tasks",
]
