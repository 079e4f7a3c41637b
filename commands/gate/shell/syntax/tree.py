"""The tree keeps which commands run, and with what. Conditions are left out: any branch may run."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal, Self

from msgspec import Struct

MAX_DEPTH = 64


class TooLarge(Exception):
    """Going on would take more time or depth than an inspection may."""


class Variable(Struct):
    """`$name` or `${name<operator><operand>}`. With no name, a value that cannot be known."""

    name: str
    quoted: bool = True
    operator: str = ""
    operand: "Word" = []


class Substitution(Struct):
    """What some commands print, or with `as_file` the name of a file that holds it."""

    body: "Block"
    quoted: bool = True
    as_file: bool = False


class Choice(Struct):
    """`{a,b}`"""

    options: list[str]


Word = list[str | Variable | Substitution | Choice]


class Redirect(Struct):
    """`<<` gives text as input; the others name a file. `printed` is false for the error stream."""

    operator: Literal["<", "<<", ">", ">>"]
    target: Word
    printed: bool = True


class Assignment(Struct):
    name: str
    values: list[Word]


class Command(Struct):
    words: list[Word]
    assignments: list[Assignment] = []
    redirects: list[Redirect] = []


class Pipeline(Struct):
    stages: "Block"


class Group(Struct):
    body: "Block"
    kind: Literal["plain", "subshell", "while"] = "plain"
    redirects: list[Redirect] = []


class Loop(Struct):
    name: str
    values: list[Word]
    body: "Block"


class Case(Struct):
    subject: Word
    arms: list[tuple[list[Word], "Block"]]


class Function(Struct):
    name: str
    body: "Block"


Node = Command | Pipeline | Group | Loop | Case | Function
Block = list[Node]


class Parser:
    """A cursor over text. A syntax error is noted and passed over, so that no command hides behind one."""

    def __init__(self, text: str, depth: int) -> None:
        self.text = text
        self.at = 0
        self.depth = depth
        self.errors: list[int] = []

    def script(self) -> Block:
        body = self.statements()
        while not self.finished:
            self.stumble()
            body += self.statements()
        return body

    def enclosed(self, closer: str) -> Block:
        with self.nested():
            body = self.statements()
        self.expect(closer)
        return body

    def statements(self) -> Block:
        """Up to the end of the text, or to whatever closes the block."""
        raise NotImplementedError

    @property
    def finished(self) -> bool:
        return self.at >= len(self.text)

    def take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if found := pattern.match(self.text, self.at):
            self.at = found.end()
        return found

    def skip(self, literal: str) -> bool:
        if found := self.text.startswith(literal, self.at):
            self.at += len(literal)
        return found

    def expect(self, literal: str) -> None:
        if not self.skip(literal):
            self.errors.append(self.at)

    def stumble(self) -> None:
        self.errors.append(self.at)
        self.at += 1

    def within(self, text: str) -> Self:
        """A parser for text that was cut out of this one's."""
        inner = type(self)(text, self.depth)
        inner.errors = self.errors
        return inner

    @contextmanager
    def nested(self) -> Iterator[None]:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise TooLarge
        yield
        self.depth -= 1
