"""The transcripts of Claude Code and Codex: reading their lines, and making turns of their rows."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from pathlib import Path
from time import time_ns
from typing import Any, NamedTuple

import zstandard

from commands.decide.authority import Message
from commands.decide.observing import Observed
from commands.hosts.hooks.dialect import Ending, Opening, Reply, Result, Row, Steering
from commands.hosts.importing.past import BadSessionLog, Happening, PastCall, PastSession
from eventstore.events.base import DAY, SECOND, Event
from eventstore.events.outcomes import JobEnded
from eventstore.events.sessions import JobStarted, TurnEnded, TurnStarted
from projections.language import _, ngettext

_LOOP = "loop"  # The job under which the rounds of a `/loop` keep the authority of the human who typed it.
_SURROGATE = re.compile(r"\\ud[89a-f]", re.IGNORECASE)

PastRow = Row | PastCall | JobEnded


class Line(NamedTuple):
    time: int
    rows: list[PastRow]


class Lines:
    """A transcript's lines. One that cannot be read is skipped, since the others do not depend on it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._skipped, self._first_fault = 0, ""

    def read(self, reader: Callable[[bytes], tuple[str, list[PastRow]]]) -> Iterator[Line]:
        opener: Any = zstandard.open if self.path.suffix == ".zst" else open
        number = 0
        try:
            with opener(self.path, "rt", encoding="utf-8-sig", errors="replace") as file:
                for number, line in enumerate(file, 1):
                    try:
                        timestamp, rows = reader(_well_formed(line)) if line.strip() else ("", [])
                        if rows:
                            yield Line(_instant(timestamp), rows)
                    except (ValueError, RecursionError) as error:
                        # Only the last line has no end, and the host may still be writing it.
                        if line.endswith("\n"):
                            self._skip(number, error)
        except (zstandard.ZstdError, OSError) as error:
            self._skip(number + 1, error)

    def problems(self) -> list[BadSessionLog]:
        problem = ngettext(
            "{path}: {n:,} line could not be read ({fault}).",
            "{path}: {n:,} lines could not be read (the first is {fault}).",
            self._skipped,
        ).format(path=self.path, n=self._skipped, fault=self._first_fault)
        return [BadSessionLog(problem)] if self._skipped else []

    def _skip(self, number: int, error: Exception) -> None:
        cause = _("it is not JSON in UTF-8, one event to a line") if "JSON" in str(error) else error
        self._skipped += 1
        self._first_fault = self._first_fault or _("line {n}: {cause}").format(n=number, cause=cause)


def _well_formed(line: str) -> bytes:
    """A host that cuts a text short can leave half an emoji, which msgspec refuses."""
    if _SURROGATE.search(line):
        line = json.dumps(json.loads(line), ensure_ascii=False)
    return line.encode(errors="replace")


def _instant(timestamp: str) -> int:
    moment = datetime.fromisoformat(timestamp)
    if not 1970 < moment.year < 3000:
        raise ValueError(timestamp)
    return round(moment.timestamp() * SECOND)


class Turns:
    """Makes one session's happenings of its rows. Their keys are the host's ids, which a fork keeps."""

    def __init__(self, kind: str, session: Callable[[], PastSession]) -> None:
        self._kind, self._session = kind, session
        self._time = self._number = 0
        self._turn = ""
        self._running = self._looping = False
        # A prompt opens a turn only once something follows it. Some are commands for the host itself.
        self._prompt: tuple[Opening, int] | None = None
        # Several rows can tell of one reply, each with its usage, so it waits until the next begins.
        self._reply: Reply | None = None
        self._calls: set[str] = set()

    def happenings(self, lines: Iterable[Line]) -> Iterator[Happening]:
        for time, rows in lines:
            for row in rows:
                yield from self._take(row, max(time, self._time))
        # A turn of the last day may still be running. A later import adds the rest of it.
        if _is_last(self._reply) or self._time < time_ns() // 1000 - DAY:
            yield from self._end(None)

    def _take(self, row: PastRow, time: int) -> Iterator[Happening]:
        if isinstance(row, Opening):
            yield from self._end(None)
        elif isinstance(row, Reply) and self._reply and self._reply.id != row.id:
            yield from self._count_reply()
        self._time = time
        match row:
            case Opening():
                self._prompt = row, time
            case Steering() if self._prompt and not self._prompt[0].text:
                self._prompt = self._prompt[0]._replace(text=row.text), self._prompt[1]
            case Steering(id, text):
                yield from self._tell(f"message:{id}", Message(id, "user", text=text, step=2))
            case Reply():
                texts = (self._reply.text if self._reply else "", row.text)
                self._reply = row._replace(text="\n".join(filter(None, texts)))
            case PastCall():
                self._calls.add(row.id)
                yield from self._tell(f"call:{row.id}", row)
            case Result(ended, output) if ended.call_id in self._calls:
                self._calls.remove(ended.call_id)
                yield from self._tell(f"result:{ended.call_id}", ended, output=output)
            case JobEnded():
                yield self._happening(f"job:{row.job}", row, time)
            case Ending():
                yield from self._end(row)

    def _end(self, ending: Ending | None) -> Iterator[Happening]:
        finished = _is_last(self._reply)
        yield from self._count_reply()
        if ending:
            yield from self._begin()
        if self._running:
            ending = ending or Ending("completed" if finished else "interrupted")
            ended = TurnEnded(self._number, None, ending.outcome)
            text = {"error": ending.error} if ending.error else {}
            yield from self._tell(f"end:{self._turn_key()}", ended, **text)
        self._running = False

    def _count_reply(self) -> Iterator[Happening]:
        reply, self._reply = self._reply, None
        if reply:
            yield from self._tell(f"reply:{reply.id}", reply.usage, reply=reply.text)

    def _tell(self, key: str, what: Message | Event | PastCall, **text: str) -> Iterator[Happening]:
        yield from self._begin()
        yield self._happening(key, what, self._time, **text)

    def _begin(self) -> Iterator[Happening]:
        if self._prompt is None:
            return
        (opening, time), self._prompt = self._prompt, None
        self._turn, self._number, self._running = opening.turn, self._number + 1, True
        key = self._turn_key()
        yield self._happening(f"turn:{key}", TurnStarted(self._number, host_id=self._turn), time)
        yield self._happening(f"prompt:{key}", self._message(opening), time)
        if opening.by == "user" and opening.text.split()[:1] == ["/loop"]:
            self._looping = True
            yield self._happening(f"loop:{key}", JobStarted(_LOOP), time)

    def _message(self, opening: Opening) -> Message:
        message = Message(opening.turn, "user", text=opening.text)
        match opening.by:
            case _ if self._session().parent:
                return message  # A subagent works for its parent, whoever wrote to it.
            case "report":
                return message._replace(kind="job", source=opening.schedule)
            case "schedule" if self._looping:
                return message._replace(kind="loop", source=_LOOP)
            case "schedule":
                return message._replace(kind="scheduler")
            case "client":
                return message if opening.text else message._replace(kind="unverified")
            case kind:
                return message._replace(kind=kind)

    def _turn_key(self) -> str:
        """A subagent's turns can all have the id of its parent's."""
        session = self._session()
        return f"{session.id}:{self._number}" if session.parent else self._turn

    def _happening(self, key: str, what: Message | Event | PastCall, time: int, **text: str) -> Happening:
        session = self._session()
        told = what if isinstance(what, PastCall) else Observed(session.id, None, what, text)
        return Happening(session, f"import:{self._kind}:{key}", time, told, turn=self._turn)


def _is_last(reply: Reply | None) -> bool:
    return reply is not None and reply.complete and not reply.calls_tools
