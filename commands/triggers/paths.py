"""The paths that a watch may be set on."""

from pathlib import Path

from commands.decide.base import Rejected
from projections.language import _


def watchable_path(written: str, cwd: str, home: Path) -> Path:
    """The absolute path. It may still be a link."""
    try:
        path = Path(cwd) / Path(written).expanduser()
        real = path.resolve()
        placed = real.parent.is_dir()
    except (OSError, RuntimeError) as error:
        raise Rejected(_("path: it cannot be read ({why}).").format(why=error)) from None
    if not path.is_absolute():
        raise Rejected(_("path: give an absolute path."))
    if "*" in path.name:
        raise Rejected(_("path: name a file or a folder, and put the wildcard in pattern."))
    if not placed:
        raise Rejected(_("path: there is no folder {folder}.").format(folder=real.parent))
    if real.is_relative_to(home):
        raise Rejected(_("path: wakeledger's own home cannot be watched."))
    return path
