"""What a kind of check gives the loop that runs it: a probe, which takes one look at a time."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import NamedTuple

from commands.runtime import Runtime
from eventstore.events.checks import Breakage, Edge, Seen
from projections.folds.watches import CheckProgress

Slots = Mapping[str, str]


class Finding(NamedTuple):
    """A change that the log should have. Without an `edge` it wakes nobody."""

    seen: Seen
    edge: Edge | None = None
    content: str = ""
    output: str | None = None


class CannotRun(Exception):
    """A look gave no answer, either way. The message may quote strangers' text."""

    def __init__(self, breakage: Breakage, detail: str = "") -> None:
        super().__init__(detail)
        self.breakage = breakage


class Probe(ABC):
    """One trigger's probe. Whatever it keeps between looks must be recoverable from the log."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime

    def pause_seconds(self) -> float:
        return self._runtime.settings.watch.scan_seconds

    @abstractmethod
    async def look(self, slots: Slots, recorded: CheckProgress) -> Finding | None:
        """None if nothing has changed. Raises CannotRun."""
