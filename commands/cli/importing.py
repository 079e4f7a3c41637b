"""The `import` verb, which groups the importers. Each importer has a module of its own."""

import click

from commands.cli import LazyGroup

_KINDS = {
    "claude": ("hosts.import_claude", "See what Claude Code's past sessions did and cost."),
    "codex": ("hosts.import_codex", "See what Codex's past sessions did and cost."),
    "dsh": ("hosts.import_dsh", "See what DSH's past sessions did and cost."),
    "aiyayi": ("companion.import_aiyayi", "Bring in dsh-aiyayi's memory."),
    "log": ("log.copying", "Load what `wakeledger export` wrote."),
}


@click.group("import", cls=LazyGroup, verbs=_KINDS)
def import_group() -> None:
    """Bring in a log, past sessions or aiyayi's memory."""
