"""The patterns under `[shell.relax]`. A user writes the command as it is typed, such as `rm -rf site`.

Many rules stop an effect, such as `@delete`, and not a program. A pattern then lets the effect through if it
fits the call that caused it. An effect on a file must also be on a path that the pattern names, so
`rm -rf site` lets neither `rm -rf site src` nor `cd docs && rm -rf site` through.
"""

import re
from collections import ChainMap
from fnmatch import fnmatchcase
from functools import cache

from commands.config.shell import ShellRule
from commands.gate.shell.calls import ENTRY_POINTS, VALUES, Call, Scope, program_name
from commands.gate.shell.patterns import CallFacts, Pattern, pattern
from commands.gate.shell.places import UNKNOWN, resolve
from commands.gate.shell.wrappers import unwrap
from projections.language import _

_ON_FILES = {"@delete", "@write", "@truncate", "@clobber", "@move", "@mirror", "@scaffold"}
# The programs that can cause an effect. Any program can cause one that is not listed, as by `>`.
_CAUSES = {
    "@delete": "rm unlink srm rimraf remove-item ri del erase rd rmdir find tar mv",
    "@move": "mv move move-item",
    "@checkout": "git",
    "@mirror": "rsync",
    "@crontab-replace": "crontab",
}
_OPERATORS = {"&&", "||", "|", ";", ">", ">>"}
_TOKEN = re.compile(r""""([^"]+)"|'([^']+)'|(\S+)""")


class Relaxation:
    def __init__(self, text: str) -> None:
        pattern(text)  # Refuses what is not a pattern at all.
        typed = ["".join(groups) for groups in _TOKEN.findall(text)]
        (program, *self.tokens), *_rest = unwrap(typed, Scope("bash", "/", ChainMap(), ChainMap()))
        if self.tokens[:1] and program_name(program) in ("python", "php") and self.tokens[0] in ENTRY_POINTS:
            program, *self.tokens = self.tokens
        self.is_compound = not _OPERATORS.isdisjoint(typed)
        self.program = program
        self._powershell = program_name(program, "pwsh")
        self.paths = [token for token in self.tokens if token[0] not in "-<!" and token not in ("...", "$")]

    def fits(self, facts: CallFacts) -> bool:
        call = facts.call
        if self._pattern(call, self.tokens).fits(facts):
            return True
        if call.program in _ON_FILES:
            cause = call if self.program == call.program else call.origin
            return self._fits_file(CallFacts(cause, facts.places), call.operands[-1])
        return self._pattern(call.origin, self.tokens).fits(CallFacts(call.origin, facts.places))

    def _fits_file(self, cause: CallFacts, path: str) -> bool:
        paths = [name for name in self.paths if not cause.call.has(name.lower())]
        others = [token for token in self.tokens if token not in paths and token not in ("...", "$")]
        globs = [resolve(cause.places.expanded(name), cause.places.project_folder) for name in paths]
        named = UNKNOWN not in path and any(fnmatchcase(f"{path}/", f"{glob}/*") for glob in globs)
        is_as_typed = list(cause.call.args) == self.tokens
        return (named or not paths) and self._pattern(cause.call, [] if is_as_typed else others).fits(cause)

    def _pattern(self, call: Call, tokens: list[str]) -> Pattern:
        """The pattern in the spelling that `call` would be recorded in."""
        program = self._powershell if call.program == self._powershell else self.program
        words: list[str] = []
        for token in tokens:
            if words and words[-1] in VALUES.get(program_name(program), ()) and token[0] not in "-<!.$":
                words[-1] += f"={token}"
            elif re.fullmatch(r"-[A-Za-z]{2,4}", token) and not call.has(token.lower()):
                words += [f"-{letter}" for letter in token[1:]]
            else:
                words.append(token)
        return pattern(" ".join([program, *(word.replace(" ", "?") for word in words)]))

    def could_fit(self, caught: Pattern) -> bool:
        """Whether one call could fit both this relaxation and a pattern of the rule."""
        own = self._pattern(Call("", [], Scope("bash", "/", ChainMap(), ChainMap()), None), self.tokens)
        if own.glob or any(map(caught.names, own.programs | {self._powershell})):
            return not (own.words and caught.words) or _could_agree(own.words[0], caught)
        effects = [name for name in caught.programs if name.startswith("@")]
        # A function in a program's source, such as `shutil.rmtree`, can have any effect.
        return not self.program.startswith("@") and any(
            name not in _CAUSES or "." in self.program or own.programs & set(_CAUSES[name].split())
            for name in effects
        )


def _could_agree(word: str, caught: Pattern) -> bool:
    theirs = caught.words[0]
    if any(name.startswith("@") for name in caught.programs) or "..." in (word, theirs):
        return True
    return any(
        fnmatchcase(one, other) or fnmatchcase(other, one) or ("*" in one and "*" in other)
        for one in word.lower().split("|")
        for other in theirs.lower().split("|")
    )


relaxation = cache(Relaxation)


def check_relaxation(text: str, rule: ShellRule, example: str) -> None:
    """Raise ValueError if the pattern could never let anything past the rule."""
    if relaxation(text).is_compound:
        message = _(
            "The pattern {pattern!r} for {id} can never match: write one command, with no && | ; or >."
        )
    elif not any(relaxation(text).could_fit(pattern(caught)) for caught in rule.match):
        message = _(
            "The pattern {pattern!r} can never match what {id} stops. Write the command that the rule "
            "names when it stops a call, such as {example!r}."
        )
    else:
        return
    raise ValueError(message.format(pattern=text, id=rule.id, example=example))
