"""The phrases that the story in a terminal and the HTML report share."""

from datetime import datetime
from typing import NamedTuple

from msgspec.structs import replace

from projections.folds.tallies import Tallies
from projections.language import _, ngettext
from projections.views.outcomes.headline import state_name
from projections.views.outcomes.lines import verdict_line, word_lines
from projections.views.outcomes.money import total_phrase
from projections.views.phrases import excerpt, printable, quoted
from projections.views.replay.story import Scene, Story
from projections.views.replay.story_lines import IMPORTED
from projections.views.service.status import status

MAX_TOOLS_NAMED = 4


class Figure(NamedTuple):
    value: str
    label: str


def day_phrase(time: datetime) -> str:
    names = (
        _("Monday"),
        _("Tuesday"),
        _("Wednesday"),
        _("Thursday"),
        _("Friday"),
        _("Saturday"),
        _("Sunday"),
    )
    return f"{names[time.weekday()]} {time:%Y-%m-%d}"


def outcome_lines(scene: Scene) -> list[str]:
    """What came of a scene's turn and what it cost, then its reply. Errors and denials stand apart."""
    if scene.summary is None:
        return []
    return [
        printable(line)
        for line in (verdict_line(scene.summary), *word_lines(replace(scene.summary, error=None, stopped=[])))
    ]


def states_phrase(story: Story) -> str:
    """How many unattended turns ended in each state."""
    counts = (_("{state}: {n}").format(state=state_name(each), n=n) for each, n in story.states.most_common())
    return " · ".join(counts)


def closing(scene: Scene) -> str:
    """Return a scene's last line, which sums up the turn: routine calls, taint, tokens and duration."""
    if scene.lead is None:
        return ""
    parts = []
    if scene.turns > 1:
        parts.append(_("{n} such turns until {time}").format(n=scene.turns, time=f"{scene.end:%H:%M}"))
    if calls := scene.routine_calls.total():
        most = scene.routine_calls.most_common(MAX_TOOLS_NAMED)
        tools = [excerpt(tool, 40) + (f" ×{count}" if 1 < count < calls else "") for tool, count in most]
        tools += ["…"] * (len(scene.routine_calls) > len(most))
        wording = ngettext("{n} routine call ({tools})", "{n} routine calls ({tools})", calls)
        parts.append(wording.format(n=calls, tools=", ".join(tools)))
    if scene.taint != "clean":
        parts.append(_("read untrusted text") if scene.taint == "exposed" else _("opened by untrusted text"))
    if scene.tokens:
        parts.append(_("{n:,} tokens").format(n=scene.tokens))
    if scene.outcome is None:
        parts.append(_("still running at {time}").format(time=f"{scene.end:%H:%M}"))
    elif scene.turns == 1 and (minutes := round((scene.end - scene.start).total_seconds() / 60)) > 0:
        parts.append(_("{n} min").format(n=minutes))
    return " · ".join(parts)


def figures(tallies: Tallies) -> list[Figure]:
    days = tallies.days.values()
    wakes = sum(day.wakes for day in days)
    refusals = sum(day.refused for day in days)
    calls = sum(sum(day.calls.values()) for day in days)
    stopped = calls - sum(day.calls.get("allow", 0) for day in days)
    unpriced = any(day.unpriced for day in days)
    return [
        Figure(f"{wakes:,}", ngettext("wake", "wakes", wakes)),
        Figure(f"{refusals:,}", ngettext("wake refused", "wakes refused", refusals)),
        Figure(f"{calls:,}", ngettext("tool call", "tool calls", calls)),
        Figure(f"{stopped:,}", _("denied or put to the user")),
        Figure(f"{sum(day.tokens for day in days):,}", _("tokens while unattended")),
        Figure(total_phrase(days), _("cost while unattended") if unpriced else _("spent while unattended")),
    ]


def loose_ends(story: Story) -> list[str]:
    """List what still waits for a human at the end of the story."""
    if IMPORTED in story.state.nodes:
        return []
    end = status(story.log, story.state, story.state.time, story.session)
    calls = (
        _("{call} waits for approval: `wakeledger approve {id}`").format(call=each.call, id=each.id)
        for each in end.approvals
        if each.state == "pending"
    )
    proposals = (
        _("A grant for {purpose} waits to be confirmed: `wakeledger grant --confirm {id}`").format(
            purpose=quoted(each.purpose), id=each.id
        )
        for each in end.grants
        if each.state == "proposed"
    )
    suspended = (
        _("Trigger {id} is suspended: {why}").format(id=each.id, why=each.held)
        for each in end.triggers
        if each.state == "suspended" and each.held
    )
    return [printable(line) for line in (*calls, *proposals, *suspended)]


def imported_remark() -> str:
    return _(
        "This story is from the host's own logs. The gate was absent: these are the rulings it would make."
    )
