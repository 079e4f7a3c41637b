"""What checks on commands and on URLs share: telling from an output whether anything has changed."""

import hmac
import json
import re
from abc import abstractmethod
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from commands.decide.base import Rejected
from commands.runtime import Runtime
from commands.triggers.matching import in_thread, match_slot, matching_lines, plain_lines, quoted_lines
from commands.triggers.probe import CannotRun, Finding, Probe, Slots
from commands.triggers.requests import EVERY_SECONDS, WatchSet, storable
from eventstore.events.base import SECOND
from eventstore.events.checks import Reading
from eventstore.events.triggers import CommandCheck, UrlCheck, When
from eventstore.masking import mask
from projections.folds.watches import CheckProgress
from projections.language import _

OPTIONS = ("every_seconds", "when", "match", "field")
MAX_KEPT_CHARS = 64_000
MAX_TAIL_CHARS = 8000


class Output(NamedTuple):
    ok: bool
    status: str  # An exit code or an HTTP status, in words.
    text: str
    errors: str = ""  # What a command wrote to stderr.


class Asked(NamedTuple):
    period: int
    when: When
    slots: dict[str, str]


def asked(runtime: Runtime, watch: WatchSet) -> Asked:
    least, when = runtime.settings.watch.min_check_seconds, watch.when or "changes"
    seconds = watch.every_seconds or max(EVERY_SECONDS, least)
    if seconds < least:
        raise Rejected(_("every_seconds: leave at least {n:g} seconds between checks.").format(n=least))
    if when == "opens" or when == "closes":
        raise Rejected(_("when: use changes, succeeds or fails. Only a port opens or closes."))
    field = {"field": storable("field", watch.field)} if watch.field else {}
    return Asked(round(seconds * SECOND), when, match_slot(watch.match) | field)


class OutputProbe(Probe):
    def __init__(self, runtime: Runtime, spec: CommandCheck | UrlCheck) -> None:
        super().__init__(runtime)
        self._period, self._when = spec.period, spec.when
        self._key = runtime.home.secret("fingerprint").encode()
        self._last: str | None = None  # The log keeps an output only if it is short.
        self._had_nothing = False  # An earlier look found nothing to compare, so anything is a change.

    def pause_seconds(self) -> float:
        return self._period / SECOND

    @abstractmethod
    async def _fetch(self, slots: Slots) -> Output:
        """Raises CannotRun."""

    async def look(self, slots: Slots, recorded: CheckProgress) -> Finding | None:
        before = recorded.seen if isinstance(recorded.seen, Reading) else None
        try:
            output = await self._fetch(slots)
            if self._when != "changes":
                return await in_thread(self._turned, output, slots, before)
            text = await in_thread(_compared_text, output, slots)
        except CannotRun:
            self._had_nothing = True
            raise
        reading = Reading(
            output.ok, hmac.digest(self._key, text.encode(errors="replace"), "sha256")[:16].hex()
        )
        last, self._last = self._last, text
        if reading == before:
            return None
        kept = text if len(text) <= MAX_KEPT_CHARS else None
        if before is None and not (self._had_nothing or recorded.breakage):
            return Finding(reading, output=kept)
        if last is None and before:
            last = self._runtime.log.text(recorded.seen_at).get("output")
        return Finding(reading, "changed", await in_thread(_difference, last, text), kept)

    def _turned(self, output: Output, slots: Slots, before: Reading | None) -> Finding | None:
        """A first look fires too if the condition holds, since it may have come true a moment ago."""
        ok, shown = _success(output, slots)
        if before and before.ok == ok:
            return None
        if ok != (self._when == "succeeds"):
            return Finding(Reading(ok))
        first = "" if before else _("This was so at the first look already.")
        content = "\n".join(filter(None, [shown[-MAX_TAIL_CHARS:].strip(), f"({output.status})", first]))
        if "match" in slots:  # What was matched may well be a failure.
            return Finding(Reading(ok), "matched" if ok else "unmatched", content)
        return Finding(Reading(ok), "succeeded" if ok else "failed", content)


def _success(output: Output, slots: Slots) -> tuple[bool, str]:
    """Whether an output counts as a success, and the part of it that shows so."""
    ok, text = output.ok, "\n".join(filter(None, [output.text, output.errors]))
    if "field" in slots:
        try:
            value = _field(output.text, slots["field"])
        except CannotRun:
            if output.ok:
                raise
            return False, text
        ok, text = ok and bool(value), _as_text(value)
    if "match" in slots:
        found = matching_lines(slots["match"], text)
        return bool(found), quoted_lines(found) or "\n".join(plain_lines(text))
    return ok, "\n".join(plain_lines(text))


def _compared_text(output: Output, slots: Slots) -> str:
    # stderr counts only if there is nothing else, since it is where progress meters go.
    text = output.text or output.errors
    if "field" in slots:
        text = _as_text(_field(output.text, slots["field"]))
    elif "match" in slots:
        text = f"{output.text}\n{output.errors}"
    elif text.lstrip().startswith(("{", "[")):
        with suppress(ValueError, RecursionError):  # JSON on one line would differ as a whole.
            text = _as_text(json.loads(text))
    lines = matching_lines(slots["match"], text) if "match" in slots else plain_lines(text)
    return "\n".join(lines if output.ok else [f"({output.status})", *lines])


def _field(text: str, field: str) -> object:
    """The value at a path such as `runs.0.status`. `.runs[0].status` and `/runs/0/status` are the same."""
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        raise CannotRun("no_result", _("It is not JSON: {start}").format(start=text[:200])) from None
    for step in re.findall(
        r"[^/]+" if field.startswith("/") else r"""[^.\[\]"']+""", field.removeprefix("$")
    ):
        try:
            value = value[int(step) if isinstance(value, list) else step]
        except (LookupError, TypeError, ValueError):
            there = ", ".join(value) if isinstance(value, dict) else json.dumps(value)
            problem = _("The JSON has no field {step}. In its place there is: {there}")
            raise CannotRun("no_result", problem.format(step=step, there=there[:500])) from None
    return value


def _as_text(value: object) -> str:
    text = (
        value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, indent=1, sort_keys=True)
    )
    return text.encode(errors="replace").decode()  # JSON can hold half of a surrogate pair.


def _difference(last: str | None, text: str) -> str:
    """The lines that came and went. Counting them takes linear time, which a true diff does not."""
    if last is None:
        return quoted_lines([_("It is now:"), *text.splitlines()])
    # The log has masked the last output, so both are compared masked.
    old, new = mask(last).splitlines(), mask(text).splitlines()
    lines = [*_surplus("+", new, old), *_surplus("-", old, new)]
    return quoted_lines(lines) or _(
        "Only the order of its lines changed, or something that looks like a secret."
    )


def _surplus(sign: str, lines: list[str], others: list[str]) -> Iterator[str]:
    left = Counter(others)
    for line in lines:
        left[line] -= 1
        if left[line] < 0:
            yield f"{sign} {line}"
