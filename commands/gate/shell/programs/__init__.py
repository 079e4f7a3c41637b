"""Handlers that trace what particular programs do. Importing a module here registers its handlers."""

from commands.gate.shell.programs import databases, files, interpreters, launchers, printing, state, tasks

__all__ = ["databases", "files", "interpreters", "launchers", "printing", "state", "tasks"]
