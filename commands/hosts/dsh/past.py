"""What happened in DSH's sessions, read from their logs and put in one order of time."""

import json
import pickle
import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from commands.decide.observing import Observed
from commands.hosts.dsh.events import FORWARDED, read_event
from commands.hosts.dsh.session_logs import BadSessionLog, Header, SessionLog, open_session_log
from commands.hosts.protocol import HostEvent
from eventstore.events.outcomes import CallEnded, JobEnded
from projections.language import _


class PastCall(NamedTuple):
    id: str
    tool: str
    arguments: Any
    cwd: str
    policy_asks: bool


class Happening(NamedTuple):
    header: Header
    seq: int
    time: int
    what: Observed | PastCall


class _Data(Struct, rename="camel"):
    """The fields of the events that the bridge would have learned of in other ways."""

    step: int = 0
    cwd: str = ""
    policy: str = ""
    name: str = ""
    call_id: str = ""
    sub_call_id: str = ""
    arguments: Any = None
    job_id: str = ""
    tool_call: "_Data | None" = None


class Past:
    """Sessions overlap and can be many, so they are sorted in a temporary database, not in memory."""

    def __init__(self) -> None:
        self.count = 0
        self.problems: list[str] = []
        self._sorter = sqlite3.connect("")
        self._sorter.execute("CREATE TABLE happenings (time, created, pickled)")

    def close(self) -> None:
        self._sorter.close()

    def read(self, file: Path) -> None:
        """Of a damaged file, what comes before the damage is kept."""
        try:
            latest = 0
            for happening in _happenings(open_session_log(file)):
                # The clock can step back, but a session's own events must stay in order.
                latest = max(latest, happening.time)
                row = (latest, happening.header.created_at, pickle.dumps(happening))
                self._sorter.execute("INSERT INTO happenings VALUES (?, ?, ?)", row)
                self.count += 1
        except BadSessionLog as error:
            self.problems.append(str(error))

    def __iter__(self) -> Iterator[Happening]:
        for (pickled,) in self._sorter.execute(
            "SELECT pickled FROM happenings ORDER BY time, created, rowid"
        ):
            yield pickle.loads(pickled)


def _happenings(log: SessionLog) -> Iterator[Happening]:
    header = log.header
    step, cwd, policy_asks = 0, header.cwd, True
    jobs: dict[str, str] = {}  # The ids of the running jobs, by the call that started each.
    for event in log.events():
        what: Observed | PastCall | None = None
        try:
            match event.type:
                case "step/start":
                    step = msgspec.convert(event.data, _Data).step
                case "working-directory/change":
                    cwd = msgspec.convert(event.data, _Data).cwd
                case "approval/policy":
                    policy_asks = msgspec.convert(event.data, _Data).policy == "ask"
                case "job/registered":
                    job = msgspec.convert(event.data, _Data)
                    jobs[job.tool_call.call_id if job.tool_call else ""] = job.job_id
                case "tool/call" | "tool/ptc-dispatch-start":
                    call = msgspec.convert(event.data, _Data)
                    id = call.sub_call_id or call.call_id
                    what = PastCall(id, call.name, _parsed(call.arguments), cwd, policy_asks)
                case type if type in FORWARDED:
                    data = msgspec.convert(event.data, dict[str, Any])
                    what = read_event(HostEvent(header.id, event.seq, event.time, type, data, step))
        except msgspec.ValidationError as error:
            problem = _("{path}, event {n}: it is not as DSH writes it: {error}.")
            raise BadSessionLog(problem.format(path=log.path, n=event.seq, error=error)) from error
        if isinstance(what, Observed):
            what = _with_job(what, jobs)
        if what:
            yield Happening(header, event.seq, event.time * 1000, what)


def _with_job(observed: Observed, jobs: dict[str, str]) -> Observed:
    """Name the job that a call left running, as the bridge would have. A foreground command ends first."""
    match observed.what:
        case CallEnded(call_id=id) as ended if id in jobs:
            return observed._replace(what=replace(ended, job=jobs.pop(id)))
        case JobEnded(job=job):
            for id in [id for id, each in jobs.items() if each == job]:
                del jobs[id]
    return observed


def _parsed(arguments: Any) -> Any:
    """A model's own call has them as the text that it wrote, which need not be JSON."""
    if isinstance(arguments, str):
        with suppress(ValueError, RecursionError):
            return json.loads(arguments)
    return arguments
