"""Looking at a tool call itself, before the gate asks who is making it."""

import asyncio
import hmac
import json
import re
import time
from pathlib import Path

from msgspec.structs import replace

from commands.config.settings import Settings
from commands.decide.gate import Call
from commands.gate.evidence import call_slots, machine_slots
from commands.gate.examination import (
    Examination,
    Subject,
    argument,
    examine,
    findings_of,
    room_of,
    subject_of,
    verdict_for,
)
from commands.gate.judge.judge import Judge, micros_since
from commands.gate.judge.keys import find_key
from commands.gate.shell import File, Surroundings
from commands.hosts.protocol import ToolCall
from commands.runtime import Runtime
from eventstore.events.gate import Screening
from projections.folds.judge import judge_health
from projections.views.gate.denials import rule_reason
from projections.views.gate.judge import judge_reason
from projections.views.phrases import excerpt

MAX_REASONS = 3
QUICK_BUDGET = 20_000  # A few milliseconds of inspecting.

# A model that repeats a command rarely repeats these, and they do not change what it does.
_INCIDENTAL = ("description", "justification", "timeoutMs", "workdir")


class Screener:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._key = runtime.home.secret("fingerprint").encode()
        self._surroundings = Surroundings.here(runtime.home.path)
        self._judge = Judge()

    async def screen(self, call: ToolCall) -> Call:
        began = time.perf_counter_ns()
        subject = subject_of(call.tool, call.arguments, call.cwd)
        screened = await self._inspected(call, subject) if subject else self.unscreened(call)
        return screened._replace(screening=replace(screened.screening, micros=micros_since(began)))

    def unscreened(self, call: ToolCall) -> Call:
        def id_in(tool: str, field: str) -> str | None:
            given = argument(call.arguments, field) if call.tool == tool else None
            return given and excerpt(given, 256)

        screening = Screening(
            self._digest(call.tool, call.arguments, call.cwd),
            room=room_of(call.tool, call.arguments, self._runtime.settings),
            recipient=id_in("send_message", "agent_id"),
            job=id_in("job_output", "job_id"),
        )
        return _command(call, screening, {})

    async def _inspected(self, call: ToolCall, subject: Subject) -> Call:
        runtime, settings = self._runtime, self._runtime.settings
        examination = await self._examine(subject, settings)
        inspection, judgement, degraded = examination.inspection, None, False
        if settings.judge.enabled and (inspection.findings or examination.needs_judge):
            key = find_key(runtime.home, settings.judge, call.credential)
            circuit = judge_health(runtime.state, runtime.node).circuit(runtime.now())
            degraded = key is None or circuit == "paused"
            if examination.needs_judge:
                judgement = await self._judge.consult(examination, settings.judge, key, circuit)

        arguments = {name: value for name, value in call.arguments.items() if name not in _INCIDENTAL}
        findings = findings_of(inspection, judgement, degraded, settings.judge)
        screening = Screening(
            self._digest(call.tool, arguments, subject.directory, _versions(inspection.files)),
            findings=findings,
            outward=inspection.outward,
            room=room_of(call.tool, call.arguments, settings),
            likeness=self._digest(call.tool, _gist(subject.text)) if findings else None,
            judgement=judgement,
            degraded=degraded,
        )
        text = machine_slots(self._surroundings, inspection.files)
        if findings and judgement:
            text["reason"] = judge_reason(judgement, verdict_for(judgement.probability, settings.judge))
        elif findings:
            text["reason"] = " ".join(
                rule_reason(each.rule, each.reason, each.safer, each.call, each.script)
                for each in inspection.findings[:MAX_REASONS]
            )
        return _command(call, screening, text)

    async def _examine(self, subject: Subject, settings: Settings) -> Examination:
        """An ordinary command takes less time than a hop to a thread would."""
        quick = examine(subject, self._surroundings, settings, QUICK_BUDGET)
        if all(finding.rule != "too-large" for finding in quick.inspection.findings):
            return quick
        return await asyncio.to_thread(examine, subject, self._surroundings, settings)

    def _digest(self, *parts: object) -> str:
        return hmac.digest(self._key, json.dumps(parts, sort_keys=True).encode(), "sha256")[:16].hex()


def _command(call: ToolCall, screening: Screening, text: dict[str, str]) -> Call:
    tool, slots = excerpt(call.tool, 256), call_slots(call.arguments, call.cwd) | text
    return Call(call.session, call.call_id, tool, screening, slots, call.can_ask, call.policy_asks)


def _versions(files: tuple[File, ...]) -> list[object]:
    """Of each script: its contents or, if it could not be read, its size and age."""
    versions: list[object] = [(file.path, file.text) for file in files if file.text]
    for file in files:
        if file.state in ("too_large", "secret", "unreadable"):
            try:
                status = Path(file.path).stat()
            except (OSError, ValueError):
                continue
            versions.append((file.path, status.st_size, status.st_mtime_ns))
    return versions


def _gist(command: str) -> str:
    words = re.sub(r"\d+", "0", command[:4000]).split()
    return " ".join(words[1:] if words[:1] in (["sudo"], ["env"], ["command"], ["nohup"]) else words)
