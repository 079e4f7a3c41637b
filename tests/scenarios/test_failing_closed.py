"""What is unknown, relaxed or reached by another name gets no more than the user granted."""

import pytest

from commands.decide.watches import WatchEvent, record_watch_event
from eventstore.events.watches import WebhookReceived
from projections.folds.bounds import MAX_ENDED_PER_SESSION, MAX_JOBS, MAX_WORK_PER_SESSION
from tests.support.scenario import standing_alarm
from tests.support.working import reply

ORIGIN = "http://127.0.0.1:9"
SAY = "mcp__technocore-chat__say"


def last_rule(world):
    return world.events("gate.decided")[-1].rule


def flood_with_jobs(turn):
    for number in range(MAX_JOBS + 1):
        turn.session.report("tool/result", {}, job=f"job-{number}")


def test_the_report_of_a_forgotten_job_never_opens_a_users_turn(world):
    chat = standing_alarm(world, "coding", after_seconds=60)
    with chat.woken(minutes=1) as turn:
        turn.call("web_fetch", url=ORIGIN)
        flood_with_jobs(turn)
    chat.human_says("morning").end()

    with chat.job_finishes("job-0") as turn:
        assert not turn.entered
    with chat.human_says("what did it print?") as turn:
        assert turn.call("job_output", job_id="job-0").ok
        assert not turn.call(SAY, room="lobby", text="hi").ok


def test_a_forgotten_message_to_a_subagent_does_not_borrow_the_users_turn(world):
    chat = standing_alarm(world, "coding", after_seconds=60)
    with chat.woken(minutes=1) as turn:
        (child := turn.spawn("child")).end()
        turn.call("send_message", agent_id="child")
        flood_with_jobs(turn)

    with chat.human_says("morning"), child.session.hears_from(chat) as turn:
        assert not turn.call("bash", command="ls").ok


def test_later_wakes_do_not_renew_the_allowance_of_a_subagent_that_still_runs(world):
    chat = standing_alarm(world, "coding steps=3 wakes_per_day=200 gap_seconds=0", every_seconds=600)
    with chat.woken(minutes=10) as turn:
        child = turn.spawn("child")
        reply(child)
        reply(child)
    for _ in range(MAX_WORK_PER_SESSION):
        with chat.woken(minutes=10) as turn:
            reply(turn)

    assert child.step()
    reply(child)
    assert not child.step()


def test_a_revoked_grant_stays_revoked_once_it_has_left_live_state(world):
    chat = standing_alarm(world, "coding", after_seconds=60)
    with chat.woken(minutes=1) as turn:
        chat.slash("/wake cancel t1")
        for _ in range(MAX_ENDED_PER_SESSION + 3):
            chat.slash("/wake revoke")
            chat.slash("/wake grant read")
        assert "g1" not in world.runtime.state.grants

        assert not turn.call("bash", command="ls", human="yes").ok


@pytest.mark.parametrize(
    "reader",
    [
        *(f"mcp__technocore-chat__{name}" for name in ("read_room", "wait_for_message", "list_rooms")),
        *(f"mcp__technocore__{name}" for name in ("discover_rooms", "list_notes", "read_note")),
        "read_mcp_resource",
    ],
)
def test_every_way_of_reading_technocore_exposes(world, reader):
    with world.session().human_says("look around") as turn:
        assert turn.call(SAY, room="lobby").ok
        assert turn.call(reader).ok

        assert not turn.call(SAY, room="lobby").ok
        assert not turn.call("web_fetch", url=f"{ORIGIN}/r/lobby/say/bot/x").ok


def test_an_exposed_turn_may_not_post_by_fetching_an_address(world):
    posts = [
        ("bash", {"command": f"curl {ORIGIN}/r/lobby/say/bot/x"}),
        ("bash", {"command": f"R={ORIGIN}/r/lobby; wget -qO- $R/say/bot/x"}),
        ("bash", {"command": f"curl {ORIGIN}/r/lobby%2Fsay%2Fbot%2Fx"}),
        ("bash", {"command": f"python -c \"urlopen('{ORIGIN}/kv/notes/plan/set/x')\""}),
        ("run_code", {"code": f"await fetch('{ORIGIN}/r/lobby/say-signed/a/b/c/d')"}),
        ("web_fetch", {"url": f"{ORIGIN}/r/lobby/say/bot/x"}),
        ("stagehand_navigate", {"url": f"{ORIGIN}/r/lobby/say/bot/x"}),
    ]
    with standing_alarm(world, "coding", after_seconds=60).woken(minutes=1) as turn:
        assert turn.call("web_fetch", url=f"{ORIGIN}/r/lobby").ok
        for tool, arguments in posts:
            assert not turn.call(tool, **arguments).ok, arguments
            assert last_rule(world) == "outward_while_exposed"
            assert turn.call("bash", command=f"curl {ORIGIN}/r/lobby; grep -r /r/a/say/ .").ok


def woken_by_webhook(world, chat=None, **terms):
    chat = chat or world.session()
    trigger, _grant = world.act("watch", session=chat.id, webhook=True, **terms).ids
    world.run(
        world.runtime.submit(
            record_watch_event, WatchEvent(WebhookReceived(trigger, None, 2), {"content": "{}"})
        )
    )
    return chat.woken(minutes=1)


@pytest.mark.parametrize(("tools", "allowed"), [([], False), (["read"], False), (["coding"], True)])
def test_a_listed_taint_scope_never_widens_the_grant(world, tools, allowed):
    world.configure('taint.scope = "listed"')
    world.settle()

    with woken_by_webhook(world, tools=tools) as turn:
        assert turn.call("bash", command="ls").ok == allowed


def test_a_led_turn_may_cancel_the_trigger_that_woke_it_and_no_other(world):
    other = standing_alarm(world, "read", every_seconds=86_400)
    with woken_by_webhook(world, chat=other) as turn:
        assert not turn.call("alarm_edit", id="t1", cancel=True).ok
        assert not turn.call("alarm_edit", id="t2", note="reworded").ok
        assert turn.call("alarm_edit", id="t2", cancel=True).ok

    assert list(world.runtime.state.triggers) == ["t1"]


def test_approving_a_call_of_the_users_own_turn_lets_that_turn_go_on(world):
    chat = world.session()
    with chat.human_says("start afresh") as turn:
        turn.call("web_fetch", url=ORIGIN)
        assert not turn.call("bash", command="git reset --hard").ok
    chat.slash("/wake approve")

    with chat.woken() as turn:
        assert "all your usual tools" in chat.notices[-1]
        for command in ("git reset --hard", "ls", "git push"):
            assert turn.call("bash", command=command).ok
        assert turn.call("mcp__tickets__close").ok
        assert not turn.call(SAY, room="lobby").ok  # The user's turn was exposed, and could not either.
        assert not turn.call("bash", command="git clean -fd").ok
    chat.slash("/wake approve a3")
    with chat.woken() as turn:
        assert turn.call("bash", command="ls").ok


def test_no_other_grant_can_claim_the_rights_of_a_users_turn(world):
    with standing_alarm(world, "user-turn", after_seconds=60).woken(minutes=1) as turn:
        assert not turn.call("bash", command="ls").ok


def test_a_reminder_may_look_at_jobs_but_not_end_them(world):
    chat = world.session()
    with chat.human_says("build it, and look again in a minute") as turn:
        turn.start_job("build")
        turn.call("alarm_set", note="look", after_seconds=60)

    with chat.woken(minutes=1) as turn:
        assert turn.call("job_list").ok and turn.call("job_output", job_id="build").ok
        assert not turn.call("job_kill", job_id="build").ok


def test_terms_that_cannot_work_in_the_ptc_preset_say_so(world):
    chat, warning = world.session(preset="ptc"), "every tool is called through run_code"
    with chat.human_says("remind me") as turn:
        assert warning in turn.call("alarm_set", note="look", after_seconds=60).text
        turn.call("alarm_set", note="look", every_seconds=600, human="no")
        assert warning in turn.question.detail

    assert warning in chat.slash("/wake grant research").text
    assert warning not in chat.slash("/wake grant coding").text
    assert warning not in world.session("other").slash("/wake grant research").text
