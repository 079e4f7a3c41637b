"""The `erase` action, which removes stored text from the log, and copies of files. The events stay."""

import asyncio
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct

from commands.checkpoints.upkeep import erase_copies
from commands.config.ranges import FilePath
from commands.decide.base import Rejected, Said, Unknown
from commands.decide.checkpoints import record_request
from commands.decide.erasing import Erase, erase, finish_erasure
from commands.feature import Action, Done, Feature, Id
from commands.runtime import Runtime
from eventstore.log import Log
from projections import erasable
from projections.erasable import Slot
from projections.language import _
from projections.moments import parse_span

# A long erasure commits in parts, so that the gate keeps answering between them.
SLOTS_PER_COMMIT = 2000
SCRUB_ATTEMPTS = 20


class Erasure(Struct, forbid_unknown_fields=True):
    """What to erase: `positions`, or a `path`, or one or both of `session` and `older_than`.

    Erasing by session or age keeps the text that live alarms, memories and approvals still need, and erases
    those turns' checkpoints too. A `path` is absolute, and names a file or folder whose copies are to go.
    """

    positions: Annotated[list[int], Meta(max_length=1000)] = []
    session: Id | None = None
    older_than: Annotated[str, Meta(max_length=40, description='A span such as "90d".')] | None = None
    path: Annotated[FilePath, Meta(max_length=4096)] | None = None


def feature(runtime: Runtime) -> Feature:
    log = runtime.log

    async def run(said: Said, request: Erasure) -> Done:
        if request.path is not None:
            return await _erase_path(runtime, said, request)
        if bool(request.positions) == (request.session is not None or request.older_than is not None):
            raise Rejected(_("Give either positions, or a session or an age."))
        if (before := runtime.dispatcher.answer(finish_erasure, said.key)) is not None:
            return Done(_("Texts erased: {n}.").format(n=before))
        spared: set[int] = set()
        if request.positions:
            slots = _at_positions(log, request.positions)
        else:
            slots = _in_bulk(log, request, runtime.now(), erasable.awaited_words(runtime.state), spared)
        erased, request_position = 0, None
        while batch := await asyncio.to_thread(lambda: tuple(islice(slots, SLOTS_PER_COMMIT))):
            request_position = await runtime.submit(erase, Erase(said, batch, request_position))
            erased += len(batch)
        age = parse_span(request.older_than or "")
        until = None if age is None else max(-1, runtime.now() - age)
        copies = 0 if request.positions else await erase_copies(runtime, session=request.session, until=until)
        erased = await runtime.submit(finish_erasure, erased, said.key)
        lines = [_("Texts erased: {n}.").format(n=erased)]
        if copies:
            lines.append(_("Checkpoints erased: {n}. Those turns can no longer be undone.").format(n=copies))
        if spared:
            lines.append(
                _(
                    "Kept, because live alarms, memories, approvals or the settings in force need them: "
                    "the words of events {positions}. "
                    "To erase those too, give their positions."
                ).format(positions=", ".join(map(str, sorted(spared)[:20])) + ", etc" * (len(spared) > 20))
            )
        if not await scrubbed():
            lines.append(_("Erased words are still on disk, because another program is reading the log."))
        return Done("\n".join(lines))

    async def scrubbed() -> bool:
        for _attempt in range(SCRUB_ATTEMPTS):
            if runtime.dispatcher.writer.scrub():
                return True
            await asyncio.sleep(0.05)
        return False

    return Feature(actions=[Action("erase", Erasure, run)])


async def _erase_path(runtime: Runtime, said: Said, request: Erasure) -> Done:
    if request != Erasure(path=request.path):
        raise Rejected(_("path: give it alone, without positions, a session or an age."))
    if not (path := Path(request.path or "")).is_absolute():
        raise Rejected(_("path: give an absolute path."))
    if not (erased := await erase_copies(runtime, path=path)):
        return Done(_("No checkpoint holds a copy of {path}.").format(path=path))
    await runtime.submit(record_request, said, said.key)
    wording = _("Files whose copies were erased: {n}. Nothing was changed at {path} itself.")
    return Done(wording.format(n=erased, path=path))


def _at_positions(log: Log, positions: list[int]) -> Iterator[Slot]:
    slots: set[Slot] = set()
    for position in positions:
        if (record := log.get(position)) is None:
            raise Unknown(_("positions: there is no event {position}.").format(position=position))
        slots.update(erasable.with_copies(log, record))
    yield from sorted(slots)


def _in_bulk(log: Log, request: Erasure, now: int, awaited: set[int], spared: set[int]) -> Iterator[Slot]:
    """Yield the slots to erase by session or age. Positions whose text is still in use go into `spared`."""
    until, cutoff = log.head().position, None
    if request.older_than is not None:
        if (age := parse_span(request.older_than)) is None:
            raise Rejected(_('older_than: give a span such as "90d" or "12h".'))
        cutoff = now - age
        until = log.position_at(cutoff)
    if request.session is None:
        records = log.read(until=until)
    elif next(log.read(session=request.session, limit=1), None):
        records = erasable.family_records(log, request.session, until)
    else:
        raise Unknown(_("session: the log has no session {id}.").format(id=request.session))
    in_use = awaited | erasable.remembered_words(log)
    old = (record for record in records if cutoff is None or record.time <= cutoff)
    for slot, _words in erasable.words_of(log, old):
        if slot[0] in in_use:
            spared.add(slot[0])
        else:
            yield slot
