"""What an import found: what the sessions did and cost, and what the gate would have stopped."""

from collections import Counter, defaultdict, deque
from dataclasses import dataclass

from eventstore.events.gate import GateDecided
from eventstore.events.outcomes import CallEnded
from eventstore.events.sessions import ModelReplied, SessionOpened, TurnEnded, TurnStarted
from eventstore.log import Log
from eventstore.records import Record
from projections.language import _, ngettext
from projections.views.outcomes.money import dollars, total_phrase
from projections.views.phrases import call_summary, excerpt, when

MAX_CALLS_SHOWN = 10
MAX_ROWS_SHOWN = 5


@dataclass
class _Project:
    turns: int = 0
    calls: int = 0
    tokens: int = 0
    usd: float = 0.0
    unpriced: int = 0


class Findings:
    """Totals over the events after a position."""

    def __init__(self, log: Log, after: int, zone: str) -> None:
        self._log, self._zone = log, zone
        self._projects: defaultdict[str, _Project] = defaultdict(_Project)
        self._folders: dict[str, str] = {}  # By session. A subagent has its parent's.
        self._subagents: set[str] = set()
        self._rules: Counter[str] = Counter()
        self._unpriced: set[str] = set()
        self._stopped: deque[Record] = deque(maxlen=MAX_CALLS_SHOWN)
        self._failed_calls = self._failed_turns = self._first = self._last = 0
        self._unattended_usd = 0.0
        for record in log.read(types=[SessionOpened.type]):
            self._open(record)
        counted = (TurnStarted, TurnEnded, ModelReplied, GateDecided, CallEnded)
        for record in log.read(after, types=[each.type for each in counted]):
            self._count(record)

    def _open(self, record: Record) -> None:
        session, parent = record.session or "", getattr(record.event, "parent", None) or ""
        if parent:
            self._subagents.add(session)
        self._folders[session] = (
            self._folders.get(parent) or self._log.text(record.position).get("cwd") or "?"
        )

    def _count(self, record: Record) -> None:
        project = self._projects[self._folders.get(record.session or "", "?")]
        self._first, self._last = self._first or record.time, record.time
        match event := record.event:
            case TurnStarted() if record.session not in self._subagents:
                project.turns += 1
            case TurnEnded(outcome="error") if record.session not in self._subagents:
                self._failed_turns += 1
            case CallEnded(status="failed" | "error"):
                self._failed_calls += 1
            case GateDecided():
                project.calls += 1
                if event.outcome != "allow":
                    self._rules[event.rule] += 1
                    self._stopped.append(record)
            case ModelReplied():
                project.tokens += event.tokens
                project.usd += event.usd or 0
                self._unattended_usd += (event.usd or 0) if event.unattended else 0
                if event.usd is None:
                    project.unpriced += 1
                    self._unpriced.add(event.model or "?")

    def lines(self, sessions: int) -> list[str]:
        imported = ngettext("Imported {n:,} session.", "Imported {n:,} sessions.", sessions)
        ruled = _("Tool calls: {calls:,}, of which the gate would have stopped or asked about {stopped:,}.")
        calls = sum(each.calls for each in self._projects.values())
        headline = f"{imported.format(n=sessions)} {ruled.format(calls=calls, stopped=self._rules.total())}"
        return [headline, *self._work(), *self._cost(), *self._objections()]

    def _work(self) -> list[str]:
        if not self._first:
            return []
        turns = sum(each.turns for each in self._projects.values())
        work = _(
            "{first} to {last}. Turns: {turns:,}, of which {errors:,} broke off. Failed calls: {failed:,}."
        )
        first, last = when(self._first, self._zone), when(self._last, self._zone)
        return [
            work.format(
                first=first, last=last, turns=turns, errors=self._failed_turns, failed=self._failed_calls
            )
        ]

    def _cost(self) -> list[str]:
        projects = sorted(self._projects.items(), key=lambda each: (-each[1].usd, -each[1].tokens))
        if not (tokens := sum(project.tokens for _folder, project in projects)):
            return []
        cost = _("Cost at API prices: {usd} for {tokens:,} tokens.")
        lines = ["", cost.format(usd=total_phrase(self._projects.values()), tokens=tokens)]
        if self._unattended_usd:
            lines[-1] += " " + _("Spent while unattended: {usd}.").format(usd=dollars(self._unattended_usd))
        shown = [(total_phrase([project]), folder, project) for folder, project in projects[:MAX_ROWS_SHOWN]]
        width = max(len(usd) for usd, _folder, _project in shown)
        for usd, folder, project in shown:
            work = _("turns: {turns:,}, calls: {calls:,}").format(turns=project.turns, calls=project.calls)
            lines.append(f"  {usd:>{width}}  {excerpt(folder, 80)}  ({work})")
        if rest := [project for _folder, project in projects[MAX_ROWS_SHOWN:]]:
            others = ngettext("{n:,} other folder", "{n:,} other folders", len(rest)).format(n=len(rest))
            lines.append(f"  {total_phrase(rest):>{width}}  {others}")
        if self._unpriced:
            advice = _(
                "{models}: no price is known. Add it to [prices] in config.toml, and import into a new file."
            )
            lines.append(advice.format(models=excerpt(", ".join(sorted(self._unpriced)))))
        return lines

    def _objections(self) -> list[str]:
        if not self._rules:
            return []
        rules = " · ".join(f"{rule} ×{count:,}" for rule, count in self._rules.most_common())
        lines = ["", _("Stopped or asked about, by rule: {rules}").format(rules=rules)]
        if self._rules.total() > len(self._stopped):
            lines.append(_("The last {n}:").format(n=len(self._stopped)))
        for record in self._stopped:
            if isinstance(call := record.event, GateDecided):
                summary = call_summary(call.tool, self._log.text(record.position).get("arguments"), 80)
                lines.append(
                    f"  #{record.position}  {when(record.time, self._zone)}  {summary}  ({call.rule})"
                )
        return lines
