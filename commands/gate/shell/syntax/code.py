"""A scanner that finds the calls in Python, JavaScript, Ruby, Perl or PHP, and their string arguments.

One scanner serves all five languages, because it needs only what they share: strings, comments, names,
brackets and assignment. It never rejects its input, so unfamiliar syntax does not make it give up on a file.
"""

import re
from collections.abc import Callable
from functools import cache
from itertools import islice, product

from msgspec import Struct, field

from commands.gate.shell.places import UNKNOWN
from commands.gate.shell.syntax.bash_words import unescape

# The strings that an expression may stand for: one, a list's items, or a loop variable's values. Never empty.
Value = list[str]

_MAX_ITEMS = 64
_MAX_LENGTH = 2048
_HASH, _SLASHES = r"\#[^\n]*", r"//[^\n]*|/\*.*?(?:\*/|\Z)"
# A slash after an operator opens a regular expression, whose quotes open no string.
_REGEX = r"(?<=[(=,:~])[ ]?/(?![/*])(?:\\.|[^/\\\n]){1,200}+/"
_COMMENTS = {"node": _SLASHES, "php": f"{_HASH}|{_SLASHES}"}
_TOKENS = r"""
    | (?P<prefix>\b[rbfuRBFU]{1,2})?
      (?: (?P<long>\"\"\"|'''|`) (?P<lines>(?:\\.|(?!(?P=long))[^\\])*+) (?P=long)?
        | (?P<short>["']) (?P<line>(?:\\.|(?!(?P=short))[^\\\n])*+) (?P=short)? )
    | \bfor[ ]?\(?(?:(?:const|let|var)[ ])?(?P<loop>\w++)(?:,[ ]?\w++){0,3}[ ](?:in|of)\b
    | \b(?:def|function)[ ](?P<defined>\w++)\((?P<parameters>[^()]{0,300}+)\)
    | \(?(?P<each>\w++)\)?[ ]?=>
    | (?P<target>[\w$]++)[ ]*+(?:=(?![=>~])|:(?=[ ]*+(?:true|["'`\[])))
    | (?P<name>(?:\.|->)?[\w$]++(?:(?:\.|::|->)[\w$]++)*+)(?P<opens>[(\[])?
    | (?P<mark>[^ \t\r])
"""
_FIELD = re.compile(r"[$#]?\{([^{}]*+)\}|(\$\w+)")
_PARAMETER = re.compile(r"(?:^|,)\s*+(?!self\b)([\w$]++)")
# Calls that Ruby and Perl let one write without parentheses.
_BARE_CALL = re.compile(
    r"(?:^|\.)(system|exec|unlink|rmtree|remove_tree|rm_rf|rm_r|rm|delete_all|destroy_all)$"
)


class Invocation(Struct):
    """A function call, a list or any other open bracket, with the expression scanned so far inside it."""

    name: str = ""
    receiver: Value = field(default_factory=lambda: [UNKNOWN])
    arguments: list[Value] = []
    named: dict[str, Value] = {}
    value: Value | None = None
    target: str = ""
    joiner: str | None = None
    bare: bool = False

    @property
    def names(self) -> set[str]:
        """The names that the call is matched by: for `os.path.join`, these are `join` and `path.join`."""
        parts = self.name.lower().split(".")
        return {parts[-1], ".".join(parts[-2:])}

    @property
    def subject(self) -> Value:
        """What the call acts on: the receiver in `Path(p).unlink()`, the argument in `os.unlink(p)`."""
        return self.arguments[0] if self.receiver == [UNKNOWN] and self.arguments else self.receiver


def joined(values: list[Value], separator: str) -> Value:
    texts = (separator.join(parts) for parts in islice(product(*values[:_MAX_ITEMS]), _MAX_ITEMS))
    return [text if len(text) < _MAX_LENGTH else text[:_MAX_LENGTH] + UNKNOWN for text in texts]


@cache
def _tokens(language: str) -> re.Pattern[str]:
    comment, regex = _COMMENTS.get(language, _HASH), "(?!)" if language == "python" else _REGEX
    return re.compile(f"{comment}|(?P<regex>{regex}){_TOKENS}", re.DOTALL | re.VERBOSE)


def scan(
    language: str,
    text: str,
    known: dict[str, Value],
    evaluate: Callable[[Invocation], Value],
    spend: Callable[[int], None],
) -> list[Invocation]:
    """Find the calls in the text. `evaluate` gives each call's value, and `spend` counts the work done."""
    # Scan twice: a parameter or a comprehension's variable is used before the text gives it a value.
    first = _Scanner(language, dict(known), {}, evaluate, spend)
    first.scan(text)
    passed: dict[tuple[str, int], Value] = {}
    for call in first.calls:
        for index, argument in enumerate(call.arguments):
            key = (call.name.rpartition(".")[2], index)
            passed[key] = (passed.get(key, []) + argument)[:_MAX_ITEMS]
    second = _Scanner(language, first.comprehension_variables | known, passed, evaluate, spend)
    second.scan(text)
    return second.calls


class _Scanner(Struct):
    language: str
    variables: dict[str, Value]
    # The values that callers pass, by function name and argument position.
    passed: dict[tuple[str, int], Value]
    evaluate: Callable[[Invocation], Value]
    spend: Callable[[int], None]
    calls: list[Invocation] = []
    comprehension_variables: dict[str, Value] = {}
    stack: list[Invocation] = field(default_factory=lambda: [Invocation()])

    def scan(self, text: str) -> None:
        tag = ""
        for token in _tokens(self.language).finditer(text):
            if token["long"] or token["short"]:
                self._string(token, tag)
            elif token["loop"] or token["target"]:
                self._finish()
                self.stack[-1].target = token["loop"] or token["target"]
            elif token["defined"]:
                for index, name in enumerate(_PARAMETER.findall(token["parameters"])):
                    self.variables[name] = self.passed.get((token["defined"], index), [UNKNOWN])
            elif token["each"]:
                self.variables[token["each"]] = self.stack[-1].receiver
            elif token["regex"]:
                self._operand([token[0]])
            elif token["name"]:
                self._name(token["name"].replace("::", ".").replace("->", "."), token["opens"])
            elif token["mark"]:
                self._mark(token["mark"])
            tag = token["name"] if token.lastgroup == "name" and text.startswith("`", token.end()) else ""
        while len(self.stack) > 1:
            self._close()

    def _string(self, token: re.Match[str], tag: str) -> None:
        text, prefix = token["lines"] or token["line"] or "", (token["prefix"] or "").lower()
        text = text if "r" in prefix else unescape(text)
        backticked = token["long"] == "`"
        value = [text]
        if "f" in prefix or backticked or (token["short"] == '"' and self.language not in ("python", "node")):
            pieces = _FIELD.split(text)
            value = joined(
                [
                    self.variables.get(piece, [UNKNOWN]) if index % 3 else [piece]
                    for index, piece in enumerate(pieces)
                    if piece is not None
                ],
                "",
            )
        if backticked and (tag or self.language not in ("python", "node")):
            value = self._invoke(Invocation(tag or "`", arguments=[value]))
        frame = self.stack[-1]
        if self.language == "python" and frame.value not in (None, [UNKNOWN]) and frame.joiner is None:
            frame.joiner = ""
        self._operand(value)

    def _name(self, name: str, opens: str | None) -> None:
        frame = self.stack[-1]
        owner = name.rpartition(".")[0]
        bare = not opens and self.language in ("ruby", "perl") and bool(_BARE_CALL.search(name))
        if opens or bare:
            receiver = self._value_of(owner) if owner or name.startswith(".") else None
            self.stack.append(Invocation(name, receiver or [UNKNOWN], bare=bare))
        elif name.isdecimal() and frame.name.endswith(("argv", "parents")):
            self._operand([name])
        elif name not in ("await", "new"):
            self._operand(self._value_of(name) or [UNKNOWN])

    def _value_of(self, name: str) -> Value | None:
        """The value of a variable or, with no name, of what came just before. `.parent` goes up a folder."""
        base, levels = name, 0
        while base.endswith(".parent") and levels < _MAX_ITEMS:
            base, levels = base.removesuffix(".parent"), levels + 1
        value = self.variables.get(base) if base else self.stack[-1].value
        return value and [path + "/.." * levels for path in value]

    def _mark(self, mark: str) -> None:
        frame = self.stack[-1]
        if mark in "([{":
            self.stack.append(Invocation())
        elif mark in ")]}" or (mark in ";\n" and frame.bare):
            self._close()
        elif mark in "+/.":
            frame.joiner = "/" if mark == "/" else ""
        elif mark in ",;:" or (mark == "\n" and frame.joiner is None and not frame.name):
            self._finish()

    def _invoke(self, call: Invocation) -> Value:
        self.spend(sum(len(text) + 1 for value in (call.receiver, *call.arguments) for text in value))
        self.calls.append(call)
        return self.evaluate(call)

    def _operand(self, value: Value) -> None:
        frame = self.stack[-1]
        if frame.value and frame.joiner is not None:
            is_list = len(frame.value) > 1 and not frame.joiner
            value = (
                (frame.value + value)[:_MAX_ITEMS] if is_list else joined([frame.value, value], frame.joiner)
            )
            self.spend(sum(map(len, value)) // 8)
        frame.value, frame.joiner = value, None

    def _finish(self) -> None:
        frame = self.stack[-1]
        if frame.value and frame.target:
            frame.named[frame.target] = frame.value
            if not frame.name:
                self.variables[frame.target] = frame.value
            if not frame.name and len(self.stack) > 1 and self.language == "python":
                self.comprehension_variables[frame.target] = frame.value
        elif frame.value:
            frame.arguments.append(frame.value)
        frame.value, frame.target, frame.joiner = None, "", None

    def _close(self) -> None:
        self._finish()
        if len(self.stack) == 1:
            return
        frame = self.stack.pop()
        if frame.name:
            self._operand(self._invoke(frame))
            return
        # An object passed to a call, as in `rm(p, {recursive: true})`, gives that call named arguments.
        if self.stack[-1].name:
            self.stack[-1].named |= frame.named
        items = islice((item for argument in frame.arguments for item in argument), _MAX_ITEMS)
        self._operand(list(items) or [UNKNOWN])
