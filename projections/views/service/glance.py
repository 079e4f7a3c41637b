"""One session in a line, for a host's own page: its grant, its next wake, and what waits for a human."""

from typing import Literal

from msgspec import Struct

from eventstore.events.base import HOUR
from eventstore.log import Log
from projections.folds.state import State
from projections.language import _, ngettext
from projections.queries.limits import waiting_stops
from projections.queries.schedules import to_datetime
from projections.queries.wakes import is_paused
from projections.views.names import trigger_name
from projections.views.phrases import quoted, terms_phrase, wakes_left_clause, when, zone_of
from projections.views.triggers.outlook import block_on

NAME_CHARS = 40


class Glimpse(Struct):
    text: str
    tone: Literal["plain", "warn"] = "plain"
    detail: str = ""


def glance(log: Log, state: State, session: str, now: int) -> list[Glimpse]:
    known = state.sessions.get(session)
    root, zone = known.root if known else session, zone_of(state, known.node if known else None)
    paused = is_paused(state, known) if known else state.paused
    parts = [
        _grant(state, root, now, zone),
        Glimpse(_("Wakes are paused"), "warn") if paused else _next_wake(log, state, root, now, zone),
        _waiting(state, root),
    ]
    return [part for part in parts if part]


def _grant(state: State, root: str, now: int, zone: str) -> Glimpse:
    own = (each for each in state.grants.values() if each.session == root and each.basis != "approval")
    if not (live := [each for each in own if each.live(now)]):
        return Glimpse(_("No grant"), detail=_("Nothing may wake this session."))
    detail = "\n".join(terms_phrase(each.terms, zone) for each in live)
    if len(live) > 1:
        return Glimpse(_("Grants: {n}").format(n=len(live)), detail=detail)
    terms = live[0].terms
    tools = ", ".join(dict.fromkeys((*terms.tools, *terms.led_tools))) or _("no tools")
    return Glimpse(
        _("Grant: {tools}").format(tools=tools) + wakes_left_clause(live[0].wakes_left), detail=detail
    )


def _next_wake(log: Log, state: State, root: str, now: int, zone: str) -> Glimpse | None:
    own = (each for each in state.triggers.values() if each.session == root and each.armed.mode == "wake")
    planned = [(each, block_on(state, each, now)) for each in own if each.waiting or not each.spent]
    if not planned:
        return None
    trigger, block = min(
        planned, key=lambda pair: (bool(pair[1]), not pair[0].waiting, pair[0].due is None, pair[0].due or 0)
    )
    name = quoted(trigger_name(log, trigger.armed.words), NAME_CHARS)
    if block:
        return Glimpse(
            _("{name} will not wake: {why}").format(name=name, why=block.why), "warn", block.advice
        )
    if trigger.waiting:
        return Glimpse(_("Due now: {name}").format(name=name))
    if trigger.due is None:
        return Glimpse(_("Watching: {name}").format(name=name))
    soon = trigger.due - now < 12 * HOUR
    time = f"{to_datetime(trigger.due, zone):%H:%M}" if soon else when(trigger.due, zone)
    return Glimpse(_("Next wake {time}: {name}").format(time=time, name=name), detail=when(trigger.due, zone))


def _waiting(state: State, root: str) -> Glimpse | None:
    count = sum(each.session == root and not each.approved for each in state.approvals.values())
    count += sum(each.session == root for each in state.proposals.values())
    count += sum(work.session == root for work, _stop in waiting_stops(state))
    wording = ngettext("{n} thing waits for you", "{n} things wait for you", count)
    return Glimpse(wording.format(n=count), "warn") if count else None
