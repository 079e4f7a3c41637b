"""Whether a trigger's next fire can wake its session, or waits for something that only a human can do."""

from typing import Literal

from msgspec import Struct

from eventstore.log import Log
from projections.folds.state import State
from projections.folds.triggers import Trigger
from projections.language import _
from projections.queries.wakes import host_present, refusal, wants_to_wake
from projections.views.hosts import for_host
from projections.views.names import trigger_name
from projections.views.phrases import quoted, reason_phrase, remedy_phrase

# The other reasons pass by themselves.
_LASTING = (
    "no_grant",
    "grant_expired",
    "grant_revoked",
    "budget_exhausted",
    "usd_spent",
    "target_gone",
    "paused",
)


class Block(Struct):
    why: str  # As a clause.
    remedy: Literal["renew", "move", "resume", "resume_watch"]
    advice: str  # The remedy, as a sentence with its command.


def block_on(state: State, trigger: Trigger, now: int) -> Block | None:
    if trigger.armed.mode != "wake":
        return None

    def advice(remedy: str) -> str:
        return for_host(state.sessions[trigger.session].host_kind, remedy_phrase(remedy, trigger.grant))

    refused = refusal(state, trigger, now)
    if refused and (lasting := [reason for reason in refused.reasons if reason in _LASTING]):
        remedy = refused.remedy
        if remedy == "renew" or remedy == "move" or remedy == "resume":
            return Block(", ".join(map(reason_phrase, lasting)), remedy, advice(remedy))
    if trigger.paused:
        return Block(_("its watch is paused"), "resume_watch", _("Run `/technocore-watch resume`."))
    grant = state.grants[trigger.grant]
    if trigger.active and not trigger.waiting and (trigger.due or 0) >= grant.terms.expires:
        return Block(_("its grant ends before it is due"), "renew", advice("renew"))
    return None


def overdue_sentence(log: Log, state: State, grant: str, now: int) -> str | None:
    """Warn that the fires which have waited for this grant now wake its session."""
    own = (each for each in state.triggers.values() if each.grant == grant)
    if not (due := [each for each in own if wants_to_wake(each) and not refusal(state, each, now)]):
        return None
    wording = (
        _("Overdue, so it wakes at once: {names}.")
        if host_present(state, state.sessions[due[0].session])
        else _("Overdue, so it wakes as soon as its host is back: {names}.")
    )
    return wording.format(names=", ".join(quoted(trigger_name(log, each.armed.words)) for each in due))
