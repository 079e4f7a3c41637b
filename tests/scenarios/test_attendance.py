"""Which work counts as unattended."""

from commands.clock import wall_clock
from projections.queries.attendance import is_unattended
from tests.support.scenario import standing_alarm


def unattended(session):
    state = session.world.runtime.state
    return is_unattended(state, state.sessions[session.id], wall_clock())


def test_a_prompts_turn_and_its_subagents_are_unattended_while_the_human_is_silent(world):
    chat = world.session()
    with chat.human_says("migrate the tests") as turn, turn.spawn("worker") as worker:
        world.jump(minutes=29)
        assert not unattended(chat) and not unattended(worker.session)
        world.jump(minutes=1)
        assert unattended(chat) and unattended(worker.session)
        turn.step(chat.message("carry on"))
        assert not unattended(chat) and not unattended(worker.session)


def test_a_turn_that_no_prompt_opened_is_unattended_at_once(world):
    chat = standing_alarm(world, "tools=coding", after_seconds=60)
    with chat.human_says("run the tests") as turn:
        turn.start_job("bash-1")
    with chat.job_finishes("bash-1") as turn, turn.spawn("worker") as worker:
        assert unattended(chat) and unattended(worker.session)
    with chat.woken(minutes=1):
        assert unattended(chat)
    with chat.human_says("I am back"):
        assert not unattended(chat)
