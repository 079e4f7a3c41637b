"""Sentences about limits, and about work that goes on after one."""

from eventstore.events import limits
from projections.language import _
from projections.views.grants.limits import limit_phrase
from projections.views.phrases import Text, quoted
from projections.views.sentences import sentence


@sentence.register
def _reached(event: limits.LimitReached, text: Text, zone: str) -> str:
    return _("The work was stopped: {why}.").format(why=limit_phrase(event))


@sentence.register
def _afterwards(
    event: limits.LastStepGiven | limits.WorkContinued | limits.ReportHeld | limits.WorkResumed,
    text: Text,
    zone: str,
) -> str:
    match event:
        case limits.LastStepGiven():
            return _("The agent got one last step, without tools, to say where it stands.")
        case limits.WorkContinued():
            return _("The user renewed the allowance of the stopped work.")
        case limits.ReportHeld():
            return _("A report was held until the work may go on: {words}").format(
                words=quoted(text.get("text", ""), 300)
            )
        case limits.WorkResumed():
            return _("The session is woken to go on with its work, at no charge.")
