"""Which rules object to a traced command, once excuses and previews are allowed for."""

from collections.abc import Iterator
from functools import partial

from msgspec import Struct

from commands.config.shell import Severity, ShellRule, ShellSettings
from commands.gate.shell.calls import Call, program_name
from commands.gate.shell.patterns import CallFacts
from commands.gate.shell.places import UNKNOWN, Places
from commands.gate.shell.rulebook import (
    BuiltInRule,
    advice,
    broken_rules,
    is_described,
    is_listed,
    is_unlisted,
)
from commands.gate.shell.syntax.tree import TooLarge
from commands.gate.shell.trace import HANDLERS, Trace
from commands.gate.shell.verbs import has_destructive_verb

SHOWN = 200  # Characters of a call.
MAX_OFFENCES = 16  # Of one rule. A command with more can be allowed for good only as a whole.


class Violation(Struct, frozen=True):
    """A rule that the command breaks. `reason` and `safer` are not yet translated.

    `call` is the part of the command that broke the rule, and `script` the file that holds the call, if any.
    """

    rule: str
    verdict: Severity
    hard: bool
    reason: str
    safer: str
    call: str
    script: str


class Objections:
    def __init__(self, settings: ShellSettings) -> None:
        self.found: dict[str, Violation] = {}
        self.offenders: dict[str, list[Call]] = {}  # By rule, the calls that break it.
        self._settings = settings

    def check(self, facts: CallFacts) -> bool:
        """Note the rules that a call breaks. Returns true if one was waived, as nothing would be lost."""
        call, excused = facts.call, False
        for rule in broken_rules(facts, self._settings):
            hard = rule.hard and not call.scope.guessed
            is_known = rule.id in self.found and self.found[rule.id].hard >= hard
            if is_known and (hard or len(self.offenders[rule.id]) > MAX_OFFENCES):
                continue
            if not rule.id.startswith("self-") and is_preview(call, facts.places):
                continue
            if self._is_excused(facts, rule):
                excused = True
                continue
            self.offenders.setdefault(rule.id, []).append(call)
            if is_known:
                continue
            shown, script = str(call.origin)[:SHOWN], call.script.replace(UNKNOWN, "")
            verdict = "block" if hard else rule.verdict
            safer = advice(rule, CallFacts(call.origin, facts.places))
            self.found[rule.id] = Violation(rule.id, verdict, hard, rule.reason, safer, shown, script)
        return excused

    def _is_excused(self, facts: CallFacts, rule: ShellRule) -> bool:
        call = facts.call
        if call.excuse is None or rule.hard or not isinstance(rule, BuiltInRule):
            return False
        try:
            return call.excuse()
        except TooLarge:
            self.check(CallFacts(Call("@too-large", [], call.scope, None, call.origin), facts.places))
            return False


def is_preview(call: Call, places: Places) -> bool:
    return is_listed("previews", CallFacts(call.origin, places))


def guesses(trace: Trace) -> Iterator[Call]:
    """Effects for the calls that no rule describes, where only the arguments hint at what is done.

    `@unlisted` is for each call of a program that no rule, category or handler knows. With `--destroys`, it
    is for a call of any program whose subcommands hold a destructive verb.
    """
    for traced in trace.calls:
        if traced.program[:1] in "@.[":
            continue
        call = _as_program(traced)
        is_local, facts = (
            call is not traced or call.program in trace.local,
            CallFacts(call, trace.workspace.places),
        )
        args = [*["--local="] * is_local, call.program, *call.args]
        if traced.program not in HANDLERS and is_unlisted(call):
            unlisted = Call("@unlisted", args, call.scope, None, traced)
            unlisted.excuse = partial(_is_trial_reset, facts) if is_local else None
            yield unlisted
        if has_destructive_verb(call, is_local) and not is_described(facts):
            yield Call("@unlisted", ["--destroys=", *args], call.scope, None, traced)


def _as_program(call: Call) -> Call:
    """For `python admin.py drop-table`, the call of `admin.py`. Any other call stays as it is."""
    if call.program in ("python", "node", "ruby", "php") and call.positions[:2] == [0, 1]:
        return Call(program_name(call.args[0]), call.args[1:], call.scope, None)
    return call


def _is_trial_reset(facts: CallFacts) -> bool:
    """Whether a program that is being tried out is told only to reset, in a temp folder, with no target."""
    return facts.call.operands == ["reset"] and facts.places.kinds(facts.call.cwd) == {"temp"}
