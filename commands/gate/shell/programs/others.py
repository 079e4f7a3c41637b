"""Programs with no handler of their own, whose arguments may still show what they run or print."""

import re

from commands.gate.shell.calls import Call
from commands.gate.shell.programs.scaffolds import check_scaffold
from commands.gate.shell.trace import ANY_PROGRAM, Trace, handles

# After `--` these programs take file names or text, not a command.
_TAKES_DATA = re.compile(
    "wakeledger|man|wc|stat|file|diff|less|chmod|chown|shred|ag|ack|logger|cargo|go|dotnet|pytest|jest|vitest"
    r"|shellcheck|prettier|ruff|black|mypy|bat|vim?|nvim|nano|code|.*(lint|fmt|sum)"
    r"|bashate|check.*|.*(check|spell|dump|2unix|2dos)|xxd|cloc|tokei|semgrep"
)
# So does any program with one of these subcommands.
_WORKS_ON_FILES = {"check", "lint", "scan", "format", "fmt"}
_LAUNCHERS = {"mise", "rtx", "fnm", "opam", "guix", "stack", "cabal"}
_RUNS = {"run", "exec", "x", "shell", "with"}
_OUTPUT_OPTIONS = ("-o", "--out", "--output", "--out-dir", "--outdir", "--output-dir", "--db", "--database")


@handles(ANY_PROGRAM)
def any_program(trace: Trace, call: Call) -> None:
    if "--" in call.args and not _takes_data(call):
        _after_dashes(trace, call)
    check_scaffold(trace, call)
    if not call.scope.remote:
        trace.workspace.outputs.update(map(call.resolve, call.values(*_OUTPUT_OPTIONS)))


def _takes_data(call: Call) -> bool:
    before = call.args[: call.args.index("--")]
    is_told = not _WORKS_ON_FILES.isdisjoint(before[:1]) or "--files" in before[-1:]
    return bool(_TAKES_DATA.fullmatch(call.program)) or is_told


def _after_dashes(trace: Trace, call: Call) -> None:
    """Trace what follows `--` as a command, since programs that the rules don't know often run it."""
    at = call.args.index("--")
    argv, is_told_to_run = call.args[at + 1 :], not _RUNS.isdisjoint(call.args[:at])
    # A script that is to be run is written `./a.sh`. A bare `scripts/a.sh` is most likely a file to work on.
    if argv and (is_told_to_run or not re.match(r"\w[^/]*/", argv[0])):
        with trace.inside():
            is_known = is_told_to_run and call.program in _LAUNCHERS
            trace.run(argv, call.scope.child(guessed=call.scope.guessed or not is_known), call.stdin)


@handles("@setup")
def setup(trace: Trace, call: Call) -> str:
    """Stands for the code that a program prints to set a shell up. Running it does nothing of note."""
    return "@setup\n"


@handles("java")
def java(trace: Trace, call: Call) -> None:
    """A jar is a program in its own right, with its own subcommands."""
    if "-jar" in call.args[:-1]:
        jar, *args = call.args[call.args.index("-jar") + 1 :]
        trace.effect(call, re.split(r"[/\\]", jar)[-1].lower().removesuffix(".jar") or jar, *args)


@handles("history")
def history(trace: Trace, call: Call) -> str:
    """The earlier commands are not known. If they are run, so is this stand-in, which a rule stops."""
    return "@history\n"
