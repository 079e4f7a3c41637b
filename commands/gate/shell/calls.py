"""One program about to be run, with its arguments sorted into options and operands."""

import re
import tomllib
from collections import ChainMap
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from commands.gate.shell.places import UNKNOWN, resolve
from commands.gate.shell.syntax.tree import Block

Shell = Literal["bash", "pwsh", "cmd"]
# Tells whether a call would lose nothing. Finding out may take a look at the disk.
Excuse = Callable[[], bool]

# Stands for unknown text that came from the network.
DOWNLOAD = UNKNOWN + "\ufdd1"
# Separates the items when one string holds a list, such as an array variable.
ITEM = "\ufdd2"

_PROGRAMS = tomllib.loads(Path(__file__).with_name("programs.toml").read_text(encoding="utf-8"))


def _aliases(table: str) -> dict[str, str]:
    return {alias: name for name, aliases in _PROGRAMS[table].items() for alias in aliases.split()}


_ALIASES, _POWERSHELL_ALIASES = _aliases("aliases"), _aliases("powershell-aliases")
VALUES = {program: frozenset(options.split()) for program, options in _PROGRAMS["values"].items()}
_ABBREVIATED = {program: options.split() for program, options in _PROGRAMS["abbreviated"].items()}
WRAPPERS = {name.strip(): int(n) for n, names in _PROGRAMS["wrappers"].items() for name in names.split(",")}

# A framework's entry point is checked like a program, by its subcommands.
ENTRY_POINTS = ("manage.py", "./manage.py", "setup.py", "artisan", "bin/console")

_SUFFIX = re.compile(
    r"\.(exe|com|cmd)$|(?<=^python)[\d.]+$|(?<=^pip)[\d.]+$|(?<=^mkfs)\..*|(?<=^newfs)_.*|(?<=.)@.*"
)
_CMDLET = re.compile(
    r"(add|clear|compress|copy|disable|expand|export|foreach|format|get|initialize|invoke|join|move|new|out"
    r"|push|remove|reset|resolve|select|set|split|start|stop|tee|unregister|where|write)-\w+$"
)
_SWITCHES, _PARAMETERS = (_PROGRAMS["cmdlets"][kind].split() for kind in ("switches", "parameters"))
# The options of these programs have one dash and a long name, so `-chdir` is not `-c -h -d -i -r`.
_UNCLUSTERED = {"terraform", "find", "java", "go", "sqlite3", "consul", "vault", "influx", "pwsh", "hdfs"}
_SLASH_OPTIONS = {"rd", "rmdir", "del", "erase", "copy", "move", "robocopy", "format", "start", "dir"}
_MARKS = re.compile("[\ufdd0-\ufdef](?:\ufdd4[0-9]+\ufdd4|\ufdd5[0-9]+\ufdd5|\ufdd1)?")
_SLASHED = re.compile(r"(/[A-Za-z?-]{1,12}(:[^/]*)?)+")


def program_name(path: str, shell: Shell = "bash") -> str:
    """The name by which the rules know a program.

    `/usr/bin/python3.12` is `python`; in PowerShell, `ri` is `remove-item`.
    """
    name = path.lower()
    if shell == "pwsh" and name in _POWERSHELL_ALIASES:
        return _POWERSHELL_ALIASES[name]
    name = _SUFFIX.sub("", name.replace("\\", "/").rpartition("/")[2])
    return _ALIASES.get(name, name)


class Scope(Struct):
    """The state of one shell process.

    `script` is the file that the process runs. `remote` is true on another machine or in a container.
    `guessed` is true if the words that are being traced may only be data.
    """

    shell: Shell
    cwd: str
    variables: ChainMap[str, str]
    functions: ChainMap[str, Block]
    arguments: Sequence[str] | None = None
    script: str = ""
    remote: bool = False
    guessed: bool = False

    def child(self, **changes: object) -> "Scope":
        return replace(
            self, variables=self.variables.new_child(), functions=self.functions.new_child(), **changes
        )


class Call:
    """A program and its arguments, or an effect such as `@delete`.

    An effect's `origin` is the program call that causes it. A program call is its own origin.
    """

    def __init__(
        self, program: str, args: Sequence[str], scope: Scope, stdin: str | None, origin: "Call | None" = None
    ) -> None:
        self.program = program
        self.args = args
        self.scope = scope
        self.cwd = scope.cwd
        self.script = scope.script
        self.stdin = stdin
        self.origin = origin or self
        self.excuse: Excuse | None = None
        self.argv: Sequence[str] = ()  # The words that ran the program, with wrappers such as `sudo`.
        self.launcher: Call | None = None  # The outermost call that led to this one, such as `make clean`.
        # The values given to each option. `-rf` is entered as `-rf`, `-r` and `-f`. Names longer than one
        # letter are in lower case.
        self.options: dict[str, list[str]] = {}
        self.operands: list[str] = []
        # For each operand: its index in `args`, and whether it might be the value of the option before it.
        self.positions: list[int] = []
        self.may_be_value: list[bool] = []
        self._sort_arguments()

    def __str__(self) -> str:
        return _MARKS.sub("…", " ".join([self.program, *self.args]))

    def resolve(self, path: str) -> str:
        # Bash has already expanded a leading tilde. PowerShell leaves that to the cmdlet.
        if self.scope.shell == "pwsh" and path[:2] in ("~", "~/", "~\\"):
            path = self.scope.variables["HOME"] + path[1:]
        return resolve(path, self.cwd)

    def has(self, *options: str) -> bool:
        return any(option in self.options for option in options)

    def values(self, *options: str) -> list[str]:
        return [value for option in options for value in self.options.get(option, ())]

    def rest(self, skipped: int = 0) -> Sequence[str]:
        """The arguments from the first operand on, as given, leaving out the first `skipped` operands."""
        return self.args[self.positions[skipped] :] if skipped < len(self.positions) else ()

    def before(self, skipped: int = 0) -> "Call":
        """The call without its `rest`, since the options in `rest` belong to the program that it launches."""
        own = self.args[: len(self.args) - len(self.rest(skipped))]
        return Call(self.program, own, self.scope, self.stdin)

    def after(self, *subcommands: str) -> Sequence[str] | None:
        """The arguments that follow these subcommands, if the call begins with them."""
        expected = list(subcommands)
        for operand, position, may_be_value in zip(
            self.operands, self.positions, self.may_be_value, strict=True
        ):
            if operand == expected[0]:
                del expected[0]
            elif not may_be_value:
                break
            if not expected:
                return self.args[position + 1 :]
        return None

    def _sort_arguments(self) -> None:
        slashes = self.program in _SLASH_OPTIONS and (self.scope.shell != "bash" or self.program != "rmdir")
        waiting, takes_value, ended = "", False, False
        for position, argument in enumerate(self.args):
            if takes_value:
                self.options[waiting].append(argument)
                waiting, takes_value = "", False
            elif argument == "--" and not ended:
                self.options[argument], waiting, ended = [], argument, True
            elif argument.startswith("-") and len(argument) > 1 and not ended:
                waiting, takes_value = self._add_option(argument)
            else:
                if argument.startswith("/") and _SLASHED.fullmatch(switches := argument.replace("//", "/")):
                    self.options |= {"/" + name.partition(":")[0]: [] for name in switches.lower().split("/")}
                    if slashes:
                        continue
                if waiting:
                    self.options[waiting].append(argument)
                self.operands.append(argument)
                self.positions.append(position)
                self.may_be_value.append(bool(waiting))
                waiting = ""

    def _add_option(self, argument: str) -> tuple[str, bool]:
        """Record an option. Returns the option that may own the next argument, and whether it surely does."""
        valued = VALUES.get(self.program, frozenset())
        is_cmdlet = _CMDLET.match(self.program)
        name, joined, value = argument.partition(":" if is_cmdlet else "=")
        if is_cmdlet:
            # PowerShell accepts any unambiguous prefix of a parameter. `-rf` is a habit from other shells.
            name = "-r" if name in ("-rf", "-fr") else name.lower()
            name = next((full for full in (*_SWITCHES, *_PARAMETERS) if full.startswith(name)), name)
            valued = frozenset() if name in _SWITCHES else frozenset({name})
        elif len(name) > 2:
            name = name.lower()
            name = next((full for full in _ABBREVIATED.get(self.program, ()) if full.startswith(name)), name)
            if name[1] != "-" and name not in valued and self.program not in _UNCLUSTERED:
                for index, letter in enumerate(argument[1:], 2):
                    values = self.options.setdefault("-" + letter, [])
                    if "-" + letter in valued:
                        values += [argument[index:]] if argument[index:] else []
                        return ("", False) if argument[index:] else ("-" + letter, True)
        self.options.setdefault(name, []).extend([value] if joined else [])
        return ("", False) if joined else (name, name in valued)
