"""What happened in a host's past sessions, put in one order of time."""

import json
import pickle
import sqlite3
from collections import Counter
from collections.abc import Container, Iterable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from commands.decide.observing import Observed


class BadSessionLog(ValueError):
    """A session log can't be read. The message names the file, the line and what is wrong there."""


class PastSession(NamedTuple):
    id: str
    created: int
    cwd: str
    parent: str | None = None  # Only a subagent has one. A fork is a session of its own.
    preset: str | None = None


class PastCall(NamedTuple):
    id: str
    tool: str
    arguments: Any
    cwd: str
    policy_asks: bool


class Happening(NamedTuple):
    session: PastSession
    key: str  # The same wherever the host wrote this down, so that a copy is imported only once.
    time: int
    what: Observed | PastCall
    seq: int = 0
    turn: str = ""  # The host's id for the turn, if it has one.


class Skipped(NamedTuple):
    """How many rows of each type a reader passed over."""

    types: Counter[str]


Found = Happening | BadSessionLog | Skipped


class Past:
    """Sessions overlap and can be many, so they are sorted in a temporary database, not in memory."""

    def __init__(self, recorded_live: Container[str] = ()) -> None:
        self.count = 0
        self.problems: list[str] = []
        self.skipped: Counter[str] = Counter()
        self.live_turns: set[str] = set()  # Those left out, since the service has its own record of them.
        self._recorded_live = recorded_live
        self._sorter = sqlite3.connect("")
        self._sorter.execute("CREATE TABLE happenings (key UNIQUE, time, created, pickled)")

    def close(self) -> None:
        self._sorter.close()

    def read(self, happenings: Iterable[Found]) -> None:
        """Take in one file. What it repeats of an earlier file stays that file's."""
        latest = 0
        try:
            for happening in happenings:
                if isinstance(happening, BadSessionLog):
                    self.problems.append(str(happening))
                elif isinstance(happening, Skipped):
                    self.skipped += happening.types
                elif happening.turn in self._recorded_live:
                    self.live_turns.add(happening.turn)
                else:
                    # The clock can step back, but a session's own events must stay in order.
                    latest = max(latest, happening.time)
                    row = (happening.key, latest, happening.session.created, pickle.dumps(happening))
                    added = self._sorter.execute("INSERT OR IGNORE INTO happenings VALUES (?, ?, ?, ?)", row)
                    self.count += added.rowcount
        except BadSessionLog as error:  # What came before the damage is kept.
            self.problems.append(str(error))

    def __iter__(self) -> Iterator[Happening]:
        for (pickled,) in self._sorter.execute(
            "SELECT pickled FROM happenings ORDER BY time, created, rowid"
        ):
            yield pickle.loads(pickled)


def parsed_arguments(arguments: Any) -> Any:
    """A model's own call has them as the text that it wrote, which need not be JSON."""
    if isinstance(arguments, str):
        with suppress(ValueError, RecursionError):
            return json.loads(arguments)
    return arguments
