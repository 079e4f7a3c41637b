"""The model's tools for grants. The model reads the docstrings and descriptions of the argument structs."""

from typing import Annotated, Any

from msgspec import Meta, Struct
from msgspec.structs import replace

from commands.arguments import Schema
from commands.config.companion import CompanionSettings
from commands.config.settings import Settings
from commands.decide.grants import Propose, propose
from commands.feature import Invocation, Result, Tool
from commands.grants.terms import TOOLS_HELP, Note, Tools, Wanted, standing_terms
from commands.runtime import Runtime
from eventstore.events.companion import COMPANION
from projections.views.service.status import status
from projections.views.service.status_text import status_text


class GrantRequest(Wanted, kw_only=True):
    """Ask the user for a standing right to set your own alarms and watches, within these limits. For just
    one, alarm_set and watch_set ask by themselves."""

    reason: Annotated[Note, Meta(description="What you want it for, in the user's language.")]
    tools: Tools | None = None  # type: ignore[assignment]  # The default depends on the session.

    @staticmethod
    def configured(settings: Settings) -> dict[str, Schema]:
        usual, companion = settings.grants, settings.companion
        return {
            "tools": {"description": f"{TOOLS_HELP} Default: read; in the companion preset, companion."},
            "days": {
                "description": f"Until it ends. Default: {usual.days}; companion: {companion.grant_days}."
            },
            "wakes_per_day": {"default": usual.wakes_per_day},
        }


class WakeStatus(Struct, forbid_unknown_fields=True):
    """Show this session's grants, alarms, watches, and calls that wait for approval."""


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
        elif request.tools is None:
            request = replace(request, tools=Wanted().tools)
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
        tools=("companion",) if request.tools is None else request.tools,
        follow_on_turns=defaults.follow_on_turns if turns is None else turns,
    )
