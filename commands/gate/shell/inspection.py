"""Holds the calls that a command would make against the rules."""

from collections import ChainMap
from collections.abc import Callable, Iterator
from typing import Literal, get_args

from msgspec import Struct

import commands.gate.shell.programs  # noqa: F401 - registers the handlers
from commands.gate.shell.calls import Call, Scope, Shell
from commands.gate.shell.patterns import Subject
from commands.gate.shell.places import UNKNOWN, Places, resolve
from commands.gate.shell.programs.code import run_code
from commands.gate.shell.protection import intrusions
from commands.gate.shell.rulebook import broken_rules, is_listed, is_unlisted
from commands.gate.shell.surroundings import MAX_BYTES, File, Surroundings
from commands.gate.shell.syntax.tree import TooLarge
from commands.gate.shell.trace import BUDGET, HANDLERS, Trace
from commands.gate.shell.workspace import Workspace
from eventstore.events.shell_policy import Severity, ShellPolicy

_SHOWN = 200


class Finding(Struct, frozen=True):
    """A rule that stops the command. `reason` and `safer` are untranslated.

    `call` is the part of the command that broke the rule, and `script` the file that it is in, if any.
    """

    rule: str
    verdict: Severity
    hard: bool
    reason: str
    safer: str
    call: str
    script: str


class Inspection(Struct, frozen=True):
    """`findings` has the strictest first, one to a rule. `files` is all that was asked of the disk."""

    findings: tuple[Finding, ...]
    harmless: bool
    outward: bool
    files: tuple[File, ...]

    @property
    def verdict(self) -> Severity | Literal["allow"]:
        return self.findings[0].verdict if self.findings else "allow"

    @property
    def hard(self) -> bool:
        return any(finding.hard for finding in self.findings)


def inspect(
    command: str,
    shell: Shell,
    cwd: str,
    surroundings: Surroundings,
    policy: ShellPolicy,
    budget: int = BUDGET,
) -> Inspection:
    """Pure, but for the reader in `surroundings`. `cwd` is absolute. Past `budget`, it is `too-large`."""

    def walk(trace: Trace, scope: Scope) -> None:
        trace.script(_bounded(command), scope)

    return _inspect(walk, shell, cwd, surroundings, policy, budget)


def inspect_javascript(
    code: str, cwd: str, surroundings: Surroundings, policy: ShellPolicy, budget: int = BUDGET
) -> Inspection:
    def walk(trace: Trace, scope: Scope) -> None:
        run_code(trace, "node", _bounded(code), scope)

    return _inspect(walk, "bash", cwd, surroundings, policy, budget)


def inspect_path(path: str, writes: bool, cwd: str, surroundings: Surroundings) -> Inspection:
    """For a file tool: whether the path is wakeledger's own. Reads nothing."""

    def touch(trace: Trace, scope: Scope) -> None:
        call = Call("write" if writes else "read", [path], scope, None)
        trace.effect(call, "@edit" if writes else "@read", call.resolve(path))

    # A leading tilde may be expanded by the tool, as it is by a cmdlet.
    return _inspect(touch, "pwsh", cwd, surroundings, ShellPolicy(), BUDGET)


def _bounded(text: str) -> str:
    if len(text) > MAX_BYTES or len(text.encode(errors="replace")) > MAX_BYTES:
        raise TooLarge
    return text


def _environment(surroundings: Surroundings) -> dict[str, str]:
    home, temp = surroundings.home, surroundings.temp[0] if surroundings.temp else "/tmp"
    return {
        **dict.fromkeys(("HOME", "USERPROFILE", "HOMEPATH"), home),
        **dict.fromkeys(("TMPDIR", "TEMP", "TMP"), temp),
        **dict.fromkeys(("WINDIR", "SYSTEMROOT"), "C:/Windows"),
        "WAKELEDGER_HOME": surroundings.wakeledger_home,
        "XDG_CACHE_HOME": f"{home}/.cache",
        "APPDATA": f"{home}/AppData/Roaming",
        "LOCALAPPDATA": f"{home}/AppData/Local",
        "PROGRAMFILES": "C:/Program Files",
        "PROGRAMDATA": "C:/ProgramData",
        "SYSTEMDRIVE": "C:",
        "SHELL": "sh",
        "NULL": "",
        "TRUE": "true",
        "FALSE": "false",
    }


def _inspect(
    walk: Callable[[Trace, Scope], None],
    shell: Shell,
    cwd: str,
    surroundings: Surroundings,
    policy: ShellPolicy,
    budget: int,
) -> Inspection:
    cwd = resolve(cwd, "/")
    places = Places(cwd, surroundings, policy.rebuildable)
    trace = Trace(Workspace(surroundings.read, places), budget)
    scope = Scope(shell, cwd, ChainMap(_environment(surroundings)), ChainMap())
    try:
        walk(trace, scope)
    except (TooLarge, RecursionError):
        trace.calls.append(Call("@too-large", [], scope, None, Call(shell, [], scope, None)))

    findings: dict[str, Finding] = {}
    harmless, outward = trace.certain, False
    for call in [*trace.calls, *intrusions(trace.calls, places), *_unlisted(trace)]:
        subject = Subject(call, places)
        for rule in broken_rules(subject, policy):
            if rule.id not in findings and (rule.id.startswith("self-") or not _is_preview(call, places)):
                verdict = "block" if rule.hard else rule.verdict
                shown, script = str(call.origin)[:_SHOWN], call.script.replace(UNKNOWN, "")
                findings[rule.id] = Finding(
                    rule.id, verdict, rule.hard, rule.reason, rule.safer, shown, script
                )
        harmless = harmless and _is_harmless(subject, cwd)
        outward = outward or (is_listed("outward", subject) and not _is_preview(call, places))
    ranked = sorted(
        findings.values(), key=lambda f: (f.hard, get_args(Severity).index(f.verdict)), reverse=True
    )
    return Inspection(
        tuple(ranked), harmless and not (ranked or outward), outward, tuple(trace.workspace.asked.values())
    )


def _unlisted(trace: Trace) -> Iterator[Call]:
    for call in trace.calls:
        if call.program[:1] not in "@.[" and call.program not in HANDLERS and is_unlisted(call):
            local = ["--local="] * (call.program in trace.local)
            yield Call("@unlisted", [*local, call.program, *call.args], call.scope, None, call)


def _is_preview(call: Call, places: Places) -> bool:
    return is_listed("previews", Subject(call.origin, places))


def _is_harmless(subject: Subject, cwd: str) -> bool:
    call = subject.call
    if is_listed("readers", subject):
        return True
    # An unknown argument could be any option.
    if any(UNKNOWN in argument for argument in call.args):
        return False
    # A `cd` that fails leaves a path pointing elsewhere.
    if call.program in ("@delete", "@write") and call.cwd != cwd and "sink" not in subject.kinds:
        return False
    return is_listed("harmless", subject, strict=True)
