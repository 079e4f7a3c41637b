from tests.support.model import Failure, call


def test_a_reminder_outlasts_the_providers_rate_limit_at_no_charge(web, ledger, model):
    session = web.session()
    model.on("Remind me", call("alarm_set", note="take the pills", after_seconds=1))
    model.on("take the pills", *[Failure(429)] * 20)
    session.say("Remind me")

    ledger.wait_for("wake.refunded", session)
    assert "tried again at" in session.command("/wake status")
    model.forget()
    session.command(
        "/wake resume"
    )  # This ends the minute's wait, which the scenario tests cover with a moved clock.

    ledger.wait_for("notice.acknowledged", session)
    assert "take the pills" in session.turn(3).messages[0]["content"][0]["text"]
    assert "4 wakes left" in session.command("/wake status")
