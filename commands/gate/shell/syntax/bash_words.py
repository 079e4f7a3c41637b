"""The words of bash: quoting, variables and substitutions."""

import re

from commands.gate.shell.syntax.tree import Choice, Parser, Substitution, Variable, Word

END = r"(?![^ \t\r\n;&|()<>])"

_PLAIN = re.compile(r"""(?:[^ \t\r\n;&|()<>'"`$\\{?*+@!]|[?*+@!](?!\())++""")
_TILDE = re.compile(r"~([\w.-]*+)(?![^/ \t\r\n;&|()<>])")
_OPTION_TILDE = re.compile(r"(\w++=)(?=~)")
_CHOICE = re.compile(r"""\{([^\s{},'"`$\\;&|()<>]*+(?:,[^\s{},'"`$\\;&|()<>]*+)++)\}""")
_EXTGLOB = re.compile(r"[?*+@!]\((?:[^()`$]|\([^()`$]*+\))*+\)")
_SINGLE_QUOTED = re.compile(r"'([^']*+)")
_ANSI_QUOTED = re.compile(r"\$'((?:[^'\\]|\\.)*+)", re.DOTALL)
_BACKTICKED = re.compile(r"`((?:[^`\\]|\\.)*+)", re.DOTALL)
_ESCAPED = re.compile(r"\\(?:\r?\n|(.?))", re.DOTALL)
_NAME = re.compile(r"\$([A-Za-z_]\w*+|[\d@*#?$!-])", re.ASCII)
_BRACED = re.compile(r"\$\{(\w++|[@*])?(?:\[[@*0]\])?(:?[-=?+]|%%?|##?)?")
# Runs of literal text, keyed by the character that ends them. Only `$` and backticks start an expansion.
_TEXT = {
    '"': re.compile(r'([^"`$\\]++)|\\\n|\\(["`$\\])|(\\)'),
    "}": re.compile(r"""([^}"'`$\\]++)|'([^'}]*+)'|\\(.?)|(')""", re.DOTALL),
    "": re.compile(r"([^`$\\]++)|\\\n|\\([`$\\])|(\\)"),
}
_C_ESCAPE = re.compile(r"\\(?:x([\da-fA-F]{1,2})|u([\da-fA-F]{1,4})|(0?[0-7]{1,3})|(.))", re.DOTALL)
_PARENTHESIS = re.compile(r"[()]")
_LONGEST_ARITHMETIC = 1000


def unescape(text: str) -> str:
    """Resolve backslash escapes as C and its descendants do."""

    def resolve(found: re.Match[str]) -> str:
        if found[4]:
            return {"n": "\n", "t": "\t", "r": "\r"}.get(found[4], found[4])
        return chr(int(found[3], 8) if found[3] else int(found[1] or found[2], 16))

    return _C_ESCAPE.sub(resolve, text)


class WordParser(Parser):
    def word(self) -> Word:
        """Parse the next word. The result is empty if no word starts here."""
        word: Word = []
        if found := self.take(_OPTION_TILDE):
            word.append(found[1])
        if found := self.take(_TILDE):
            word.append(f"/home/{found[1]}" if found[1] else Variable("HOME"))
        while True:
            if found := self.take(_PLAIN):
                word.append(found[0])
            following = self.text[self.at : self.at + 1]
            if following in " \t\r\n;&|()" or not (parts := self.special(following)):
                return word
            word += parts

    def special(self, character: str) -> Word:
        if character in "<>":
            opens = self.skip(character + "(")
            return [Substitution(self.enclosed(")"), as_file=True)] if opens else []
        if found := self.take(_SINGLE_QUOTED) or self.take(_ANSI_QUOTED):
            self.expect("'")
            return [found[1] if character == "'" else unescape(found[1])]
        if self.skip('"') or self.skip('$"'):
            return self.interpolated('"') or [""]
        if found := self.take(_ESCAPED):
            return [found[1] or ""]
        if found := self.take(_CHOICE):
            return [Choice(found[1].split(","))]
        if self.take(_EXTGLOB):
            return ["?*"]
        return [self.expansion(quoted=False)]

    def interpolated(self, closer: str = "") -> Word:
        """Parse text up to `closer`, or to the end, in which variables and substitutions are expanded."""
        word: Word = []
        while not (self.finished or (closer and self.text[self.at] == closer)):
            if found := self.take(_TEXT[closer]):
                word.append(found[found.lastindex] if found.lastindex else "")
            elif self.skip('"'):
                word += self.interpolated('"')
            else:
                word.append(self.expansion(quoted=True))
        self.expect(closer)
        return word

    def expansion(self, quoted: bool) -> str | Variable | Substitution:
        if found := self.take(_NAME):
            return Variable(found[1], quoted)
        if found := self.take(_BRACED):
            with self.nested():
                operand = self.parser_for("~").word() if self.skip("~") else []
                operand += self.interpolated("}")
            understood = found[1] and (found[2] or not operand)
            return Variable(found[1] if understood else "", quoted, found[2] or "", operand)
        if found := self.take(_BACKTICKED):
            self.expect("`")
            with self.nested():
                return Substitution(self.parser_for(re.sub(r"\\([`$\\])", r"\1", found[1])).script(), quoted)
        character = self.text[self.at]
        self.at += 1
        if character != "$":
            return character
        return self.arithmetic() or (Substitution(self.enclosed(")"), quoted) if self.skip("(") else "$")

    def arithmetic(self) -> Variable | None:
        """Parse `((...))`. Returns None if the parentheses close separately, as in nested subshells."""
        if not self.text.startswith("((", self.at):
            return None
        start, open_ = self.at + 2, 1
        for found in _PARENTHESIS.finditer(self.text, start, start + _LONGEST_ARITHMETIC):
            open_ += 1 if found[0] == "(" else -1
            if open_ == 0:
                if not self.text.startswith("))", found.start()):
                    return None
                self.at = found.end() + 1
                with self.nested():
                    return Variable(
                        "", operand=self.parser_for(self.text[start : found.start()]).interpolated()
                    )
        return None
