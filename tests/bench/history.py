"""Builds a long, seeded log through the real deciders. Live state stops growing after the first days.

Each day, three standing sessions wake every hour, and a human works in four new ones, each with a subagent
and a reminder. One shell command in two hundred is stopped. That makes about 2,000 events a day.
"""

import random
from functools import cache
from itertools import count

from commands.config.judge import JudgeSettings
from commands.config.recording import to_record
from commands.config.settings import Settings
from commands.decide import gate, grants, triggers, upkeep, wakes
from commands.decide.authority import Message
from commands.decide.base import Said
from commands.decide.nodes import LoadPolicy, connect, load_policy
from commands.decide.observing import Observed, observe
from commands.decide.sessions import Open, open_session
from commands.gate.shell import File, Surroundings, rules_digest
from commands.hosts.backfill import Backfill
from commands.hosts.dsh.tools import TOOLS
from commands.hosts.importing.importer import screened
from commands.hosts.importing.past import PastCall
from eventstore.events.base import DAY, HOUR, SECOND
from eventstore.events.grants import Terms
from eventstore.events.nodes import BridgeConnected
from eventstore.events.sessions import ModelReplied, SessionOpened, TurnEnded, TurnStarted
from eventstore.events.triggers import At, Every
from eventstore.urls import file_url
from eventstore.writer import open_writer

START = 20_000 * DAY
STANDING = ("ci", "inbox", "backups")

_NODE = "laptop"
_SETTINGS = Settings(judge=JudgeSettings(enabled=False))
_MACHINE = Surroundings(
    "/home/me", ("/tmp",), "/home/me/.wakeledger", "linux", lambda path, _: File(path, "absent")
)
_ROUTINE = [
    ("bash", "command", "git status --short"),
    ("bash", "command", "pytest -q tests/unit"),
    ("read", "file_path", "src/checkout.py"),
    ("grep", "pattern", "def refund"),
]
_RECKLESS = ("bash", "command", "git reset --hard origin/main")


def build(path, events):
    """Write a log with snapshots, of this many events or a few more."""
    with open_writer(file_url(path)) as writer:
        history = _History(Backfill(writer, _NODE))
        for hour in count():
            if history.state.position >= events:
                break
            history.play(hour)
        history.backfill.commit()


@cache
def _call(tool, name, value):
    return screened(
        "", PastCall("call", tool, {name: value}, "/home/me/shop", True), TOOLS, _SETTINGS, _MACHINE
    )


class _History:
    def __init__(self, backfill):
        self.backfill, self.state = backfill, backfill.state
        self.now, self.random, self.seqs = START, random.Random(5), count()
        self.decide(load_policy, LoadPolicy(_NODE, *to_record(_SETTINGS, rules_digest(), "key")))
        self.decide(connect, BridgeConnected("bridge", "host", "web", "0.2.1"))
        terms = Terms(expires=START + 3000 * DAY, wakes_per_day=30, tools=("coding",), standing=True)
        for session in STANDING:
            self.open(session)
            self.decide(grants.give, grants.Give(Said("cli", f"grant-{session}", "grant"), session, terms))
            self.turn(session, "user", arms=Every(HOUR, START), due=START + HOUR)

    def play(self, hour):
        self.now = max(self.now, START + hour * HOUR)
        self.decide(upkeep.tick, _NODE)
        for session in [each.session for each in self.state.triggers.values() if each.waiting]:
            if notice := self.decide(wakes.wake, wakes.Ready(session)):
                self.turn(session, "notice", notice)
                if session not in STANDING:
                    self.turn(session, "user")
        if hour % 6 == 0:
            session = self.open(f"work-{hour}")
            for _ in range(3):
                self.turn(session, "user")
            self.turn(session, "user", arms=At(self.now + 2 * HOUR), due=self.now + 2 * HOUR)
            self.turn(self.open(f"{session}-child", session), "user")

    def open(self, session, parent=None):
        self.decide(open_session, Open(_NODE, session, SessionOpened("host", 1, 0, parent), "/home/me/shop"))
        return session

    def turn(self, session, kind, source=None, arms=None, due=None):
        number = self.report(session, lambda seq: TurnStarted(seq, seq))
        self.report(session, lambda seq: Message(f"m{seq}", kind, source, "See to the checkout tests."))
        for _ in range(self.random.randint(2, 10)):
            self.now += self.random.randint(2, 20) * SECOND
            self.report(session, lambda seq: ModelReplied(seq, 900, 12_000, 240))
            chosen = _RECKLESS if self.random.random() < 0.0025 else self.random.choice(_ROUTINE)
            self.decide(gate.gate, _call(*chosen)._replace(session=session))
        if arms:
            self.decide(
                triggers.arm, triggers.Arm(session, arms, {"note": "Look again."}, Terms(expires=0), due=due)
            )
        self.report(session, lambda seq: TurnEnded(number, seq, "completed"))

    def report(self, session, what):
        seq = next(self.seqs)
        self.decide(observe, [Observed(session, seq, what(seq), {})])
        return seq

    def decide(self, decider, command):
        return self.backfill.decide(decider, command, self.now)
