"""The parts that every notice has: an opening line, the terms that its turn runs under, and a summary."""

from collections.abc import Iterable
from typing import NamedTuple

from msgspec.structs import replace

from eventstore.log import Log
from projections.folds.notices import Notice, Part
from projections.folds.state import State
from projections.language import _
from projections.queries.authority import as_renewed
from projections.queries.tools import USER_TURN
from projections.views.phrases import Text, grant_sentence, wakes


class Fired(NamedTuple):
    """One trigger's part of a notice, with the text that goes with it."""

    part: Part
    text: Text  # The trigger's slots.
    phrase: str  # When the trigger fires, in words.


class Draft(NamedTuple):
    """A notice that is being written, and what its paragraphs may read."""

    log: Log
    state: State
    notice: Notice
    zone: str


def whole_notice(draft: Draft, paragraphs: Iterable[str]) -> str:
    """Put the paragraphs between the opening line and the grant's terms."""
    opening = {
        "wake": _("[wakeledger] You were woken. This is not a message from the user."),
        "follow_up": _(
            "[wakeledger] A crash cut short the turn that this notice opened. Check what was done already "
            "before you go on. This is not a message from the user."
        ),
        "attached": _(
            "[wakeledger] This happened meanwhile and woke nobody. It is not a message from the user."
        ),
    }[draft.notice.kind]
    return "\n\n".join(filter(None, [opening, *paragraphs, _terms(draft.state, draft.notice, draft.zone)]))


def notice_summary(notice: Notice) -> str:
    if not notice.parts:
        return _("wakeledger: the work goes on")
    triggers = ", ".join(part.activity.trigger for part in notice.parts[:8])
    wording = (
        _("wakeledger: meanwhile, {ids}") if notice.kind == "attached" else _("wakeledger: woken by {ids}")
    )
    return wording.format(ids=triggers)


def _terms(state: State, notice: Notice, zone: str) -> str:
    grants = list(as_renewed(state, notice.grants))
    if not grants:
        return ""
    # Merged grants allow the same tools, so showing the first is enough.
    first = grants[0]
    # Only the tools that this turn has are named. Untrusted text swaps the grant's for its `led_tools`.
    terms, taint = first.terms, state.policy(state.sessions[notice.session].node).taint
    kept = () if notice.taint == "led" and taint.scope == "all-tools" else terms.tools
    tools = dict.fromkeys((*kept, *(terms.led_tools if notice.taint == "led" else ())))
    sentences = [grant_sentence(first.id, replace(terms, tools=tuple(tools), led_tools=()), zone)]
    if first.wakes_left is not None:
        sentences.append(_("{wakes} left.").format(wakes=wakes(first.wakes_left)))
    if notice.taint == "led" and taint.mode == "deny":
        sentences.append(_("Untrusted text opened this turn, so any other tool is denied."))
    elif notice.taint == "led":
        sentences.append(_("Untrusted text opened this turn, so any other tool needs the user's approval."))
    elif first.basis == "approval" and USER_TURN in first.terms.tools:
        sentences.append(_("After that call, go on with the user's request. You have all your usual tools."))
    else:
        sentences.append(_("Any other tool needs the user's approval."))
    return " ".join(sentences)
