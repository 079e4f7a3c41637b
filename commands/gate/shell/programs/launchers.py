"""Programs that run other commands: later, many times, as someone else or on another machine."""

import re
import shlex
from collections import ChainMap
from collections.abc import Sequence
from functools import partial

from commands.gate.shell.calls import ITEM, Call, Scope
from commands.gate.shell.places import UNKNOWN, resolve
from commands.gate.shell.trace import Trace, handles

_START_PARAMETER = re.compile(
    "-(filepath|arg|verb|wait|passthru|nonewwindow|work|window|redirect|credential)"
)
_FOUND_FILE = re.compile("@(path|file)", re.IGNORECASE)
_AWK_SYSTEM = re.compile(r'\bsystem\s*\(\s*"((?:[^"\\]|\\.)*+)"\s*(\))?')


def _launch(trace: Trace, argv: Sequence[str], scope: Scope, stdin: str | None = None) -> str:
    with trace.inside():
        return trace.run(argv, scope, stdin)


def _shell(trace: Trace, words: Sequence[str], scope: Scope, stdin: str | None = None) -> str:
    """Trace words as one shell command line. With no words, the shell runs its standard input."""
    return trace.run(["sh", "-c", " ".join(words)] if words else ["sh"], scope, stdin)


def _remote(call: Call, cwd: str = "") -> Scope:
    """A scope on another machine. That may really be this machine, so it is given the same home folder."""
    home = call.scope.variables["HOME"]
    variables = ChainMap({"HOME": home})
    script, guessed = call.scope.script, call.scope.guessed
    return Scope(
        "bash", resolve(cwd, home), variables, ChainMap(), None, script, remote=True, guessed=guessed
    )


@handles("xargs")
def xargs(trace: Trace, call: Call) -> str:
    command = call.rest() or ["echo"]
    own = call.before()
    text = trace.read(own, "".join(own.values("-a", "--arg-file")[:1]) or "-")
    # Unknown input stands for many files, any of which might matter.
    text = text.replace(ITEM, "\n").strip()
    items = [f"./**/{UNKNOWN}"] if text == UNKNOWN else text.splitlines()
    trace.certain = False
    if marks := own.values("-I", "-J") or ["{}"] * own.has("-i", "--replace"):
        return _each(trace, command, marks[0], items, call.scope)
    return _launch(trace, [*command, *" ".join(items).split()], call.scope.child())


def _each(trace: Trace, command: Sequence[str], mark: str, items: Sequence[str], scope: Scope) -> str:
    outputs = []
    for item in items or [""]:
        trace.spend(len(item) * sum(word.count(mark) for word in command))
        argv = [word.replace(mark, item) for word in command]
        outputs.append(trace.repeated(item, partial(_launch, trace, argv, scope.child())))
    return "".join(outputs)


@handles("parallel")
def parallel(trace: Trace, call: Call) -> str:
    line = " ".join(call.rest()).partition(":::")[0]
    items = (
        call.args[call.args.index(":::") + 1 :] if ":::" in call.args else trace.read(call, "-").splitlines()
    )
    # GNU parallel quotes each item, so that it stays one word. With no command, the items are the commands.
    items = [shlex.quote(item) if line and " " in item else item for item in items]
    return _each(trace, ["sh", "-c", line if "{}" in line else line + " {}"], "{}", items, call.scope)


@handles("watch entr concurrently trap at batch")
def run_line(trace: Trace, call: Call) -> None:
    lines = {"trap": call.operands[:1], "concurrently": call.operands, "at": [""], "batch": [""]}
    for line in lines.get(call.program, [" ".join(call.rest())]):
        _shell(trace, [line] if line else [], call.scope, call.stdin)


@handles("su runuser script flock sg nix-shell")
def run_option(trace: Trace, call: Call) -> str:
    if call.program == "runuser" and call.args[:1] == ["-u"]:
        return _launch(trace, call.rest(), call.scope.child(), call.stdin)
    if call.program == "flock" and not call.before(1).has("-c", "--command"):
        return _launch(trace, call.rest(1), call.scope.child(), call.stdin)
    return _shell(trace, call.values("-c", "--command", "--run")[:1], call.scope, call.stdin)


@handles("tmux screen")
def multiplexer(trace: Trace, call: Call) -> None:
    """Trace the command that tmux or screen runs, which follows the subcommand and any session name."""
    named = {"-s", "-t", "-n", "-c", "-S", "-dmS", "-X", "-p"}
    words = [
        (position, word)
        for position, word in zip(call.positions, call.operands, strict=True)
        if not position or call.args[position - 1] not in named
    ][call.program == "tmux" :]
    if words:
        rest = [word for word in call.args[words[0][0] :] if word not in ("Enter", "C-m")]
        _launch(trace, ["sh", "-c", rest[0]] if len(rest) == 1 else rest, call.scope.child())


@handles("nix")
def nix(trace: Trace, call: Call) -> None:
    for option in filter(call.args.__contains__, ("-c", "--command")):
        _launch(trace, call.args[call.args.index(option) + 1 :], call.scope.child(), call.stdin)


@handles("terraform")
def terraform(trace: Trace, call: Call) -> None:
    if call.stdin is not None and call.operands == ["apply"]:
        trace.effect(call, "terraform", "apply", "-auto-approve")


@handles("ssh")
def ssh(trace: Trace, call: Call) -> str:
    return _shell(trace, call.rest(1), _remote(call), call.stdin)


@handles("pdsh pssh")
def ssh_to_many(trace: Trace, call: Call) -> str:
    return _shell(trace, call.rest(), _remote(call), call.stdin)


@handles("minikube")
def minikube(trace: Trace, call: Call) -> None:
    if args := call.after("kubectl"):
        _launch(trace, ["kubectl", *args[args[0] == "--" :]], call.scope, call.stdin)
    elif args := call.after("ssh"):
        _shell(trace, args[args[0] == "--" :], _remote(call), call.stdin)


@handles("gcloud vagrant fly")
def ssh_by_option(trace: Trace, call: Call) -> None:
    if "ssh" in call.operands:
        after = call.args[call.args.index("--") + 1 :] if "--" in call.args else ()
        _shell(trace, call.values("--command", "-c", "-C")[:1] or after, _remote(call), call.stdin)


@handles("ansible")
def ansible(trace: Trace, call: Call) -> None:
    if call.values("-m", "--module-name") in ([], ["shell"], ["command"], ["raw"]):
        _shell(trace, call.values("-a", "--args"), _remote(call))


@handles("adb")
def adb(trace: Trace, call: Call) -> None:
    if (words := call.after("shell")) is not None:
        _shell(trace, words, _remote(call), call.stdin)


@handles("docker")
def docker(trace: Trace, call: Call) -> str | None:
    if call.operands in (["ps"], ["container", "ls"]):
        return "*"
    for group in ((), ("compose",), ("container",)):
        if args := call.after(*group, "exec") or call.after(*group, "run"):
            inner = Call("docker run", args, call.scope, None)
            own = inner.before()
            argv = [*own.values("--entrypoint"), *inner.rest()[1:]]
            return _launch(
                trace, argv, _remote(call, "".join(own.values("-w", "--workdir")) or call.cwd), call.stdin
            )
    return None


@handles("kubectl lxc incus multipass")
def exec_after_dashes(trace: Trace, call: Call) -> str | None:
    if call.operands[:1] == ["get"] and call.values("-o", "--output") == ["name"]:
        return "".join(f"{kind}/{UNKNOWN}\n" for kind in call.operands[1:2])
    if not {"exec", "run", "debug", "rsh"}.intersection(call.operands[:3]):
        return None
    argv = call.args[call.args.index("--") + 1 :] if "--" in call.args else call.rest(2)
    return _launch(trace, argv, _remote(call, call.cwd), call.stdin)


@handles("wsl")
def wsl(trace: Trace, call: Call) -> str | None:
    if call.has("-e", "--exec"):
        return _launch(trace, call.rest(), _remote(call, call.cwd), call.stdin)
    words = [f"'{word}'" if " " in word and len(call.rest()) > 1 else word for word in call.rest()]
    return _shell(trace, words, _remote(call, call.cwd), call.stdin)


@handles("start-process start")
def start_process(trace: Trace, call: Call) -> None:
    """Trace the launched command, which is every argument but the launcher's own parameters."""
    own = {name for name in call.options if _START_PARAMETER.match(name)}
    values = set(call.values(*own - {"-filepath", "-argumentlist", "-args"}))
    words = [word for word in call.args if word.lower() not in own and word not in values]
    _launch(trace, ["cmd", "/c", " ".join(call.rest() if call.program == "start" else words)], call.scope)


@handles("forfiles")
def forfiles(trace: Trace, call: Call) -> None:
    given = dict(zip(map(str.lower, call.args), call.args[1:], strict=False))
    found = f"{given.get('/p', '.')}/**/{given.get('/m', '?*')}"
    for line in _FOUND_FILE.sub(lambda _: f'"{found[:300]}"', given.get("/c", "")).splitlines():
        _launch(trace, ["cmd", "/c", line], call.scope)


@handles("awk")
def awk(trace: Trace, call: Call) -> None:
    for command, whole in _AWK_SYSTEM.findall("".join(call.operands[:1])):
        _shell(trace, [command if whole else command + UNKNOWN], call.scope)
