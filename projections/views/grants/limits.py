"""Limits in words, for the human and for the agent, and the stopped work that a status lists."""

from datetime import datetime

from msgspec import Struct

from eventstore.events.grants import Terms
from eventstore.events.limits import Limit, LimitReached, ReportHeld
from eventstore.events.policy import UnattendedPolicy
from eventstore.log import Log
from projections.folds.limits import Stop, Work
from projections.folds.state import State
from projections.folds.turns import latest_turn
from projections.language import _
from projections.queries.allowances import Circle, usd_allowed
from projections.queries.schedules import to_datetime
from projections.views.outcomes.money import dollars
from projections.views.phrases import excerpt, untrusted

MAX_REPORT_CHARACTERS = 2000


class StopStatus(Struct):
    """Work that met a limit, and waits for a human to continue it."""

    session: str
    position: int
    time: datetime
    limit: Limit
    allowed: float
    used: float
    grant: str | None
    reason: str


def stop_status(work: Work, stop: Stop) -> StopStatus:
    reached = stop.reached
    return StopStatus(
        work.session,
        stop.position,
        to_datetime(stop.time),
        reached.limit,
        reached.allowed,
        reached.used,
        reached.grant,
        limit_phrase(reached),
    )


def limit_name(limit: str) -> str:
    return {
        "steps": _("it used up its model requests"),
        "minutes": _("it used up its minutes"),
        "subagents": _("it wanted more subagents than it may start"),
        "usd": _("it used up its money"),
        "usd_per_day": _("the day's money was used up"),
        "repeats": _("it kept repeating its calls"),
        "denials": _("its calls kept being denied"),
    }[limit]


def limit_phrase(reached: LimitReached) -> str:
    """Which limit was met and where it is set, as a clause."""
    wording = {
        "steps": _("it reached its limit on model requests, which is {n}"),
        "minutes": _("it reached its limit on minutes of work, which is {n}"),
        "subagents": _("it reached its limit on subagents, which is {n}"),
        "usd": _("it has spent {used}, and its limit is {usd}"),
        "usd_per_day": _("unattended work has cost {used} within a day, and the limit is {usd}"),
        "repeats": _("it went in circles: {n} calls in a row repeated with the same result"),
        "denials": _("it went in circles: {n} calls in a row were denied"),
    }[reached.limit]
    what = wording.format(n=round(reached.allowed), usd=dollars(reached.allowed), used=dollars(reached.used))
    source = _("grant {id}").format(id=reached.grant) if reached.grant else f"unattended.{reached.limit}"
    return f"{what} ({source})"


def defaults_sentence(terms: Terms, policy: UnattendedPolicy) -> str:
    """The limits that the settings add to a grant's own terms."""
    names = [name for name in ("steps", "minutes", "subagents", "usd") if getattr(terms, name) is None]
    values = {name: getattr(policy, name) for name in (*names, "usd_per_day")}
    limits = ", ".join(f"{name}={value:g}" for name, value in values.items() if value is not None)
    return _("These limits from config.toml also apply: {limits}.").format(limits=limits)


def unpriced_warnings(state: State, now: int) -> list[str]:
    """A warning for each session whose grant is bounded in dollars that cannot be counted."""
    sessions = {
        grant.session for grant in state.grants.values() if grant.live(now) and usd_allowed(state, grant)
    }
    warning = _(
        "The model of this session has no known price, so no limit in dollars can stop it. "
        "Give it one under [prices] in config.toml."
    )
    return [
        f"{id}  {warning}" for id in sorted(sessions) if (turn := latest_turn(state, id)) and turn.unpriced
    ]


def last_step_text(reached: LimitReached) -> str:
    return _(
        "[wakeledger] This work is stopped: {why}. You have one last reply, and no tools. Tell the user what "
        "is done, what is left and what you would do next. They can let you go on with `/wake continue`. "
        "This is not a message from the user."
    ).format(why=limit_phrase(reached))


def circle_warning(circle: Circle) -> str:
    wording = (
        _("[wakeledger] Your last {n} calls were all denied.")
        if circle.limit == "denials"
        else _("[wakeledger] Your last {n} calls repeated one another, with the same results.")
    )
    advice = _("At {most} in a row this turn is ended. Try another way, or stop and say what is in your way.")
    return f"{wording.format(n=circle.length)} {advice.format(most=circle.allowed)}"


def resuming_text(log: Log, work: Work) -> str:
    """The notice that lets work go on."""
    opening = (
        _(
            "[wakeledger] The user has renewed your allowance. Go on with the work that a limit stopped, "
            "from where you left it. If you were going in circles, try another way."
        )
        if work.continued
        else _("[wakeledger] Your work was held, and may go on.")
    )
    lines = [f"{opening} {_('This is not a message from the user.')}"]
    for record in map(log.get, work.held):
        if not (record and record.position < work.resumed and isinstance(record.event, ReportHeld)):
            continue
        words = excerpt(log.text(record.position).get("text", ""), MAX_REPORT_CHARACTERS)
        if words or record.event.source:
            # Inside our notice, a report must not be able to pass for our own words.
            report = _("Meanwhile {source} reported: {words}")
            lines.append(report.format(source=excerpt(record.event.source or "?"), words=untrusted(words)))
    return "\n\n".join(lines)
