"""A short night played in a scenario's `world`, for the tests of `replay`, `why`, `diff` and `ledger`."""

# These modules are imported before any clock is frozen, so that they keep the real datetime class.
import commands.cli.grants.ledger
import commands.cli.replay.command
import commands.cli.replay.diff
import commands.cli.replay.history
import commands.cli.replay.recheck  # noqa: F401
from tests.support.outcomes import use

HOSTILE = '=HYPERLINK("x");@SUM(1) \x1b]0;owned\x07 <script>alert(1)</script> [bold]\u202e 检查'


def think(turn, tokens=1000):
    turn.session.report("assistant/message", {"usage": {"inputTokens": tokens - 100, "outputTokens": 100}})


def watch_ci(world, words="watch my build", title="Check CI", session="ci", **terms):
    """At 08:00 a human confirms an hourly alarm. Each wake reads one file."""
    chat = world.session(session)
    with chat.human_says(words) as turn:
        think(turn)
        terms = {"tools": ["coding"], "wakes": 4, **terms}
        assert turn.call("alarm_set", human="yes", title=title, note=words, every_seconds=3600, **terms).ok

    def look(turn):
        think(turn)
        use(turn, "read", file_path="ci.log")

    chat.on_wake = look
    return chat


def eventful_night(world):
    """Calm wakes at 09:00, 10:00 and 12:00, a denial at 11:00, and at 13:00 no wake is left."""
    chat = watch_ci(world)
    world.pass_time(hours=2, step=60)
    with chat.woken(hours=1) as turn:
        think(turn, 5000)
        assert use(turn, "bash", command="git status").ok
        assert not turn.call("bash", command="git reset --hard").ok
    world.pass_time(hours=2, step=60)
    return chat
