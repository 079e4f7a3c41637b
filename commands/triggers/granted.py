"""What the model or the human is told once a grant is bound and its trigger is armed."""

from collections.abc import Callable

from commands.decide.triggers import Armed
from commands.feature import Result
from commands.grants.host_warnings import host_warnings
from commands.runtime import Runtime
from eventstore.events.triggers import BasicWatch
from projections.folds.triggers import Trigger
from projections.language import _
from projections.queries.wakes import is_paused
from projections.views.phrases import grant_sentence
from projections.views.service.status import trigger_status
from projections.views.service.status_text import trigger_line
from projections.views.triggers.caveats import caveats, no_tools_warning, push_warning

# A line that a kind adds about its newly armed trigger, such as a webhook's address.
Advice = Callable[[Runtime, Trigger], str | None]


def armed_result(runtime: Runtime, armed: Armed, advice: Advice | None = None) -> Result:
    """A tool's answer after arming a trigger: what was set, or the proposal that a human must confirm."""
    if armed.proposed:
        return Result("", proposal=armed.grant)
    return Result(granted_text(runtime, armed.grant, armed.trigger, advice))


def granted_text(
    runtime: Runtime, grant_id: str, trigger_id: str | None, advice: Advice | None, *, for_human: bool = False
) -> str:
    state, zone = runtime.state, runtime.settings.time_zone
    grant = state.grants[grant_id]
    lines = [grant_sentence(grant.id, grant.terms, zone)]
    if trigger := state.triggers.get(trigger_id or ""):
        shown = trigger_status(runtime.log, state, trigger, runtime.now())
        doubts = caveats(state, trigger, zone)
        held = any(each.certain for each in doubts)
        heading = _("Saved, but it will not come on time: {trigger}") if held else _("Set: {trigger}")
        lines.insert(0, heading.format(trigger=trigger_line(shown, zone)))
        wording = "{caveat}" if for_human else _("Tell the user: {caveat}")
        lines += [wording.format(caveat=each.text) for each in doubts]
        if advice and (line := advice(runtime, trigger)):
            lines.append(line)
        if isinstance(trigger.armed.spec, BasicWatch):
            terms, policy = grant.terms, runtime.settings
            lines += filter(None, [no_tools_warning(terms, policy), push_warning(terms, shown.note, policy)])
    lines += host_warnings(runtime, grant.session, grant.terms)
    if is_paused(state, state.sessions[grant.session]):
        lines.append(_("Wakes are paused, so nothing will wake you until the user resumes them."))
    return "\n".join(lines)
