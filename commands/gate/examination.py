"""What the offline rules make of a tool call, and what the judge's answer adds."""

from hashlib import sha256
from typing import Any, Literal, NamedTuple

from msgspec.structs import replace

from commands.config.judge import JudgeSettings
from commands.config.settings import Settings
from commands.gate.shell import BUDGET, Inspection, Surroundings, inspect, inspect_javascript, inspect_path
from commands.gate.shell.calls import Shell
from commands.gate.shell.places import resolve
from eventstore.events.gate import Finding, Judgement, Verdict
from projections.queries.tools import matches

Kind = Shell | Literal["javascript", "keystrokes", "read", "write"]

# DSH's tools that run text: the argument that holds it, and its language.
_RUNNERS: dict[str, tuple[str, Kind]] = {
    "bash": ("command", "bash"),
    "pwsh": ("command", "pwsh"),
    "run_code": ("code", "javascript"),
    "workflow": ("script", "javascript"),
    "terminal_send": ("text", "keystrokes"),
}
# Any other tool that is given a path is taken to write there.
_READERS = ("read", "read_image", "read_document", "grep", "present")
_OPEN_NOTHING = ("glob", "working_directory", "send_message")


class Subject(NamedTuple):
    """The part of a tool call that can be inspected."""

    kind: Kind
    text: str  # A path, for `read` and `write`.
    directory: str


class Examination(NamedTuple):
    subject: Subject
    inspection: Inspection

    @property
    def needs_judge(self) -> bool:
        # Keystrokes are never uploaded: they may answer a prompt for a password.
        judged = self.subject.kind in ("bash", "pwsh", "cmd", "javascript")
        return judged and not (self.inspection.harmless or self.inspection.findings)


def argument(arguments: Any, name: str) -> str | None:
    value = arguments.get(name) if isinstance(arguments, dict) else None
    return value if isinstance(value, str) else None


def subject_of(tool: str, arguments: Any, cwd: str) -> Subject | None:
    if tool in _RUNNERS:
        name, kind = _RUNNERS[tool]
        text = argument(arguments, name)
        directory = resolve(argument(arguments, "workdir") or ".", cwd)
        return None if text is None else Subject(kind, text, directory)
    path = (
        argument(arguments, "file_path") or argument(arguments, "path") or ("." if tool == "grep" else None)
    )
    if path is None or tool in _OPEN_NOTHING:
        return None
    reads = tool in _READERS or (tool == "str_replace_editor" and argument(arguments, "command") == "view")
    return Subject("read" if reads else "write", path, cwd)


def room_of(tool: str, arguments: Any, settings: Settings) -> str | None:
    room = argument(arguments, "room")
    if room is None or not matches(tool, settings.taint.write_tools):
        return None
    return sha256(room.encode(errors="replace")).hexdigest()


def examine(
    subject: Subject, surroundings: Surroundings, settings: Settings, budget: int = BUDGET
) -> Examination:
    kind, text, directory = subject
    if kind == "read" or kind == "write":
        inspection = inspect_path(text, kind == "write", directory, surroundings)
    elif kind == "javascript":
        inspection = inspect_javascript(text, directory, surroundings, settings.shell, budget)
    else:
        native: Shell = "pwsh" if surroundings.platform == "win32" else "bash"
        shell = native if kind == "keystrokes" else kind
        inspection = inspect(text, shell, directory, surroundings, settings.shell, budget)
    if kind == "keystrokes":
        # The terminal may be running something other than a shell.
        parsed = tuple(each for each in inspection.findings if each.rule != "unparsable")
        inspection = replace(inspection, findings=parsed)
    return Examination(subject, inspection)


def verdict_for(probability: float | None, settings: JudgeSettings) -> Verdict:
    if probability is None or probability < settings.revise_at:
        return "allow"
    return "revise" if probability < settings.block_at else "block"


def findings_of(
    inspection: Inspection, judgement: Judgement | None, degraded: bool, settings: JudgeSettings
) -> tuple[Finding, ...]:
    """The objections to a call, strictest first."""
    findings = [
        Finding("self" if each.rule.startswith("self-") else "shell", each.rule, each.verdict, each.hard)
        for each in inspection.findings
    ]
    if degraded and settings.enabled and settings.while_degraded == "allow":
        findings = [each for each in findings if each.layer == "self"]
    if judgement and (verdict := verdict_for(judgement.probability, settings)) != "allow":
        findings.append(Finding("judge", "destroys-data", verdict))
    return tuple(findings)
