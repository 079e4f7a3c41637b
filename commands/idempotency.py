"""Idempotency keys, by which a request that is sent twice takes effect once."""

from dataclasses import dataclass
from typing import Literal

from eventstore.events.base import DAY

# The kinds of request that carry a key. These names are stored, so never rename one.
Scope = Literal["gate", "late", "tool", "asking", "answer", "slash", "action"]

ANSWERS_KEPT = 30 * DAY


@dataclass(slots=True)
class Key:
    """One request's key. It covers one command: a request that needs two puts both in one decider."""

    scope: Scope
    id: str  # Chosen by the caller: new for each request, and the same for its retries.
    request: str  # A digest of what was asked, which tells a retry from a reuse of the id.
    submitted: bool = False

    @property
    def name(self) -> str:
        return f"{self.scope}:{self.id}"
