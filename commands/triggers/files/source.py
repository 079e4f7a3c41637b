"""Sets watches on files, and fires them once a change has settled."""

import asyncio
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from commands.decide.base import Rejected
from commands.decide.watches import WatchEvent, record_watch_event
from commands.feature import Feature
from commands.runtime import Runtime
from commands.triggers.files.folder import Folder, scan_in_thread
from commands.triggers.files.listing import Files, changes, matchable, matches
from commands.triggers.paths import watchable_path
from commands.triggers.requests import storable
from commands.triggers.source import Source, TriggersOfKind, Validated, Validator, WatchRequest
from eventstore.events.triggers import FileWatch, Listing
from eventstore.events.watches import FilesChanged
from projections.folds.triggers import Trigger
from projections.folds.watches import FileProgress
from projections.language import _
from projections.queries.watches import RECOUNT_INTERVAL, is_watching

# Files that never settle, such as a growing log, are reported after this many scans.
MAX_UNSETTLED_SCANS = 15


@dataclass
class _Scans:
    """What the scans of one watch have found so far."""

    announced: Files | None = None  # The files behind the log's summary, if they have been seen.
    last: Listing | None = None
    unsettled: int = 0
    problem: str | None = None


class FileSource:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._triggers = TriggersOfKind(runtime, FileWatch)
        self._scans: dict[str, _Scans] = {}
        self._folders: dict[str, Folder] = {}

    async def run(self) -> None:
        try:
            while True:
                await self._round()
                await asyncio.sleep(self._runtime.settings.watch.scan_seconds)
        finally:
            while self._folders:
                self._folders.popitem()[1].close()

    def problems(self) -> list[str]:
        wording = _("Watch {id} cannot see its files. {why}")
        return [
            wording.format(id=id, why=scans.problem) for id, scans in self._scans.items() if scans.problem
        ]

    async def _round(self) -> None:
        runtime = self._runtime
        state, now = runtime.state, runtime.now()
        triggers = [
            trigger
            for trigger in self._triggers
            if state.sessions[trigger.session].node == runtime.node and is_watching(state, trigger, now)
        ]
        self._scans = {trigger.id: self._scans.get(trigger.id, _Scans()) for trigger in triggers}
        by_path: dict[str, list[tuple[Trigger, str | None]]] = defaultdict(list)
        for trigger in triggers:
            text = runtime.log.text(trigger.armed.words)
            if path := text.get("path"):
                by_path[path].append((trigger, text.get("pattern")))
            else:
                self._scans[trigger.id].problem = _("Its path was erased. Cancel it.")
        for path in self._folders.keys() - by_path.keys():
            self._folders.pop(path).close()
        for path, watches in by_path.items():
            await self._look(self._folders.setdefault(path, Folder(runtime, Path(path))), watches)

    async def _look(self, folder: Folder, watches: list[tuple[Trigger, str | None]]) -> None:
        try:
            scan = await folder.look(frozenset(pattern for _trigger, pattern in watches))
        except Rejected as error:
            for trigger, _pattern in watches:
                self._scans[trigger.id].problem = str(error)
            return
        for trigger, pattern in watches:
            self._scans[trigger.id].problem = None
            await self._compare(trigger, self._scans[trigger.id], *scan.found[pattern])

    async def _compare(self, trigger: Trigger, scans: _Scans, files: Files, listing: Listing) -> None:
        spec = trigger.armed.spec
        known = trigger.progress_as(FileProgress).listing or (
            spec.start if isinstance(spec, FileWatch) else listing
        )
        settled, scans.last = listing == scans.last, listing
        if listing.digest == known.digest:
            scans.announced, scans.unsettled = files, 0
            return
        scans.unsettled += 1
        too_soon = trigger.waiting and 0 <= self._runtime.now() - trigger.fired_at < RECOUNT_INTERVAL
        if (settled or scans.unsettled >= MAX_UNSETTLED_SCANS) and not too_soon:
            content = "\n".join(changes(known if scans.announced is None else scans.announced, files))
            await self._runtime.submit(
                record_watch_event, WatchEvent(FilesChanged(trigger.id, listing), {"content": content})
            )
            scans.announced, scans.unsettled = files, 0


async def _validate(runtime: Runtime, request: WatchRequest) -> Validated:
    watch = request.watch
    path = watchable_path(watch.path or "", request.cwd, runtime.home.path.resolve()).resolve()
    text = {"path": storable("path", str(path))}
    if watch.pattern:
        is_file = not path.is_dir() and (path.exists() or path.suffix)
        if is_file and not matches(path.name, watch.pattern):
            raise Rejected(
                _(
                    "pattern: it picks files by name within a folder, and {name} is not a folder. To wake on "
                    "lines of a file, give a regular expression in match, like ERROR."
                ).format(name=path.name)
            )
        text["pattern"] = storable("pattern", matchable(watch.pattern))
    _files, listing = (await scan_in_thread(runtime, path, [watch.pattern])).found[watch.pattern]
    return Validated(FileWatch(listing, request.trusted_note, watch.once), text)


def _advice(runtime: Runtime, trigger: Trigger) -> str | None:
    if Path(runtime.log.text(trigger.armed.words).get("path") or "").suffix not in (".log", ".out"):
        return None
    return _(
        "A growing log spends a wake on each change. Use match or quiet_seconds to wake only when it matters."
    )


def _feature(runtime: Runtime) -> Feature:
    files = FileSource(runtime)
    return Feature(background=files.run, problems=files.problems)


SOURCE = Source(
    feature=_feature, validator=Validator("path", _validate, options=("pattern",)), advice=_advice
)
