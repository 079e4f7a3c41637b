"""Checks that run a command. It runs outside any host's sandbox, so it is screened again before each run."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from commands.decide.base import Rejected
from commands.gate.examination import Subject, examine
from commands.gate.shell import Surroundings
from commands.gate.shell.survey import DiskSurvey
from commands.gate.teaching.team_rules import strict_team_rules
from commands.runtime import Runtime
from commands.triggers import outputs, running
from commands.triggers.matching import in_thread
from commands.triggers.outputs import Output, OutputProbe
from commands.triggers.probe import CannotRun, Slots
from commands.triggers.requests import storable
from commands.triggers.source import Source, Validated, Validator, WatchRequest
from eventstore.events.triggers import CommandCheck
from projections.language import _
from projections.views.gate.denials import rule_reason

NOT_RUNNABLE = (126, 127)  # The shell's exit codes for a program that it cannot run, or cannot find.
_SOURCE_SUFFIXES = (
    *(".sh", ".py", ".js", ".mjs", ".ts", ".rb", ".pl", ".r", ".jl", ".lua", ".go", ".awk"),
    *(".java", ".tcl", ".exs", ".swift", ".kts"),
)


class Screened(NamedTuple):
    objection: str | None
    scripts: list[str]
    digest: str  # Of the scripts as they are now.


def _screen(runtime: Runtime, command: str, folder: str) -> Screened:
    # The survey is not lenient: that a path is absent or ignored today says nothing of later runs.
    here = replace(Surroundings.here(runtime.home.path, runtime.protected), survey=DiskSurvey(lenient=False))
    subject, team = Subject(running.SHELL, command, folder), strict_team_rules(folder, here)
    inspection = examine(subject, here, runtime.settings, team=team).inspection
    versions: dict[str, object] = {file.path: file.text for file in inspection.files if file.text}
    unread = [file.path for file in inspection.files if file.state in ("too_large", "secret", "unreadable")]
    for path in (*unread, *(() if inspection.harmless else _named_sources(command, folder))):
        with suppress(OSError):
            status = Path(path).stat()
            versions.setdefault(path, (status.st_size, status.st_ctime_ns, status.st_mtime_ns))
    reasons = (rule_reason(f.rule, f.reason, f.safer, f.call, f.script) for f in inspection.findings)
    digest = sha256(json.dumps(versions, sort_keys=True).encode()).hexdigest()
    return Screened(next(reasons, None), sorted(versions), digest)


def _named_sources(command: str, folder: str) -> Iterator[str]:
    """Source files that the command names. The rules follow only some interpreters, and no glob."""
    for word in re.findall(r"[\w./*+-]+", command):
        if word.lower().endswith(_SOURCE_SUFFIXES):
            path = Path(folder, word)
            with suppress(OSError):  # Only the name may be a glob, or the whole disk might be searched.
                yield from (str(each) for each in path.parent.iterdir() if fnmatchcase(each.name, path.name))


class CommandProbe(OutputProbe):
    def __init__(self, runtime: Runtime, spec: CommandCheck) -> None:
        super().__init__(runtime, spec)
        self._scripts = spec.scripts

    async def _fetch(self, slots: Slots) -> Output:
        command, folder = slots["command"], slots["cwd"]
        screened = await in_thread(_screen, self._runtime, command, folder)
        if screened.digest != self._scripts:
            raise CannotRun("scripts_changed", "\n".join(screened.scripts))
        if screened.objection:
            raise CannotRun("rules", screened.objection)
        code, stdout, stderr = await running.run(command, folder, self._runtime.settings)
        status = _("exit code {n}").format(n=code)
        # A tool that cannot reach its server only complains. That is not a change in what it reports on.
        only_complains = self._when == "changes" and code and stderr and not stdout
        if code in NOT_RUNNABLE or only_complains:
            raise CannotRun("no_result", f"({status}) {stderr[-outputs.MAX_TAIL_CHARS :].strip()}")
        return Output(code == 0, status, stdout, stderr)


async def _validate(runtime: Runtime, request: WatchRequest) -> Validated:
    watch, folder = request.watch, request.cwd
    period, when, slots = outputs.asked(runtime, watch)
    if not (Path(folder).is_absolute() and Path(folder).is_dir()):
        raise Rejected(_("cwd: there is no folder {folder} to run it in.").format(folder=folder))
    command = storable("command", watch.command or "")
    screened = await in_thread(_screen, runtime, command, folder)
    if screened.objection:
        raise Rejected(_("command: a check must pass the shell rules. {why}").format(why=screened.objection))
    slots |= {"command": command, "cwd": storable("cwd", folder)}
    if screened.scripts:
        slots["scripts"] = "\n".join(screened.scripts)
    return Validated(CommandCheck(period, when, screened.digest, request.trusted_note, watch.once), slots)


SOURCE = Source(validator=Validator("command", _validate, outputs.OPTIONS), probe=CommandProbe)
