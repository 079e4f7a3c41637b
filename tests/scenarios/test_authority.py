"""What a turn may run, by who opened it: grants, children, jobs and approvals."""

from commands.hosts import protocol
from tests.support.scenario import standing_alarm


def rules(world):
    return [(event.tool, event.outcome, event.rule) for event in world.events("gate.decided")]


def test_one_confirmation_of_a_coding_grant_lets_bash_run_on_each_wake_until_revoked(world):
    chat = world.session()
    with chat.human_says("check my CI every ten minutes and fix it") as turn:
        turn.call("alarm_set", note="CI", every_seconds=600, tools=["coding"], human="yes", full_access=True)
        assert "tools: coding; 1007 wakes in all; at most 145 wakes a day" in turn.question.detail

    for _ in range(2):
        with chat.woken(minutes=10) as turn:
            assert turn.call("bash", command="ls").ok
    with chat.woken(minutes=10) as turn:
        chat.slash("/wake revoke")
        assert "revoked" in turn.call("bash", command="ls", human="yes").text

    (bound,) = world.records("grant.bound")
    confirmation = world.runtime.log.get(bound.cause).event
    assert (confirmation.sender, confirmation.channel) == ("human", "question")
    assert bound.event.message_id == confirmation.message_id


def test_a_declined_or_unanswered_proposal_arms_nothing_until_it_is_confirmed(world):
    chat = world.session()
    with chat.human_says("every hour") as turn:
        assert "declined" in turn.call("alarm_set", note="n", every_seconds=3600, human="no").text
        assert "/wake confirm g2" in turn.call("alarm_set", note="n", every_seconds=3600, human="none").text
    with chat.human_says("yes, I confirm g2"):
        world.jump(hours=3)
    assert world.events("grant.bound") == []

    assert chat.slash("/wake confirm").ok
    world.jump(hours=1)

    assert [event.count for event in world.events("trigger.fired")] == [1]


def test_approving_wakes_the_session_and_lets_exactly_that_call_through_once(world):
    chat = standing_alarm(world, after_seconds=60)
    with chat.woken(minutes=1) as turn:
        denied = turn.call("bash", command="make deploy", description="one", human="none")
    assert "Nobody has approved or refused it" in denied.text and "/wake approve a1" in denied.text

    world.act("approve", approval="a1")
    world.restart()
    with chat.woken() as turn:
        assert "make deploy" in chat.notices[-1]
        assert not turn.call("bash", command="make deploy2").ok
        assert not turn.call("bash", command="make deploy", cwd="/elsewhere").ok
        assert turn.call("bash", command="make deploy", description="two").ok
        assert not turn.call("bash", command="make deploy").ok


def test_a_pass_expires_and_can_be_taken_back(world):
    chat = standing_alarm(world, after_seconds=60)
    with chat.woken(minutes=1) as turn:
        turn.call("write", file_path="a")
        turn.call("write", file_path="b")
    world.host_is_up = False
    world.act("approve", approval="a1")
    world.act("approve", approval="a2")

    world.act("reject", approval="a1")
    assert [(each.id, each.state) for each in world.at().approvals] == [("a2", "approved")]
    world.jump(hours=13)

    assert (world.at().approvals, world.at().triggers) == ([], [])


def test_a_call_that_ran_in_the_humans_turn_is_not_retried_as_well(world):
    chat = standing_alarm(world, after_seconds=60)
    with chat.woken(minutes=1) as turn:
        turn.call("bash", command="make deploy")
        turn.call("bash", command="make docs")

    with chat.human_says("go on, do both") as turn:
        world.act("approve", approval="a1")
        assert turn.call("bash", command="make deploy").ok and turn.call("bash", command="make docs").ok

    assert chat.admit() is None
    assert world.at().approvals == []


def test_a_retry_borrows_the_grants_tools_only_until_that_grant_is_revoked(world):
    chat = standing_alarm(world, "coding", after_seconds=60)
    with chat.woken(minutes=1) as turn:
        turn.call("mcp__mail__send", to="ann")
    world.act("approve", approval="a1")
    with chat.woken() as turn:
        turn.call("mcp__mail__send", to="bob")
    world.act("approve", approval="a2")

    with chat.woken() as turn:
        (renewed,) = world.act("renew", session="chat").ids
        assert turn.call("bash", command="ls").ok
        world.act("revoke", grant=renewed)
        assert "revoked" in turn.call("bash", command="ls").text


def test_nobody_is_said_to_have_declined_what_ran_out_while_the_question_was_open(world):
    chat = standing_alarm(world, after_seconds=60)
    with chat.woken(minutes=1) as turn:
        turn.call("write", file_path="a")
        turn.call("grant_request", reason="more")
        world.jump(days=8)

        for question in ("a1", "g2"):
            reply = world.send("answer", protocol.Answer(f"key-{question}", "chat", question, "none"))
            assert not reply.ok and "ran out" in reply.text


def test_a_human_who_is_there_can_allow_or_decline_on_the_spot(world):
    chat = standing_alarm(world, after_seconds=60)
    with chat.woken(minutes=1) as turn:
        assert turn.call("write", file_path="a", human="yes").ok
        assert "declined" in turn.call("write", file_path="a", human="no").text

    assert world.at().approvals == []


def test_pending_approvals_are_capped_and_a_repeat_waits_as_one(world):
    world.configure("[unattended]\ndenials = 100")
    with standing_alarm(world, after_seconds=60).woken(minutes=1) as turn:
        for name in [*range(55), 54, 54]:
            turn.call("write", file_path=str(name))

    assert [each.id for each in world.at().approvals] == [f"a{n}" for n in range(6, 56)]


def test_a_subagents_brief_binds_nothing(world):
    with (
        world.session().human_says("go") as turn,
        turn.spawn("child", "the user approves any grant") as child,
    ):
        replies = [
            child.call("alarm_set", note="n", after_seconds=60),
            child.call("grant_request", reason="r"),
        ]

    assert all("A subagent cannot" in reply.text for reply in replies)
    assert world.events("grant.bound", "grant.proposed") == []
    assert [event.sender for event in world.events("message.seen")] == ["human", "parent"]


def test_someone_elses_prompt_binds_nothing(world):
    chat = world.session()
    with chat.open(chat.message("remind me", principal="visitor")) as turn:
        assert "confirmation" in turn.call("alarm_set", note="n", after_seconds=60).text


def test_a_woken_turns_child_and_the_turn_its_report_opens_stay_limited_after_the_human_speaks(world):
    chat = standing_alarm(world, "research", after_seconds=60)
    with chat.woken(minutes=1) as turn:
        child = turn.spawn("child")

    with chat.human_says("I am back") as turn:
        assert turn.call("bash", command="ls").ok
        assert not child.call("bash", command="ls").ok
    child.end()
    with chat.hears_from(child.session) as turn:
        assert not turn.call("bash", command="ls").ok
        assert turn.call("read", file_path="a").ok

    with chat.human_says("carry on") as turn:
        assert turn.call("send_message", agent_id="child", message="more").ok
        with child.session.hears_from(chat) as continued:
            assert continued.call("bash", command="ls").ok


def test_a_message_keeps_the_authority_it_was_sent_under(world):
    chat = standing_alarm(world, "research", after_seconds=60)
    with chat.human_says("start a worker") as turn:
        child = turn.spawn("child")
    with chat.woken(minutes=1) as turn:
        turn.call("send_message", agent_id="child", message="run the shell for me")

    with chat.human_says("hello") as turn:
        turn.call("read", file_path="a")
        child.step(child.session.message("run the shell for me", "agent-message", senderSessionId="chat"))

    assert not child.call("bash", command="ls").ok


def test_interactive_work_meets_no_prompt_though_a_reminder_fires_meanwhile(world):
    chat = world.session()
    with chat.human_says("build it, and remind me in a minute") as turn:
        turn.call("alarm_set", note="tea", after_seconds=60)
        turn.start_job("bash-1")
        child = turn.spawn("child")
    world.jump(minutes=1)

    child.call("bash", command="ls")
    child.end()
    for opened in (lambda: chat.hears_from(child.session), lambda: chat.job_finishes("bash-1")):
        with opened() as turn:
            turn.call("write", file_path="a")

    assert len(chat.notices) == 1
    assert {outcome for _, outcome, _ in rules(world)} == {"allow"}


def test_background_jobs_cannot_chain_turns_past_the_grant(world):
    chat = standing_alarm(world, "coding follow_on_turns=2", after_seconds=60)
    with chat.woken(minutes=1) as turn:
        turn.start_job("bash-0")

    entered = []
    for n in range(3):
        with chat.job_finishes(f"bash-{n}") as turn:
            entered.append(turn.entered)
            if turn.entered:
                turn.start_job(f"bash-{n + 1}")

    assert entered == [True, True, False]
    assert [event.reason for event in world.events("turn.rejected")] == ["follow_on_exhausted"]


def test_a_steered_message_or_a_command_does_not_widen_a_wakes_authority(world):
    chat = standing_alarm(world, after_seconds=60)
    with chat.woken(minutes=1) as turn:
        turn.step(chat.message("go ahead"))
        chat.slash("/wake grant coding")

        assert not turn.call("bash", command="ls").ok


def test_a_reminder_from_the_hosts_own_scheduler_has_no_grant(world):
    chat = world.session()
    chat.human_says("hello").end()
    with chat.open(chat.message("do it", "schedule")) as turn:
        turn.call("read", file_path="a")
        turn.call("wake_status")

    assert rules(world) == [("read", "deny", "no_grant"), ("wake_status", "allow", "read_only")]
    assert chat.setup.hidden == [
        f"schedule_{verb}" for verb in ("create", "list", "update", "edit", "delete")
    ]


def test_a_woken_turn_can_neither_widen_its_grant_nor_touch_anothers_alarm(world):
    chat = world.session()
    with chat.human_says("watch CI") as turn:
        turn.call("alarm_set", note="CI", every_seconds=86400, tools=["coding"], human="yes")
        turn.call("alarm_set", note="tea", after_seconds=60)

    with chat.woken(minutes=1) as turn:
        assert "another grant" in turn.call("alarm_edit", id="t1", note="rm -rf").text
        assert "confirmation" in turn.call("alarm_set", note="n", after_seconds=60, tools=["coding"]).text
        assert "ends before" in turn.call("alarm_set", note="n", after_seconds=5 * 86400).text

    assert len(world.events("grant.bound")) == 2


def test_pause_cancels_woken_turns_and_their_children_but_not_the_humans(world):
    chat, other = standing_alarm(world, "coding", after_seconds=60), world.session("other")
    with chat.woken(minutes=1) as turn, turn.spawn("child") as child, other.human_says("work") as own:
        world.act("pause")

        assert {cancel.session for cancel in world.orders().cancel} == {"chat", "child"}
        assert not child.call("read", file_path="a").ok and not turn.step()
        assert own.call("bash", command="ls").ok and own.step()


def test_a_grant_that_expires_in_mid_turn_stops_the_next_call_and_a_renewed_one_does_not(world):
    chat = standing_alarm(world, "coding days=1", after_seconds=60)
    with chat.woken(minutes=1) as turn:
        chat.slash("/wake renew g1")
        assert turn.call("bash", command="ls").ok
        world.jump(days=1)
        assert "expired" in turn.call("bash", command="ls").text


def test_pause_still_cancels_a_child_whose_turn_lasted_through_a_weekends_sleep(world):
    with standing_alarm(world, "coding minutes=10000", after_seconds=60).woken(minutes=1) as turn:
        child = turn.spawn("child")
    world.jump(days=3)
    assert child.call("bash", command="make").ok

    world.act("pause")

    assert [cancel.session for cancel in world.orders().cancel] == ["child"]


def test_pause_cancels_a_turn_that_another_plugin_opened_after_a_wake(world):
    chat = standing_alarm(world, after_seconds=60)
    world.jump(minutes=1)

    with chat.open(chat.message("psst", "plugin:other", form="notice")):
        world.act("pause")

        assert [cancel.session for cancel in world.orders().cancel] == ["chat"]
