"""Task runners: the scripts in package.json and similar files, and the recipes of a Makefile or justfile."""

import posixpath
import shlex
from collections.abc import Sequence

import msgspec

from commands.gate.shell.calls import Call, Scope
from commands.gate.shell.places import UNKNOWN, resolve
from commands.gate.shell.programs.interpreters import interpret, run_file
from commands.gate.shell.programs.scaffolds import check_scaffold
from commands.gate.shell.syntax.make import Makefile
from commands.gate.shell.trace import Trace, handles

_MAX_ANCESTORS = 8
_INSTALL = ("preinstall", "install", "postinstall", "prepare")
# npm's own verbs that run the scripts named after them.
_NPM_VERBS = ("test", "start", "stop", "restart", "version", "pack")
_MANIFESTS = {"composer": "composer.json", "deno": "deno.json"}
_RECIPE_FILES = {
    "make": ("GNUmakefile", "Makefile", "makefile"),
    "just": ("justfile", "Justfile", ".justfile"),
}


def _package_folder(trace: Trace, call: Call) -> str:
    """The folder of the package that a call selects.

    A workspace is selected by its path, or by its name, which is usually also the name of its folder.
    """
    for name in call.values("-w", "--workspace", "--filter", "-F")[:1]:
        for folder in (name, *(f"{parent}/{name.rpartition('/')[2]}" for parent in ("packages", "apps"))):
            if trace.read(call, f"{folder}/package.json") != UNKNOWN:
                return call.resolve(folder)
    return call.resolve("/".join(call.values("--prefix", "-C", "--dir", "--cwd")))


def _scripts(trace: Trace, call: Call, folder: str) -> tuple[str, dict[str, object]]:
    """The nearest manifest's path and its scripts."""
    for _ in range(_MAX_ANCESTORS):
        path = resolve(_MANIFESTS.get(call.program, "package.json"), folder)
        if (text := trace.read(call, path)) != UNKNOWN:
            try:
                manifest = msgspec.json.decode(text)
            except ValueError:
                trace.effect(call, "@unparsable")
                break
            scripts = manifest.get("scripts") or manifest.get("tasks") if isinstance(manifest, dict) else None
            return path, scripts if isinstance(scripts, dict) else {}
        folder += "/.."
    return "", {}


@handles("npm pnpm yarn bun deno composer")
def package_manager(trace: Trace, call: Call) -> None:
    if (
        inline := call.values("-e", "-p", "--eval", "--print")
        if call.program == "bun"
        else call.after("eval")
    ):
        interpret(trace, call, "node", inline[-1], call.scope.child(), None)
        return
    check_scaffold(trace, call)
    verb, *rest = call.rest() or ["install"]
    explicit = verb in ("run", "run-script", "task")
    if explicit:
        verb, *rest = call.rest(1) or [""]
    manifest, scripts = _scripts(trace, call, _package_folder(trace, call))
    arguments = shlex.join(word for word in rest if word != "--")
    verb = "test" if verb == "t" and not explicit else verb
    names = [f"pre{verb}", verb, f"post{verb}"]
    if not explicit and verb in ("install", "i", "ci"):
        names, verb = [*_INSTALL], ""
    elif not explicit and call.program == "npm" and verb not in _NPM_VERBS:
        return
    for name in filter(scripts.__contains__, names):
        script = scripts[name]
        line = "\n".join(map(str, script)) if isinstance(script, list) else str(script)
        scope = call.scope.child(shell="bash", cwd=posixpath.dirname(manifest), script=manifest, arguments=())
        with trace.inside((manifest, name)) as fresh:
            if fresh:
                trace.script(f"{line} {arguments}" if name == verb else line, scope)
    if verb and verb not in scripts:
        _run_unlisted(trace, call, [verb, *rest])


def _run_unlisted(trace: Trace, call: Call, argv: Sequence[str]) -> None:
    """Trace a name that is not a script in the manifest: it is a file, or an installed package's program."""
    if call.program in ("bun", "deno") and "." in argv[0]:
        run_file(trace, call, "node", argv)
    elif call.program in ("pnpm", "yarn", "bun"):
        trace.local.add(argv[0])
        with trace.inside():
            trace.run(argv, call.scope.child(), call.stdin)


@handles("npm-run-all run-s run-p turbo")
def run_all(trace: Trace, call: Call) -> None:
    for name in call.operands:
        trace.run(["npm", "run", name], call.scope)


@handles("make just")
def make(trace: Trace, call: Call) -> None:
    if call.has(
        "-n", "--just-print", "--dry-run", "-q", "--list", "--summary", "--show", "--help", "--version"
    ):
        return
    folder = call.resolve("/".join(call.values("-C", "--directory", "-d", "--working-directory")))
    for name in call.values("-f", "--file", "--makefile", "--justfile") or _RECIPE_FILES[call.program]:
        path = resolve(name, folder)
        if (text := trace.read(call, "-" if name == "-" else path)) != UNKNOWN:
            break
    scope = call.scope.child(shell="bash", cwd=folder, script=path, arguments=())
    given = dict(operand.split("=", 1) for operand in call.operands if "=" in operand)
    makefile = Makefile({"CURDIR": folder, "HOME": scope.variables["HOME"]}, given, trace.spend)
    makefile.read(text)
    for included in makefile.includes[:_MAX_ANCESTORS]:
        makefile.read(trace.read(call, resolve(included, folder)))
    goals = [goal for goal in call.operands if "=" not in goal and not goal.isdigit()]
    _build(trace, makefile, goals or makefile.default, scope, set())


def _build(trace: Trace, makefile: Makefile, targets: list[str], scope: Scope, done: set[str]) -> None:
    for name in targets:
        if name in makefile.targets and name not in done:
            done.add(name)
            with trace.inside((scope.script, name)) as fresh:
                if fresh:
                    _build(trace, makefile, makefile.targets[name].needs, scope, done)
                    for line in makefile.recipe(name):
                        trace.script(line, scope.child())
