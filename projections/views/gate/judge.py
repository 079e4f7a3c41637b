"""The sentences that tell users and agents about the judge's answers and its health."""

from collections.abc import Iterator

from eventstore.events.gate import Judgement, Unjudged, Verdict
from eventstore.events.policy import JudgePolicy
from projections.folds.judge import JudgeHealth
from projections.folds.state import State
from projections.language import _, ngettext
from projections.views.phrases import when

# A single lost answer is normal. After this many in a row, the judge is reported as failing.
FAILING_AFTER = 3


def cause_phrase(cause: Unjudged) -> str:
    return {
        "no_key": _("the judge has no key"),
        "quota": _("the judge's account is out of credit"),
        "auth": _("the judge refused the key"),
        "paused": _("the judge is paused"),
        "too_large": _("the command is too long to send to the judge"),
        "timeout": _("the judge did not answer in time"),
        "network": _("the judge could not be reached"),
        "rate_limit": _("the judge is limiting requests"),
        "server": _("the judge's server failed"),
        "refused": _("the judge refused the request"),
        "malformed": _("the judge's answer could not be read"),
    }[cause]


def judgement_text(judgement: Judgement) -> str:
    if judgement.unjudged:
        return _("The command went unjudged: {cause}.").format(cause=cause_phrase(judgement.unjudged))
    estimate = _("The judge scores the risk of losing data at {probability:.2f}.").format(
        probability=judgement.probability
    )
    unseen = ngettext(
        "The judge was not shown {n} script.", "The judge was not shown {n} scripts.", judgement.withheld
    )
    return f"{estimate} {unseen.format(n=judgement.withheld)}" if judgement.withheld else estimate


def judge_reason(judgement: Judgement, verdict: Verdict) -> str:
    """The reason given when the judge stops a command, with a safer way. Empty if the verdict is `allow`."""
    if verdict == "allow":
        return ""
    safer = _(
        "Safer: preview the command with a dry run; narrow it to exactly what must go; "
        "or first commit, copy or dump what it touches, to a place that is not temporary."
    )
    return f"{judgement_text(judgement)} {safer}"


def degradation_text(health: JudgeHealth, policy: JudgePolicy, zone: str) -> str:
    if health.degraded is None:
        return _("The judge is checking commands again.")
    meanwhile = (
        _("The offline rules still hold.")
        if policy.while_degraded == "rules"
        else _("As configured, the offline rules are off meanwhile.")
    )
    remedy = {
        "no_key": _("For a hosted model's second opinion, the user can run `wakeledger judge key set`."),
        "quota": _("The judge is tried again from {time}, or after `wakeledger judge resume`."),
        "auth": _(
            "The judge is tried again from {time}, or after `wakeledger judge key set` or `judge resume`."
        ),
    }[health.degraded].format(time=when(health.until or 0, zone))
    cause = _("Commands go unjudged: {cause}.").format(cause=cause_phrase(health.degraded))
    return f"{cause} {meanwhile} {remedy}"


def judge_problems(state: State) -> Iterator[str]:
    """A sentence for each node whose judge is paused or failing. Having no key is a choice, not a problem."""
    for node, health in state.judges.items():
        policy = state.policy(node)
        if not policy.judge.enabled:
            continue
        where = f"{node}: " if len(state.nodes) > 1 else ""
        if health.until is not None:
            yield where + degradation_text(health, policy.judge, policy.time_zone)
        elif health.last_failure and health.failures >= FAILING_AFTER:
            yield where + _(
                "The last {n} commands went unjudged: {cause}. The offline rules still hold."
            ).format(n=health.failures, cause=cause_phrase(health.last_failure))
