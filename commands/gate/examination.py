"""Examining a tool call by the offline rules, and adding the judge's answer to their findings."""

import json
from fnmatch import fnmatchcase
from hashlib import sha256
from typing import Any, Literal, NamedTuple

from msgspec.structs import replace

from commands.config.judge import JudgeSettings
from commands.config.settings import Settings
from commands.config.tools import ToolProfile
from commands.gate.arguments import argument, command_in, patched_paths, text_in, texts_named
from commands.gate.shell import BUDGET, Inspection, Surroundings, inspect, inspect_javascript, inspect_path
from commands.gate.shell.calls import Shell
from commands.gate.shell.carrying import Input, inspect_in_shell
from commands.gate.shell.inspection import combined, inspect_effect
from commands.gate.shell.places import resolve
from commands.gate.shell.posting import holds_posting_address
from commands.gate.shells import Shells
from commands.gate.teaching.team_rules import TeamRules
from eventstore.events.gate import Finding, Judgement, Screening, Verdict
from projections.queries.tools import CalledTool
from projections.views.phrases import excerpt

PATH_COST = 1000  # What checking one path of a file tool takes from the budget.

Kind = Shell | Literal["javascript", "keystrokes", "read", "write", "plugins", "terminal", "unreadable"]


class Subject(NamedTuple):
    """The part of a tool call that can be inspected."""

    kind: Kind
    text: str  # The command or the code. It is empty for `read` and `write`.
    directory: str
    paths: tuple[str, ...] = ()
    shell: str = ""  # Which of the session's shells gets the text, if they keep their state.
    entered: bool = True  # The Enter key follows the keystrokes.
    unseen_input: bool = False

    @property
    def is_command(self) -> bool:
        """Whether it is a whole command or program. Keystrokes may be part of one, or a password."""
        return self.kind in ("bash", "pwsh", "cmd", "javascript")


# A tool that nobody has described is taken to write to any path that it is given.
_UNKNOWN = ToolProfile(
    "write",
    paths=("*path", "*paths", "*file", "*files", "*filename", "*dir", "*directory", "source", "dest*"),
)
_ADDRESSES = ("*url", "*urls", "*uri")


class Examination(NamedTuple):
    subject: Subject
    inspection: Inspection
    shells: Shells | None = None  # The state that the call would leave, if it would change any.

    @property
    def needs_judge(self) -> bool:
        return self.subject.is_command and not (self.inspection.harmless or self.inspection.findings)


def subject_of(profile: ToolProfile | None, arguments: Any, cwd: str) -> Subject | None:
    """What there is to inspect in a call. It is `unreadable` if the call lacks its command or path."""
    described, profile = profile is not None, profile or _UNKNOWN
    only_reads = any(
        fnmatchcase(text_in(arguments, name) or "", glob) for name, glob in profile.only_reads_if.items()
    )
    if profile.kind in ("shell", "code"):
        return _command_of(profile, arguments, cwd)
    if profile.kind == "plugins" and not only_reads:
        return Subject("plugins", json.dumps(arguments, ensure_ascii=False), cwd)
    if profile.kind in ("read", "write", "fetch"):
        given = patched_paths(arguments, profile.patch) if profile.patch else []
        given += texts_named(arguments, profile.paths)
        paths = tuple(dict.fromkeys(filter(None, given or [profile.default_path])))
        writes = profile.kind == "write" and not only_reads
        if paths:
            return Subject("write" if writes else "read", "", cwd, paths)
        if writes and described and (profile.paths or profile.patch):
            return Subject("unreadable", json.dumps(arguments, ensure_ascii=False), cwd)
    return None


def _command_of(profile: ToolProfile, arguments: Any, cwd: str) -> Subject | None:
    directory = resolve(text_in(arguments, profile.directory) or ".", cwd)
    if not profile.command:
        return Subject("terminal", "", directory) if profile.opens_terminal else None
    if (text := command_in(arguments, profile.command)) is None:
        return Subject("unreadable", json.dumps(arguments, ensure_ascii=False), directory)
    language = profile.language or ("bash" if profile.kind == "shell" else "javascript")
    shell = excerpt(f"{language} {text_in(arguments, profile.terminal) or ''}")
    entered = argument(arguments, profile.enter) is not False
    return Subject(language, text, directory, (), shell, entered, profile.unseen_input)


def read_arguments(tool: str, profile: ToolProfile | None, arguments: Any, settings: Settings) -> Screening:
    """The part of a screening that the arguments give at a glance. It has no fingerprint yet."""

    def id_in(name: str) -> str | None:
        given = text_in(arguments, name) if name else None
        return given and excerpt(given, 256)

    kind, room = profile.kind if profile else None, text_in(arguments, "room")
    posts = room is not None and CalledTool(tool, kind).among(settings.taint.write_tools)
    fetched = texts_named(arguments, (*_ADDRESSES, profile.url if profile else "url"))
    posts_by_get = kind in (None, "fetch") and any(map(holds_posting_address, fetched))
    room_digest = sha256((room or "").encode(errors="replace")).hexdigest()
    cancels = room_digest if tool == "technocore_watch_unsubscribe" else None
    if tool == "alarm_edit" and argument(arguments, "cancel") is True:
        cancels = id_in("id")
    return Screening(
        fingerprint="",
        room=room_digest if posts else None,
        recipient=id_in(profile.recipient) if profile else None,
        job=id_in(profile.job) if profile else None,
        kind=kind,
        outward=posts_by_get,
        posts=posts_by_get,
        cancels=cancels,
        starts_agent=profile is not None and profile.starts_agent,
    )


def with_inspection(screening: Screening, inspection: Inspection) -> Screening:
    """Add what the rules saw leaving the machine to what the arguments showed."""
    return replace(
        screening, outward=screening.outward or inspection.outward, posts=screening.posts or inspection.posts
    )


def examine(
    subject: Subject,
    surroundings: Surroundings,
    settings: Settings,
    budget: int = BUDGET,
    shells: Shells | None = None,
    team: TeamRules | None = None,
) -> Examination:
    """Give `shells` if the tool keeps its state between calls."""
    kind, text, directory, paths = subject[:4]
    rules, after = team.added_to(settings.shell) if team else settings.shell, shells
    if kind == "read" or kind == "write":
        if len(paths) * PATH_COST > budget:
            inspection = inspect_effect("@too-large", kind, surroundings, rules)
        else:
            inspection = combined([inspect_path(p, kind == "write", directory, surroundings) for p in paths])
    elif kind == "plugins":
        effect = "@edit-gate" if "wakeledger" in text.lower() else "@edit-loader"
        inspection = inspect_effect(effect, text, surroundings, rules)
    elif kind == "unreadable":
        inspection = inspect_effect("@unreadable-call", text, surroundings, rules)
    elif kind == "terminal":
        inspection = inspect("", "bash", directory, surroundings, rules)
        after = shells and shells.with_terminal_in(directory)
    elif kind == "javascript":
        inspection = inspect_javascript(text, directory, surroundings, rules, budget)
    else:
        native: Shell = "pwsh" if surroundings.platform == "win32" else "bash"
        shell = native if kind == "keystrokes" else kind
        if shells is None:
            inspection = inspect(text, shell, directory, surroundings, rules, budget, subject.unseen_input)
        else:
            given = Input(text, shell, directory, kind == "keystrokes", subject.entered)
            before = shells.state_of(subject.shell)
            inspection, state = inspect_in_shell(given, before, surroundings, rules, budget)
            after = shells if state == before else shells.with_state(subject.shell, state)
    if kind == "keystrokes":
        # The terminal may be running something other than a shell.
        parsed = tuple(each for each in inspection.findings if each.rule != "unparsable")
        inspection = replace(inspection, findings=parsed)
    if team and team.problem and text and not inspection.harmless:
        inspection = replace(inspection, findings=(*inspection.findings, team.violation(text)))
    return Examination(subject, inspection, None if after == shells else after)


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
