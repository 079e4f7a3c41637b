"""Shell expansion: turning the words of a command into the arguments that its program would get."""

import math
import re
from fnmatch import fnmatchcase
from itertools import product
from typing import TYPE_CHECKING

from commands.gate.shell.calls import ITEM, Scope
from commands.gate.shell.places import UNKNOWN
from commands.gate.shell.syntax.tree import Choice, Substitution, Variable, Word

if TYPE_CHECKING:
    from commands.gate.shell.trace import Trace

_SEPARATORS = {"bash": re.compile(r"[ \t\n]+|^\Z"), "pwsh": re.compile(r"\n+|^\Z"), "cmd": re.compile(r"\n+")}
_LONGEST_TRIMMED = 300


class Expander:
    def __init__(self, trace: "Trace", scope: Scope, stdin: str | None) -> None:
        self.trace = trace
        self.scope = scope
        self.stdin = stdin

    def fields(self, words: list[Word]) -> list[str]:
        """The arguments that the words become, after expansion and splitting."""
        fields = []
        for word in words:
            if len(word) == 1 and isinstance(word[0], str):
                fields.append(word[0])
                continue
            choices = [self._choices(part) for part in word]
            self.trace.spend(math.prod(map(len, choices)) * sum(len(max(c, key=len)) + 1 for c in choices))
            for text in map("".join, product(*choices)):
                fields += filter(None, text.split(ITEM)) if ITEM in text else [text]
        return fields

    def text(self, word: Word) -> str:
        """The word expanded but not split, as in an assignment or a heredoc."""
        return "".join([self._value(part) for part in word])

    def _choices(self, part: str | Variable | Substitution | Choice) -> list[str]:
        if isinstance(part, Choice):
            return part.options
        value = self._value(part)
        if isinstance(part, str) or part.quoted:
            return [value]
        return [_SEPARATORS[self.scope.shell].sub(ITEM, value)]

    def _value(self, part: str | Variable | Substitution | Choice) -> str:
        match part:
            case str():
                return part
            case Choice(options):
                return "{" + ",".join(options) + "}"
            case Variable():
                value = self._variable(part)
            case Substitution(body, _, as_file):
                scope = self.scope.child() if self.scope.shell == "bash" else self.scope
                changes = self.trace.workspace.changes
                saves = list(changes.saves)
                value = self.trace.block(body, scope, self.stdin).rstrip("\n")
                # The command goes on even if a copy in here has failed.
                changes.saves = [save for save in saves if save in changes.saves]
                if as_file:
                    return self.trace.workspace.pipe(value)
        self.trace.spend(len(value))
        return value

    def _variable(self, variable: Variable) -> str:
        value, operand = self._lookup(variable.name), self.text(variable.operand)
        match variable.operator.lstrip(":"):
            case "-" | "=" if value in ("", UNKNOWN, ITEM):
                # The real environment may set the variable, but the default is what the author expects.
                self.trace.certain = self.trace.workspace.changes.paths_are_sure = False
                if variable.operator.endswith("="):
                    self.scope.variables[variable.name] = operand
                return operand
            case "+":
                self.trace.certain = self.trace.workspace.changes.paths_are_sure = False
                return operand if value else ""
            case "%" | "%%" | "#" | "##":
                self.trace.spend(min(len(value), _LONGEST_TRIMMED) ** 2 // 8)
                return _trimmed(value, variable.operator, operand)
        return value

    def _lookup(self, name: str) -> str:
        arguments = self.scope.arguments
        if name == "PWD":
            return self.scope.cwd
        if name == "ENV:HOME" and name not in self.scope.variables:
            name = "HOME"
        if name in ("0", "BASH_SOURCE", "PSSCRIPTROOT") and self.scope.script:
            return self.scope.script.rpartition("/")[0] if name == "PSSCRIPTROOT" else self.scope.script
        if arguments is not None and name in ("@", "*", "ARGS"):
            return ITEM.join(arguments) or ITEM
        if arguments is not None and len(name) == 1 and name in "123456789":
            return "".join(arguments[int(name) - 1 : int(name)])
        return self.scope.variables.get(name, UNKNOWN)


def _trimmed(value: str, operator: str, glob: str) -> str:
    """The value with a prefix or suffix removed, as by `${value#glob}`, `##`, `%` and `%%`."""
    if len(value) + len(glob) > _LONGEST_TRIMMED or UNKNOWN in glob:
        return UNKNOWN
    lengths = range(len(value) + 1)
    for length in lengths if len(operator) == 1 else reversed(lengths):
        at = length if operator[0] == "#" else len(value) - length
        cut, kept = (value[:at], value[at:]) if operator[0] == "#" else (value[at:], value[:at])
        if fnmatchcase(cut, glob):
            return kept
    return value
