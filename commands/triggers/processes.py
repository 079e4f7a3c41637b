"""Checks that wait for a process to end."""

import sys

import psutil

from commands.decide.base import Rejected
from commands.runtime import Runtime
from commands.triggers.probe import Finding, Probe, Slots
from commands.triggers.source import Source, Validated, Validator, WatchRequest
from eventstore.events.checks import Reading
from eventstore.events.triggers import ProcessCheck
from projections.folds.watches import CheckProgress
from projections.language import _


def started(pid: int) -> int | None:
    """When the process began, in hundredths of a second. None if it has ended."""
    try:
        process = psutil.Process(pid)
        if process.status() == psutil.STATUS_ZOMBIE:
            return None
        # Linux counts from the boot, whose time of day moves whenever the clock is set.
        return round((process.create_time() - (psutil.boot_time() if sys.platform == "linux" else 0)) * 100)
    except psutil.NoSuchProcess:
        return None


class ProcessProbe(Probe):
    def __init__(self, runtime: Runtime, spec: ProcessCheck) -> None:
        super().__init__(runtime)
        self._spec = spec

    async def look(self, slots: Slots, recorded: CheckProgress) -> Finding | None:
        if started(self._spec.pid) == self._spec.started:
            return None
        return Finding(Reading(ok=False), "ended", _("Its exit code is known only to its parent."))


async def _validate(runtime: Runtime, request: WatchRequest) -> Validated:
    pid = request.watch.pid or 0
    try:
        began, name = started(pid), psutil.Process(pid).name()
    except psutil.NoSuchProcess:
        began = None
    except psutil.AccessDenied:
        raise Rejected(_("pid: the system does not let wakeledger see that process.")) from None
    if began is None:
        problem = _("pid: no process {pid} is running. It may have ended, or be a sandbox's own number.")
        raise Rejected(problem.format(pid=pid))
    return Validated(ProcessCheck(pid, began, request.trusted_note), {"name": name})


SOURCE = Source(validator=Validator("pid", _validate), probe=ProcessProbe)
