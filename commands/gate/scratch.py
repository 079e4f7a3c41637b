"""A session's own scratch: noting the paths that its calls make, and recognising them on disk later.

Paths stay out of event bodies, so the log holds a keyed digest of each.
"""

import os
from collections.abc import Callable
from pathlib import Path

from commands.gate.shell import Inspection
from commands.gate.shell.places import UNKNOWN
from commands.gate.shell.survey import DiskSurvey
from projections.folds.scratch import Scratch

_MAX_PER_CALL = 32
_COARSE_CLOCK_MICROS = 50_000  # The clock that stamps files runs a little behind the real one.


class OwnFiles:
    """A copy of what the log says that one session made, which another thread may read."""

    def __init__(self, scratch: Scratch | None, digest: Callable[[str], str]) -> None:
        scratch = scratch or Scratch()
        self._made = dict(scratch.made)
        self._rests: list[tuple[int, float]] = [*scratch.rests]
        if scratch.resting_since is not None:
            self._rests.append((scratch.resting_since, float("inf")))
        self._digest = digest

    def survey(self, quick: bool = False) -> DiskSurvey:
        return DiskSurvey(lenient=True, ownership=self._ownership, quick=quick)

    def made_by(self, inspection: Inspection) -> tuple[str, ...]:
        """Digests of the paths that a call would bring into being. For `mkdir -p a/b`, that may be `a`."""
        digests = []
        for path in _on_this_disk(inspection.made[:_MAX_PER_CALL]):
            if absent := [each for each in (path, *path.parents) if not os.path.lexists(each)]:
                digests.append(self._digest(str(absent[-1])))
        return tuple(dict.fromkeys(digests))

    def filled_by(self, inspection: Inspection, makes: tuple[str, ...]) -> tuple[str, ...]:
        """Digests of the session's paths that a call would move something of the user's into."""
        own = {*self._made, *makes}
        digests = (
            digest
            for destination, source in inspection.moved
            if not any(own.intersection(self._lineage(path)) for path in _on_this_disk((source,)))
            for path in _on_this_disk((destination,))
            for digest in self._lineage(path)
        )
        return tuple(dict.fromkeys(digest for digest in digests if digest in own))

    def _lineage(self, path: Path) -> list[str]:
        return [self._digest(str(each)) for each in (path, *path.parents)]

    def _ownership(self, path: Path) -> Callable[[float], bool] | None:
        times = [self._made[digest] for digest in self._lineage(path) if digest in self._made]
        if not times:
            return None

        def is_its_doing(seconds: float) -> bool:
            # A file that was moved here is older than the folder.
            changed = round(seconds * 1e6)
            is_later = changed >= min(times) - _COARSE_CLOCK_MICROS
            return is_later and not any(start < changed < end for start, end in self._rests)

        return is_its_doing


def _on_this_disk(names: tuple[str, ...]) -> list[Path]:
    usable = (name for name in names if name.isprintable() and not name.startswith(("//", UNKNOWN)))
    return [Path(os.path.realpath(name)) for name in usable if Path(name).is_absolute()]
