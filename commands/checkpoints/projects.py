"""Which folder a session works in, and where that folder's copies are."""

from functools import lru_cache
from pathlib import Path

from commands.checkpoints.store.database import Place
from commands.checkpoints.store.taking import Request
from commands.runtime import Runtime
from eventstore.masking import MASK
from projections.folds.sessions import Session

MEGABYTE = 1_000_000


class Projects:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._opened_in = lru_cache(maxsize=4096)(lambda position: runtime.log.text(position).get("cwd"))

    def of(self, session: Session, cwd: str = "") -> str | None:
        """The folder that a session was opened in, or for a subagent inside its root session's, that one.

        `cwd` stands in if the log no longer says. None if this machine has no such folder.
        """
        own = self._folder(session, cwd)
        root = self._folder(self._runtime.state.sessions[session.root], cwd) if session.parent else own
        folder = own if own and not (root and own.is_relative_to(root)) else root
        return str(folder) if folder else None

    def neighbours(self, project: str) -> list[str]:
        """This machine's sessions that are in a turn in the project, or in a folder in it or above it."""
        runtime = self._runtime
        running = (
            each for each in runtime.state.sessions.values() if each.turn and each.node == runtime.node
        )
        return [
            session.id
            for session in running
            if (folder := self.of(session))
            and (Path(folder).is_relative_to(project) or Path(project).is_relative_to(folder))
        ]

    def place(self, store: str) -> Place:
        return Place(self._runtime.home.checkpoints, store)

    def store_of(self, project: str) -> str:
        return Place.of(self._runtime.home.checkpoints, project).name

    def request(self, store: str, session: str) -> Request:
        most = self._runtime.settings.checkpoints.max_megabytes * MEGABYTE
        return Request(self.place(store), session, self._runtime.now(), most)

    def _folder(self, session: Session, cwd: str) -> Path | None:
        logged = self._opened_in(session.opened)
        folder = Path(cwd if logged is None or MASK in logged or "\ufffd" in logged else logged)
        try:
            return folder.resolve() if folder.is_absolute() and folder.is_dir() else None
        except OSError:  # The service may not look there, and so can copy nothing.
            return None
