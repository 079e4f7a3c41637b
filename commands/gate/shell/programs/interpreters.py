"""Shells and interpreters: finding the text that they are given, inline, in a file or on their input."""

import base64
import re
from collections.abc import Sequence
from itertools import pairwise

from commands.gate.shell.calls import DOWNLOAD, ENTRY_POINTS, Call, Scope, Shell, program_name
from commands.gate.shell.places import UNKNOWN
from commands.gate.shell.programs.code import run_code
from commands.gate.shell.programs.databases import run_sql
from commands.gate.shell.programs.scaffolds import check_scaffold
from commands.gate.shell.trace import ANY_SCRIPT, HANDLERS, Trace, handles

_SHEBANG = re.compile(r"#!\s*(?:\S*/env\s+(?:-\S+\s+)*)?(\S+)")
# Downloaded text counts as code only at the start of a statement. Elsewhere it is just an argument.
_DOWNLOADED_CODE = re.compile(rf"(?:^|[;\n])[ \t]*+{DOWNLOAD}")
_BY_EXTENSION = {
    extension: program
    for program, extensions in {
        "python": "py",
        "node": "js mjs cjs ts mts",
        "ruby": "rb",
        "perl": "pl",
        "php": "php",
        "pwsh": "ps1",
        "cmd": "bat cmd",
    }.items()
    for extension in extensions.split()
}
_SHELLS: dict[str, Shell] = {"sh": "bash", "pwsh": "pwsh", "cmd": "cmd"}
_INLINE = {
    "python": ("-c",),
    "node": ("-e", "-p", "--eval", "--print"),
    "ruby": ("-e",),
    "perl": ("-e", "-E"),
    "php": ("-r",),
    "lua": ("-e",),
}


def interpret(trace: Trace, call: Call, language: str, text: str, scope: Scope, stdin: str | None) -> str:
    text = trace.opened(text)
    if _DOWNLOADED_CODE.search(text):
        trace.effect(call, "@run-download")
        return UNKNOWN
    if language in _SHELLS:
        scope.shell = _SHELLS[language]
        return trace.script(text, scope, stdin)
    with trace.inside():
        run_code(trace, language, text, scope)
    return UNKNOWN


def run_file(trace: Trace, call: Call, language: str, argv: Sequence[str], scope: Scope | None = None) -> str:
    """Trace the file named by `argv[0]`, or the call's standard input if `argv` is empty."""
    name = argv[0] if argv else "-"
    if name.startswith(("https://", "http://")):
        return interpret(trace, call, language, DOWNLOAD, call.scope, None)
    text, path = trace.read(call, name), call.resolve(name)
    is_file = name != "-" and not path.startswith("/dev/")
    scope = scope or call.scope.child(arguments=argv[1:])
    outer = scope.script
    with trace.inside(path if is_file else None) as fresh:
        scope.script = path if is_file else outer
        output = (
            interpret(trace, call, language, text, scope, call.stdin if is_file else None) if fresh else ""
        )
    scope.script = outer
    return output


@handles(ANY_SCRIPT)
def run_by_path(trace: Trace, call: Call) -> str | None:
    shebang = _SHEBANG.match(trace.read(call, call.args[0]))
    extension = call.args[0].rpartition(".")[2].lower()
    language = program_name(shebang[1]) if shebang else _BY_EXTENSION.get(extension, "sh")
    language = {"bun": "node", "deno": "node", "uv": "python"}.get(language, language)
    return run_file(trace, call, language, call.args) if language in (*_SHELLS, *_INLINE) else None


@handles("source .")
def source(trace: Trace, call: Call) -> str:
    language = "pwsh" if call.scope.shell == "pwsh" else "sh"
    return run_file(trace, call, language, call.args, call.scope) if call.args else ""


@handles("eval invoke-expression")
def evaluate(trace: Trace, call: Call) -> str:
    if call.program == "eval":
        return interpret(trace, call, "sh", " ".join(call.args), call.scope, call.stdin)
    text = " ".join(call.values("-command") + call.operands) or trace.read(call, "-")
    if UNKNOWN in text:
        trace.effect(call, "@run-unknown")
    return interpret(trace, call, "pwsh", text, call.scope, None)


@handles("sh")
def sh(trace: Trace, call: Call) -> str:
    own, rest = call.before(), call.rest()
    if own.has("-n", "--version", "--help"):
        return ""
    if rest[:1] in (["+e"], ["+x"], ["pipefail"]):
        return trace.run(["sh", *rest[1:]], call.scope, call.stdin)
    if own.has("-c") and rest:
        return interpret(trace, call, "sh", rest[0], call.scope.child(arguments=rest[2:]), call.stdin)
    return run_file(trace, call, "sh", ["-", *rest] if own.has("-s") else rest)


@handles("pwsh")
def powershell(trace: Trace, call: Call) -> str:
    scope = call.scope.child()
    for index, argument in enumerate(call.args):
        option, rest = "-" + argument[1:].lower(), call.args[index + 1 :]
        if len(argument) < 2 or argument[0] not in "-/" or not rest:
            continue
        if "-command".startswith(option) and rest != ["-"]:
            return interpret(trace, call, "pwsh", " ".join(rest), scope, call.stdin)
        if "-file".startswith(option):
            return run_file(trace, call, "pwsh", rest)
        if "-encodedcommand".startswith(option) or option == "-ec":
            trace.effect(call, "@run-encoded")
            try:
                return interpret(
                    trace, call, "pwsh", base64.b64decode(rest[0]).decode("utf-16-le"), scope, None
                )
            except ValueError:
                return UNKNOWN
    if call.operands in ([], ["-"]):
        return run_file(trace, call, "pwsh", [])
    return interpret(trace, call, "pwsh", " ".join(call.rest()), scope, call.stdin)


@handles("cmd")
def cmd(trace: Trace, call: Call) -> str:
    for index, argument in enumerate(call.args):
        if argument.lower().lstrip("/") in ("c", "k"):
            words = call.args[index + 1 :]
            line = " ".join([*words[:1], *(f'"{word}"' if " " in word else word for word in words[1:])])
            return interpret(trace, call, "cmd", line, call.scope.child(), call.stdin)
    return run_file(trace, call, "cmd", [])


@handles(" ".join(_INLINE))
def interpreter(trace: Trace, call: Call) -> str:
    if call.program == "python" and (modules := call.before().values("-m")):
        at = next(index for index, argument in enumerate(call.args) if argument.endswith(modules[0]))
        return _run_module(trace, call, [modules[0], *call.args[at + 1 :]])
    if call.program == "node" and "-pe" in call.args:
        call = Call("node", ["-p" if arg == "-pe" else arg for arg in call.args], call.scope, call.stdin)
    if call.program == "node" and any(pair == ("-p", "-e") for pair in pairwise(call.args)):
        call = Call("node", [arg for arg in call.args if arg != "-p"], call.scope, call.stdin)
    own = call.before()
    if own.has("--check", "--version") or (call.program in ("node", "ruby") and own.has("-c")):
        return ""
    if call.program == "node" and own.has("--run"):
        return trace.run(["npm", "run", *call.rest()], call.scope)
    if inline := own.values(*_INLINE[call.program]):
        return interpret(trace, call, call.program, "\n".join(inline), call.scope.child(), None)
    if call.operands and call.operands[0].removesuffix("/__main__.py").endswith("commands/cli"):
        return trace.run(["wakeledger", *call.rest(1)], call.scope)
    if call.operands and call.operands[0] in ENTRY_POINTS:
        trace.run([program_name(call.operands[0]), *call.rest(1)], call.scope, call.stdin)
    argv = call.rest()
    if call.program == "node" and argv and "." not in argv[0][1:] and trace.read(call, argv[0]) == UNKNOWN:
        argv = [argv[0] + ".js", *argv[1:]]
    return run_file(trace, call, call.program, argv)


@handles("manage.py rails artisan")
def framework_console(trace: Trace, call: Call) -> None:
    check_scaffold(trace, call)
    language = {"manage.py": "python", "rails": "ruby", "artisan": "php"}[call.program]
    if call.operands[:1] in (["dbshell"], ["dbconsole"], ["db"]):
        run_sql(trace, call, "\n".join(call.values("-c")) or trace.read(call, "-"))
    elif call.operands[:1] in (["shell"], ["console"], ["runner"], ["tinker"]):
        inline = call.values("-c", "--command", "--execute") or call.operands[1:]
        interpret(trace, call, language, "\n".join(inline) or trace.read(call, "-"), call.scope.child(), None)


def _run_module(trace: Trace, call: Call, argv: Sequence[str]) -> str:
    if argv[0] not in HANDLERS:
        trace.local.add(argv[0])
        run_file(trace, call, "python", [argv[0].replace(".", "/") + ".py"])
    with trace.inside():
        return trace.run(argv, call.scope.child(), call.stdin)
