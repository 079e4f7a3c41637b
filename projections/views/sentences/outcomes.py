"""Sentences about how calls ended."""

from eventstore.events import outcomes
from projections.language import _
from projections.views.phrases import Text, excerpt, quoted
from projections.views.sentences import sentence


@sentence.register
def _call_ended(event: outcomes.CallEnded, text: Text, zone: str) -> str:
    wording = {
        "ok": _("The call of {tool} succeeded."),
        "failed": _("The call of {tool} failed with exit code {code}.")
        if event.exit_code
        else _("The call of {tool} was killed."),
        "error": _("The call of {tool} met an error."),
        "denied": _("The call of {tool} did not run."),
    }[event.status]
    ended = wording.format(tool=excerpt(event.tool or event.call_id), code=event.exit_code)
    return f"{ended} {quoted(text['output'], 300)}" if "output" in text else ended
