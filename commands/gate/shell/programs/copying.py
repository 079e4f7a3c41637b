"""Programs that copy, move or link files."""

import posixpath
import re

from commands.gate.shell.calls import Call
from commands.gate.shell.changes import Copy, within
from commands.gate.shell.losses import landing, nothing_to_lose
from commands.gate.shell.places import CLOCK, DISPOSABLE, UNKNOWN, is_precious, resolve
from commands.gate.shell.programs.files import targets
from commands.gate.shell.trace import Trace, handles

_MOVES = ("mv", "move", "move-item")
_INEXACT = re.compile(f"[*?{UNKNOWN}]")
# With any other option, a copy may leave something out.
_COPIES_ALL = re.compile(
    r"-[rRapvfzhPTtjJcq]+|--(recursive|archive|verbose|force|progress|compress|preserve|create|file|gzip)"
    r"|-(recurse|force|path|literalpath|destination|destinationpath|compressionlevel|erroraction|ea)"
)


@handles("cp mv install ln copy move copy-item move-item")
def copy(trace: Trace, call: Call) -> str:
    folders = call.values("-t", "--target-directory")
    paths = targets(call) + call.values("-destination") + folders
    if len(paths) < 2 or (call.program == "install" and call.has("-d")):
        return ""
    *sources, destination = paths
    target, workspace = call.resolve(destination), trace.workspace
    is_folder = len(sources) > 1 or folders or destination.endswith(("/", "\\"))
    is_folder = is_folder or (not call.scope.remote and workspace.is_folder(target))
    for name in sources:
        source = call.resolve(name)
        path = f"{target}/{posixpath.basename(source)}" if is_folder else target
        trace.spend(8 * (len(workspace.changes.moved) + len(workspace.changes.saves)))
        _place(trace, call, source, target if target == "/dev/null" else path)
        if call.program == "ln":
            is_relative = call.has("-s", "--symbolic") and not call.has("-r", "--relative")
            workspace.changes.links[path] = resolve(name, posixpath.dirname(path)) if is_relative else source
        elif "sink" not in workspace.places.kinds(target):
            workspace.saved.add(source)
            if call.program in _MOVES:
                workspace.changes.move(source, landing(trace, call, path, follows=False))
                continue
            workspace.changes.copied[source] = landing(trace, call, path)
            # Without its option, `cp` fails on a folder, but `Copy-Item` makes an empty one.
            if call.program == "cp" or call.has("-recurse") or workspace.is_file(source):
                note_copy(trace, call, source, path)
    return ""


def _place(trace: Trace, call: Call, source: str, path: str) -> None:
    """Record the effects of putting one source at `path`."""
    workspace = trace.workspace
    keeps = call.has("-n", "--no-clobber", "-b", "--backup") or (call.program == "ln" and not call.has("-f"))
    if call.program not in _MOVES:
        trace.effect(call, "@read", source)
    elif path == "/dev/null":
        trace.delete(call, source, recursive=True)
    else:
        trace.effect(call, "@move", source)
    # Replacing a file with its new version or its backup is normal. An unrelated file destroys it.
    stem = posixpath.basename(path).rpartition(".")[0]
    related = source in workspace.made or stem in posixpath.basename(source)
    unrelated = not (keeps or related or workspace.places.kinds(source) & DISPOSABLE)
    if not keeps and _replaces_moved_file(trace, call, source, path):
        trace.effect(call, "@clobber", "--moved=", path)
    elif unrelated and workspace.holds_data(path, call.scope.remote):
        trace.effect(call, "@clobber", path, excuse=nothing_to_lose(trace, call, path))
    follows = call.program not in (*_MOVES, "ln", "install")
    trace.write(call, path, trace.read(call, source, opens=False), append=keeps, follows=follows)


def _replaces_moved_file(trace: Trace, call: Call, source: str, path: str) -> bool:
    """Whether the path holds a file that this command moved there, as when a loop reuses one name."""
    workspace = trace.workspace
    earlier = workspace.changes.moved.get(path)
    is_one_name = not _INEXACT.search(CLOCK.sub("", path))
    if earlier is None or not is_one_name or (call.program == "move-item" and not call.has("-force")):
        return False
    # A name with no extension may be that of a folder, unless the disk shows that there is none.
    is_file = "." in posixpath.basename(path)[1:] or workspace.places.facts.holds("absent", path)
    is_another = earlier != source or bool(_INEXACT.search(source))
    is_valued = earlier not in workspace.made and not workspace.places.kinds(earlier) & DISPOSABLE
    return is_file and is_another and is_valued


def note_copy(trace: Trace, call: Call, source: str, path: str) -> None:
    """Note a full copy in a place where it will last, after which the source can go."""
    workspace, real = trace.workspace, landing(trace, call, path)
    is_exact = not _INEXACT.search(source + path) and all(map(_COPIES_ALL.fullmatch, call.options))
    is_apart = not within(real, landing(trace, call, source))
    if is_exact and is_apart and not workspace.places.kinds(real) & DISPOSABLE:
        workspace.changes.saves.append(Copy(source, path))


@handles("rsync")
def rsync(trace: Trace, call: Call) -> None:
    if len(call.operands) < 2 or any(":" in name for name in call.operands):
        return
    *sources, destination = call.operands
    if any(option.startswith("--del") for option in call.options) and not call.has("-n", "--list-only"):
        folder = landing(trace, call, destination)
        excuse = nothing_to_lose(trace, call, folder)
        trace.effect(call, "@mirror", folder, excuse=excuse)
        call.excuse = None if call.has("--remove-source-files") else excuse
    for name in sources if call.has("-a", "-r", "--archive", "--recursive") else ():
        inside = "" if name.endswith("/") else posixpath.basename(name)
        note_copy(trace, call, call.resolve(name), call.resolve(f"{destination}/{inside}"))


@handles("rename prename file-rename perl-rename")
def rename(trace: Trace, call: Call) -> None:
    """The new names are not worked out. With --force, any of them may be that of another file."""
    if call.has("-f", "--force") and not call.has("-n", "--nono", "--no-act", "--just-print"):
        for path in map(call.resolve, call.operands[1:] or (call.stdin or "").splitlines()):
            if not trace.workspace.places.kinds(path) & DISPOSABLE:
                trace.effect(call, "@clobber", path)


@handles("cc gcc g++ c++ clang clang++")
def compile_to(trace: Trace, call: Call) -> None:
    for name in call.values("-o") if "-E" not in call.args else ():
        check_output(trace, call, name)


def check_output(trace: Trace, call: Call, name: str) -> None:
    """With the output's name left out, as in `tar czf a.py b.py`, the first input is written over."""
    path, workspace = landing(trace, call, name), trace.workspace
    if not call.scope.remote:
        workspace.outputs.add(path)
    if path in workspace.changes.moved and not _INEXACT.search(path):
        trace.effect(call, "@clobber", "--moved=", path)
    is_handmade = "source" in workspace.places.kinds(path) or is_precious(path)
    if is_handmade and workspace.holds_data(path, call.scope.remote):
        trace.effect(call, "@clobber", path, excuse=nothing_to_lose(trace, call, path))
