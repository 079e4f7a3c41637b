"""Deleting and overwriting: where the command would really act, and whether anything there would be lost.

An effect is recorded even if nothing would be lost, because hard rules and a user's own rules still apply.
It then carries an excuse, which is looked into only if a rule objects.
"""

import posixpath
import re
from itertools import islice
from typing import TYPE_CHECKING

from commands.gate.shell.calls import Call, Excuse
from commands.gate.shell.changes import within
from commands.gate.shell.facts import NOT_LISTED
from commands.gate.shell.patterns import CallFacts
from commands.gate.shell.places import DISPOSABLE, UNKNOWN, resolve
from commands.gate.shell.rulebook import is_listed

if TYPE_CHECKING:
    from commands.gate.shell.trace import Trace

_FROM_WILDCARD = re.compile(rf"/[^/]*[*?{UNKNOWN}]|\Z")
_FIRST_WILDCARD = re.compile(r"(?P<matched>[^*?]*+[*?][^/]*+)(?P<rest>.*)", re.DOTALL)


def delete(trace: "Trace", call: Call, name: str, recursive: bool) -> None:
    if not name:
        return
    path, changes = call.resolve(name), trace.workspace.changes
    trace.spend(8 * (len(changes.moved) + len(changes.saves)))
    # `rm link` removes the link, and `rm -r link/` what it points to.
    follows = name.endswith(("/", "\\", "/."))
    real = landing(trace, call, name, follows)
    for beyond in _beyond_matched_links(trace, call, real, follows):
        _record_delete(trace, call, beyond, recursive, nothing_to_lose(trace, call, beyond))
    for reached in dict.fromkeys((path, real)):
        changes.forget_copies(reached)
        for source in changes.take_moved(reached):
            _record_delete(trace, call, source, recursive, _is_own(trace, call, source))
    if real != path:
        _record_delete(trace, call, real, recursive, nothing_to_lose(trace, call, real))
    # To copy a file and then delete it is to move it.
    if path in changes.copied and not changes.copy_of(path):
        changes.move(path, changes.copied.pop(path))
    if is_copied(trace, path):
        changes.moves += 1
        _record_delete(trace, call, path, recursive, lambda: True)
        return
    is_expendable, is_output = nothing_to_lose(trace, call, path), _is_own_output(trace, call, path)
    _record_delete(trace, call, path, recursive, lambda: is_expendable() or is_output())
    changes.links.pop(path, None)


def _beyond_matched_links(trace: "Trace", call: Call, glob: str, follows: bool) -> list[str]:
    """Where `dist/*/` or `dist/*/a` leads through the links that its first wildcard matches."""
    found = _FIRST_WILDCARD.fullmatch(glob)
    if not found or found["matched"].endswith("/**") or not (follows or found["rest"]):
        return []
    return [folder + found["rest"] for folder in linked_folders(trace, call, found["matched"])]


def linked_folders(trace: "Trace", call: Call, glob: str) -> list[str]:
    """The folders that the links among a glob's matches point to. One is unknown if there is no telling."""
    if call.scope.remote or UNKNOWN in glob:
        return []
    links = trace.workspace.places.facts.ask("links", glob).splitlines()
    return [f"{UNKNOWN}/link" if link == NOT_LISTED else landing(trace, call, link) for link in links]


def _record_delete(trace: "Trace", call: Call, path: str, recursive: bool, excuse: Excuse) -> None:
    workspace, remote = trace.workspace, call.scope.remote
    if recursive and not remote and workspace.is_generated(path):
        trace.certain = False
    elif not workspace.is_made_by_command(path):
        recursive = recursive and (remote or not workspace.is_file(path))
        options = ["-r"] * recursive + ["--typed"] * (not call.scope.script)
        trace.effect(call, "@delete", *options, path, excuse=excuse)


def write(trace: "Trace", call: Call, name: str, text: str, append: bool, follows: bool) -> None:
    workspace = trace.workspace
    for path in dict.fromkeys((call.resolve(name), landing(trace, call, name, follows))):
        empties = not append and not text.strip()
        # A loop over `*.py` empties files that are there, whereas it may well write to new ones.
        is_many = empties and "*" in path and not workspace.places.kinds(path) & DISPOSABLE
        is_moved = follows and _holds_moved_file(trace, path)
        options = {
            "--append": append,
            "--existing": not append
            and (is_many or is_moved or workspace.holds_data(path, call.scope.remote)),
            "--empty": empties,
            "--line": not any(mark in text.strip() for mark in (UNKNOWN, "*", "\n")),
        }
        given = [option for option, applies in options.items() if applies]
        # New keys or settings change how the user's account works, though they replace nothing.
        is_setting = workspace.places.kinds(path) & {"keys", "settings"} if not append else False
        excuse = (_is_own if is_setting else nothing_to_lose)(trace, call, path)
        trace.effect(
            call, "@write", *given, path, excuse=(lambda: True) if is_copied(trace, path) else excuse
        )
        trace.spend(workspace.write(path, text, append))
        if not append:
            workspace.changes.forget_copies(path)


def _holds_moved_file(trace: "Trace", path: str) -> bool:
    workspace = trace.workspace
    trace.spend(len(workspace.changes.moved))
    source = workspace.changes.first_place_of(path)
    if source is None or source in workspace.made or workspace.places.kinds(source) & DISPOSABLE:
        return False
    return workspace.state(source) == "present"


def landing(trace: "Trace", call: Call, name: str, follows: bool = True) -> str:
    """The path that a name leads to through links. Unless the call `follows` it, a last link stays."""
    path, workspace = call.resolve(name), trace.workspace
    if call.scope.remote or path.startswith((UNKNOWN, "/dev/")):
        return path
    trace.spend(len(workspace.changes.links))
    # After a link, `..` is the parent of its target, so the name must not be tidied first.
    given = posixpath.join(call.cwd, name) if ".." in name.split("/") and name[0] != "~" else path
    cut = next(_FROM_WILDCARD.finditer(given)).start()
    if cut == len(given) and not follows and not given.endswith(".."):
        cut = given.rfind("/")
    start = workspace.changes.through_links(given[:cut])
    real = workspace.places.followed(start) if start else start
    return path if real == given[:cut] else resolve(real + given[cut:], "/")


def is_copied(trace: "Trace", path: str) -> bool:
    """Whether the command has just copied what it now destroys. The copy is then the only one."""
    changes = trace.workspace.changes
    if copy := changes.copy_of(path):
        changes.moved[copy] = path
    return bool(copy)


def nothing_to_lose(trace: "Trace", call: Call, path: str) -> Excuse:
    """The excuse that the path is absent, or holds only what the session made."""
    is_sure, facts = disk_is_sure(trace, call), trace.workspace.places.facts
    is_filled = trace.workspace.changes.first_place_of(path) is not None
    return lambda: not is_filled and is_sure() and (facts.holds("absent", path) or facts.holds("own", path))


def _is_own(trace: "Trace", call: Call, path: str) -> Excuse:
    is_sure, facts = disk_is_sure(trace, call), trace.workspace.places.facts
    is_filled = trace.workspace.changes.first_place_of(path) is not None
    return lambda: (
        not is_filled and is_sure() and not facts.holds("absent", path) and facts.holds("own", path)
    )


def is_scratch_database(trace: "Trace", call: Call, name: str) -> bool:
    """Whether a database file that a call opens is disposable, or the session's own. Opening may make it."""
    workspace, path = trace.workspace, landing(trace, call, name)
    if not call.scope.remote:
        workspace.outputs.add(path)
    if path in workspace.changes.moved:
        return False
    return bool(workspace.places.kinds(path) & DISPOSABLE) or _is_own(trace, call, path)()


def _is_own_output(trace: "Trace", call: Call, path: str) -> Excuse:
    """The excuse that one of the project's scripts names the folder itself, and git ignores the folder."""
    workspace, script, is_sure = trace.workspace, call.scope.script, disk_is_sure(trace, call)
    places, given = workspace.places, call.scope.arguments or ()
    folder = path[: next(_FROM_WILDCARD.finditer(path)).start()]
    return lambda: (
        script not in ("", UNKNOWN, *workspace.made)
        and places.is_in_project(script)
        and not any(within(path, call.resolve(argument)) for argument in given)
        # A variable may have brought the name in from outside.
        and script in workspace.asked
        and posixpath.basename(folder) in workspace.asked[script].text
        and UNKNOWN not in path
        and places.kinds(f"{folder}/a") == {"project"}
        and is_sure()
        and places.facts.holds("ignored", folder)
    )


def disk_is_sure(trace: "Trace", call: Call, itself: bool = True) -> Excuse:
    """Whether the call will find the disk as it is now, at the paths that were worked out for it.

    Without `itself`, only the calls before it can put that in doubt.
    """
    workspace, earlier = trace.workspace, len(trace.calls) - (not itself)
    changes = workspace.changes
    is_sure = changes.paths_are_sure and not call.scope.remote and UNKNOWN not in call.cwd
    is_reached = call.cwd in changes.folders or not changes.cd_may_have_failed
    return lambda: (
        is_sure
        # If a `cd` fails, the call runs in some other folder.
        and (is_reached or not workspace.places.facts.holds("absent", call.cwd))
        and not _blurred(trace, earlier)
    )


def _blurred(trace: "Trace", earlier: int) -> bool:
    trace.spend(earlier)
    calls = islice(trace.calls, earlier)
    return any(is_listed("blurs-paths", CallFacts(call, trace.workspace.places)) for call in calls)
