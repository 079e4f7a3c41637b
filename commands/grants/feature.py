"""Plugs grants into the service: the model's tools, the human's actions, and warnings to the agent."""

from commands.feature import Feature, Remark, UpcomingStep
from commands.grants.actions import HumanActions
from commands.grants.limits import circle_remarks, continue_action
from commands.grants.tools import GrantTools
from commands.runtime import Runtime
from projections.views.grants.expiry import running_out, running_out_text


def feature(runtime: Runtime) -> Feature:
    def expiry_remarks(upcoming: UpcomingStep) -> list[Remark]:
        state = runtime.state
        grants = running_out(state, runtime.now(), upcoming.session.id) if upcoming.step == 1 else []
        if not grants:
            return []
        # Two topics: the warning goes once to a woken turn, which may reach the user, and once to a human's.
        topic = "grants running out" if upcoming.human else "grants running out, while away"
        text = "\n".join(running_out_text(state, grant) for grant in grants)
        return [Remark(text, topic, ",".join(grant.id for grant in grants))]

    def remarks(upcoming: UpcomingStep) -> list[Remark]:
        circling = [] if upcoming.human else circle_remarks(runtime.state, upcoming.session, runtime.now())
        return [*expiry_remarks(upcoming), *circling]

    return Feature(
        tools=GrantTools(runtime).tools(),
        actions=[*HumanActions(runtime).actions(), continue_action(runtime)],
        remarks=remarks,
    )
