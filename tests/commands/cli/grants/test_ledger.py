"""`ledger`."""

import csv
import io

from projections.folds import tallies
from projections.views.grants import ledger
from tests.support.cli import json_lines, run
from tests.support.night import HOSTILE, eventful_night, think, watch_ci


def sheet(*options):
    return list(csv.DictReader(io.StringIO(run("ledger", "--csv", *options).removeprefix("\ufeff"))))


def test_a_grant_and_its_day_are_accounted_for(world):
    eventful_night(world)

    (shown,) = json_lines("ledger")

    (grant,), (day,) = shown["grants"], shown["days"]
    spent = {"wakes": 4, "refusals": {"budget_exhausted": 1}, "input_tokens": 7600, "output_tokens": 400}
    assert grant == grant | spent | {"calls": {"allow": 4, "deny": 1}, "wakes_left": 0, "state": "exhausted"}
    # The human's own turn adds its call to the day, and none of its tokens.
    assert day == day | spent | {"day": "2026-10-05", "calls": {"allow": 5, "deny": 1}}
    assert json_lines("ledger", "--at", "10:30")[0]["grants"][0]["wakes_left"] == 2
    assert [" ".join(line.split()) for line in run("ledger").splitlines() if line.startswith("g1")] == [
        "g1 Check CI exhausted 4 0 4 0 1 8,000 unknown",
        "g1 1 its grant has no wakes left",
    ]


def test_a_grant_that_the_agent_asked_for_is_named_by_its_reason(world):
    with world.session("chat").human_says("hello") as turn:
        turn.call("grant_request", reason="a morning briefing", human="yes")

    assert [grant["purpose"] for grant in json_lines("ledger")[0]["grants"]] == ["a morning briefing"]


def test_a_withdrawn_wake_is_refunded_to_the_day_that_paid_for_it(world):
    chat = watch_ci(world)
    world.host_is_up = False
    world.jump(hours=15)
    notice = chat.admit()
    assert json_lines("ledger")[0]["days"][0]["wakes"] == 1

    world.jump(hours=2)
    world.act("pause")
    chat.deliver(notice).end()

    (shown,) = json_lines("ledger")
    assert {day["wakes"] for day in shown["days"]} == {0}
    assert shown["grants"][0]["wakes_left"] == 4


def test_days_are_local(world):
    world.home.write(world.home.config, 'time_zone = "Pacific/Auckland"')
    world.settle()
    watch_ci(world)
    world.pass_time(hours=4, step=60)

    days = json_lines("ledger")[0]["days"]

    assert [(day["day"], day["wakes"]) for day in days] == [("2026-10-05", 2), ("2026-10-06", 2)]


def test_a_session_counts_with_its_subagents_and_without_the_others(world):
    watch_ci(world, session="other")
    with watch_ci(world).woken(hours=1) as turn, turn.spawn("helper") as child:
        think(child, 700)
    world.settle()

    (shown,) = json_lines("ledger", "--session", "ci")

    assert [(row["wakes"], row["input_tokens"]) for row in shown["grants"] + shown["days"]] == [(1, 600)] * 2
    assert json_lines("ledger", "--stats", "--session", "ci")[0]["calls"] == 2


def test_what_the_recent_ledger_drops_is_found_again_by_reading_the_log(world, monkeypatch):
    for module in (tallies, ledger):
        monkeypatch.setattr(module, "MAX_DAYS", 2)
        monkeypatch.setattr(module, "MAX_PAST_GRANTS", 1)
    for number in range(4):
        chat = world.session(f"s{number}")
        with chat.human_says("remind me") as turn:
            turn.call("alarm_set", note="now", after_seconds=60)
        world.jump(minutes=1)
        world.act("ack")
        world.jump(days=3)

    (recent,), (whole,) = json_lines("ledger"), json_lines("ledger", "--all")

    assert (len(recent["days"]), len(recent["grants"]), recent["complete"]) == (2, 2, False)
    assert (recent["days"], recent["grants"]) == (whole["days"][2:], whole["grants"][2:])
    assert [row["wakes"] for row in sheet()] == ["1"] * 12 + ["4"]
    assert "Add --all" in run("ledger")


def test_the_sheet_holds_no_formula_whichever_way_it_is_split(world):
    watch_ci(world, title=HOSTILE, session="+1")
    world.jump(hours=1)

    grant, day, session, _total = sheet()

    assert (grant["session"], grant["wakes_left"], day["calls_allow"]) == ("'+1", "3", "2")
    assert grant["purpose"].startswith("'=HYPERLINK(\"x\");'@SUM(1)")
    assert grant["purpose"].endswith("检查")
    assert session["session"] == "'+1"
    assert run("ledger", "--csv").startswith("\ufeffkind,")


def test_an_empty_ledger_says_so(world):
    assert "Nothing has been granted" in run("ledger")
    assert "no tool call" in run("ledger", "--stats")
    assert sheet() == []
