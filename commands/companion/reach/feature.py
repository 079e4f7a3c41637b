"""Gives the page, browser and document tools to the companion's worker and retriever."""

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
            extract = await runner.run(call, runtime.settings.reach)
        except calls.ReachError as error:
            raise Rejected(str(error)) from error
        return Result(extract.text, [(image.media_type, image.data) for image in extract.images])

    def may_read(session: Session) -> bool:
        return installed and session.preset in (WORKER, RETRIEVER)

    def shares_browser(session: Session) -> bool:
        return installed and session.preset == WORKER and runtime.settings.reach.user_browser_port is not None

    return Feature(
        tools=[
            Tool("fetch_page", calls.FetchPage, run, may_read),
            Tool("read_document", calls.ReadDocument, run, may_read),
            Tool("browse", calls.Browse, run, may_read),
            Tool("user_browser_read", calls.UserBrowserRead, run, shares_browser),
            Tool("user_browser_act", calls.UserBrowserAct, run, shares_browser),
        ]
    )
