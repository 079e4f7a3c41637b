"""The grammar of cmd.exe and its batch files."""

import re

from commands.gate.shell.syntax.tree import (
    Assignment,
    Block,
    Command,
    Group,
    Loop,
    Node,
    Parser,
    Pipeline,
    Redirect,
    Variable,
    Word,
)

_BLANK = re.compile(r"(?:[^\S\n]|\^\r?\n)*+")
_OPERAND = r"""(?:"[^"\n]*+"|[^\s"=&|])++"""
# Separators, comments, labels and conditions: all that may stand before a command.
_PREAMBLE = re.compile(
    rf"""[\s&@]|\|\||(?:rem\b|:)[^\n]*|else\b
       | if\s+(?:/i\s+)?(?:not\s+)?
         (?:(?:exist|defined|errorlevel)\s+|{_OPERAND}\s*(?:==|equ|neq|lss|leq|gtr|geq)\s*){_OPERAND}""",
    re.IGNORECASE | re.VERBOSE,
)
_FOR = re.compile(r"for\s([^%\n]{0,200})%%?(\w)\s+in\s*\(([^)]{0,2000})\)\s*do\s+@?", re.IGNORECASE)
_SET = re.compile(r'set\s+(?:"(\w++)=([^"\n]*+)"|(\w++)=([^&|\n]*+))', re.IGNORECASE)
_REDIRECT = re.compile(r"(\d?)(>>|[<>])(&\d)?")
_PIPE = re.compile(r"\|(?!\|)\s*")
_WORD = re.compile(r'(?:"[^"\n]*+"?|\^.|\([^\s"&|<>()]*+\)|[^\s"&|<>)^])++')
_VARIABLE = re.compile(r"%([A-Za-z_]\w++)%|!(\w++)!|%%?(?:~[a-z]*)?([A-Za-z\d*])")


def _interpolated(text: str) -> Word:
    word: Word = []
    at = 0
    for found in _VARIABLE.finditer(text):
        name = "PSSCRIPTROOT" if found[0] == "%~dp0" else (found[1] or found[2] or found[3]).upper()
        word += [text[at : found.start()], Variable(name), "/" * (name == "PSSCRIPTROOT")]
        at = found.end()
    return [*word, text[at:]]


class Cmd(Parser):
    def script(self) -> Block:
        body = self.statements()
        # Outside a group, a closing parenthesis is only text.
        while self.skip(")"):
            body += self.statements()
        return body

    def statements(self) -> Block:
        body: Block = []
        while not self.finished and self.text[self.at] != ")":
            start = self.at
            if not self.take(_PREAMBLE):
                stages = [self.command()]
                while self.take(_PIPE):
                    stages.append(self.command())
                body.append(Pipeline(stages))
            if self.at == start:
                self.skip_error()
        return body

    def command(self) -> Node:
        if self.skip("("):
            return Group(self.enclosed(")"))
        if found := self.take(_FOR):
            below: Word = ["**/"] if "/r" in found[1].lower() else []
            values = [
                below + word for word in self.parser_for(found[3].replace(",", " ")).simple_command().words
            ]
            while self.take(_PREAMBLE):
                pass
            with self.nested():
                return Loop(
                    found[2].upper(), [[Variable("")]] if "/f" in found[1] else values, [self.command()]
                )
        if found := self.take(_SET):
            value = _interpolated((found[2] or found[4] or "").strip())
            return Command([], [Assignment((found[1] or found[3]).upper(), [value])])
        return self.simple_command()

    def simple_command(self) -> Command:
        command = Command([])
        while self.take(_BLANK):
            if found := self.take(_REDIRECT):
                if not found[3] and self.take(_BLANK):
                    target = self.word()
                    command.redirects.append(
                        Redirect("<", target)
                        if found[2] == "<"
                        else Redirect(">" if found[2] == ">" else ">>", target, is_stdout=found[1] != "2")
                    )
            elif word := self.word():
                command.words.append(word)
            else:
                break
        return command

    def word(self) -> Word:
        found = self.take(_WORD)
        return _interpolated(re.sub(r'\^(.)|"', r"\1", found[0])) if found else []
