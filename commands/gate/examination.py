"""Examining a tool call by the offline rules, and adding the judge's answer to their findings."""

import shlex
from hashlib import sha256
from typing import Any, Literal, NamedTuple

from msgspec.structs import replace

from commands.config.judge import JudgeSettings
from commands.config.settings import Settings
from commands.config.tools import ToolProfile
from commands.gate.shell import BUDGET, Inspection, Surroundings, inspect, inspect_javascript, inspect_path
from commands.gate.shell.calls import Shell
from commands.gate.shell.places import resolve
from eventstore.events.gate import Finding, Judgement, Screening, Verdict
from projections.queries.tools import CalledTool
from projections.views.phrases import excerpt

Kind = Shell | Literal["javascript", "keystrokes", "read", "write"]


class Subject(NamedTuple):
    """The part of a tool call that can be inspected."""

    kind: Kind
    text: str  # The command or the code. It is empty for `read` and `write`.
    directory: str
    paths: tuple[str, ...] = ()


# A tool that nobody has described is taken to write to any path that it is given.
_UNKNOWN = ToolProfile("write")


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


def subject_of(profile: ToolProfile | None, arguments: Any, cwd: str) -> Subject | None:
    profile = profile or _UNKNOWN
    if profile.kind in ("shell", "code"):
        text = _command_in(arguments, profile.command)
        language = profile.language or ("bash" if profile.kind == "shell" else "javascript")
        directory = resolve(argument(arguments, profile.directory) or ".", cwd)
        return None if text is None else Subject(language, text, directory)
    if profile.kind in ("read", "write", "fetch"):
        given = [argument(arguments, name) for name in profile.paths]
        paths = tuple(filter(None, given if any(given) else [profile.default_path]))
        only_reads = any(argument(arguments, name) == value for name, value in profile.only_reads_if.items())
        writes = profile.kind == "write" and not only_reads
        return Subject("write" if writes else "read", "", cwd, paths) if paths else None
    return None


def _command_in(arguments: Any, name: str) -> str | None:
    """Some tools take a command as a list of words."""
    match arguments.get(name) if isinstance(arguments, dict) else None:
        case str(text):
            return text
        case list(words):
            return shlex.join(map(str, words))
    return None


def read_arguments(tool: str, profile: ToolProfile | None, arguments: Any, settings: Settings) -> Screening:
    """The part of a screening that the arguments give at a glance. It has no fingerprint yet."""

    def id_in(name: str) -> str | None:
        given = argument(arguments, name) if name else None
        return given and excerpt(given, 256)

    kind, room = profile.kind if profile else None, argument(arguments, "room")
    posts = room is not None and CalledTool(tool, kind).among(settings.taint.write_tools)
    return Screening(
        fingerprint="",
        room=sha256((room or "").encode(errors="replace")).hexdigest() if posts else None,
        recipient=id_in(profile.recipient) if profile else None,
        job=id_in(profile.job) if profile else None,
        kind=kind,
        starts_agent=profile is not None and profile.starts_agent,
    )


def examine(
    subject: Subject, surroundings: Surroundings, settings: Settings, budget: int = BUDGET
) -> Examination:
    kind, text, directory, paths = subject
    if kind == "read" or kind == "write":
        inspections = [inspect_path(path, kind == "write", directory, surroundings) for path in paths]
        inspection = max(inspections, key=lambda each: len(each.findings))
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
