"""Plugs checkpoints into the service."""

import asyncio

from commands.checkpoints.after import AfterTurns
from commands.checkpoints.before import BeforeTurns
from commands.checkpoints.projects import Projects
from commands.checkpoints.routes import routes
from commands.checkpoints.undo import Undo, UndoRequest
from commands.checkpoints.upkeep import Pruner
from commands.checkpoints.workers import Workers
from commands.feature import Action, Feature, Remark, UpcomingStep
from commands.runtime import Runtime
from projections.folds.checkpoints import UNDO_TOPIC
from projections.views.checkpoints.listing import changes_at
from projections.views.checkpoints.undo import told_text


def feature(runtime: Runtime) -> Feature:
    projects, workers = Projects(runtime), Workers()
    after = AfterTurns(runtime, projects, workers)
    before = BeforeTurns(runtime, projects, workers, after)
    undo, pruner = Undo(runtime, projects, workers, after), Pruner(runtime, workers)

    async def background() -> None:
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(after.watch())
            tasks.create_task(pruner.run())

    def remarks(upcoming: UpcomingStep) -> list[Remark]:
        untold = [at for session, at in runtime.state.checkpoints.untold if session == upcoming.session.id]
        undos = [changes_at(runtime.log, record) for record in map(runtime.log.get, untold) if record]
        return [Remark(told_text(undos), UNDO_TOPIC, str(untold[-1]))] if undos else []

    return Feature(
        actions=[Action("undo", UndoRequest, undo.act, private=("confirm",))],
        routes=routes(runtime, projects, workers, undo),
        background=background,
        attached=before.attached,
        before_call=before.before_call,
        remarks=remarks,
        problems=lambda: [*after.problems(), *pruner.problems],
        close=workers.close,
    )
