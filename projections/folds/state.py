"""The state: everything that is live at one position of the log."""

from msgspec import Struct, field

from eventstore.events.nodes import Capabilities
from eventstore.events.policy import DEFAULT, Policy
from eventstore.records import Record
from projections.folds.approvals import Approval
from projections.folds.backoffs import Backoffs
from projections.folds.cancellations import Cancelled
from projections.folds.checkpoints import Checkpoints
from projections.folds.companion import Companion
from projections.folds.grants import Grant, Proposal
from projections.folds.judge import JudgeHealth
from projections.folds.limits import Limits
from projections.folds.nodes import Bridge, Node
from projections.folds.notices import Notice
from projections.folds.outbox import Outbox
from projections.folds.outcomes import Outcomes
from projections.folds.scratch import Scratch
from projections.folds.sessions import Session
from projections.folds.tallies import Tallies
from projections.folds.teaching import Teaching
from projections.folds.triggers import Trigger
from projections.folds.turns import Turns


class State(Struct):
    position: int = 0
    time: int = 0
    paused: bool = False
    issued: dict[str, int] = {}  # The highest number given out so far, by the id's letter.
    nodes: dict[str, Node] = {}
    bridges: dict[str, Bridge] = {}
    capabilities: dict[str, Capabilities] = {}  # By host. They are kept while its bridge is away.
    sessions: dict[str, Session] = {}
    proposals: dict[str, Proposal] = {}
    grants: dict[str, Grant] = {}
    parked_grants: dict[str, Grant] = {}  # They return to `grants` with their session.
    triggers: dict[str, Trigger] = {}
    notices: dict[str, Notice] = {}
    backoffs: Backoffs = field(default_factory=Backoffs)
    cancelled: dict[str, Cancelled] = {}  # By session.
    approvals: dict[str, Approval] = {}
    teaching: Teaching = field(default_factory=Teaching)
    scratch: dict[str, Scratch] = {}  # By root session.
    judges: dict[str, JudgeHealth] = {}  # By node.
    companion: Companion = field(default_factory=Companion)
    checkpoints: Checkpoints = field(default_factory=Checkpoints)
    tallies: Tallies = field(default_factory=Tallies)
    limits: Limits = field(default_factory=Limits)
    outcomes: Outcomes = field(default_factory=Outcomes)
    outbox: Outbox = field(default_factory=Outbox)
    turns: dict[str, Turns] = {}  # By session.

    def policy(self, node: str) -> Policy:
        return self.nodes[node].policy if node in self.nodes else DEFAULT

    def session_of(self, record: Record) -> Session:
        return self.sessions[record.session or ""]

    def next_id(self, letter: str) -> str:
        """The next unused id. An id is a letter and a count, like `g7`, because models miscopy long ones."""
        return f"{letter}{self.issued.get(letter, 0) + 1}"

    def take_id(self, taken: str) -> None:
        self.issued[taken[0]] = max(self.issued.get(taken[0], 0), int(taken[1:]))
