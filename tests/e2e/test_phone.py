"""A night on the real host, answered from a phone through a real ntfy server."""

import pytest

from tests.support.dsh import Web
from tests.support.faults import kill_the_service
from tests.support.model import bash, call
from tests.support.notifying import Ntfy, Phone, labels
from tests.support.waiting import until

FIX = bash("echo ran >> runs")


@pytest.fixture(scope="module")
def settings():
    return {"notify.merge_seconds": 0, "watch.min_check_seconds": 0.01}


def lines_of(file):
    return file.read_text().split() if file.exists() else []


def test_a_check_wakes_once_and_a_tap_lets_its_call_run_once_across_a_kill(own, launch, model, tmp_path):
    web = launch(Web)
    with Ntfy(tmp_path) as ntfy:
        phone = Phone(own.run("notify", "phone", "--server", ntfy.url, typed=""))
        session = web.session()
        build, polls, runs = (session.cwd / name for name in ("build", "polls", "runs"))
        build.write_text("green")
        check = {"command": "echo x >> polls; cat build", "every_seconds": 0.05, "when": "changes"}
        model.on("Watch my CI", call("watch_set", note="mend the build", **check), "I will.")
        model.on("mend the build", FIX, "I need your yes.", session=session.id)
        with web.human() as human:
            session.send("Watch my CI")
            human.asked().accept()
            session.turn(1)

        requests, before = len(model.requests), len(lines_of(polls))
        until(lambda: len(lines_of(polls)) >= before + 100, "100 polls", seconds=150)
        assert len(model.requests) == requests and phone.shown() == []

        (draft := session.cwd / "draft").write_text("red")
        draft.replace(build)
        session.turn(2)
        (asked,) = until(phone.shown, "the question")
        assert "command: echo ran >> runs" in asked["message"] and labels(asked) == ["Approve", "Reject"]
        assert len(own.events("wake.admitted")) == 1 and not runs.exists()

        # The tap comes while no service runs, and comes again after another kill.
        model.on(own.events("gate.decided", outcome="deny")[0].approval, FIX, FIX, session=session.id)
        own.service().suspend()
        phone.tap(asked, "Approve")
        kill_the_service(own, web)
        assert [result.failed for result in session.turn(3).results] == [False, True]
        (second,) = until(
            lambda: [m for m in phone.shown("call") if m["id"] != asked["id"]], "a new question"
        )
        kill_the_service(own, web)
        phone.tap(asked, "Approve")
        phone.tap(second, "Reject")
        own.wait_for("approval.answered", answer="rejected")
        until(lambda: not phone.shown("call"), "both questions to be withdrawn")

    assert lines_of(runs) == ["ran"]
    assert [each.button for each in own.events("notification.answered")] == ["approve", "reject"]
    assert len(own.events("message.seen", sender="human", channel="phone")) == 2
    assert phone.address.rpartition("/")[2] not in (own.home / "service.log").read_text()
    own.run("replay", "--check")
