"""`log`, `diff` and `why`."""

import pytest

from commands.cli.replay import history as history_verbs
from projections.views.replay import why
from tests.support.cli import json_lines, run
from tests.support.night import eventful_night, watch_ci


def types(events):
    return [event["type"] for event in events]


def why_not(*options):
    return run("why", "--session", "ci", *options)


def test_the_log_is_narrowed_by_type_and_time(world):
    eventful_night(world)

    assert types(json_lines("log", "--type", "wake.*", "--since", "12:00")) == [
        "wake.admitted",
        "wake.refused",
    ]
    assert types(json_lines("log", "--type", "grant,trigger.armed", "--at", "4h ago")) == [
        "grant.proposed",
        "grant.bound",
        "trigger.armed",
    ]
    assert [event["position"] for event in json_lines("log", "--since", 3, "--at", 4)] == [3, 4]
    assert "matches no event type" in run("log", "--type", "wake.admited", exits=2)
    assert "is not a moment" in run("log", "--since", "25:00", exits=2)


def test_a_past_status_says_which_moment_it_shows(world):
    eventful_night(world)

    assert run("status", "--at", 3).startswith("As of 2026-10-05 08:00 UTC, after event 3.")


def test_following_prints_each_new_event_once(world, monkeypatch):
    watch_ci(world)

    def an_hour_passes(_seconds):
        if len(world.events("wake.admitted")) == 2:
            raise KeyboardInterrupt
        world.jump(hours=1)

    monkeypatch.setattr(history_verbs, "sleep", an_hour_passes)

    lines = run("log", "--follow", exits=1).split("\n\n")[0].splitlines()

    assert [int(line.split()[0]) for line in lines] == [record.position for record in world.records()]


def test_a_diff_shows_what_came_went_and_changed(world):
    eventful_night(world)

    forward, backward = run("diff", "10:30", "11:30"), run("diff", "11:30", "10:30")

    assert "~ grant g1: wakes_left 2 → 1, wakes_spent 2 → 3" in forward
    assert "+ approval a1: pending; bash “git reset --hard”" in forward
    assert "- approval a1" in backward
    assert "Nothing differs" in run("diff", "10:10", "10:50")
    world.act("pause")
    assert json_lines("diff", world.runtime.state.position - 1)[0]["changes"][0]["fields"] == {
        "paused": [False, True]
    }


def test_why_goes_on_to_what_followed_but_not_past_the_moment_asked_for(world):
    chat = eventful_night(world)
    denial = world.at().approvals[0].position
    chat.on_wake = lambda turn: turn.call("bash", command="git reset --hard")
    world.act("approve", approval="a1")
    world.settle()

    (explained,) = json_lines("why", denial)

    assert explained["causes"][0]["text"] == {"text": "watch my build"}
    followed = types(explained["followed"])
    assert followed[:2] == ["message.seen", "approval.answered"]
    assert explained["followed"][followed.index("gate.decided")]["body"]["layer"] == "pass"
    assert json_lines("why", denial, "--at", "12:00")[0]["followed"] == []
    assert "had not happened yet" in run("why", denial, "--at", "09:00", exits=2)


def test_a_proposal_and_a_merged_fire_lead_on_to_what_took_them_up(world, monkeypatch):
    monkeypatch.setattr(why, "MAX_EFFECTS", 3)
    watch_ci(world)
    world.host_is_up = False
    world.pass_time(hours=2, step=60)
    world.host_is_up = True
    world.settle()

    (proposal,) = json_lines("why", world.records("grant.proposed")[0].position)
    (fire,) = json_lines("why", world.records("trigger.fired")[1].position)

    assert types(proposal["followed"]) == ["grant.bound", "trigger.armed", "trigger.fired"]
    assert proposal["more_followed"]
    assert types(fire["followed"]) == ["wake.admitted", "notice.delivered", "gate.decided"]


def test_why_not_answers_for_each_moment_of_a_night(world):
    eventful_night(world)
    during = world.records("notice.delivered")[0].position

    assert "had not opened yet" in why_not("--at", "07:00")
    assert "not due until 2026-10-05 09:00 UTC" in why_not("--at", "08:30")
    assert "had not taken it yet" in why_not("--at", during - 1)
    assert "It did wake, at 2026-10-05 09:00" in why_not("--at", during)
    assert "no wakes left. Renew it with `/wake renew g1`" in why_not()
    assert json_lines("why", "--session", "ci")[0]["obstacles"][0]["reasons"] == ["budget_exhausted"]


def test_why_not_tells_a_stopped_service_from_a_busy_session_and_a_pause(world):
    chat = watch_ci(world)
    world.clock.tick(90 * 60)
    assert "due at 2026-10-05 09:00 UTC, but the service was not running" in why_not()

    with chat.human_says("a long job"):
        world.settle()
        assert "which is busy" in why_not()
        world.act("pause")
        assert "wakes are paused" in why_not()


def test_why_not_names_a_proposal_that_nobody_confirmed(world):
    with world.session("ci").human_says("every hour") as turn:
        assert "Nothing was armed" in why_not()
        turn.call("alarm_set", note="look", every_seconds=3600)

    assert "nobody had confirmed it. Run `/wake confirm g1`" in why_not()


@pytest.mark.parametrize("arguments", [[], [3, "--session", "ci"]])
def test_why_takes_a_position_or_a_session(arguments):
    assert "Give either" in run("why", *arguments, exits=2)


def test_looking_back_at_a_copy_leaves_it_and_its_folder_untouched(world, tmp_path):
    eventful_night(world)
    copy = tmp_path / "copies" / "night.db"
    copy.parent.mkdir()
    run("backup", copy)
    before = copy.read_bytes()

    for verb in (["replay"], ["replay", "--check"], ["diff", 1], ["ledger"], ["log"], ["why", 9], ["status"]):
        assert run(*verb, "--db", copy)

    assert {file: file.read_bytes() for file in copy.parent.iterdir()} == {copy: before}
