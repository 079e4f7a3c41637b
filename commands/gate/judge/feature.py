"""The judge's part of the service: telling sessions when it fails or recovers, and ending its pause."""

from msgspec import Struct

from commands.decide.base import Said
from commands.decide.judging import Resume, resume_judge
from commands.feature import Action, Done, Feature, Remark, UpcomingStep
from commands.runtime import Runtime
from projections.folds.judge import judge_health
from projections.language import _
from projections.views.gate.judge import degradation_text

TOPIC = "judge"


class ResumeJudge(Struct, forbid_unknown_fields=True):
    """End the judge's pause early."""


def feature(runtime: Runtime) -> Feature:
    def remarks(upcoming: UpcomingStep) -> list[Remark]:
        session, settings = upcoming.session, runtime.settings.judge
        health = judge_health(runtime.state, runtime.node)
        # A missing key is reported only to the session that found it. A pause is reported to every session.
        concerned = health.until is not None or health.found_by == session.id or TOPIC in session.told
        if session.parent or not (concerned and settings.enabled and settings.tell_sessions):
            return []
        return [
            Remark(
                degradation_text(health, settings, runtime.settings.time_zone), TOPIC, health.degraded or "ok"
            )
        ]

    async def resume(said: Said, request: ResumeJudge) -> Done:
        ended = await runtime.submit(resume_judge, Resume(said, runtime.node), said.key)
        return Done(
            _("The judge will be asked again, starting with the next command.")
            if ended
            else _("The judge is not paused.")
        )

    return Feature(actions=[Action("resume_judge", ResumeJudge, resume)], remarks=remarks)
