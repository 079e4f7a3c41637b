"""What happened in DSH's sessions, read from their logs."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from commands.decide.observing import Observed
from commands.hosts.dsh.events import FORWARDED, read_event
from commands.hosts.dsh.session_logs import open_session_log
from commands.hosts.importing.past import BadSessionLog, Happening, PastCall, PastSession, parsed_arguments
from commands.hosts.protocol import HostEvent
from eventstore.events.outcomes import CallEnded, JobEnded
from projections.language import _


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


def happenings(file: Path) -> Iterator[Happening]:
    log = open_session_log(file)
    header = log.header
    session = PastSession(header.id, header.created_at, header.cwd, header.parent, header.agent_preset)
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
                    what = PastCall(id, call.name, parsed_arguments(call.arguments), cwd, policy_asks)
                case type if type in FORWARDED:
                    data = msgspec.convert(event.data, dict[str, Any])
                    what = read_event(HostEvent(header.id, event.seq, event.time, type, data, step))
        except msgspec.ValidationError as error:
            problem = _("{path}, event {n}: it is not as DSH writes it: {error}.")
            raise BadSessionLog(problem.format(path=log.path, n=event.seq, error=error)) from error
        if isinstance(what, Observed):
            what = _with_job(what, jobs)
        if what:
            key = f"import:{header.id}:{header.created_at}:{event.seq}"
            yield Happening(session, key, event.time * 1000, what, event.seq)


def _with_job(observed: Observed, jobs: dict[str, str]) -> Observed:
    """Name the job that a call left running, as the bridge would have. A foreground command ends first."""
    match observed.what:
        case CallEnded(call_id=id) as ended if id in jobs:
            return observed._replace(what=replace(ended, job=jobs.pop(id)))
        case JobEnded(job=job):
            for id in [id for id, each in jobs.items() if each == job]:
                del jobs[id]
    return observed
