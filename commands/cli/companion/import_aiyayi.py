"""The `import aiyayi` verb, which reads dsh-aiyayi's folder and sends it to the service in batches."""

from collections.abc import Iterator
from pathlib import Path

import click
import msgspec

from commands.cli.client import act
from commands.companion.aiyayi.folder import Contents, Note, read_folder
from commands.config.reading import read_settings
from commands.decide.schedules import zone_named
from commands.home import Home
from projections.language import _
from projections.views.phrases import printable

BATCH_BYTES = 300_000  # Well inside what the service takes in one request.


@click.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option(
    "--tz", metavar="ZONE", help="The time zone of the dates in the files. Default: the configured zone."
)
def aiyayi(folder: Path, tz: str | None) -> None:
    """Import dsh-aiyayi's memory from FOLDER, usually ~/.dsh/aiyayi. Its files are not changed."""
    zone = zone_named(tz or read_settings(Home.find().config).time_zone)
    contents = read_folder(folder, zone)
    for remark in contents.remarks:
        click.echo(printable(remark))
    *earlier, last = _batches(contents.notes)
    parts = [*map(Contents, earlier), msgspec.structs.replace(contents, notes=last, remarks=[])]
    for number, part in enumerate(parts, 1):
        if earlier:
            click.echo(f"{number}/{len(parts)}  ", nl=False)
        act("import_aiyayi", **msgspec.to_builtins(part))
    click.echo(
        _("Times were read as {zone}. Alarms stay with DSH, and no grant was made.").format(zone=zone.key)
    )


def _batches(notes: list[Note]) -> Iterator[list[Note]]:
    batch: list[Note] = []
    size = 0
    for note in notes:
        if size > BATCH_BYTES:
            yield batch
            batch, size = [], 0
        batch.append(note)
        size += len(msgspec.json.encode(note))
    yield batch
