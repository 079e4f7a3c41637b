"""The syntax tree that the shell parsers build, and their base class.

The tree records which commands run, and with what arguments. It does not record which branch a condition
selects, because any branch may run.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal, Self

from msgspec import Struct

MAX_DEPTH = 64


class TooLarge(Exception):
    """The command needs more work or deeper nesting than an inspection allows."""


class Variable(Struct):
    """A variable, `$name` or `${name<operator><operand>}`. An empty name stands for an unknown value."""

    name: str
    quoted: bool = True
    operator: str = ""
    operand: "Word" = []


class Substitution(Struct):
    """The output of some commands, `$(...)`. With `as_file`, the name of a file that holds it, `<(...)`."""

    body: "Block"
    quoted: bool = True
    as_file: bool = False


class Choice(Struct):
    """A brace expansion, such as `{a,b}`."""

    options: list[str]


Word = list[str | Variable | Substitution | Choice]


class Redirect(Struct):
    """A redirection. The target of `<<` is the input text itself; the other operators name a file.

    `is_stdout` is false when another stream, such as standard error, is redirected.
    """

    operator: Literal["<", "<<", ">", ">>"]
    target: Word
    is_stdout: bool = True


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


class Link(Struct):
    """Stands between two statements. After `&&` the second runs only if the first succeeded.

    `||` stands for every other operator that ties them together, such as `&` and `!`.
    """

    operator: Literal["&&", "||"]


Node = Link | Command | Pipeline | Group | Loop | Case | Function
Block = list[Node]


class Parser:
    """A cursor over text. A syntax error is recorded and skipped, so that the commands after it are found."""

    def __init__(self, text: str, depth: int) -> None:
        self.text = text
        self.at = 0
        self.depth = depth
        self.errors: list[int] = []

    def script(self) -> Block:
        body = self.statements()
        while not self.finished:
            self.skip_error()
            body += self.statements()
        return body

    def enclosed(self, closer: str) -> Block:
        with self.nested():
            body = self.statements()
        self.expect(closer)
        return body

    def statements(self) -> Block:
        """Parse statements up to the end of the text, or up to whatever closes the current block."""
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

    def skip_error(self) -> None:
        self.errors.append(self.at)
        self.at += 1

    def parser_for(self, text: str) -> Self:
        """A parser for a piece of this parser's text. Both record their errors in the same list."""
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
