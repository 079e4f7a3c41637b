"""The bridge does no harm to subagents that start and finish together."""

from tests.support.dsh import Sdk
from tests.support.model import Hold, subagent

CHILDREN = 40


def test_forty_subagents_that_answer_at_once_all_finish_and_are_recorded(own, launch, model):
    many = {"id": "subagent", "config": {"maxActiveSubagents": CHILDREN}}
    sdk = launch(Sdk, full_access=True, patches=[many])
    session = sdk.session()
    model.on("Fan out", [subagent(f"Answer {number}") for number in range(CHILDREN)], waiting := Hold())

    session.send("Fan out")

    assert not [result for result in waiting.reached().results if result.startswith("Error")]
    own.wait_for("turn.ended", count=CHILDREN)
    assert [ended.outcome for ended in own.events("turn.ended")] == ["completed"] * CHILDREN
    assert "wakeledger:" not in sdk.output()
