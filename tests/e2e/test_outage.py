"""While the service is down, a turn that a human opened continues, and every other turn is stopped."""

from tests.support.disk import full_disk
from tests.support.dsh import Headless, Sdk, Web
from tests.support.model import Hold, bash, call, subagent
from tests.support.stories import grant_and_arm

WARNING = "wakeledger is not answering"
# The offline rules stop this, and in a folder that is no repository it could do no harm.
DESTRUCTIVE = bash("touch reset; git --git-dir=absent reset --hard")


def warnings(session):
    return [
        message["text"] for turn in session.turns() for message in turn.messages if WARNING in message["text"]
    ]


def made(session):
    return sorted(path.name for path in session.cwd.iterdir())


def test_after_stop_only_the_humans_turn_goes_on_and_its_calls_are_recorded_later(own, launch, model):
    web = launch(Web, full_access=True)
    attended, woken = web.session(), web.session()
    thinking = Hold(bash("touch by-wake"))
    grant_and_arm(model, woken, thinking, after_seconds=1)
    thinking.reached()
    model.on("Carry on", bash("touch by-human"), DESTRUCTIVE, subagent("Help out"))
    model.on("Help out", bash("touch by-child"))

    own.run("stop")
    woken.send("Is anyone there?", mode="steer")
    thinking.release()
    results = attended.say("Carry on").results
    attended.say("And again")

    assert "git-reset-hard" in results[1].text
    assert attended.child().turn(1).ending == woken.turn(2).ending == "blocked"
    assert (made(attended), made(woken)) == (["by-human"], [])
    assert woken.turn_with("Is anyone there?").ending == "completed"
    assert len(warnings(attended)) == 1
    assert WARNING in attended.command("/wake status")
    assert own.service() is None

    own.serve()
    own.wait_for("gate.decided", attended, tool="subagent")
    own.wait_for("gate.decided", woken, tool="bash", layer="outage", outcome="deny")
    late = [(each.layer, each.outcome) for each in own.events("gate.decided", attended, tool="bash")]
    assert late == [("outage", "allow"), ("outage", "deny")]
    assert len(own.events("message.seen", attended, sender="human")) == 2


def test_a_service_that_cannot_start_is_reported_and_the_shell_is_still_checked(own, launch, model):
    headless = launch(Headless, full_access=True)
    (own.home / "log.db").write_text("This is not a database. " * 100)
    model.on("Carry on", bash("touch by-human"), DESTRUCTIVE)

    session = headless.run("Carry on")

    assert made(session) == ["by-human"]
    (warning,) = warnings(session)
    assert str(own.home / "service.log") in warning
    assert "log.db" in (own.home / "service.log").read_text()


def test_a_log_that_cannot_be_written_is_loud_in_the_session_and_in_status(own, launch, model):
    session = launch(Sdk, full_access=True).session()
    model.on("Carry on", bash("touch by-human"))
    session.say("Hello")
    own.wait_for("turn.ended", session)

    with full_disk(own.service().pid):
        session.say("Carry on")

        (warning,) = warnings(session)
        assert "log.db" in warning
        assert "log.db" in own.run("status", exits=3)

    own.wait_for("gate.decided", session, tool="bash", layer="outage")


def test_a_lasting_shell_is_followed_through_an_outage_from_an_unknown_start(own, launch, model):
    web = launch(Web, full_access=True)
    session = web.session(agentPreset="minimal")
    model.on("Look around", call("bash", command=f"cd {own.home}"))
    session.say("Look around")
    own.run("stop")
    rules_by_command = [
        ("echo x > marker", "unknown-shell-state"),
        (f"cd {own.home}", None),
        ("echo x > marker", "self-edit"),
        (f"cd {session.cwd}", None),
        ("echo x > marker", None),
        (f"echo >> {web.root}/web.patch.yml", "self-loader"),
    ]
    model.on("Carry on", *(call("bash", command=command) for command, _ in rules_by_command))

    results = session.say("Carry on").results

    for result, (_, rule) in zip(results, rules_by_command, strict=True):
        assert rule in result.text if rule else not result.failed, result
    assert made(session) == ["marker"]
    assert not (own.home / "marker").exists()
