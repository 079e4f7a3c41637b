"""Alarms, grants and approvals."""

from commands.feature import Feature, Remark, UpcomingStep
from commands.grants.actions import HumanActions
from commands.runtime import Runtime
from commands.triggers.alarms.tools import AlarmTools
from projections.views.grants.expiry import running_out, running_out_text
from projections.views.triggers.notices import alarms_paragraph


def feature(runtime: Runtime) -> Feature:
    def remarks(upcoming: UpcomingStep) -> list[Remark]:
        state = runtime.state
        grants = running_out(state, runtime.now(), upcoming.session.id) if upcoming.step == 1 else []
        if not grants:
            return []
        # Said once to a woken turn, which may be able to reach the user, and once when the user is there.
        topic = "grants running out" if upcoming.human else "grants running out, while away"
        text = "\n".join(running_out_text(state, grant) for grant in grants)
        return [Remark(text, topic, ",".join(grant.id for grant in grants))]

    return Feature(
        tools=AlarmTools(runtime).tools(),
        actions=HumanActions(runtime).actions(),
        remarks=remarks,
        notice_text=lambda notice: alarms_paragraph(runtime.log, notice, runtime.policy.time_zone),
    )
