"""What particular programs do with their arguments. Importing a module here registers its handlers."""

from commands.gate.shell.programs import databases, files, interpreters, launchers, printing, state, tasks

__all__ = ["databases", "files", "interpreters", "launchers", "printing", "state", "tasks"]
