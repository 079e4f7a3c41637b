"""The grammar of bash, which covers sh and most of zsh."""

import re

from commands.gate.shell.syntax.bash_words import END, WordParser
from commands.gate.shell.syntax.tree import (
    Assignment,
    Block,
    Case,
    Command,
    Function,
    Group,
    Link,
    Loop,
    Node,
    Pipeline,
    Redirect,
    Word,
)

_BLANK = re.compile(r"(?:[ \t\r]+|\\\r?\n)*+(?:#[^\n]*)?")
# Keywords such as `then` and `do` only divide a compound command, so they count as separators.
_SEPARATOR = re.compile(rf"&&|\|\||;(?![;&])|&(?!>)|(?:then|else|elif|do|!){END}")
_PREFIX = re.compile(rf"coproc{END}|time(?: -p)?(?: --)? +(?=[^-\s])")
_OPENER = re.compile(rf"(?:if|while|until|for|select|case|\{{|\[\[){END}|\(")
_CLOSER = re.compile(rf"(?:fi|done|esac|\}}){END}|\)|;;&?|;&")
_FUNCTION = re.compile(r"function[ \t]+([^\s(){};]+)(?:[ \t]*\([ \t]*\))?|([\w:.@+-]++)[ \t]*\([ \t]*\)")
_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*+)(\[[^\]\n]{0,80}\])?(\+?)=")
_REDIRECT = re.compile(r"(\d*+|&|\{\w+\})(<<<|<<-?|<>|<&|>&|>>|>\||[<>](?!\())")
_PIPE = re.compile(r"\|(?!\|)&?")
_IN = re.compile(rf"in{END}")
_TEST_END = re.compile(rf"\]\]{END}")
_TEST_OPERATOR = re.compile(r"[&|()<>\n]")
_LINE = re.compile(r"([^\n]*)\n?")

DECLARING = ("export", "local", "declare", "readonly", "typeset")


class Bash(WordParser):
    def __init__(self, text: str, depth: int) -> None:
        super().__init__(text, depth)
        # Heredocs whose bodies begin on the next line: the word to fill, its delimiter and the operator.
        self.heredocs: list[tuple[Word, str, str]] = []

    def statements(self) -> Block:
        body: Block = []
        while True:
            self.skip_lines()
            if self.finished or _CLOSER.match(self.text, self.at):
                return body
            if separator := self.take(_SEPARATOR):
                if separator[0] in ("&&", "||", "&", "!"):
                    body.append(Link("&&" if separator[0] == "&&" else "||"))
            elif not self.take(_PREFIX):
                body.append(self.pipeline())

    def skip_lines(self) -> None:
        while self.take(_BLANK) and self.skip("\n"):
            waiting, self.heredocs = self.heredocs, []
            for heredoc in waiting:
                self.read_heredoc(*heredoc)

    def pipeline(self) -> Node:
        stages = [self.command()]
        while self.take(_PIPE):
            self.skip_lines()
            stages.append(self.command())
        return Pipeline(stages) if len(stages) > 1 else stages[0]

    def command(self) -> Node:
        if found := self.take(_FUNCTION):
            self.skip_lines()
            with self.nested():
                body = self.command()
            return Function(found[1] or found[2], body.body if isinstance(body, Group) else [body])
        if expression := self.arithmetic():
            group = Group([Command([["let"], [expression]])])
        elif opener := self.take(_OPENER):
            group = self.compound(opener[0])
        else:
            return self.simple_command()
        while self.take(_BLANK) and (found := self.take(_REDIRECT)):
            group.redirects += self.redirect(found[1], found[2])
        return group

    def compound(self, opener: str) -> Group:
        match opener:
            case "(":
                return Group(self.enclosed(")"), "subshell")
            case "{":
                return Group(self.enclosed("}"))
            case "if":
                return Group(self.enclosed("fi"))
            case "while" | "until":
                return Group(self.enclosed("done"), "while")
            case "case":
                return Group([self.case()])
            case "[[":
                return Group([self.test()])
            case _:
                return Group([self.loop()])

    def loop(self) -> Loop:
        self.take(_BLANK)
        if expression := self.arithmetic():
            return Loop("", [[expression]], self.enclosed("done"))
        name = self.spelling()
        self.skip_lines()
        values = self.words() if self.take(_IN) else [self.parser_for('"$@"').word()]
        return Loop(name, values, self.enclosed("done"))

    def case(self) -> Case:
        self.take(_BLANK)
        case = Case(self.word(), [])
        self.skip_lines()
        self.expect("in")
        self.skip_lines()
        while not (self.finished or _CLOSER.match(self.text, self.at)):
            self.skip("(")
            patterns = self.words()
            while self.skip("|"):
                patterns += self.words()
            if not self.skip(")"):
                self.skip_error()
            with self.nested():
                case.arms.append((patterns, self.statements()))
            if self.skip(";;&") or self.skip(";&"):
                # This arm falls through, so the subject is made unknown, and every arm counts as run.
                case.subject += self.parser_for("$?").word()
            self.skip(";;")
            self.skip_lines()
        self.expect("esac")
        return case

    def test(self) -> Command:
        command = Command([["test"]])
        while self.take(_BLANK) and not self.take(_TEST_END):
            if word := self.word():
                command.words.append(word)
            elif not self.take(_TEST_OPERATOR):
                self.skip_error()
                break
        return command

    def simple_command(self) -> Command:
        command, start = Command([]), self.at
        while self.take(_BLANK):
            if found := self.take(_REDIRECT):
                command.redirects += self.redirect(found[1], found[2])
            elif (not command.words or command.words[0][0] in DECLARING) and (
                found := self.take(_ASSIGNMENT)
            ):
                command.assignments.append(self.assignment(found))
            elif word := self.word():
                command.words.append(word)
            else:
                break
        if self.at == start or self.text.startswith("(", self.at):
            self.errors.append(self.at)
        return command

    def assignment(self, found: re.Match[str]) -> Assignment:
        name, index, adds = found.groups()
        earlier = self.parser_for(f'"${name}"').word() if index or adds else []
        if not self.skip("("):
            return Assignment(name, [earlier, self.word()] if index else [earlier + self.word()])
        values = [earlier] if earlier else []
        self.skip_lines()
        while words := self.words():
            values += words
            self.skip_lines()
        self.expect(")")
        return Assignment(name, values)

    def words(self) -> list[Word]:
        words = []
        while self.take(_BLANK) and (word := self.word()):
            words.append(word)
        return words

    def spelling(self) -> str:
        """The next word as it was typed."""
        start = self.at
        self.word()
        return self.text[start : self.at]

    def redirect(self, stream: str, operator: str) -> list[Redirect]:
        self.take(_BLANK)
        if operator in ("<<", "<<-"):
            body: Word = []
            self.heredocs.append((body, self.spelling(), operator))
            return [Redirect("<<", body)]
        start, target = self.at, self.word()
        if not target:
            self.errors.append(start)
        if operator.endswith("&") and re.fullmatch(r"\d*-?|\W*\$.*", self.text[start : self.at]):
            return []
        if operator.startswith("<"):
            return [Redirect("<<" if operator == "<<<" else "<", target)]
        return [Redirect(">>" if operator == ">>" else ">", target, is_stdout=stream in ("", "1", "&"))]

    def read_heredoc(self, body: Word, spelling: str, operator: str) -> None:
        delimiter = re.sub(r"""\\(.)|["']""", r"\1", spelling)
        lines = []
        while not self.finished and (found := self.take(_LINE)):
            line = found[1].lstrip("\t") if operator == "<<-" else found[1]
            if line.removesuffix("\r") == delimiter:
                break
            if self.depth and line.startswith(delimiter + ")"):
                self.at = found.end(1) - len(line) + len(delimiter)
                break
            lines.append(line + "\n")
        text = "".join(lines)
        body += self.parser_for(text).interpolated() if delimiter == spelling else [text]
