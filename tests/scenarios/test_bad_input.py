"""Bad input names the field and the remedy, and appends nothing."""

import pytest

from tests.support.scenario import standing_alarm

BAD_ALARMS = [
    ({}, "give one of after_seconds"),
    ({"after_seconds": 60, "cron": "0 9 * * *"}, "after_seconds, cron: give only one"),
    ({"after_seconds": -1}, "after_seconds: Expected `float` > 0"),
    ({"after_seconds": "soon"}, "after_seconds: Expected `float"),
    ({"after_seconds": 60, "note": ""}, "note: Expected `str` of length >= 1"),
    ({"in_seconds": 60}, "unknown field `in_seconds`. The fields are:"),
    ({"at": "tomorrow"}, "at: 'tomorrow' is not a time. Write it like"),
    ({"at": "2020-01-01T00:00"}, "at: give a time in the next ten years. It is 2026-10-05T08:00"),
    ({"at": "2027-01-01T00:00", "time_zone": "Mars/Base"}, "time_zone: 'Mars/Base' is not a time zone"),
    ({"every_seconds": 5}, "every_seconds: leave at least 60 seconds"),
    ({"cron": "0 0 30 2 *"}, "cron: '0 0 30 2 *' can never fire"),
    ({"cron": "0 9 1 1 *", "days": 7}, "days: the grant would end before"),
    ({"rrule": "FREQ=DAILY;BYMONTH=2;BYMONTHDAY=30"}, "rrule: this would never fire"),
]
BAD_COMMANDS = [
    ("/wake sleep", "There is no `/wake sleep`. Use one of: status|"),
    ("/wake grant coding days=soon", "days: Expected `float"),
    ("/wake grant quiet_hours=night", "quiet_hours: write two different times"),
    ("/wake grant coding read", "does not take 'read'"),
    ("/wake confirm", "grant: no such proposal"),
    ("/wake renew g7", "grant: there is no grant g7"),
    ("/wake revoke g7", "no such live grant"),
    ("/wake approve a7", "approval: no such call"),
    ("/wake why 99", "There is no position 99"),
]


def test_bad_alarms_are_refused_by_name(world):
    with world.session().human_says("remind me") as turn:
        before = world.runtime.state.position
        for arguments, message in BAD_ALARMS:
            reply = turn.call("alarm_set", **{"note": "n", **arguments})
            assert not reply.ok and message in reply.text, arguments

        assert {record.event.type for record in world.runtime.log.read(before)} == {"gate.decided"}


def test_bad_commands_are_refused_by_name(world):
    chat = world.session()
    before = world.runtime.state.position
    for line, message in BAD_COMMANDS:
        reply = chat.slash(line)
        assert not reply.ok and message in reply.text, line

    assert world.runtime.state.position == before


@pytest.mark.parametrize(
    ("toml", "message"),
    [
        ("[gate]\nask_seconds = 'long'", "gate.ask_seconds: This must be a number, above 0, at most 3600."),
        ("[gate]\nask_second = 3", "gate.ask_second: There is no such setting. Did you mean ask_seconds?"),
        ("[wakes]\nper_day = 0", "wakes.per_day: This must be a whole number, at least 1"),
        ("[wakes\nper_day = 1", "Line 2 is not valid TOML"),
    ],
)
def test_a_bad_edit_of_the_config_keeps_the_old_one_and_is_loud_even_after_a_restart(world, toml, message):
    world.configure("[reminders]\nwakes = 2")
    world.settle()
    before = world.runtime.state.position

    world.configure(toml)
    world.restart()
    world.settle()

    (problem,) = world.service.problems()
    assert message in problem and "config.toml" in problem
    assert (world.runtime.policy.reminders.wakes, world.runtime.state.position) == (2, before)
    world.configure("")
    world.settle()
    assert (world.runtime.policy.reminders.wakes, world.service.problems()) == (5, [])


def test_blanks_a_bom_and_crlf_in_the_config_change_nothing(world):
    world.home.config.write_bytes(
        '\ufefftime_zone = "UTC"\r\nlanguage = ""\r\n[gate]\r\nask_seconds = ""\r\n'.encode()
    )

    world.settle()

    assert len(world.events("policy.loaded")) == 1
    assert world.service.problems() == []


def test_a_config_that_cannot_be_read_is_loud_and_stops_no_alarm(world):
    chat = standing_alarm(world, after_seconds=60)
    world.home.config.unlink()
    world.home.config.mkdir()

    world.jump(minutes=1)

    assert len(chat.notices) == 1
    assert "The last good configuration stays in force" in world.service.problems()[0]


def test_a_rule_at_the_end_of_time_is_refused(world):
    with world.session().human_says("go") as turn:
        for rule in ("DTSTART:99991231T230000Z FREQ=DAILY", "FREQ=YEARLY;INTERVAL=5000"):
            assert "Check its dates" in turn.call("alarm_set", note="n", rrule=rule).text

    assert world.events("grant.proposed") == []


def test_a_misspelt_tool_set_is_pointed_out(world):
    chat = world.session()

    assert chat.slash("/wake grant codng,bash,mcp__ci__*,outward").text.endswith(
        "the name of one tool: codng."
    )


def test_the_help_shows_every_verb(world):
    usage = world.session().slash("/wake help").text

    assert all(verb in usage for verb in world.service.slash_commands["wake"].hint.split("|")[:-1])
