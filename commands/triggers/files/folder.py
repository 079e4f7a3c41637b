"""One watched path, which all the watches on it share, and when it is worth listing again.

Comparing listings works on any file system, and finds what changed while the service was down. But its cost
grows with the folder. So a large one is listed when the system reports an event in it, and otherwise only
now and then, in case the events do not come.
"""

import asyncio
from collections.abc import Collection
from pathlib import Path

from watchfiles import Change

from commands.decide.base import Rejected
from commands.runtime import Runtime
from commands.triggers.files.events import FolderEvents
from commands.triggers.files.listing import Scan, is_skipped, matches, scan
from projections.language import _

# Without an event, a folder is listed at this many entries for each `scan_seconds`.
ENTRIES_PER_ROUND = 250
MAX_SKIPPED_ROUNDS = 40


async def scan_in_thread(runtime: Runtime, path: Path, patterns: Collection[str | None]) -> Scan:
    try:
        return await asyncio.to_thread(
            scan, path, patterns, runtime.settings.watch.max_files, runtime.home.path.resolve()
        )
    except OSError as error:
        raise Rejected(_("path: it cannot be read ({why}).").format(why=error.strerror)) from None


class Folder:
    def __init__(self, runtime: Runtime, path: Path) -> None:
        self._runtime, self._path = runtime, path
        self._patterns: frozenset[str | None] = frozenset()
        self._scan: Scan | None = None
        self._events: FolderEvents | None = None
        self._skips = 0  # The rounds left before a listing that no event asked for.
        self._silent = False  # It changed and no event came, as on a network drive.

    async def look(self, patterns: frozenset[str | None]) -> Scan:
        """The folder as it is now. Call this once a round. Raises Rejected if it cannot be listed."""
        last, events = self._scan, self._events
        known, self._patterns = patterns == self._patterns, patterns
        calm = events is not None and events.listening and not events.take() and known
        if last and calm and self._skips > 0 and not (self._silent and events and not events.heard):
            self._skips -= 1
            return last
        self._scan = None
        self._scan = new = await scan_in_thread(self._runtime, self._path, patterns)
        changed = last is not None and known and new.found != last.found
        self._silent |= changed and calm
        rounds = min((new.size + len(new.folders)) // ENTRIES_PER_ROUND, MAX_SKIPPED_ROUNDS)
        self._skips = 0 if changed else rounds
        if not rounds or not events or events.folders != new.folders:
            self.close()
            self._events = FolderEvents(new.folders, self._matters) if rounds else None
        return new

    def close(self) -> None:
        if self._events:
            self._events.close()

    def _matters(self, change: Change, file: str) -> bool:
        if not Path(file).is_relative_to(self._path):
            return True
        name = Path(file).relative_to(self._path)
        if any(map(is_skipped, name.parent.parts)):
            return False
        # What comes or goes may be a folder with files in it.
        return change != Change.modified or any(matches(name.as_posix(), each) for each in self._patterns)
