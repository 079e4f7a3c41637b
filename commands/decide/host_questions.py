"""Questions that the host itself asks about a call which the gate let through, such as leaving its sandbox.

Each is recorded as a second ruling on the call, so it waits, is answered and is approved later in the same
way as a question of the gate's. Its fingerprint is the call's with the question's topic added, so a pass
answers that one question about that one call.
"""

from collections.abc import Mapping
from typing import NamedTuple

from commands.decide.approvals import drop_retry, make_room, pending_for
from commands.decide.base import Decision, Fact, session_named
from commands.decide.gate import Ruling
from eventstore.events.gate import Finding, GateDecided, HostRule, Screening
from projections.folds.state import State


class HostAsks(NamedTuple):
    session: str
    call_id: str
    tool: str
    screening: Screening
    rule: HostRule
    text: Mapping[str, str]
    can_ask: bool
    lifted: Finding | None  # The gate's objection to the call, if it took a human's yes to get this far.


def host_asks(state: State, asked: HostAsks, now: int) -> Decision[Ruling]:
    session = session_named(state, asked.session)
    waiting = pending_for(state, session.root, asked.screening.fingerprint, now)
    # A pass can stand for a yes. A question that needs words is asked again, now that the human is back.
    passed = waiting is not None and waiting.approved and asked.rule == "host_approval"
    if waiting is None:
        yield from make_room(state, session.root)
    approval = waiting.id if waiting else state.next_id("a")
    decided = GateDecided(
        asked.call_id,
        asked.tool,
        "escalate",
        "allow" if passed else "ask",
        "pass" if passed else "host",
        asked.rule,
        asked.screening,
        asked.can_ask,
        policy_asks=True,
        approval=approval,
        also=asked.lifted,
    )
    position = yield Fact(decided, session.id, session.authority.origin, asked.text)
    yield from drop_retry(state, approval)
    return Ruling(position, decided.outcome)
