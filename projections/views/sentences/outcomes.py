"""Sentences about how calls and jobs ended, and what the agent claimed."""

from eventstore.events import outcomes
from projections.language import _
from projections.views.names import Words
from projections.views.outcomes.headline import claim_phrase
from projections.views.phrases import Text, excerpt, quoted
from projections.views.sentences import sentence


@sentence.register
def _call_ended(event: outcomes.CallEnded, text: Words, zone: str) -> str:
    wording = {
        "ok": _("The call of {tool} succeeded."),
        "failed": _("The call of {tool} failed with exit code {code}.")
        if event.exit_code
        else _("The call of {tool} was killed."),
        "error": _("The call of {tool} met an error."),
        "denied": _("The call of {tool} did not run."),
    }[event.status]
    # Only a failure is worth the extra read of the log.
    failed = event.tool and event.status in ("failed", "error")
    call = text.call() if failed else excerpt(event.tool or event.call_id)
    ended = wording.format(tool=call, code=event.exit_code)
    return f"{ended} {quoted(text['output'], 300)}" if "output" in text else ended


@sentence.register
def _job_ended(event: outcomes.JobEnded, text: Text, zone: str) -> str:
    wording = {
        "ok": _("Background job {job} succeeded."),
        "failed": _("Background job {job} failed with exit code {code}.")
        if event.exit_code
        else _("Background job {job} failed."),
        "killed": _("Background job {job} was stopped."),
        "lost": _("Background job {job} was lost when its host stopped."),
    }[event.status]
    return wording.format(job=excerpt(event.job), code=event.exit_code)


@sentence.register
def _reported(event: outcomes.TurnReported, text: Text, zone: str) -> str:
    claim = _("The agent {claim}.").format(claim=claim_phrase(event.claim))
    return f"{claim} {quoted(text['note'], 300)}" if "note" in text else claim


@sentence.register
def _seen(event: outcomes.TurnsSeen, text: Text, zone: str) -> str:
    return _("The user has seen how this session's turns ended.")
