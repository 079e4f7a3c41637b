"""Which grant a trigger runs under, and what the human is told when there is none."""

import pytest


@pytest.mark.parametrize(("held", "proposals"), [("coding", 0), ("read", 1)])
def test_an_alarm_that_names_a_shell_needs_a_grant_with_shells(world, held, proposals):
    chat = world.session()
    chat.slash(f"/wake grant {held}")

    with chat.human_says("run the tests every hour") as turn:
        assert turn.call("alarm_set", note="test", every_seconds=3600, tools=["bash"], human="none").ok

    status = world.at()
    assert sum(grant.state == "proposed" for grant in status.grants) == proposals
    assert [trigger.grant for trigger in status.triggers] == ([] if proposals else ["g1"])


def test_renewing_or_moving_with_no_grant_says_what_is_missing(world):
    chat = world.session()

    assert "this session has no grant to renew" in chat.slash("/wake renew").text
    assert "no other session has a live grant to move here" in chat.slash("/wake move").text
