"""Why a trigger that has just been armed may not wake its session when it fires, or not get its work done."""

import re
from typing import NamedTuple

from eventstore.events.grants import Terms
from eventstore.events.policy import Policy
from projections.folds.state import State
from projections.folds.triggers import Trigger
from projections.language import _
from projections.queries.tools import OUTWARD, CalledTool, expand
from projections.queries.wakes import refusal
from projections.views.phrases import reason_phrase, when

_SPEAKS_OF_PUSHING = re.compile(r"\bpush|pull request|\bPRs?\b|推送", re.IGNORECASE)


class Caveat(NamedTuple):
    text: str
    certain: bool  # The wake will not come on time unless a human does something.


def caveats(state: State, trigger: Trigger, zone: str) -> list[Caveat]:
    found = []
    refused = refusal(state, trigger, trigger.due) if trigger.due is not None else None
    if refused and refused.retry_at and trigger.due is not None:
        text = _("It will come at {time}, not at {due}: {reasons}.").format(
            time=when(refused.retry_at, zone),
            due=when(trigger.due, zone),
            reasons=", ".join(map(reason_phrase, refused.reasons)),
        )
        found.append(Caveat(text, certain=True))
    can = state.capabilities.get(state.sessions[trigger.session].host)
    if can and can.asks and not can.wakes_open:
        text = _(
            "A session cannot be woken in this app, so the wake will come only if this session is opened in "
            "a terminal."
        )
        found.append(Caveat(text, certain=True))
    elif can and not can.wakes_open:
        text = _(
            "This host exits when its task is done, so the wake will come only if this session is opened in "
            "a host that stays running."
        )
        found.append(Caveat(text, certain=True))
    elif can and not can.wakes_closed:
        text = _("This session can be woken only while it is open.")
        found.append(Caveat(text, certain=False))
    return found


def no_tools_warning(terms: Terms, policy: Policy) -> str | None:
    """A standing grant's `tools` read as if a watch's turns had them too, and they do not."""
    if terms.led_tools or not terms.tools or policy.taint.scope != "all-tools":
        return None
    return _(
        "A turn that this watch wakes has none of those tools, since untrusted text opens it. If it needs "
        "any, cancel the watch and set it again with `tools`."
    )


def push_warning(terms: Terms, note: str | None, policy: Policy) -> str | None:
    """For a watch that may be meant to push: its turns are untrusted, so a shell alone does not let them."""
    tools = expand(terms.led_tools, policy)
    may_mean_to = CalledTool("bash", "shell").among(tools) or _SPEAKS_OF_PUSHING.search(note or "")
    if not may_mean_to or terms.branches or CalledTool(OUTWARD).among(tools):
        return None
    return _(
        "A turn that this watch wakes cannot push without approval. If it is meant to, set the watch with "
        "coding in `tools`, and with `branches` (like fix/*) or with `outward` in `tools` too."
    )
