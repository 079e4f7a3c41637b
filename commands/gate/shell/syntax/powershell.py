"""The grammar of PowerShell, simplified so that every construct is parsed as a command.

A script block or a parenthesis is a substitution, so `if (a) { b }` needs no grammar of its own: it is the
command `if` with two arguments. An expression prints its operands, and a method is a command named `.method`.
"""

import re

from commands.gate.shell.syntax.tree import (
    Assignment,
    Block,
    Command,
    Function,
    Group,
    Link,
    Loop,
    Node,
    Parser,
    Pipeline,
    Redirect,
    Substitution,
    Variable,
    Word,
)

_BLANK = re.compile(r"(?:[^\S\n]+|`\r?\n|,\s*|<#.*?(?:#>|\Z)|#[^\n]*)*+", re.DOTALL)
_SEPARATOR = re.compile(r"[\n;]|&&|\|\||&(?=[^\S\n]*(?:\n|\Z))")
_PIPE = re.compile(r"\|(?!\|)\s*")
_NAME = r"\$(?:\{([^}\n]{1,200})\}|((?:\w++:(?=\w))?\w++|[?$^]))"
_VARIABLE = re.compile(_NAME)
_TYPE = r"\[[\w.]++(?:\[[\w., ]*+\])?\]"
_ASSIGNMENT = re.compile(rf"(?:{_TYPE}\s*)?{_NAME}[^\S\n]*(\+?)=\s*")
_KEY = re.compile(r"""([\w-]++|'[^'\n]*+'|"[^"$\n]*+"|\$\w++(?:\.\w++|\[[^\]\n]{0,80}\])++)[ \t]*\+?=\s*""")
_FOREACH = re.compile(rf"foreach\s*\(\s*{_NAME}\s+in\b", re.IGNORECASE)
_FUNCTION = re.compile(r"(?:function|filter)\s+([\w:-]++)\s*", re.IGNORECASE)
_PARAM = re.compile(r"param\s*\(", re.IGNORECASE)
# The commas, comments, types and attributes that stand before a parameter's name.
_BEFORE_PARAMETER = re.compile(r"(?:[\s,]|#[^\n]*|\[(?:[^\[\]{]|\[[^\[\]{]*+\])*+\])*+")
_DEFAULT = re.compile(r"\s*=\s*")
_BLOCK_START = re.compile(r"\s*\{")
_CALL_OPERATOR = re.compile(r"&|\.(?=\s)")
_EXPRESSION = re.compile(r"""[$@(\['"{!+-]|\d++(?![\w.])""")
_REDIRECT = re.compile(r"([\d*]?)(>>?)(&\d)?")
_OPENER = re.compile(r"[$@]?\(|@?\{")
_SPLAT = re.compile(r"@(\w++)(?![/@.-])")
_STATIC = re.compile(rf"({_TYPE})::(\w++)")
_CAST = re.compile(rf"{_TYPE}(?=[$(@\['\"])")
_MEMBER = re.compile(r"\.([A-Za-z]\w*+)(\()?")
_HERE_STRING = re.compile(r"""@(['"])[^\S\n]*\n(.*?)(?:^\1@|\Z)""", re.DOTALL | re.MULTILINE)
_SINGLE_QUOTED = re.compile(r"'((?:[^']|'')*+)")
_BARE = re.compile(r"""((?:[^\s;|&(){},'"`$>]|(?<=@)\{\w*+\})++)|`(?!\r?\n)(.?)""", re.DOTALL)
_TEXT = {
    '"': re.compile(r'([^"`$]++)|"(")|`(.?)', re.DOTALL),
    "": re.compile(r"([^`$]++)|()`(.?)", re.DOTALL),
}
# Properties and methods whose value can stand for the object itself, such as a file's `FullName`.
_SAME = {"fullname", "path", "pspath", "content", "tostring", "trim", "trimend"}
# Assigning to one of these fails, and the script goes on with the real value.
_READ_ONLY = re.compile(
    "HOME|HOST|PID|SHELLID|ERROR|TRUE|FALSE|NULL|EXECUTIONCONTEXT|IS(WINDOWS|LINUX|MACOS|CORECLR)"
    "|PS(HOME|VERSIONTABLE|EDITION|CULTURE|UICULTURE)"
)


def _variable(found: re.Match[str]) -> str:
    name = (found[1] or found[2]).upper()
    # Changing `$env:HOME` leaves `$HOME` as it is.
    return name if name == "ENV:HOME" else name.rpartition(":")[2]


def _assigned(found: re.Match[str]) -> str:
    """The variable that an assignment sets. For a read-only one, a name that nothing reads."""
    is_read_only = _READ_ONLY.fullmatch(_variable(found)) and "env:" not in found[0].lower()
    return "READ ONLY" if is_read_only else _variable(found)


class PowerShell(Parser):
    def statements(self) -> Block:
        body: Block = []
        while self.take(_BLANK) and not self.finished and self.text[self.at] not in ")}":
            start = self.at
            if not (separator := self.take(_SEPARATOR)):
                body.append(self.statement())
            elif separator[0] not in "\n;":
                body.append(Link("&&" if separator[0] == "&&" else "||"))
            if self.at == start:
                self.skip_error()
        return body

    def statement(self) -> Node:
        if found := self.take(_ASSIGNMENT):
            with self.nested():
                values: list[Word] = [[Substitution([self.statement()])]]
            name = _assigned(found)
            return Command([], [Assignment(name, [[Variable(name)], *values] if found[3] else values)])
        if found := self.take(_FOREACH):
            return Loop(_assigned(found), [[Substitution(self.enclosed(")"), quoted=False)]], self.block())
        if found := self.take(_FUNCTION):
            parameters = self.parameters() if self.skip("(") else []
            return Function(found[1].lower(), parameters + self.block())
        if self.take(_PARAM):
            return Group(self.parameters())
        if found := self.take(_KEY):
            # A hash table's entry prints as `-key:value`, the parameter that it becomes when the table is
            # splatted.
            with self.nested():
                return Command([["write-output"], [f"-{found[1]}:", Substitution([self.statement()])]])
        stages: Block = [self.command()]
        while self.take(_PIPE):
            stages.append(self.command())
        return Pipeline(stages) if len(stages) > 1 else stages[0]

    def parameters(self) -> Block:
        body: Block = []
        while self.take(_BEFORE_PARAMETER) and (found := self.take(_VARIABLE)):
            default = self.word() if self.take(_DEFAULT) else []
            body.append(Command([["@parameter"], [_assigned(found)], [str(len(body))], default]))
        return body + self.enclosed(")")

    def block(self) -> Block:
        return self.enclosed("}") if self.take(_BLOCK_START) else []

    def command(self) -> Command:
        is_expression = not self.take(_CALL_OPERATOR) and _EXPRESSION.match(self.text, self.at)
        command = Command([["write-output"]] if is_expression else [])
        if self.text[self.at - 1 : self.at + 1] == ". ":
            command.words.append(["."])
        while self.take(_BLANK):
            if found := self.take(_REDIRECT):
                if not found[3] and self.take(_BLANK):
                    is_stdout = found[1] in ("", "1", "*")
                    command.redirects.append(
                        Redirect(">" if found[2] == ">" else ">>", self.word(), is_stdout)
                    )
            elif not (word := self.word()):
                break
            elif is_expression and word == ["+"] and self.take(_BLANK):
                command.words[-1] += self.word()
            elif word != ["--%"]:
                command.words.append(word)
        if is_expression and len(command.words) > 2:
            # Operators and indexing are not understood, so the expression must not count as harmless
            # printing.
            command.words[0] = ["@expression"]
        return command

    def word(self) -> Word:
        while self.take(_CAST):
            pass
        word = self.value()
        with self.nested():
            word = self.members(word) if word else []
        if len(word) == 1 and not self.text.startswith(("\\", "/", ":", "$", "."), self.at):
            return word
        while parts := self.bare() or self.string() or self.expansion(quoted=True):
            word += parts
        return word

    def value(self) -> Word:
        if found := self.take(_STATIC):
            name = f"{found[1].lower().replace('[system.', '[')}::{found[2]}"
            arguments = [Substitution(self.enclosed(")"), quoted=False)] if self.skip("(") else [""]
            return [Substitution([Command([[name], [*arguments]])])]
        if found := self.take(_SPLAT):
            return [Variable(found[1].upper(), quoted=False)]
        if found := self.take(_OPENER):
            return [Substitution(self.enclosed(")" if found[0].endswith("(") else "}"), quoted=False)]
        return self.string() or self.expansion(quoted=False)

    def members(self, word: Word) -> Word:
        stages: Block = [Command([["write-output"], word])]
        while found := self.take(_MEMBER):
            arguments: list[Word] = [[Substitution(self.enclosed(")"), quoted=False)]] if found[2] else []
            if found[1].lower() not in _SAME or arguments:
                stages.append(Command([["." + found[1] if found[2] else "get-member"], *arguments]))
        return [Substitution([Pipeline(stages)], quoted=False)] if len(stages) > 1 else word

    def bare(self) -> Word:
        found = self.take(_BARE)
        return [found[1] or found[2]] if found else []

    def string(self) -> Word:
        if found := self.take(_HERE_STRING):
            return [found[2]] if found[1] == "'" else self.parser_for(found[2]).interpolated("")
        if found := self.take(_SINGLE_QUOTED):
            self.expect("'")
            return [found[1].replace("''", "'")]
        return self.interpolated('"') if self.skip('"') else []

    def interpolated(self, closer: str) -> Word:
        word: Word = []
        while True:
            if found := self.take(_TEXT[closer]):
                word.append(found[1] or found[2] or {"n": "\n", "r": "\r", "t": "\t"}.get(found[3], found[3]))
            elif parts := self.expansion(quoted=True):
                word += parts
            else:
                self.expect(closer)
                return word or [""]

    def expansion(self, quoted: bool) -> Word:
        if found := self.take(_VARIABLE):
            return [Variable(_variable(found), quoted)]
        if self.skip("$("):
            return [Substitution(self.enclosed(")"), quoted)]
        return ["$"] if self.skip("$") else []
