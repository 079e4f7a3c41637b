"""The variables, targets and recipes of a Makefile. A justfile is similar enough to be read the same way."""

import re
from collections.abc import Callable
from itertools import takewhile

from msgspec import Struct

from commands.gate.shell.places import UNKNOWN

_VARIABLE = re.compile(r"(?:export\s+|override\s+)?([\w.-]++)\s*+(::?|[?+!])?=\s*+([^#]*)")
_RULE = re.compile(r"([^:#]++)::?([^;#]*+)(?:;(.*))?")
_INCLUDE = re.compile(r"-?include\s+(\S+)")
_REFERENCE = re.compile(r"\$[({]([^(){}]*+)[)}]|\{\{\s*+(\w++)\s*+\}\}|\$([@<^*])")
_DOLLAR = "\ufdd3"
_MAX_ROUNDS = 8


class Target(Struct):
    needs: list[str] = []
    lines: list[str] = []


class Makefile:
    def __init__(
        self, known: dict[str, str], overrides: dict[str, str], spend: Callable[[int], None]
    ) -> None:
        self.variables = {"MAKE": "make", "RM": "rm -f", **known}
        self.overrides = overrides
        self.spend = spend
        self.targets: dict[str, Target] = {}
        self.includes: list[str] = []

    @property
    def default(self) -> list[str]:
        named = self.variables.get(".DEFAULT_GOAL", "").split()
        return named or [name for name in self.targets if not name.startswith(".") and "%" not in name][:1]

    def recipe(self, name: str) -> list[str]:
        self.variables["@"] = name
        lines = [self.expand(line).lstrip("@+- \t") for line in self.targets[name].lines]
        return ["\n".join(lines)] if ".ONESHELL" in self.targets else lines

    def read(self, text: str) -> None:
        current: list[Target] = []
        lines = iter(re.sub(r"\\\r?\n", " ", text).splitlines())
        for line in lines:
            self.spend(len(current))
            if (
                line.startswith(("\t", "  "))
                and current
                and (line[0] == "\t" or not _VARIABLE.match(line.strip()))
            ):
                for target in current:
                    target.lines.append(line)
            elif found := _VARIABLE.match(line.strip()):
                self._assign(found[1], found[2], found[3].strip())
            elif line.startswith("define "):
                body = takewhile(lambda inner: inner.strip() != "endef", lines)
                self.variables[line.split(" ")[1]] = "\n".join(inner.lstrip("@+- \t") for inner in body)
            elif found := _INCLUDE.match(line):
                self.includes.append(self.expand(found[1]))
            elif found := _RULE.match(line):
                current = [self.targets.setdefault(name, Target()) for name in self.expand(found[1]).split()]
                needs = self.expand(found[2]).split()
                self.spend(len(current) * len(needs))
                for target in current:
                    target.needs += needs
                    target.lines += filter(None, [found[3]])

    def _assign(self, name: str, operator: str | None, value: str) -> None:
        if operator == "+":
            value = f"{self.variables.get(name, '')} {value}"
            self.spend(len(value) // 8)
        if operator != "?" or name not in self.variables:
            self.variables[name] = self.expand(value) if operator == ":" and f"({name})" in value else value

    def expand(self, text: str) -> str:
        """Expand the variable references in the text, from the innermost outwards."""
        for _ in range(_MAX_ROUNDS):
            text, count = _REFERENCE.subn(self._value, text.replace("$$", _DOLLAR))
            if not count:
                break
        return text.replace(_DOLLAR, "$")

    def _value(self, found: re.Match[str]) -> str:
        name = found[1] or found[2] or found[3] or ""
        function, _, argument = name.partition(" ")
        value = {"shell": f"`{argument}`", "wildcard": argument, "abspath": argument}.get(function)
        if function == "call":
            name, *given = argument.split(",")
            self.variables |= {str(number): text for number, text in enumerate(given, 1)}
        if value is None:
            value = self.overrides.get(name, self.variables.get(name, UNKNOWN))
        self.spend(len(value))
        return value
