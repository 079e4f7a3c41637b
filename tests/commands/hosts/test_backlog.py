"""The events that hooks kept for a service that could not answer them."""

import os

from commands.hosts.hooks import backlog
from commands.hosts.hooks.payloads import Delivery, Hook

NO_PROCESS = 2**30


def test_an_event_that_cannot_be_recorded_is_set_aside_and_holds_up_no_other_session(world, home, caplog):
    unreadable = Hook(
        "PreToolUse", "one", prompt_id="p1", cwd="/project", transcript_path=str(home.path), tool_name="Read"
    )
    backlog.keep(home, Delivery("claude", "k1", NO_PROCESS, 1, unreadable, refused=True))

    prompt = Hook("UserPromptSubmit", "two", prompt_id="p2", cwd="/project", prompt="Hello")
    answer = world.send("hook", Delivery("claude", "k2", os.getpid(), 2, prompt))

    assert answer == {} and world.runtime.state.sessions["two"].turn
    assert [file.suffix for file in (home.path / "backlog").iterdir()] == [".unrecorded"]
    assert "IsADirectoryError" in caplog.text
