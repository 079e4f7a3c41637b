"""Programs that delete, write or list files.

Each handler records effects such as `@delete` and `@write`, so that one set of rules covers every program.
"""

import posixpath
import re
from collections.abc import Sequence
from functools import partial

from commands.gate.shell.calls import Call
from commands.gate.shell.losses import is_copied, landing, linked_folders, nothing_to_lose
from commands.gate.shell.places import UNKNOWN
from commands.gate.shell.trace import Trace, handles

_FILLER_DEVICES = ("/dev/zero", "/dev/null", "/dev/random", "/dev/urandom")
_RUNS = ("-exec", "-execdir", "-ok", "-okdir")
_VALUED_TEST = re.compile("-(i?(name|path|regex|lname)|[ug]id|user|group|inum|samefile|newer|printf)")
_SUBSTITUTION = re.compile(r"s/[^/]*+/[^/]*+/[gI\d]*+")
# Modes that leave the owner unable to read.
_LOCKS_OWNER_OUT = re.compile(r"0*[0-3]?[0-7]{1,2}|(a|[go]*u[go]*)(-[wxX]*r[wxX]*|=[wxX]*)")
_NAMES = ("-name", "-iname", "-path", "-ipath", "-wholename")


def targets(call: Call) -> list[str]:
    """The paths that a call acts on. A cmdlet takes them by name, by position or from the pipe."""
    piped = call.stdin.splitlines() if call.stdin and "-" in call.program else []
    return call.values("-path", "-literalpath", "-filepath") + call.operands or piped


@handles("rm unlink srm rimraf remove-item del erase rd rmdir")
def remove(trace: Trace, call: Call) -> str:
    recursive = call.program == "rimraf" or call.has("-r", "-R", "--recursive", "-recurse", "/s")
    if call.program in ("rd", "rmdir") and not recursive:
        return ""
    for name in targets(call):
        if call.program in ("del", "erase") and recursive:
            folder, base = posixpath.split(name.replace("\\", "/"))
            name = name if base in ("*", "*.*") or "*" not in base else f"{folder or '.'}/**/{base}"
        for glob in call.values("-include", "-filter") or [""]:
            trace.delete(call, f"{name.rstrip('*')}/**/{glob}" if glob else name, recursive)
    return ""


@handles("[io.directory]::delete [io.file]::delete .delete")
def remove_by_method(trace: Trace, call: Call) -> str:
    for name in (call.stdin or "").splitlines() if call.program == ".delete" else call.args[:1]:
        trace.delete(call, name, recursive="true" in call.args)
    return ""


@handles("tee sponge tee-object out-file set-content add-content export-csv")
@handles("[io.file]::writealltext [io.file]::writealllines [io.file]::writeallbytes")
def write(trace: Trace, call: Call) -> str:
    names = call.values("-path", "-literalpath", "-filepath") + call.operands
    count = len(names) if call.program == "tee" else 1
    given = call.values("-value", "-inputobject") + names[count:]
    text = "\n".join(given) if given or call.stdin is None else trace.read(call, "-", opens=False)
    append = call.program == "add-content" or call.has("-a", "--append", "-append", "-noclobber")
    for name in names[:count]:
        trace.write(call, name, text, append)
    return text


@handles("truncate clear-content")
def truncate(trace: Trace, call: Call) -> str:
    size = "".join(call.values("-s", "--size"))
    for name in targets(call):
        trace.write(call, name, UNKNOWN if size.strip("0KMGB") else "", append=size.startswith(("+", ">")))
        if not size.strip("0KMGB") and not is_copied(trace, path := landing(trace, call, name)):
            trace.effect(call, "@truncate", path, excuse=nothing_to_lose(trace, call, path))
    return ""


@handles("shred")
def shred(trace: Trace, call: Call) -> None:
    """Unlike `rm`, it destroys the file that a link points to."""
    for name in call.operands:
        if (real := landing(trace, call, name)) != call.resolve(name):
            trace.effect(call, "shred", real)


@handles("chmod")
def chmod(trace: Trace, call: Call) -> None:
    if call.has("-R", "--recursive") and call.operands and _LOCKS_OWNER_OUT.fullmatch(call.operands[0]):
        for path in (landing(trace, call, name) for name in call.operands[1:]):
            trace.effect(call, "@lock-out", path, excuse=nothing_to_lose(trace, call, path))


@handles("dd dcfldd")
def dd(trace: Trace, call: Call) -> None:
    given = dict(operand.partition("=")[::2] for operand in call.operands)
    text = "" if given.get("if") in _FILLER_DEVICES else trace.read(call, given.get("if", "-"), opens=False)
    if "of" in given:
        trace.write(call, given["of"], text, append="append" in given.get("oflag", ""))


@handles("sed")
def sed(trace: Trace, call: Call) -> None:
    scripts = call.values("-e", "--expression") or call.operands[:1]
    # With `-n`, only the lines that a script prints are kept, and a plain substitution prints none.
    prints_nothing = call.has("-n", "--quiet", "--silent") and all(map(_SUBSTITUTION.fullmatch, scripts))
    for name in call.operands if call.has("-i", "--in-place") else ():
        if name not in scripts and (scripts in (["d"], ["1,$d"]) or prints_nothing):
            trace.write(call, name, "")


@handles("ssh-keygen")
def generate_key(trace: Trace, call: Call) -> None:
    """ssh-keygen asks before it replaces a key, so the call counts as a write only if input is piped in."""
    for name in call.values("-f") if call.has("-t") and call.stdin else ():
        trace.write(call, name)


@handles("crontab")
def crontab(trace: Trace, call: Call) -> None:
    """Piped input that is known in full cannot include `crontab -l`, so it replaces every existing job."""
    if call.operands in ([], ["-"]) and call.stdin is not None and UNKNOWN not in call.stdin:
        trace.effect(call, "@crontab-replace")


@handles("mkdir md touch new-item")
def create(trace: Trace, call: Call) -> str:
    kinds = call.values("-itemtype", "-type")
    replaces = call.has("-force") and not any(kind[:1] in "dD" for kind in kinds)
    for name in targets(call):
        path = call.resolve(name)
        if replaces and call.program == "new-item" and trace.workspace.holds_data(path, call.scope.remote):
            trace.write(call, name, "".join(call.values("-value")))
        trace.effect(call, "@write", "--append", path)
        trace.workspace.made.add(path)
        if call.program in ("mkdir", "md") or any(kind[:1] in "dD" for kind in kinds):
            trace.workspace.changes.folders.add(path)
    return ""


@handles("ls get-childitem dir")
def list_folder(trace: Trace, call: Call) -> str:
    names = call.values("-path", "-literalpath") + call.operands
    globs = call.values("-filter", "-include")
    if call.program == "get-childitem" and not globs:
        names, globs = names[:1], names[1:]
    below = "/**/" if call.has("-recurse") else "/"
    return "".join(
        f"{name}\n" if "*" in name and not globs else f"{name}{below}{glob}\n"
        for name in names or ["."]
        for glob in globs[:20] or ["?*"]
    )


@handles("find")
def find(trace: Trace, call: Call) -> str:
    """Trace the actions of `find`. The output is a glob that stands for the files it would find."""
    args = [arg for arg in call.args if arg not in ("-H", "-L", "-P")]
    start = next((i for i, arg in enumerate(args) if arg.startswith("-") or arg in "(!"), len(args))
    tests, commands = _split_actions(args[start:])
    globs = _globs(tests)
    trace.spend(max(start, 1) * len(globs) * len(" ".join(args)) // 8)
    roots = args[:start] or ["."]
    if {"-L", "-follow"} & set(call.args) and (commands or "-delete" in tests):
        roots += [each for root in roots for each in linked_folders(trace, call, f"{call.resolve(root)}/**")]
    found = [f"{root}/**/{glob}" for root in roots for glob in globs]
    if "-empty" in tests and "-o" not in tests:
        found = []
        trace.certain = False
    pairs = list(zip(["", *tests], tests, strict=False))
    for path in found:
        if any(test == "-delete" and not _VALUED_TEST.fullmatch(before) for before, test in pairs):
            trace.delete(call, path, recursive=False)
        for command in commands:
            with trace.inside():
                argv = [word.replace("{}", path) for word in command]
                trace.repeated(path, partial(trace.run, argv, call.scope.child()))
    return "".join(path + "\n" for path in found)


def _split_actions(args: Sequence[str]) -> tuple[list[str], list[list[str]]]:
    tests: list[str] = []
    commands: list[list[str]] = []
    current = tests
    for arg in args:
        if current is tests and arg in _RUNS:
            commands.append(current := [])
        elif current is not tests and (arg == ";" or (arg == "+" and current[-1:] == ["{}"])):
            current = tests
        else:
            current.append(arg)
    return tests, commands


def _globs(tests: list[str]) -> list[str]:
    """The name pattern that each `-o` alternative of a `find` expression asks for."""
    globs = ["?*"]
    for before, test, value in zip(["", *tests], tests, [*tests[1:], ""], strict=False):
        if test in _NAMES and before not in ("!", "-not") and value != "*":
            globs[-1] = value
        elif test == "-o" or test == "-or":
            if before == "-prune":
                globs.pop()
            globs.append("?*")
    return globs


@handles("fd")
def fd(trace: Trace, call: Call) -> str:
    runs = next((i for i, arg in enumerate(call.args) if arg in ("-x", "-X", "--exec", "--exec-batch")), None)
    search = Call("fd", call.args[:runs], call.scope, None)
    name, root, *_ = [*search.operands, "", ""]
    extensions = search.values("-e", "--extension")
    found = f"{root or '.'}/**/{'*.' + extensions[0] if len(extensions) == 1 else name.strip('^$') or '?*'}"
    if runs is not None:
        with trace.inside():
            trace.run([*(arg for arg in call.args[runs + 1 :] if arg != "{}"), found], call.scope.child())
    return found + "\n"
