"""A session that left memory for being idle comes back as it was."""

import pytest

from commands.decide.base import Unknown


def parked_with_an_expired_grant(world):
    chat = world.session()
    assert chat.slash("/wake grant coding days=1 wakes=3").ok
    world.jump(days=40)
    assert world.runtime.state.sessions == {}
    return chat


@pytest.mark.parametrize("line", ["/wake renew g1", "/wake renew", None])
def test_an_expired_standing_grant_can_be_renewed_after_its_session_was_parked(world, line):
    chat = parked_with_an_expired_grant(world)
    world.restart()

    assert chat.slash(line).ok if line else world.act("renew", grant="g1").ids == ["g2"]

    renewed = world.runtime.state.grants["g2"]
    assert (renewed.session, renewed.terms.tools, renewed.wakes_left) == ("chat", ("coding",), 3)
    assert renewed.live(world.runtime.now())


def test_moving_a_parked_sessions_grant_says_to_renew_it_and_that_works(world):
    parked_with_an_expired_grant(world)
    other = world.session("other")

    assert "nothing is left of g1 to move. Renew it instead" in other.slash("/wake move g1").text
    assert other.slash("/wake renew g1").ok
    assert world.runtime.state.grants["g2"].session == "other"


def test_a_new_session_with_the_same_id_inherits_no_parked_grant(world):
    parked_with_an_expired_grant(world)
    world.session(created=2)
    world.jump(days=40)

    with pytest.raises(Unknown, match="there is no grant g1"):
        world.act("renew", grant="g1")
