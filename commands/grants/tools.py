"""The model's tools for grants. The model reads the docstrings and descriptions of the argument structs."""

from typing import Annotated, Any

from msgspec import Meta, Struct
from msgspec.structs import replace

from commands.config.companion import CompanionSettings
from commands.decide.grants import Propose, propose
from commands.feature import Invocation, Result, Tool
from commands.grants.terms import Note, Wanted, standing_terms
from commands.runtime import Runtime
from eventstore.events.companion import COMPANION
from projections.views.service.status import status
from projections.views.service.status_text import status_text


class GrantRequest(Wanted, kw_only=True):
    """Ask the user for a standing right to set your own alarms, within these terms. They see the exact
    terms and confirm or decline. For one alarm, alarm_set asks by itself."""

    reason: Annotated[Note, Meta(description="What you want it for, in the user's language.")]


class WakeStatus(Struct, forbid_unknown_fields=True):
    """Show this session's grants, triggers, taint, and the calls that wait for the user's approval."""


class GrantTools:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime

    def tools(self) -> list[Tool[Any]]:
        return [
            Tool("grant_request", GrantRequest, self._request_grant),
            Tool("wake_status", WakeStatus, self._status),
        ]

    async def _request_grant(self, call: Invocation, request: GrantRequest) -> Result:
        runtime = self._runtime
        if call.session.preset == COMPANION:
            request = _for_the_companion(request, runtime.settings.companion)
        terms = standing_terms(request, runtime.settings, runtime.now())
        proposal = Propose(call.session.id, terms, {"reason": request.reason})
        return Result("", proposal=await runtime.submit(propose, proposal, call.key))

    async def _status(self, call: Invocation, request: WakeStatus) -> Result:
        runtime = self._runtime
        shown = status(runtime.log, runtime.state, runtime.now(), call.session.root)
        return Result(status_text(shown, runtime.settings.time_zone, words=False))


def _for_the_companion(request: GrantRequest, defaults: CompanionSettings) -> GrantRequest:
    """Fill in the companion's defaults.

    The companion asks only once, and needs its subagents to do any work.
    """
    turns = request.follow_on_turns
    return replace(
        request,
        days=request.days or defaults.grant_days,
        tools=("companion",) if request.tools == ("read",) else request.tools,
        follow_on_turns=defaults.follow_on_turns if turns is None else turns,
    )
