"""Plugs limits into the service: the action `continue`, and what an agent is told near a limit."""

from commands.decide.base import Said
from commands.decide.limits import CIRCLE_TOPIC, OnStop, continue_work
from commands.feature import Action, Done, Remark
from commands.grants.requests import StopChoice
from commands.runtime import Runtime
from projections.folds.sessions import Session
from projections.folds.state import State
from projections.language import _
from projections.queries.allowances import circle
from projections.queries.limits import is_bounded, stop_of
from projections.queries.wakes import host_present, is_paused
from projections.views.grants.limits import circle_warning


def continue_action(runtime: Runtime) -> Action[StopChoice]:
    async def run(said: Said, request: StopChoice) -> Done:
        await runtime.recall(request.session)
        id = await runtime.submit(continue_work, OnStop(said, request.session, request.position), said.key)
        renewed = _("Renewed the allowance of {session}.").format(session=id)
        return Done(f"{renewed} {_when_it_goes_on(runtime.state, await runtime.session(id))}", [id])

    return Action("continue", StopChoice, run)


def circle_remarks(state: State, session: Session, now: int) -> list[Remark]:
    """The warning to an unattended agent that is going in circles. It is given once for each streak."""
    if not is_bounded(state, session, now) or stop_of(state, session, session.authority):
        return []
    found = circle(state, session, session.authority)
    return [Remark(circle_warning(found), CIRCLE_TOPIC, str(found.began))] if found else []


def _when_it_goes_on(state: State, session: Session) -> str:
    capabilities = state.capabilities.get(session.host)
    if is_paused(state, session):
        return _("Unattended work is paused, so it waits for a resume.")
    if capabilities and not capabilities.wakes_open:
        return _("Its host cannot be woken, so ask the agent there to go on.")
    if not host_present(state, session):
        return _("It goes on when its host is running again.")
    return _("It is woken to go on.")
