"""`replay`: the story, the walk and the report."""

import re

import pytest
from playwright.sync_api import sync_playwright

from commands.cli.replay import story as story_output
from projections.views.replay import story
from tests.support.cli import json_lines, run
from tests.support.night import HOSTILE, eventful_night, think, watch_ci
from tests.support.outcomes import shell
from tests.support.programs import require
from tests.support.scenario import running_world


def test_a_night_is_told_by_turn_with_the_routine_folded_away(world):
    eventful_night(world)

    told = re.sub(r" +#\d+", "", run("replay", "--from", "08:30"))

    reason = world.runtime.log.text(world.at().approvals[0].position)["reason"]
    assert told.splitlines()[:22] == [
        "Monday 2026-10-05 (UTC)",
        "",
        "09:00  ci",
        "       Woke for “Check CI”.",
        "       = Done · cost unknown",
        "       2 such turns until 10:00 · 2 routine calls (read) · 2,000 tokens",
        "",
        "11:00  ci",
        "       Woke for “Check CI”.",
        "       = Needs you: it asked you to approve 1 call · cost unknown",
        "       × Denied bash “git reset --hard”. A human could approve it.",
        f"         {reason}",
        "       1 routine call (bash) · 5,000 tokens",
        "",
        "12:00  ci",
        "       Woke for “Check CI”.",
        "       = Done · cost unknown",
        "       1 routine call (read) · 1,000 tokens",
        "",
        "13:00  ci",
        "       ! “Check CI” woke nobody: its grant has no wakes left.",
        "",
    ]
    assert "4 wakes · 1 wake refused · 5 tool calls · 1 denied or put to the user · 8,000 tokens" in told
    assert "“git reset --hard” waits for approval: `wakeledger approve a1`" in told
    assert run("replay", "--all").count("Ran read “ci.log”.") == 3


def test_the_story_is_in_the_configured_zone_and_keeps_to_its_stretch(world):
    eventful_night(world)
    world.home.write(world.home.config, 'time_zone = "Asia/Shanghai"')
    world.settle()

    scenes = json_lines("replay", "--from", "2026-10-05T19:00", "--to", "20:00")

    assert [scene["start"] for scene in scenes] == ["2026-10-05T19:00:00+08:00", "2026-10-05T20:00:00+08:00"]
    assert "later than --to" in run("replay", "--from", "20", "--to", "10", exits=2)
    assert "Nothing happened" in run("replay", "--from", "19:10", "--to", "19:20")


def test_turns_that_overlap_are_told_apart_and_a_session_brings_its_subagents(world):
    ours, other = world.session("session-0badcafe-1111-2222-3333-444444444444"), world.session("other")
    with ours.human_says("first") as first, other.human_says("second") as second:
        second.call("read", file_path="b")
        with first.spawn("helper") as child:
            child.call("bash", command="git reset --hard")

    everyone, family = json_lines("replay")[1:], json_lines("replay", "--session", "badcafe")[1:]

    assert [(scene["label"], scene["routine_calls"], len(scene["beats"])) for scene in everyone] == [
        ("project 0badcafe", {"subagent": 1}, 0),
        ("other", {"read": 1}, 0),
        ("project 0badcafe › helper", {}, 1),
    ]
    assert family == [everyone[0], everyone[2]]
    assert "no session nobody" in run("replay", "--session", "nobody", exits=2)
    assert "could mean 2 sessions" in run("replay", "--session", "he", exits=2)


def test_a_turn_that_outlasts_many_others_is_told_in_parts_and_loses_nothing(world, monkeypatch):
    monkeypatch.setattr(story, "MAX_WAITING_SCENES", 2)
    slow, quick = world.session("slow"), world.session("quick")
    with slow.human_says("take your time") as turn:
        think(turn)
        for number in range(4):
            quick.human_says(f"question {number}").end()
        think(turn)
        turn.end("error", error={"message": "out of credit"})

    scenes = json_lines("replay", "--from", world.records("turn.started")[0].position)

    assert [scene["session"] for scene in scenes] == ["slow", *["quick"] * 4, "slow"]
    assert [(scene["tokens"], scene["outcome"]) for scene in scenes[::5]] == [(1000, None), (1000, "error")]
    assert "out of credit" in scenes[-1]["beats"][0]["text"]


def test_calls_that_fail_alike_in_a_row_share_a_line(world):
    def retry(turn):
        for output in ["locked"] * 3 + ["no disk", "locked"]:
            shell(turn, "make migrate", output, exits=1)
        shell(turn, "make status", "pending")

    chat = world.session("db")
    chat.on_wake = retry
    world.act("alarm", session="db", note="Migrate", after_seconds=60, tools=["coding"])
    world.pass_time(minutes=2, step=1)

    def failures(*options):
        return re.findall(r"exit code 1\. “(locked|no disk).*”( ×\d)?", run("replay", *options))

    assert failures() == [("locked", " ×3"), ("no disk", ""), ("locked", "")]
    assert len(failures("--all")) == 5


def test_an_approved_call_is_told_from_its_denial_to_its_retry(world):
    chat = eventful_night(world)
    chat.on_wake = lambda turn: turn.call("bash", command="git reset --hard")
    world.act("approve", approval="a1")
    world.settle()

    told = run("replay", "--from", "13:00")

    assert re.search(
        "approved bash “git reset --hard”.*Woke for the retry.*as the user had approved", told, re.DOTALL
    )
    assert "waits for approval" not in told


def test_a_step_shows_what_its_event_changed(world):
    eventful_night(world)
    admitted = world.records("wake.admitted")[0].position

    event, *changed = run("replay", "--step", "--from", admitted, "--to", admitted).splitlines()

    assert "wake.admitted" in event
    assert "~ grant g1: wakes_left 4 → 3, wakes_spent 0 → 1" in map(str.strip, changed)
    steps = json_lines("replay", "--step")
    assert [step["event"]["position"] for step in steps] == [record.position for record in world.records()]


@pytest.mark.parametrize(
    ("keys", "shown"), [("  bb q", [1, 2, 3, 2, 1, 2]), ("bc", [1, 1, 2, 3, 4]), ("   bq", [1, 2, 3, 4, 3])]
)
def test_at_a_terminal_keys_walk_forward_and_back(world, monkeypatch, keys, shown):
    world.session().human_says("hello").end()
    monkeypatch.setattr(story_output, "_at_a_terminal", lambda: True)

    walked = run("replay", "--step", "--to", 4, input=keys)

    assert list(map(int, re.findall(r"(?m)^ +(\d+)  2026", walked))) == shown


def test_words_stay_text_in_a_terminal(world):
    chat = watch_ci(world, HOSTILE, HOSTILE, session="ci\x1b[2J")
    with chat.woken(hours=1) as turn:
        turn.call("\x1b[31m", command=HOSTILE)
    (world.home.path / "other.toml").write_text("taint.allow = ['*']")

    for verb in (
        ["replay"],
        ["replay", "--step"],
        ["replay", "--json"],
        ["replay", "--policy", world.home.path / "other.toml"],
        ["diff", 0],
        ["log"],
        ["ledger", "--csv"],
        ["ledger"],
        ["why", "--session", "ci"],
    ):
        printed = run(*verb, color=True)
        assert "HYPERLINK" in printed
        assert not re.search("\x1b(]|\\[2J|\\[31m ?“)|[\x07\u202e]", printed), verb


def test_without_text_no_word_is_shown(world, tmp_path):
    chat = watch_ci(world, "private words", "private title")
    with chat.woken(hours=1) as turn:
        turn.call("bash", command="rm -rf private")
    run("replay", "--no-text", "--html", tmp_path / "night.html")

    page = (tmp_path / "night.html").read_text(encoding="utf-8")
    for shown in (page, *(run("replay", "--no-text", *more) for more in ([], ["--step", "--json"]))):
        assert "bash" in shown
        assert "private" not in shown
        assert "/project" not in shown


def test_a_report_never_takes_the_place_of_another_kind_of_file(world):
    log = world.home.path / "log.db"
    assert "is not a report" in run("replay", "--html", log, exits=2)
    assert "intact" in run("verify")


def test_the_report_stands_alone_and_shows_words_as_text(home, monkeypatch, tmp_path):
    chromium, report = require("chromium"), tmp_path / "night.html"
    with running_world(home, monkeypatch) as world:
        with watch_ci(world, HOSTILE, "<img src=x>").woken(hours=1) as turn:
            turn.call("bash", command="git reset --hard # </li><h1>{title}")
        run("replay", "--html", report)

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page(
            viewport={"width": 360, "height": 700}
        )
        loaded = []
        page.on("request", lambda request: loaded.append(request.url))
        page.goto(report.as_uri())

        assert loaded == [report.as_uri()]
        assert page.locator("script, img, h1").count() == 1
        assert page.locator(".figures b").all_inner_texts() == ["1", "0", "2", "1", "0", "$0.00"]
        assert "<script>alert(1)</script>" in page.locator(".cards ol").inner_text()
        assert (
            "</li><h1>{title}"
            in page.locator(page.locator(".cards a").last.get_attribute("href")).inner_text()
        )
        assert page.locator(".cards code").all_inner_texts() == ["wakeledger approve a1"]
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        link = page.locator("footer code").inner_text().split()[-1]
    assert "intact" in run("verify", "--head", link)
