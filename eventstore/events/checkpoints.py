"""Checkpoints of a project's files, what changed after them, and undo.

The copies are in a store outside the log. These events belong to a root session, also when a subagent wrote.
"""

from typing import Literal

from msgspec import Struct

from eventstore.events.base import Event

Unprotected = Literal[
    "late",  # The checkpoint was not ready when the first write had waited its time.
    "broad",  # The project is a home folder, a folder above one, the temporary folder, or a drive's root.
    "too_many",
    "too_large",
    "low_disk",
    "outage",  # The turn wrote while the service was away.
    "gone",  # The checkpoint was erased, or its store was removed.
    "failed",
]


class Counts(Struct, frozen=True):
    """How much changed. A folder that came or went counts only if nothing inside it did."""

    added: int = 0
    changed: int = 0
    removed: int = 0
    lines_added: int = 0
    lines_removed: int = 0
    uncovered: int = 0  # Paths that changed and have no copy.
    commits: int = 0
    refs: int = 0

    @property
    def files(self) -> int:
        return self.added + self.changed + self.removed

    @property
    def total(self) -> int:
        return self.files + self.uncovered + self.commits + self.refs

    @property
    def anything(self) -> bool:
        return self.total > 0


class CheckpointTaken(Event, frozen=True):
    """The project was copied before a turn's first write. Slot: `project`, with its path."""

    type = "checkpoint.taken"
    checkpoint: str
    store: str  # A digest of the project's path, which names its store.
    turn: int  # The position of the turn's `turn.started`.


class CheckpointMissed(Event, frozen=True):
    """A turn's writes cannot be listed or undone. Slots: `project`; `error`, with the system's words."""

    type = "checkpoint.missed"
    store: str
    turn: int
    reason: Unprotected
    checkpoint: str | None = None  # Set if the turn has a checkpoint, and the one after it failed.


class CheckpointCompared(Event, frozen=True):
    """The project was copied again after a turn, and compared with the turn's checkpoint.

    Slots, unless nothing changed: `project`; `details`, with the first paths, commits and refs as JSON.
    """

    type = "checkpoint.compared"
    checkpoint: str
    store: str
    turn: int
    counts: Counts
    shared: bool = False  # Another session may have written too, or the second copy was made much later.
    # The turn left a job running. The turn that hears the job's report starts from this new checkpoint.
    carried: str | None = None


class UndoStarted(Event, frozen=True):
    """A human confirmed an undo, and all that it replaces is saved. Slot: `project`."""

    type = "undo.started"
    checkpoint: str  # Names the saved files, with which this undo can be undone.
    store: str
    changes: tuple[int, ...]  # The positions of the `checkpoint.compared` or `undo.finished` to take back.
    sessions: tuple[str, ...]  # The sessions to tell.


class UndoFinished(Event, frozen=True):
    """An undo has done all that it could. Slots: those of `checkpoint.compared`; `error`, if it gave up."""

    type = "undo.finished"
    checkpoint: str
    store: str
    counts: Counts
    failed: int = 0  # Paths that the preview listed, but that could not be put back.
