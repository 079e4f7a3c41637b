"""The built-in rules, and a user's changes to them."""

import hashlib
import tomllib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from pathlib import Path
from typing import Generic, TypeVar

import msgspec

from commands.config.checking import suggestion
from commands.config.shell import ShellRule, ShellSettings
from commands.gate.shell.calls import Call
from commands.gate.shell.patterns import CallFacts, Pattern, pattern
from commands.gate.shell.relaxing import check_relaxation, relaxation
from projections.language import _

_HERE = Path(__file__).parent
_LONGEST_REMEMBERED = 64  # A "program" can be any word of a command.
T = TypeVar("T")


class BuiltInRule(ShellRule, frozen=True):
    """A rule that ships with wakeledger. `family` is the name of its file in `rules/`.

    `advice` maps patterns to what is said in place of `safer` to a call that fits them.
    `stops` and `passes` are example commands, which the tests check. PowerShell examples begin with `PS> `.
    """

    family: str = ""
    advice: dict[str, str] = msgspec.field(default_factory=dict)
    stops: tuple[str, ...] = ()
    passes: tuple[str, ...] = ()


class Index(Generic[T]):
    """Patterns grouped by program, so that a call is tested only against those that could fit it."""

    def __init__(self, entries: Iterable[tuple[str, T]]) -> None:
        self._by_program: dict[str, list[tuple[Pattern, T]]] = defaultdict(list)
        for text, value in entries:
            for program in ["*"] if pattern(text).glob else pattern(text).programs:
                self._by_program[program].append((pattern(text), value))
        self._remembered = lru_cache(maxsize=512)(self._naming)

    def names(self, program: str) -> bool:
        return bool(self._candidates(program))

    def matches(self, facts: CallFacts, strict: bool = False) -> Iterator[T]:
        for candidate, value in self._candidates(facts.call.program):
            if candidate.fits_arguments(facts, strict):
                yield value

    def _candidates(self, program: str) -> list[tuple[Pattern, T]]:
        return self._remembered(program) if len(program) <= _LONGEST_REMEMBERED else self._naming(program)

    def _naming(self, program: str) -> list[tuple[Pattern, T]]:
        entries = (*self._by_program.get(program, ()), *self._by_program.get("*", ()))
        return [(candidate, value) for candidate, value in entries if candidate.names(program)]


def _load(path: Path) -> dict[str, object]:
    return tomllib.loads(path.read_text(encoding="utf-8"))


@cache
def built_in() -> dict[str, BuiltInRule]:
    return {
        rule_id: msgspec.convert({"id": rule_id, "family": path.stem, **fields}, BuiltInRule)
        for path in sorted((_HERE / "rules").glob("*.toml"))
        for rule_id, fields in msgspec.convert(_load(path), dict[str, dict[str, object]]).items()
    }


@cache
def _built_in_index() -> Index[ShellRule]:
    return Index((text, rule) for rule in built_in().values() for text in rule.match)


@cache
def _categories() -> dict[str, Index[bool]]:
    lists = msgspec.convert(_load(_HERE / "categories.toml"), dict[str, list[str]])
    return {name: Index((text, True) for text in texts) for name, texts in lists.items()}


def is_listed(category: str, facts: CallFacts, strict: bool = False) -> bool:
    """Whether a call fits one of a category's patterns in categories.toml."""
    return any(_categories()[category].matches(facts, strict))


def is_unlisted(call: Call) -> bool:
    """Whether the rules do not know the call's program, so that only its arguments hint at what it does."""
    listed = _built_in_index().names(call.program)
    return not (listed or any(_categories()[name].names(call.program) for name in ("read-only", "harmless")))


def is_described(facts: CallFacts) -> bool:
    """Whether the rules have a view on this call, so that there is no need to guess from its words."""
    if any(True for _rule in _built_in_index().matches(facts)):
        return True
    return any(is_listed(name, facts) for name in ("read-only", "harmless", "described"))


def advice(rule: ShellRule, cause: CallFacts) -> str:
    """The safer way that suits the call which broke a rule."""
    choices = rule.advice if isinstance(rule, BuiltInRule) else {}
    return next((safer for text, safer in choices.items() if pattern(text).fits(cause)), rule.safer)


def broken_rules(facts: CallFacts, settings: ShellSettings) -> Iterator[ShellRule]:
    def fits(texts: Iterable[str]) -> bool:
        return any(pattern(text).fits(facts) for text in texts)

    for rule in (*_built_in_index().matches(facts), *(rule for rule in settings.rules if fits(rule.match))):
        relaxations = map(relaxation, () if rule.hard else settings.relax.get(rule.id, ()))
        if not fits(rule.unless) and not any(each.fits(facts) for each in relaxations):
            yield rule


def check_rules(settings: ShellSettings) -> None:
    """Raise ValueError, naming the cause, if a user's rules could not work as they are meant to."""
    rules: dict[str, ShellRule] = dict(built_in())
    for rule in settings.rules:
        if rules.setdefault(rule.id, rule) is not rule:
            raise ValueError(_("There is already a shell rule called {id}.").format(id=rule.id))
        for text in (*rule.match, *rule.unless):
            pattern(text)
    for rule_id, texts in settings.relax.items():
        if rule_id not in rules:
            problem = _("There is no shell rule called {id} to relax.").format(id=rule_id)
            raise ValueError(f"{problem} {suggestion(rule_id, rules)}".strip())
        if rules[rule_id].hard:
            raise ValueError(_("{id} is a hard rule, which cannot be relaxed.").format(id=rule_id))
        rule = rules[rule_id]
        examples = (*(rule.stops if isinstance(rule, BuiltInRule) else ()), *rule.match)
        for text in texts:
            check_relaxation(text, rule, examples[0].removeprefix("PS> "))


@cache
def rules_digest() -> str:
    """A digest that changes whenever the built-in rules, or the tables that they use, change."""
    tables = [_load(path) for path in sorted(_HERE.rglob("*.toml"))]
    return hashlib.sha256(msgspec.json.encode(tables)).hexdigest()
