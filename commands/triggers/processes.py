"""Checks that wait for a process to end."""

import re
import sys
from contextlib import suppress
from pathlib import Path

import psutil

from commands.decide.base import Rejected
from commands.runtime import Runtime
from commands.triggers.matching import in_thread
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
        # An older psutil adds the boot time that it read last, so that is read first.
        boot = psutil.boot_time() if sys.platform == "linux" else 0
        return round((process.create_time() - boot) * 100)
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


def _sandboxed(number: int, folder: Path) -> list[int]:
    """The processes at work in `folder` that have this number inside a sandbox, which counts from 1 anew."""
    found = []
    for status in Path("/proc").glob("[0-9]*/status"):
        with suppress(OSError):  # It has ended, or is another user's.
            numbered = re.search(rf"(?m)^NSpid:\t\d+\t(\d+\t)*{number}$", status.read_text(errors="replace"))
            if numbered and status.with_name("cwd").readlink().is_relative_to(folder):
                found.append(int(status.parent.name))
    return found


async def _validate(runtime: Runtime, request: WatchRequest) -> Validated:
    pid = request.watch.pid or 0
    meant = await in_thread(_sandboxed, pid, Path(request.cwd).resolve()) if request.cwd else []
    if len(meant) > 1:
        problem = _("pid: several sandboxes have a process {pid}. Watch its log or its port instead.")
        raise Rejected(problem.format(pid=pid))
    pid = meant[0] if meant else pid
    try:
        process = psutil.Process(pid)
        # Linux gives its own threads the low numbers that an ended sandbox had, and those never end.
        is_kernels = sys.platform == "linux" and not process.cmdline()
        began, name = None if is_kernels else started(pid), process.name()
    except psutil.NoSuchProcess:
        began = None
    except psutil.AccessDenied:
        raise Rejected(_("pid: the system does not let wakeledger see that process.")) from None
    if began is None:
        problem = _("pid: no process {pid} is running. It may have ended already, or with its sandbox.")
        raise Rejected(problem.format(pid=pid))
    return Validated(ProcessCheck(pid, began, request.trusted_note), {"name": name})


SOURCE = Source(validator=Validator("pid", _validate), probe=ProcessProbe)
