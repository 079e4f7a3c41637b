"""What `status`, `log`, `why` and the report tell a person: in names, and truly."""

from commands.hosts import protocol
from projections.views.outcomes.night import night
from projections.views.replay.why import why
from tests.support.cli import run
from tests.support.scenario import standing_alarm


def hourly(world, terms="", **alarm):
    return standing_alarm(world, terms, title="Check CI", every_seconds=3600, **alarm)


def explained(world, record):
    return why(world.runtime.log, record.position, "UTC")


def test_the_log_names_triggers_grants_and_calls(world):
    with hourly(world).woken(hours=1) as turn:
        turn.call("bash", command="make deploy")

    assert world.act("reject", approval="a1").text == "Rejected bash “make deploy”."
    world.act("grant", session="chat", tools=["coding"], days=2)

    listed = run("log")
    assert "“Check CI” woke the session, which used one wake of its grant." in listed
    assert "The user declined bash “make deploy”." in listed
    assert "The user gave the grant “Standing grant: coding”" in listed
    assert "Standing grant: coding" in run("ledger")
    assert "tools=coding days=2" in run("log", "--json")


def test_a_name_that_was_erased_gives_way_to_the_id(world):
    with hourly(world).woken(hours=1):
        pass
    (armed,) = world.records("trigger.armed")
    world.act("erase", positions=[armed.position])

    assert "t1 woke the session" in run("log", "--type", "wake.admitted")


def test_the_log_is_searched_through_whole_commands_and_subagents(world):
    with world.session().human_says("go") as turn, turn.spawn("child") as child:
        child.call("bash", command=f'echo {"x" * 300} "Needle 针"')
        child.call("bash", command="rm -rf /")

    assert len(run("log", "--session", "chat", "--grep", '"needle 针"').splitlines()) == 1
    (stopped,) = run("log", "--session", "chat", "--stopped").splitlines()
    assert "“rm -rf /” was denied" in stopped


def test_a_wake_that_cannot_come_has_no_next_time_and_says_why(world):
    chat = hourly(world, "wakes=1")

    def told():
        return run("status", exits=3) + run("why", "--session", "chat")

    assert "next 2026" in told() and "not due until" in told()
    world.act("pause")
    assert "will not wake: wakes are paused. Run `/wake resume`." in told()
    assert "next 2026" not in told() and "not due until" not in told()
    world.act("resume")
    with chat.woken(hours=1):
        pass
    assert "will not wake: its grant has no wakes left. Renew it with `/wake renew g1`." in told()
    world.act("renew", grant="g1", wakes=5)
    assert "next 2026" in told()
    world.act("revoke", grant="g2")
    assert told().count("its grant was revoked. Renew it") == 2
    assert "revoked, 0 wakes left" in told()


def test_a_renewal_says_when_it_wakes_the_session_at_once(world):
    chat = hourly(world, "wakes=1")
    assert "Overdue" not in world.act("renew", grant="g1").text
    world.pass_time(hours=2, step=60)

    assert "Overdue, so it wakes at once: “Check CI”." in world.act("renew", grant="g2").text
    world.settle()
    assert len(chat.notices) == 2


def test_a_revoked_grant_has_no_wakes_left(world):
    hourly(world, "wakes=23")
    world.act("revoke", grant="g1")

    assert '"wakes_left":0' in run("ledger", "--json")


def test_a_turns_start_is_caused_by_its_wake_and_an_answer_by_its_question(world):
    chat = world.session()
    with chat.human_says("watch CI") as turn:
        turn.call("alarm_set", note="check", every_seconds=3600, human="yes")
        turn.call("alarm_set", note="other", every_seconds=600, human="no")
    with chat.woken(hours=1):
        pass

    started = world.records("turn.started")[-1]
    assert "wake.admitted" in [each.type for each in explained(world, started).causes]
    answers = [each for each in world.records("message.seen") if each.event.channel == "question"]
    proposals = [each.position for each in world.records("grant.proposed")]
    assert [explained(world, each).causes[-1].position for each in answers] == proposals


def test_a_corrected_memory_is_explained_with_its_current_words(world):
    (entry,) = world.act("memory_edit", add=[{"text": "They live in Oslo."}]).ids
    world.act("memory_edit", amend=[{"id": int(entry), "text": "They live in Bergen."}])

    assert "It now reads\n  They live in Bergen." in run("why", entry)


def test_a_turn_that_its_hosts_restart_cut_off_is_not_running(world):
    world.session().human_says("go")
    assert world.at().sessions[0].busy
    world.jump(minutes=1)

    world.send("goodbye", protocol.Goodbye("bridge"))
    assert not world.at().sessions[0].busy
    world.send(
        "hello", protocol.Hello(1, "second", "host", "web", "0.2.1", started=world.runtime.now() // 1000)
    )

    assert not world.at().sessions[0].busy
    (summed_up,) = night(world.runtime.log, world.runtime.state.position, 0, world.runtime.now()).sessions
    assert summed_up.states == {"cut_short": 1}


def test_a_subagents_hard_denial_is_told_with_the_turn_that_started_it(world):
    with hourly(world, "coding").woken(hours=1) as turn, turn.spawn("child") as child:
        child.call("bash", command="rm -rf /")

    assert "Denied bash “rm -rf /”. No approval can lift that." in run("status", exits=3)
