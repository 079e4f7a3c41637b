"""Plugs outcomes into the service: the `report` tool, and telling a session what it missed."""

from typing import Annotated

from msgspec import Meta, Struct

from commands.config.settings import Settings
from commands.decide.outcomes import Reported, report
from commands.feature import Feature, Invocation, Remark, Result, Tool, UpcomingStep
from commands.outcomes.recording import shortened
from commands.runtime import Runtime
from eventstore.events.outcomes import Claim
from projections.folds.turns import REPORT_TOOL
from projections.language import _, ngettext
from projections.views.names import call_at

MAX_NOTE_CHARS = 300
_LOST_JOBS = "lost jobs"


class Report(Struct, forbid_unknown_fields=True):
    """Optional, while the user is away: say how this turn went, before your last reply."""

    status: Claim
    note: Annotated[str, Meta(description="One line for the user.")] = ""


def reported(request: Report, session: str, call: int, settings: Settings) -> Reported:
    note = shortened(request.note.strip(), min(MAX_NOTE_CHARS, settings.record.reply_chars))
    return Reported(session, request.status, note, call)


def feature(runtime: Runtime) -> Feature:
    async def run(call: Invocation, request: Report) -> Result:
        await runtime.submit(
            report, reported(request, call.session.id, call.position, runtime.settings), call.key
        )
        return Result(_("Noted."))

    return Feature(
        tools=[Tool(REPORT_TOOL, Report, run, offered=lambda session: True)],
        remarks=lambda upcoming: [*_lost_jobs(runtime, upcoming), *_refused_turns(runtime, upcoming)],
    )


def _lost_jobs(runtime: Runtime, upcoming: UpcomingStep) -> list[Remark]:
    told = int(upcoming.session.told.get(_LOST_JOBS, 0))
    jobs = runtime.state.outcomes.lost.get(upcoming.session.id, ())
    if not (lost := [job for job in jobs if job.lost > told]):
        return []
    # A tainted turn's command could carry untrusted text into this turn.
    names = (job.id if job.tainted else f"{job.id} ({call_at(runtime.log, job.call)})" for job in lost)
    text = _(
        "These background jobs were lost when the host stopped, and will never report: {jobs}. "
        "Check how far they got before you start them again."
    ).format(jobs=", ".join(names))
    return [Remark(text, _LOST_JOBS, str(lost[-1].lost))]


def _refused_turns(runtime: Runtime, upcoming: UpcomingStep) -> list[Remark]:
    turns = runtime.state.turns.get(upcoming.session.id)
    kept = turns.kept if turns and upcoming.human else []
    refused = [
        turn for turn in kept if turn.news and turn.rejection in ("follow_on_exhausted", "grant_ended")
    ]
    if not (refused := [turn for turn in refused if not turn.requests]):
        return []
    text = ngettext(
        "While the user was away, {n} turn that a job or a subagent opened was refused, as no grant "
        "covered it. Its report was not delivered. Check on that work, and tell the user.",
        "While the user was away, {n} turns that jobs or subagents opened were refused, as no grant "
        "covered them. Their reports were not delivered. Check on that work, and tell the user.",
        len(refused),
    ).format(n=len(refused))
    return [Remark(text, "refused turns", str(refused[-1].position))]
