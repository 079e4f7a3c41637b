"""Pages, browsers and documents, for the companion's worker and retriever."""

from commands.companion.reach import calls
from commands.companion.reach.runner import Runner, is_installed
from commands.decide.base import Rejected
from commands.feature import Feature, Invocation, Result, Tool
from commands.runtime import Runtime
from eventstore.events.companion import RETRIEVER, WORKER
from projections.folds.sessions import Session


def feature(runtime: Runtime) -> Feature:
    runner, installed = Runner(), is_installed()

    async def run(invocation: Invocation, call: calls.Call) -> Result:
        try:
            reading = await runner.run(call, runtime.policy.reach)
        except calls.ReachError as error:
            raise Rejected(str(error)) from error
        return Result(reading.text, [(image.media_type, image.data) for image in reading.images])

    def reads(session: Session) -> bool:
        return installed and session.preset in (WORKER, RETRIEVER)

    def shares_browser(session: Session) -> bool:
        return installed and session.preset == WORKER and runtime.policy.reach.user_browser_port is not None

    return Feature(
        tools=[
            Tool("fetch_page", calls.FetchPage, run, reads),
            Tool("read_document", calls.ReadDocument, run, reads),
            Tool("browse", calls.Browse, run, reads),
            Tool("user_browser_read", calls.UserBrowserRead, run, shares_browser),
            Tool("user_browser_act", calls.UserBrowserAct, run, shares_browser),
        ]
    )
