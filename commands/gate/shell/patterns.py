"""The pattern language that rules are written in.

A pattern reads like the command that it catches: `git push -f|--force !--dry-run`.

| Token | Fits a call if |
|---|---|
| the first token | the call runs that program |
| `word` | the next operand is that word |
| `...` | always: it skips any number of operands |
| `$` | no operand is left |
| `-x`, `--name`, `--name=value`, `/x` | the option is given, anywhere |
| `<kind>` | an operand is a path to that kind of place |
| `!token` | the token fits nowhere |

`|` separates alternatives, and `*`, `?` and `[...]` are wildcards.
"""

import re
from collections.abc import Callable
from fnmatch import translate
from functools import cache, cached_property

from commands.gate.shell.calls import Call, program_name
from commands.gate.shell.places import KINDS, Places
from projections.language import _


@cache
def _glob(token: str) -> Callable[[str], object]:
    """A matcher for one token. Matching ignores case, except in one-letter options."""
    globs = (
        translate(glob) if re.fullmatch(r"-\w(=.*)?", glob) else f"(?i:{translate(glob)})"
        for glob in token.split("|")
    )
    return re.compile("|".join(globs)).match


class CallFacts:
    """A call, with the facts that patterns test worked out once: its options and its kinds of place."""

    def __init__(self, call: Call, places: Places) -> None:
        self.call = call
        self.places = places

    @cached_property
    def options(self) -> list[str]:
        options = self.call.options
        return [*options, *(f"{name}={value}" for name, values in options.items() for value in values)]

    @cached_property
    def kinds(self) -> set[str]:
        return set().union(
            *(self.places.kinds(self.call.resolve(path)) for path in self.call.operands if path)
        )

    def has(self, token: str) -> bool:
        if token.startswith("<"):
            return not self.kinds.isdisjoint(token[1:-1].split("|"))
        return any(map(_glob(token), self.options if token.startswith(("-", "/")) else self.call.operands))


class Pattern:
    def __init__(self, text: str) -> None:
        programs, *tokens = text.split() or [""]
        if not programs or "!" in tokens:
            raise ValueError(_("The pattern {pattern!r} is incomplete.").format(pattern=text))
        self.programs = {program_name(name) for name in programs.split("|")}
        self.glob = programs if "*" in programs else ""
        self.words = [token for token in tokens if token[0] not in "-/<!"]
        self.wanted = [token for token in tokens if token[0] in "-/<"]
        self.unwanted = [token[1:] for token in tokens if token[0] == "!"]
        if self.programs == {"docker-compose"}:
            self.programs, self.words = {"docker"}, ["compose", *self.words]
        self._first_word = next((_glob(word) for word in self.words if word not in ("...", "$")), None)
        for token in self.wanted + self.unwanted:
            if token[0] == "<" and not (token[-1] == ">" and KINDS.issuperset(token[1:-1].split("|"))):
                message = _("{token} is not a kind of place. The kinds are: {kinds}.")
                raise ValueError(message.format(token=token, kinds=", ".join(sorted(KINDS))))

    def names(self, program: str) -> bool:
        return program in self.programs or bool(self.glob and _glob(self.glob)(program))

    def fits(self, facts: CallFacts, strict: bool = False) -> bool:
        """Whether the call fits. With `strict`, no operand is skipped as the possible value of an option."""
        return self.names(facts.call.program) and self.fits_arguments(facts, strict)

    def fits_arguments(self, facts: CallFacts, strict: bool) -> bool:
        # Most patterns of a program name another of its subcommands, which is quick to see.
        if self._first_word and not any(map(self._first_word, facts.call.operands)):
            return False
        return (
            self._fits_words(facts.call, strict)
            and all(map(facts.has, self.wanted))
            and not any(map(facts.has, self.unwanted))
        )

    def _fits_words(self, call: Call, strict: bool) -> bool:
        count = len(call.operands)
        # The indexes of the operands that the next word could match.
        starts = {0}
        for word in self.words:
            if word == "...":
                starts = set(range(min(starts), count + 1))
                continue
            for index in range(min(starts), 0 if strict else count):
                if index in starts and call.may_be_value[index]:
                    starts.add(index + 1)
            if word == "$":
                return count in starts
            starts = {index + 1 for index in starts if index < count and _glob(word)(call.operands[index])}
            if not starts:
                return False
        return True


pattern = cache(Pattern)
