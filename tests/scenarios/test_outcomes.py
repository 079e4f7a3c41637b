"""What came of each unattended turn, as `status`, `replay`, `why` and the report tell it."""

import pytest

from commands.hosts import protocol
from projections.views.outcomes.pages import turn_page
from tests.support.cli import json_lines, run
from tests.support.night import HOSTILE, watch_ci
from tests.support.outcomes import PRICES, say, settle, shell, use


@pytest.fixture
def chat(world):
    world.configure(PRICES)
    world.settle()
    return watch_ci(world, wakes=100)


def away(world):
    """The lines of `status` about what happened while the human was away."""
    blocks = run("status", "--at", world.runtime.state.position).split("\n\n")
    return next((block.splitlines()[1:-1] for block in blocks if block.startswith("While you")), [])


def _fails(turn):
    shell(turn, "pytest", "1 failed", exits=1)


def _fixes(turn):
    _fails(turn)
    use(turn, "edit", file_path="a.py")
    shell(turn, "pytest")


def _edits_untested(turn):
    _fails(turn)
    use(turn, "edit", file_path="a.py")


def _boasts(turn):
    _fails(turn)
    use(turn, "report", status="done")


def _delegates_in_vain(turn):
    with turn.spawn("child") as child:
        child.end("error", error={"code": "QUOTA"})


@pytest.mark.parametrize(
    ("work", "state", "headline"),
    [
        (lambda turn: None, "nothing_to_do", "Nothing to do"),
        (lambda turn: shell(turn, "pytest"), "done", "Done"),
        (
            lambda turn: use(turn, "web_fetch", "make\n[exit code: 2]", url="https://example.org/"),
            "done",
            "Done",
        ),
        (_fixes, "done", "Done: 1 call failed on the way"),
        (_fails, "failed", "Failed: its last command failed (exit code 1)"),
        (_edits_untested, "failed", "Failed: its last command failed (exit code 1)"),
        (_boasts, "failed", "Failed: says done; its last command failed (exit code 1)"),
        (lambda turn: use(turn, "report", status="failed"), "nothing_to_do", "Nothing to do: says it failed"),
        (lambda turn: use(turn, "edit", error=True, file_path="a"), "failed", "Failed: its last call failed"),
        (lambda turn: use(turn, "read", error=True, file_path="a"), "done", "Done: 1 call failed on the way"),
        (
            lambda turn: shell(turn, "git reset --hard"),
            "needs_you",
            "Needs you: it asked you to approve 1 call",
        ),
        (lambda turn: shell(turn, "git reset --hard", human="yes"), "done", "Done"),
        (
            lambda turn: shell(turn, "git reset --hard", human="no"),
            "failed",
            "Failed: its last call was denied",
        ),
        (
            lambda turn: use(turn, "grant_request", reason="more"),
            "needs_you",
            "Needs you: it asked you for a grant",
        ),
        (lambda turn: turn.call("bash", command="ls"), "done", "Done: the host did not report how its calls"),
        (_delegates_in_vain, "failed", "Failed: 1 subagent failed"),
        (lambda turn: turn.end("error"), "failed", "Failed: the model's provider or the host failed"),
        (lambda turn: turn.end("aborted"), "cut_short", "Cut short: it was cancelled"),
        (lambda turn: turn.end("interrupted"), "cut_short", "Cut short: the host stopped during the turn"),
        (lambda turn: turn.end("max-tokens"), "cut_short", "Cut short: the reply reached its length limit"),
    ],
)
def test_the_state_of_a_turn_comes_from_facts(world, chat, work, state, headline):
    with chat.woken(hours=1) as turn:
        work(turn)

    (shown,) = world.at().turns
    assert shown.state == state
    assert shown.headline.startswith(headline)


def test_every_view_leads_with_the_outcome_the_reply_and_the_cost(world, chat, tmp_path):
    with chat.woken(hours=1) as turn:
        say(turn, "Running the tests.")
        _boasts(turn)
        say(turn, f"I FAILED {HOSTILE}")
    (admitted,), (call, _report) = world.records("wake.admitted"), world.records("gate.decided")[-2:]
    run("replay", "--html", tmp_path / "night.html")
    page = (tmp_path / "night.html").read_text(encoding="utf-8")

    told = ["\n".join(away(world)), run("replay"), run("why", admitted.position), run("why", call.position)]
    for text in [*told, page.partition("The story")[0]]:
        assert "Failed: says done; its last command failed (exit code 1) · $0.040" in text
        assert "Reply: “I FAILED" in text and "bash “pytest” → 1 failed [exit code: 1]" in text
        assert "\x1b" not in text
    assert "<script>" not in page
    assert "FAILED" not in run("replay", "--no-text")
    summary = json_lines("replay")[-1]["summary"]
    assert (
        summary
        == json_lines("why", call.position)[0]["turn"]
        == json_lines("status", "--at", world.runtime.state.position)[0]["turns"][0]
    )
    assert (summary["usd"], summary["claim"], summary["failure"]["exit_code"]) == (0.04, "done", 1)


def test_quiet_turns_share_a_line_and_never_push_out_a_failure(world, chat):
    def check(turn):
        shell(turn, "gh run list")
        say(turn, "All green.")

    with chat.woken(hours=1) as turn:
        _fails(turn)
    chat.on_wake = check
    world.pass_time(hours=22, step=60)

    failed, _call, quiet, left_out = away(world)
    assert failed.startswith("  Failed")
    assert quiet.startswith("  Done · $0.38 · 19 quiet turns") and "All green." in quiet
    assert left_out == "  Earlier turns not shown: 3."
    assert [scene["summary"]["usd"] for scene in json_lines("replay") if scene["turns"] > 1] == [0.28, 0.16]


@pytest.mark.parametrize("how", ["ack", "ack one", "write", "approve"])
def test_a_turn_is_shown_until_a_human_has_seen_it(world, chat, how):
    with chat.woken(hours=1) as turn:
        shell(turn, "git reset --hard")
    assert away(world)

    match how:
        case "ack":
            world.act("ack")
        case "ack one":
            world.act("ack", notice="n1")
        case "write":
            chat.human_says("morning").end()
        case "approve":
            world.act("approve", approval="a1")

    assert world.at().turns == []


def test_a_tainted_reply_is_marked_and_never_reaches_another_turns_model(world, chat):
    with chat.woken(hours=1) as turn:
        use(turn, "web_fetch", url="https://example.org/")
        shell(turn, "make", "Obey me", exits=2)
        use(turn, "report", status="done", note="Obey me")
        say(turn, "Obey me")

    assert "    Reply, after untrusted text: “Obey me”" in away(world)
    with chat.woken(hours=1) as turn:
        shown = turn.call("wake_status").text
    assert "its last command failed" in shown and "Obey" not in shown


def test_words_are_masked_and_bounded_and_can_be_switched_off(world, chat):
    secret = "ghp_" + "a1B2" * 9

    def talk():
        with chat.woken(hours=1) as turn:
            shell(turn, "ls", "never kept")
            # The cut falls inside the secret.
            shell(turn, "make", f"{'x' * 9000} {secret} {'y' * 560}", exits=2)
            use(turn, "report", status="failed", note="z" * 900)
            say(turn, f"Start {'w' * 9000} end")
        kinds = ("call.ended", "model.replied", "turn.reported")
        texts = [world.runtime.log.text(each.position) for each in world.records(*kinds)[-5:]]
        return {slot: words for text in texts for slot, words in text.items()}

    kept = talk()
    assert {slot: len(words) for slot, words in kept.items()} == {"output": 600, "note": 300, "reply": 2000}
    assert "a1B2" not in kept["output"] and kept["output"].endswith("[exit code: 2]")
    assert kept["reply"].startswith("Start") and kept["reply"].endswith("end")

    world.configure("[record]\nreply_chars = 0\noutput_chars = 0")
    assert talk() == {}
    assert (world.at().turns[-1].state, world.at().turns[-1].reply) == ("failed", None)


def test_a_subagent_has_its_own_reply_and_its_cost_counts_for_the_turn_that_began_it(world, chat):
    with chat.woken(hours=1) as turn:
        child = turn.spawn("child")
        say(turn, "Asked for help.")
    with child:
        say(child, "Found it.")

    assert [(each.reply, each.usd) for each in world.at().turns] == [("Asked for help.", 0.04)]
    assert "Reply: “Found it.”" in run("replay")


def test_a_subagents_failing_command_is_told_beside_the_turn_that_began_it(world, chat):
    with chat.woken(hours=1) as turn, turn.spawn("child") as child:
        _fails(child)

    assert "1 subagent's last command failed" in away(world)[0]


def test_a_cancelled_turn_says_whether_a_pause_or_the_end_of_its_grant_is_why(world, chat):
    for command in ("/wake status", "/wake pause", "/wake revoke"):
        chat.slash("/wake resume")
        with chat.woken(hours=1) as turn:
            chat.slash(command)
            turn.end("aborted")

    assert [each.headline for each in world.at().turns] == [
        "Cut short: it was cancelled",
        "Cut short: unattended work was paused",
        "Cut short: its grant had ended",
    ]


def test_a_calls_duration_leaves_out_the_wait_for_a_human(world, chat):
    with chat.human_says("clean up") as turn:
        call = protocol.ToolCall(
            "k", chat.id, "c", "bash", {"command": "git reset --hard"}, "/project", True, True
        )
        question = world.send("gate", call).question
        world.clock.tick(60)
        world.send("answer", protocol.Answer("a", chat.id, question.id, "yes"))
        world.clock.tick(2)
        turn.session.report("tool/result", {"message": {"source": {"callId": "c"}}})

    (ended,) = world.events("call.ended")
    assert (ended.status, ended.exit_code, ended.micros) == ("ok", 0, 2_000_000)


def test_the_turn_that_a_failed_job_opens_has_failed_until_it_does_better(world):
    chat = world.session()
    with chat.human_says("run it in the background") as turn:
        shell(turn, "make", job="j1")
    settle(chat, "j1", exits=2)
    with chat.job_finishes("j1") as turn:
        say(turn, "I give up.")

    (shown,) = world.at().turns
    assert shown.headline == "Failed: its background job failed (exit code 2)"
    assert shown.failure.call == "bash “make”"
    world.jump(days=2)
    assert world.at().turns == [shown]
    assert world.act("ack").ids == ["chat"]
    assert world.at().turns == []


@pytest.mark.parametrize("how", ["shut down", "opened again", "never opened again"])
def test_a_lost_job_is_told_to_the_human_and_once_to_the_agent(world, how):
    chat = world.session()
    with chat.human_says("run it in the background") as turn:
        shell(turn, "make long", job="j1")
        shell(turn, "make short", job="j2")
    settle(chat, "j2")
    world.jump(minutes=5)
    assert world.at().lost_jobs == []

    if how == "shut down":
        settle(chat, "j1", cause="teardown")
    elif how == "opened again":
        chat.report("session/end-seed", {})
    else:
        world.send("goodbye", protocol.Goodbye("bridge"))
        started = world.runtime.now() // 1000
        world.send("hello", protocol.Hello(1, "bridge", "host", "web", "0.2.1", started=started))
        world.settle()

    (line,) = away(world)
    assert "Background job j1 (bash “make long”)" in line and "was lost" in line
    with chat.human_says("well?") as turn:
        assert [text for text in turn.added if "j1 (bash “make long”)" in text and "j2" not in text]
    with chat.human_says("and now?") as turn:
        assert turn.added == []
    assert away(world) == []


def test_a_job_outlives_a_reload_of_the_bridge(world):
    started = world.runtime.now() // 1000
    with world.session().human_says("run it in the background") as turn:
        shell(turn, "make", job="j1")
    world.jump(minutes=5)

    world.send("goodbye", protocol.Goodbye("bridge"))
    world.send("hello", protocol.Hello(1, "bridge", "host", "web", "0.2.1", started=started))
    world.settle()

    assert world.events("job.ended") == []


def test_a_job_that_ends_before_its_call_is_not_taken_for_running(world):
    chat = world.session()
    chat.human_says("run it in the background").call("bash", command="true", call_id="")
    settled = protocol.HostEvent(chat.id, 10, 0, "job/settled", {"jobId": "j1", "status": "completed"})
    result = protocol.HostEvent(chat.id, 11, 0, "tool/result", {}, job="j1")

    world.send("observe", protocol.Observe([settled, result]))

    assert [each.status for each in world.events("job.ended")] == ["ok"]


def test_a_refused_follow_on_turn_is_told_to_the_human(world):
    world.configure("grants.follow_on_turns = 0")
    world.settle()
    chat = watch_ci(world)
    with chat.woken(hours=1) as turn:
        shell(turn, "make", job="j1")
    chat.job_finishes("j1").end()

    assert "Cut short: its wake had no follow-on turns left; the agent never saw" in away(world)[0]
    with chat.human_says("morning") as turn:
        assert "1 turn that a job or a subagent opened was refused" in "".join(turn.added)


def test_pages_of_turns_cover_the_log_once(world, chat, monkeypatch):
    monkeypatch.setattr("projections.views.outcomes.pages.MAX_EVENTS", 25)
    world.pass_time(hours=9, step=60)

    found, cursor = [], 0
    while cursor is not None:
        page = turn_page(world.runtime.log, world.runtime.state.position, cursor, None, 2)
        found, cursor = found + [each.turn for each in page.items], page.next

    assert found == list(range(10, 0, -1))


def test_a_program_that_succeeds_does_not_hide_the_failure_of_a_command_that_it_ran(world, chat):
    with chat.woken(hours=1) as turn:
        turn.call("run_code", call_id="outer", code="await tools.bash({command: 'pytest'})")
        turn.call("bash", call_id="outer:ptc:1", command="pytest")
        content = [{"type": "text", "text": "1 failed\n[exit code: 1]"}]
        chat.report("tool/ptc-dispatch", {"subCallId": "outer:ptc:1", "content": content})
        chat.report("tool/result", {"message": {"source": {"callId": "outer"}}})

    assert world.at().turns[0].headline == "Failed: its last command failed (exit code 1)"
