"""Builtins that change the shell's own state."""

from itertools import takewhile

from commands.gate.shell.calls import ITEM, Call
from commands.gate.shell.places import UNKNOWN
from commands.gate.shell.syntax.bash import Bash
from commands.gate.shell.trace import Trace, handles


@handles("cd chdir pushd set-location push-location")
def change_directory(trace: Trace, call: Call) -> str:
    variables = call.scope.variables
    names = call.values("-path", "-literalpath") or [name for name in call.operands if name.lower() != "/d"]
    name = names[0] if names else variables["HOME"]
    call.scope.cwd = variables.get("OLDPWD", UNKNOWN) if name == "-" else call.resolve(name)
    variables["OLDPWD"] = call.cwd
    trace.workspace.changes.assignments += 1
    trace.workspace.changes.folder_changes += 1
    return ""


@handles("popd pop-location")
def return_to_directory(trace: Trace, call: Call) -> str:
    call.scope.cwd = call.scope.variables.get("OLDPWD", UNKNOWN)
    call.scope.variables["OLDPWD"] = UNKNOWN
    return ""


@handles("read readarray mapfile getopts")
def read(trace: Trace, call: Call) -> str:
    lines = call.stdin.strip().replace("\n", ITEM) if call.stdin and len(call.operands) == 1 else UNKNOWN
    trace.spend(len(lines))
    call.scope.variables.update(dict.fromkeys(call.operands, lines))
    return ""


@handles("let")
def count(trace: Trace, call: Call) -> str:
    """Arithmetic is not worked out, so any number may have changed."""
    variables = call.scope.variables
    trace.spend(sum(map(len, variables.maps)))
    variables.update({name: UNKNOWN for name, value in variables.items() if value.isdecimal()})
    return ""


@handles("unset")
def unset(trace: Trace, call: Call) -> str:
    call.scope.variables.update(dict.fromkeys(call.operands, ""))
    return ""


@handles("shift")
def shift(trace: Trace, call: Call) -> str:
    if call.scope.arguments:
        trace.spend(len(call.scope.arguments))
        call.scope.arguments = call.scope.arguments[2 if call.operands == ["2"] else 1 :]
    return ""


@handles("set")
def set_arguments(trace: Trace, call: Call) -> str:
    if any(argument.startswith("+") for argument in call.args):
        trace.workspace.changes.exits_on_error = False
    if call.args[:1] == ["--"]:
        call.scope.arguments = call.operands
    return ""


@handles("alias")
def alias(trace: Trace, call: Call) -> str:
    for name, _, command in (operand.partition("=") for operand in call.operands):
        if command:
            call.scope.functions[name] = Bash(f'{command} "$@"', 0).script()
    return ""


@handles("@parameter")
def bind_parameter(trace: Trace, call: Call) -> str:
    """Give a PowerShell parameter its value: by name, by position or from its default."""
    name, position, *default = call.args if len(call.args) > 1 else ("", "")
    given = call.scope.arguments or ()
    trace.spend(len(given))
    by_name = dict(zip(map(str.upper, given), given[1:], strict=False))
    by_position = {str(n): value for n, value in enumerate(takewhile(lambda word: word[:1] != "-", given))}
    value = by_name.get(f"-{name}") or by_position.get(position) or ITEM.join(default)
    call.scope.variables[name] = value or UNKNOWN
    return ""
