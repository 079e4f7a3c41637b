"""How the gate has ruled, how long it took, and what the judge cost: `ledger --stats`."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable
from itertools import accumulate

from msgspec import Struct, field
from msgspec.structs import astuple

from eventstore.events.gate import GateDecided
from eventstore.records import Record
from projections.language import _
from projections.views.grants.ledger_tables import Table

MAX_RULES = 10


class Latency(Struct):
    """Percentiles of a duration, in milliseconds, to two significant digits."""

    median: float
    p95: float
    p99: float
    longest: float


class JudgeStats(Struct):
    asked: int = 0
    cached: int = 0  # Answered without asking again.
    unjudged: Counter[str] = field(default_factory=Counter)  # Counted by cause.
    input_tokens: int = 0
    cost_usd: float = 0.0
    latency: Latency | None = None


class GateStats(Struct):
    calls: int = 0
    verdicts: Counter[str] = field(default_factory=Counter)
    outcomes: Counter[str] = field(default_factory=Counter)
    # The deciding rule, for each verdict other than `allow`.
    rules: Counter[str] = field(default_factory=Counter)
    latency: Latency | None = None  # The time to screen a call, including any wait for the judge.
    judge: JudgeStats = field(default_factory=JudgeStats)


def gate_stats(records: Iterable[Record]) -> GateStats:
    stats = GateStats()
    screening: Counter[float] = Counter()
    judging: Counter[float] = Counter()
    for call in (record.event for record in records if isinstance(record.event, GateDecided)):
        stats.calls += 1
        stats.verdicts[call.verdict] += 1
        stats.outcomes[call.outcome] += 1
        if call.verdict != "allow":
            stats.rules[call.rule] += 1
        if call.screening.micros:  # Calls from an outage or an import were not timed.
            screening[_rounded(call.screening.micros)] += 1
        if (judgement := call.screening.judgement) is None:
            continue
        if judgement.unjudged:
            stats.judge.unjudged[judgement.unjudged] += 1
        elif judgement.cached:
            stats.judge.cached += 1
        else:
            stats.judge.asked += 1
            judging[_rounded(judgement.micros)] += 1
        stats.judge.input_tokens += judgement.input_tokens
        stats.judge.cost_usd += judgement.cost_usd
    stats.latency, stats.judge.latency = _latency(screening), _latency(judging)
    return stats


def stats_tables(stats: GateStats) -> list[Table]:
    def shares(title: str, counts: Iterable[tuple[str, int]]) -> Table:
        rows: list[list[str | int]] = [[name, count, f"{count / stats.calls:.1%}"] for name, count in counts]
        return Table(title, ["", _("Calls"), _("Share")], rows)

    judge = stats.judge
    answers = {_("answered"): judge.asked, _("answered from the cache"): judge.cached}
    answers |= {_("unjudged: {why}").format(why=why): count for why, count in judge.unjudged.most_common()}
    waits = {_("screening a call"): stats.latency, _("asking the judge"): judge.latency}
    tables = [
        shares(_("Verdicts"), stats.verdicts.most_common()),
        shares(_("Outcomes"), stats.outcomes.most_common()),
        shares(_("Rules that stopped the most calls"), stats.rules.most_common(MAX_RULES)),
        shares(_("The judge"), ((name, count) for name, count in answers.items() if count)),
        Table(
            _("Latency in ms"),
            ["", _("Median"), "95%", "99%", _("Longest")],
            [[name, *(f"{ms:g}" for ms in astuple(wait))] for name, wait in waits.items() if wait],
        ),
    ]
    return [table for table in tables if table.rows]


def judge_cost(stats: GateStats) -> str:
    return _("The judge read {tokens:,} tokens, for about ${cost:.4f}.").format(
        tokens=stats.judge.input_tokens, cost=stats.judge.cost_usd
    )


def _rounded(micros: int) -> float:
    """Milliseconds to two significant digits, so that the counters stay small however long the log is."""
    return float(f"{micros / 1000:.2g}")


def _latency(counts: Counter[float]) -> Latency | None:
    if not counts:
        return None
    values = sorted(counts)
    reached = list(accumulate(counts[value] for value in values))
    return Latency(*(values[bisect_left(reached, share * reached[-1])] for share in (0.5, 0.95, 0.99, 1)))
