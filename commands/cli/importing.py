"""The `import` verb, which groups the importers. Each importer has a module of its own."""

import click

from commands.cli import LazyGroup

_KINDS = {
    "dsh": ("hosts.import_dsh", "See how the gate would have ruled on DSH's past sessions."),
    "aiyayi": ("companion.import_aiyayi", "Bring in dsh-aiyayi's memory."),
    "log": ("log.copying", "Load what `wakeledger export` wrote."),
}


@click.group("import", cls=LazyGroup, verbs=_KINDS)
def import_group() -> None:
    """Bring in a log, DSH's sessions or aiyayi's memory."""
