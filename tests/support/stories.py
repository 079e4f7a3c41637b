"""The opening steps that several tests on the real host share: setting a reminder, or a granted alarm."""

from tests.support.model import call


def remind(model, session, *on_waking, after_seconds=1):
    """The human asks, and the model sets the alarm. Returns that turn."""
    model.on("Remind me", call("alarm_set", note="time to stretch", after_seconds=after_seconds), "I will.")
    model.on("time to stretch", *on_waking, session=session.id)
    return session.say("Remind me to move, please")


def grant_and_arm(model, session, *on_waking, tools="coding", **schedule):
    """The model asks for an alarm with more than a reminder's tools, and the human confirms.

    Returns the terms that the human was shown.
    """
    model.on("Check my CI", call("alarm_set", note="look at the build", tools=[tools], **schedule), "I will.")
    model.on("look at the build", *on_waking, session=session.id)
    with session.host.human() as human:
        session.send("Check my CI every ten minutes and fix it")
        question = human.asked()
        question.accept()
        session.turn_with("Check my CI")
    return question.text
