"""Changing a grant, or the alarm under it, loses nothing that the human did not mean to give up."""

from datetime import timedelta

from tests.support.scenario import START, standing_alarm


def confirmed_alarm(world, human="yes", **alarm):
    chat = world.session()
    with chat.human_says("keep an eye on it") as turn:
        assert turn.call("alarm_set", note="check", human=human, **alarm).ok
    return chat


def test_renewing_after_a_move_gives_the_whole_terms_again(world):
    standing_alarm(world, "wakes=10", cron="0 9 * * *")
    world.pass_time(days=6, step=24 * 60)
    new = world.session("new")

    assert "4 wakes in all" in new.slash("/wake move").text
    new.slash("/wake renew")

    renewed = world.at().grants[-1]
    assert (renewed.wakes, renewed.expires) == (10, START + timedelta(days=6 + 7))


def test_renewing_a_grant_that_was_confirmed_late_gives_as_long_as_was_proposed(world):
    chat = confirmed_alarm(world, human="none", every_seconds=3600)
    world.jump(days=6)
    chat.slash("/wake confirm")

    chat.slash("/wake renew")

    assert world.at().grants[-1].expires == START + timedelta(days=6 + 7)


def test_a_renewal_reaches_a_monthly_alarms_next_time(world):
    chat = confirmed_alarm(world, cron="0 9 15 * *")
    world.jump(days=11)

    chat.slash("/wake renew")
    world.jump(days=31)

    assert len(chat.notices) == 2


def test_a_renewal_can_name_its_days_and_wakes(world):
    chat = confirmed_alarm(world, cron="0 9 * * *")

    chat.slash("/wake renew g1 days=30 wakes=30")
    world.pass_time(days=32, step=24 * 60)

    assert len(chat.notices) == 29


def test_an_alarm_whose_session_is_back_from_the_archive_says_how_to_go_on(world):
    chat = standing_alarm(world, every_seconds=3600)
    chat.gone = "archived"
    world.jump(hours=1)
    chat.gone = None
    chat.human_says("back").end()

    assert "suspended until `/wake renew g1`" in chat.slash("/wake").text
    chat.slash("/wake renew g1")
    world.jump(hours=1)

    assert len(chat.notices) == 1


def test_an_edit_keeps_the_zone_and_the_tools_that_it_leaves_out(world):
    chat = confirmed_alarm(world, cron="0 9 * * *", time_zone="Asia/Tokyo", tools=["coding"])

    with chat.human_says("change it") as turn:
        assert "cron 0 10 * * * (Asia/Tokyo)" in turn.call("alarm_edit", id="t1", cron="0 10 * * *").text
        assert "cron 0 10 * * * (UTC)" in turn.call("alarm_edit", id="t1", time_zone="UTC").text
        assert "tools: coding" in turn.call("alarm_edit", id="t1", at="2026-10-25T09:00", human="yes").text


def test_an_edit_that_asks_for_more_days_is_put_to_the_human(world):
    chat = confirmed_alarm(world, cron="0 9 * * *")

    with chat.human_says("keep it for a month") as turn:
        turn.call("alarm_edit", id="t1", days=30, human="yes")

    assert "30 wakes in all" in turn.question.detail
    assert [trigger.grant for trigger in world.at().triggers] == ["g2"]


def test_the_model_hears_when_an_alarm_outruns_its_grants_daily_budget(world):
    chat = world.session()
    chat.slash("/wake grant")

    with chat.human_says("watch it") as turn:
        assert "more often" not in turn.call("alarm_set", note="n", every_seconds=3600).text
        assert "more often" in turn.call("alarm_set", note="n", every_seconds=600).text
