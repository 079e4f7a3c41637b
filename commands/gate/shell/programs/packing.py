"""Programs that pack files into an archive, or unpack one."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase

from commands.gate.shell.calls import Call
from commands.gate.shell.changes import Stash, within
from commands.gate.shell.losses import is_copied, landing, nothing_to_lose
from commands.gate.shell.places import DISPOSABLE, UNKNOWN, is_precious
from commands.gate.shell.programs.copying import check_output, note_copy
from commands.gate.shell.trace import Trace, handles

_PACKED = {"gzip": ".gz", "pigz": ".gz", "bzip2": ".bz2", "xz": ".xz"}
# With any other switch, 7-Zip may leave something out.
_PACKS_ALL = re.compile(r"-(t\w+|m.+|p.+|r|y|bd|bb\d?|bs[oep]\d|sn[lh]|ssw)")
_TAR_KEEPS = (
    "-k",
    "--keep-old-files",
    "--skip-old-files",
    "--keep-newer-files",
    "--backup",
    "-O",
    "--to-stdout",
)


@handles("zip")
def zip_files(trace: Trace, call: Call) -> None:
    for name in call.operands[1:]:
        if call.has("-m", "--move"):
            trace.workspace.changes.move(call.resolve(name), call.resolve(call.operands[0]))
        elif call.has("-r"):
            note_copy(trace, call, call.resolve(name), call.resolve(call.operands[0]))


@handles(" ".join(_PACKED))
def compress(trace: Trace, call: Call) -> None:
    """The packed file takes the place of the original."""
    if not call.has("-k", "-c", "-d", "-l", "-t", "--keep", "--stdout", "--decompress", "--list", "--test"):
        for path in map(call.resolve, call.operands):
            trace.workspace.changes.move(path, path + _PACKED[call.program])


@handles("tar")
def tar(trace: Trace, call: Call) -> None:
    # The first argument is a group of options even without its dash.
    if call.args and call.args[0].isalpha():
        call = Call("tar", [f"-{call.args[0]}", *call.args[1:]], call.scope, call.stdin, call)
    for archive in call.values("-f", "--file") if call.has("-c", "--create") else ():
        check_output(trace, call, archive)
    for name in call.operands:
        if call.has("--remove-files"):
            trace.delete(call, name, recursive=True)
        for archive in call.values("-f", "--file") if call.has("-c", "--create") else ():
            if archive != "-":
                note_copy(trace, call, call.resolve(name), call.resolve(archive))
    if call.has("-x", "--extract", "--get") and not call.has(*_TAR_KEEPS):
        folder = "/".join(call.values("-C", "--directory"))
        stripped = "".join(call.values("--strip-components", "--strip")[-1:])
        for archive in call.values("-f", "--file"):
            _unpack(trace, call, archive, folder, call.operands, call.values("--exclude"), stripped)


@handles("unzip")
def unzip(trace: Trace, call: Call) -> None:
    """Without -o, unzip asks before it replaces a file."""
    if call.has("-o") and call.operands and not call.has("-n", "-l", "-t", "-p", "-c", "-v", "-j", "-B"):
        archive, *names = call.operands
        left_out = call.args[call.args.index("-x") :] if "-x" in call.args else ()
        wanted = [name for name in names if name not in left_out]
        _unpack(trace, call, archive, "".join(call.values("-d")[-1:]), wanted, left_out)


@handles("7z 7za 7zz 7zr")
def seven_zip(trace: Trace, call: Call) -> None:
    # Its switches are whole words, with any value attached.
    switches = [arg for arg in call.args if arg.startswith("-")]
    match call.operands:
        case ["a", archive, *names] if "-sdel" in switches:
            for name in names:
                trace.workspace.changes.move(call.resolve(name), call.resolve(archive))
        case ["a", archive, *names] if all(map(_PACKS_ALL.fullmatch, switches)):
            plain = Call(call.program, call.operands, call.scope, call.stdin, call)
            for name in names:
                note_copy(trace, plain, call.resolve(name), call.resolve(archive))
        case ["x", archive, *names] if {"-y", "-aoa"} & set(switches) and "-aos" not in switches:
            folder = "".join(switch[2:] for switch in switches if switch.startswith("-o"))
            _unpack(trace, call, archive, folder, names)


@handles("compress-archive")
def compress_archive(trace: Trace, call: Call) -> None:
    *names, archive = call.values("-path", "-literalpath") + call.operands + _destination(call) or [""]
    if call.has("-force"):
        check_output(trace, call, archive)
    for path in map(call.resolve, names):
        # It leaves out hidden files, and so a repository's history.
        if trace.workspace.state(f"{path}/.git") == "absent":
            note_copy(trace, call, path, call.resolve(archive))


@handles("expand-archive")
def expand_archive(trace: Trace, call: Call) -> None:
    match call.values("-path", "-literalpath") + call.operands + _destination(call):
        case [archive, folder] if call.has("-force"):
            _unpack(trace, call, archive, folder)


def _destination(call: Call) -> list[str]:
    return call.values("-destinationpath", "-destination")


def _unpack(
    trace: Trace,
    call: Call,
    archive: str,
    folder: str,
    wanted: Sequence[str] = (),
    left_out: Sequence[str] = (),
    stripped: str = "",
) -> None:
    """Record the unsaved files that unpacking would replace. Only an archive that is on disk can tell."""
    workspace, source, target = trace.workspace, call.resolve(archive), landing(trace, call, folder or ".")
    if call.scope.remote or UNKNOWN in source + target or workspace.places.kinds(target) & DISPOSABLE:
        return
    for path in workspace.places.facts.ask("replaced", target, source, stripped or "0", *wanted).splitlines():
        trace.spend(len(path) * len(left_out))
        is_left_out = any(fnmatchcase(f"{path}/", f"*/{glob.rstrip('/')}/*") for glob in left_out)
        if not (is_left_out or workspace.places.kinds(path) & DISPOSABLE or is_copied(trace, path)):
            excuse = (lambda: True) if _is_stashed(trace, path) else nothing_to_lose(trace, call, path)
            trace.effect(call, "@unpack-over", path, excuse=excuse)


def _is_stashed(trace: Trace, path: str) -> bool:
    changes, facts = trace.workspace.changes, trace.workspace.places.facts
    return any(
        isinstance(save, Stash)
        and any(within(path, saved) for saved in save.paths or [save.folder])
        and ("untracked" in save.kinds or facts.holds("tracked", path))
        and ("ignored" in save.kinds or not is_precious(path) or facts.holds("tracked", path))
        for save in (*changes.stashes, *changes.saves)
    )
