"""Inspecting a command: checking each call that it would make against the rules."""

from collections import ChainMap
from collections.abc import Callable, Iterable, Sequence
from typing import Literal, get_args

from msgspec import Struct
from msgspec.structs import replace

import commands.gate.shell.programs  # noqa: F401 - registers the handlers
from commands.config.shell import Severity, ShellSettings
from commands.gate.shell.calls import Call, Scope, Shell
from commands.gate.shell.facts import Fact
from commands.gate.shell.objections import SHOWN, Objections, Violation, guesses, is_preview
from commands.gate.shell.offences import Offence, offences_of
from commands.gate.shell.patterns import CallFacts
from commands.gate.shell.places import UNKNOWN, Places, resolve
from commands.gate.shell.posting import holds_posting_address
from commands.gate.shell.programs.code import run_code
from commands.gate.shell.prompts import opens_prompt
from commands.gate.shell.protection import Protection
from commands.gate.shell.pushes import pushed_branches
from commands.gate.shell.rulebook import is_listed
from commands.gate.shell.surroundings import MAX_BYTES, File, Surroundings
from commands.gate.shell.syntax.tree import TooLarge
from commands.gate.shell.trace import BUDGET, Trace
from commands.gate.shell.workspace import Workspace


class Inspection(Struct, frozen=True):
    """What the rules found in one command.

    `findings` has one entry for each broken rule, strictest first. `harmless` means that the command is
    proved to change nothing that matters, and `outward` that it sends something to another machine. `files`
    lists every path that was looked up on the disk, and `links` those that led elsewhere. `posts` means that
    the command would post to Technocore.

    `facts` are the answers that the survey of the workspace gave. `made` lists the paths that the command
    would write, and `moved` the destination and source of what it would move.

    `offences` describe every call that breaks a rule. `does_more` is false if all else is harmless.
    """

    findings: tuple[Violation, ...]
    harmless: bool
    outward: bool
    files: tuple[File, ...]
    links: dict[str, str] = {}
    posts: bool = False
    pushes: tuple[str, ...] = ()  # The branches that it would change on a remote. See `pushes.py`.
    only_pushes: bool = False  # It sends nothing else out.
    facts: tuple[Fact, ...] = ()
    made: tuple[str, ...] = ()
    moved: tuple[tuple[str, str], ...] = ()
    offences: tuple[Offence, ...] = ()
    does_more: bool = True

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
    settings: ShellSettings,
    budget: int = BUDGET,
    unseen_input: bool = False,
) -> Inspection:
    """Check a shell command against the rules. `cwd` must be absolute.

    The only I/O is through `surroundings`. A command that takes more work than `budget` breaks the rule
    `too-large`. `unseen_input` means that the agent can type into the running command, past the gate.
    """

    def walk(trace: Trace, scope: Scope) -> None:
        trace.script(bounded(command), scope)
        for call in list(trace.calls) if unseen_input else ():
            if opens_prompt(CallFacts(call, trace.workspace.places)):
                trace.effect(call, "@open-prompt")

    return inspect_walk(walk, shell, cwd, surroundings, settings, budget)


def inspect_javascript(
    code: str, cwd: str, surroundings: Surroundings, settings: ShellSettings, budget: int = BUDGET
) -> Inspection:
    def walk(trace: Trace, scope: Scope) -> None:
        run_code(trace, "node", bounded(code), scope)

    inspection = inspect_walk(walk, "bash", cwd, surroundings, settings, budget)
    return replace(inspection, outward=True, posts=True) if holds_posting_address(code) else inspection


def inspect_path(path: str, writes: bool, cwd: str, surroundings: Surroundings) -> Inspection:
    """Check whether a file tool's path is one of wakeledger's own files. No file is read."""

    def touch(trace: Trace, scope: Scope) -> None:
        call = Call("write" if writes else "read", [path], scope, None)
        trace.effect(call, "@edit" if writes else "@read", call.resolve(path))
        trace.workspace.outputs.update([call.resolve(path)] * writes)

    # A file tool may expand a leading tilde, so the path is resolved as PowerShell would resolve it.
    return inspect_walk(touch, "pwsh", cwd, surroundings, ShellSettings(), BUDGET)


def inspect_effect(
    effect: str, shown: str, surroundings: Surroundings, settings: ShellSettings
) -> Inspection:
    """Check an effect that is known without tracing, such as `@edit-loader`. `shown` names its cause."""

    def cause(trace: Trace, scope: Scope) -> None:
        trace.effect(Call(shown[:SHOWN], [], scope, None), effect)

    return inspect_walk(cause, "bash", "/", surroundings, settings, BUDGET)


def combined(inspections: Sequence[Inspection]) -> Inspection:
    """The strictest reading of a call that has several parts, or several possible meanings."""
    found = (each for inspection in reversed(inspections) for each in inspection.findings)
    findings = {each.rule: each for each in sorted(found, key=lambda each: each.hard)}
    files = sorted((file for each in inspections for file in each.files), key=lambda f: f.state != "present")
    return Inspection(
        _ranked(findings.values()),
        all(each.harmless for each in inspections),
        any(each.outward for each in inspections),
        tuple({file.path: file for file in files}.values()),
        {path: target for each in inspections for path, target in each.links.items()},
        any(each.posts for each in inspections),
        pushes=tuple(dict.fromkeys(branch for each in inspections for branch in each.pushes)),
        only_pushes=all(each.only_pushes for each in inspections),
        facts=tuple(dict.fromkeys(fact for each in inspections for fact in each.facts)),
        made=tuple(dict.fromkeys(path for each in inspections for path in each.made)),
        moved=tuple(dict.fromkeys(move for each in inspections for move in each.moved)),
        offences=tuple(dict.fromkeys(offence for each in inspections for offence in each.offences)),
        does_more=any(each.does_more for each in inspections),
    )


def _ranked(findings: Iterable[Violation]) -> tuple[Violation, ...]:
    return tuple(sorted(findings, key=lambda f: (f.hard, get_args(Severity).index(f.verdict)), reverse=True))


def bounded(text: str) -> str:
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
        **surroundings.protected.variables,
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


def inspect_walk(
    walk: Callable[[Trace, Scope], None],
    shell: Shell,
    cwd: str,
    surroundings: Surroundings,
    settings: ShellSettings,
    budget: int,
) -> Inspection:
    """Check whatever calls `walk` adds to a new trace."""
    cwd = resolve(cwd, "/")
    places = Places(cwd, surroundings, settings)
    # Always asked for, so that it is on record when the call is replayed under stricter rules.
    _project = places.project_folder
    trace = Trace(Workspace(surroundings.read, places), budget)
    scope = Scope(shell, cwd, ChainMap(_environment(surroundings)), ChainMap())
    try:
        walk(trace, scope)
    except (TooLarge, RecursionError):
        trace.calls.append(Call("@too-large", [], scope, None, Call(shell, [], scope, None)))

    workspace, objections = trace.workspace, Objections(settings)
    protection = Protection(places, surroundings)
    harmless, outward, sends_more = trace.certain, False, False
    pushes: list[str] = []
    posts = any(holds_posting_address(file.text) for file in workspace.asked.values())
    for call in [*trace.calls, *protection.intrusions(trace.calls), *guesses(trace)]:
        facts = CallFacts(call, places)
        loses_nothing = objections.check(facts)
        harmless = harmless and (loses_nothing or _is_harmless(facts, cwd))
        sends, branches = is_listed("outward", facts), pushed_branches(call)
        if (sends or branches) and not is_preview(call, places):
            outward, sends_more = outward or sends, sends_more or not branches
            pushes += branches
        posts = posts or _posts(facts)
    outward = outward or posts
    harmless = harmless and not (objections.found or outward)
    made = (path for path in sorted(workspace.made | workspace.outputs) if not path.startswith("/dev/"))
    offenders = {call.origin for calls in objections.offenders.values() for call in calls}
    others = (CallFacts(call, places) for call in trace.calls if call.origin not in offenders)
    does_more = not (offenders and trace.certain and all(_is_harmless(facts, cwd) for facts in others))
    offences = tuple(offences_of(objections.offenders, places, _environment(surroundings)))
    return Inspection(
        _ranked(objections.found.values()),
        harmless,
        outward,
        tuple(workspace.asked.values()),
        places.links | protection.links,
        posts,
        facts=places.facts.gathered(),
        pushes=tuple(pushes),
        only_pushes=bool(pushes) and not (sends_more or posts),
        made=tuple(made),
        moved=tuple(workspace.changes.moved.items()),
        offences=offences,
        does_more=does_more,
    )


def _posts(facts: CallFacts) -> bool:
    given = " ".join([*facts.call.args, facts.call.stdin or ""])
    return holds_posting_address(given) and not is_listed("read-only", facts)


def _is_harmless(facts: CallFacts, cwd: str) -> bool:
    call = facts.call
    if is_listed("read-only", facts):
        return True
    # An unknown argument could be any option.
    if any(UNKNOWN in argument for argument in call.args):
        return False
    # If an earlier `cd` fails, a relative path names some other file than the one worked out here.
    if call.program in ("@delete", "@write") and call.cwd != cwd and "sink" not in facts.kinds:
        return False
    return is_listed("harmless", facts, strict=True)
