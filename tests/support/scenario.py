"""Scenario tests: the real service, dispatcher and log under a frozen clock. Only the host is simulated.

    def test_a_reminder_wakes_once(world):
        chat = world.session()
        with chat.human_says("remind me at nine") as turn:
            turn.call("alarm_set", note="stretch", at="2026-10-05T09:00")
        world.jump(hours=2)
        assert len(chat.notices) == 1
        assert world.at("08:30").grants[0].wakes_left == 5

When a story ends, live state, a full replay, and snapshot plus tail must agree at every position, and
every recorded decision must come out the same when it is made again.
"""

import asyncio
from contextlib import AsyncExitStack, contextmanager
from datetime import UTC, datetime, timedelta
from itertools import count

from freezegun import freeze_time

from commands.arguments import checked
from commands.hosts import protocol
from commands.hosts.routes import Host
from commands.replay.recheck import Recheck
from commands.service.assembly import open_service
from commands.service.hosts import TOOLS_BY_HOST
from projections import history
from projections.folding import decode_state, encode_state, fold
from projections.folds.registry import evolve
from projections.folds.state import State

START = datetime(2026, 10, 5, 8, 0, tzinfo=UTC)
MAX_WAKES_IN_A_ROW = 20


class World:
    snapshot_every = 7
    cwd = "/project"  # Where sessions are opened. There is no such folder, so no checkpoint is taken.

    def __init__(self, home, clock, runner):
        self.home, self.clock, self.run = home, clock, runner.run
        self.sessions = {}
        self.ids = count(1)
        self.host_is_up = True
        self.live_states = {}
        self.configure("")
        self.start()

    # The service

    def start(self):
        self._stack = AsyncExitStack()
        self.service = self.run(self._stack.enter_async_context(open_service(self.home, self.snapshot_every)))
        self.runtime = self.service.runtime
        self.host = Host(self.service)
        self.send("hello", protocol.Hello(protocol.PROTOCOL_VERSION, "bridge", "host", "web", "0.2.1"))

    def stop(self):
        self.run(self._stack.aclose())

    def restart(self):
        self.stop()
        self.start()

    def configure(self, toml):
        """Write config.toml. The service reads it at its next tick."""
        self.home.write(self.home.config, f'time_zone = "UTC"\n{toml}')

    def send(self, route, request):
        return self.run(self.host.routes[route](request))

    def act(self, action, **fields):
        """A human acts from the CLI."""
        action = self.service.actions[action]
        return self.run(action.perform(checked(fields, action.request), "cli"))

    # Time

    def jump(self, **delta):
        """Move the clock in one jump, forward or back, and let everything that is due happen."""
        self.clock.tick(timedelta(**delta))
        self.settle()

    def pass_time(self, *, step, **delta):
        """Let time go by in steps of `step` minutes."""
        for _ in range(timedelta(**delta) // timedelta(minutes=step)):
            self.jump(minutes=step)

    def settle(self):
        for _ in range(MAX_WAKES_IN_A_ROW):
            self.run(self.service.tick())
            woken = [id for id in self.orders().wake if self.host_is_up and self.sessions[id].take_wake()]
            if not woken:
                return

    def orders(self):
        return self.send("poll", protocol.Poll("bridge"))

    def session(self, id="chat", **attach):
        self.sessions[id] = HostSession(self, id, **attach)
        return self.sessions[id]

    # Looking back

    def events(self, *types, session=None):
        """The events of these types, or all."""
        return [record.event for record in self.records(*types, session=session)]

    def records(self, *types, session=None):
        return list(self.runtime.log.read(types=types or None, session=session))

    def at(self, moment=None):
        """The status at a position, at "HH:MM" on the first day, at a datetime, or now."""
        if isinstance(moment, str):
            moment = datetime.fromisoformat(f"{START:%Y-%m-%d}T{moment}Z")
        return history.state_at(self.home.log_url, datetime.now(UTC) if moment is None else moment)

    def just_before(self, record):
        return self.at(record.position - 1)

    def evolve_and_remember(self, state, record):
        evolve(state, record)
        # Decoding and encoding again gives 120 and 120.0 the same bytes.
        self.live_states[record.position] = encode_state(decode_state(encode_state(state)))

    def check_history(self):
        log, replayed = self.runtime.log, State()
        for record in log.read():
            evolve(replayed, record)
            expected = encode_state(decode_state(encode_state(replayed)))
            assert self.live_states.get(record.position, expected) == expected, f"live state at {record}"
            assert fold(log, record.position) == replayed, f"snapshot and tail at {record}"
        assert self.runtime.state == replayed
        self.check_decisions()

    def check_decisions(self):
        """Make every recorded decision again, as `replay --check` does, and expect no difference."""
        log = self.runtime.log
        assert [
            each for each in Recheck(log, TOOLS_BY_HOST).differences(State(), log.read()) if not each.doubt
        ] == []


class HostSession:
    """A DSH session. `on_wake(turn)` is what its model does when woken; by default, nothing."""

    def __init__(self, world, id, *, parent=None, preset=None, created=1):
        self.world, self.id, self.parent = world, id, parent
        self.notices = []  # The text of each notice that woke this session.
        self.on_wake = lambda turn: None
        self.gone = None
        self.vitals = None
        self.turn = None
        self._turns, self._seqs = count(1), count()
        self._attach = protocol.Attach("bridge", id, created, 0, parent, world.cwd, preset)
        self.attach()

    def attach(self):
        self.setup = self.world.send("attach", self._attach).setup

    def report(self, type, data, step=1, job=None):
        event = protocol.HostEvent(self.id, next(self._seqs), 0, type, data, step, job)
        self.world.send("observe", protocol.Observe([event]))

    def message(self, text, kind="user", id=None, job=None, **source):
        content = [{"type": "text", "text": text}]
        id = id or f"m{next(self.world.ids)}"
        return {"id": id, "source": {"kind": kind, **source}, "content": content, "job": job}

    def open(self, *messages):
        """Begin a turn with these messages. It ends with its `with` block, or by `end`."""
        self.attach()
        self.turn = Turn(self, next(self._turns), messages)
        return self.turn

    def human_says(self, text):
        return self.open(self.message(text))

    def job_finishes(self, job):
        return self.open(self.message(f"background job {job} finished", "tool-jobs", job=job, form="notice"))

    def hears_from(self, sender, text="done"):
        return self.open(self.message(text, "subagent-settled", senderSessionId=sender.id))

    def slash(self, line):
        name, _, rest = line.removeprefix("/").partition(" ")
        return self.world.send("command", protocol.Slash(self.id, f"cmd-{next(self.world.ids)}", name, rest))

    def admit(self):
        """Ask for the notice that should wake this session, without delivering the notice."""
        return self.world.send("wake", protocol.Ready(self.id, self.gone)).notice

    def deliver(self, notice):
        turn = self.open(self.message(notice.text, "plugin:wakeledger", notice.id))
        if turn.entered:
            self.notices.append(notice.text)
        return turn

    @contextmanager
    def woken(self, **delta):
        """Move the clock, and play the turn that the wake opens in the `with` block."""
        self.world.clock.tick(timedelta(**delta))
        self.world.run(self.world.service.tick())
        notice = self.admit()
        assert notice, "nothing woke the session"
        with self.deliver(notice) as turn:
            yield turn

    def take_wake(self):
        if self.turn or not (notice := self.admit()):
            return False
        with self.deliver(notice) as turn:
            if turn.entered:
                self.on_wake(turn)
        return True


class Turn:
    def __init__(self, session, number, messages):
        self.session, self.world, self.number = session, session.world, number
        self.added = []  # The text of what the service put into the turn.
        self._steps = count(1)
        session.report("turn/start", {"turn": number})
        self.entered = self.step(*messages)
        self.outcome = "completed" if self.entered else "blocked"

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.session.turn is self:
            self.end()

    def step(self, *messages):
        session, step = self.session, next(self._steps)
        entry = self.world.send(
            "step", protocol.Step(session.id, self.number, step, list(messages), vitals=session.vitals)
        )
        if entry.enter:
            added = [session.message(each.text, "plugin:wakeledger", each.id) for each in entry.add]
            self.added += [each.text for each in entry.add]
            for message in [*messages, *added]:
                if message["id"] not in entry.drop:
                    session.report("user/message", message, step, message["job"])
        return entry.enter

    def end(self, outcome=None, **reason):
        self.session.report(
            "turn/end", {"turn": self.number, "reason": {"kind": outcome or self.outcome, **reason}}
        )
        self.session.turn = None

    def call(self, tool, /, *, human=None, full_access=False, cwd="/project", call_id=None, **arguments):
        """Gate a call, and run it if the tool is one of wakeledger's.

        With `human`, someone can be asked, and that is the answer: "yes", "no" or "none".
        """
        key = f"call-{next(self.world.ids)}"
        call = protocol.ToolCall(
            key, self.session.id, call_id or key, tool, arguments, cwd, bool(human), not full_access
        )
        reply = self._answered(self.world.send("gate", call), human)
        if reply.ok and tool in self.world.service.tools:
            reply = self._answered(self.world.send("tool", call), human)
        return reply

    def start_job(self, job):
        assert self.call("bash", command="make test", run_in_background=True).ok
        self.session.report("tool/result", {}, job=job)

    def spawn(self, id, brief="do it", preset=None):
        """Start a subagent, and return its first turn."""
        assert self.call("subagent", prompt=brief).ok
        child = self.world.session(id, parent=self.session.id, preset=preset)
        return child.open(child.message(brief))

    def _answered(self, reply, human):
        if reply.question is None:
            return reply
        self.question = reply.question
        key = f"answer-{next(self.world.ids)}"
        return self.world.send("answer", protocol.Answer(key, self.session.id, reply.question.id, human))


def standing_alarm(world, terms="", id="chat", **alarm):
    """A session whose human ran `/wake grant TERMS`, and whose model then set this alarm under it."""
    session = world.session(id)
    assert session.slash(f"/wake grant {terms}").ok
    with session.human_says("keep an eye on it") as turn:
        reply = turn.call("alarm_set", **{"note": "check", **alarm})
        assert reply.ok and reply.text.startswith(("Set", "Saved")), reply.text
    return session


@contextmanager
def running_world(home, monkeypatch):
    with (
        freeze_time(START, real_asyncio=True, ignore=["_pytest.timing"]) as clock,
        asyncio.Runner() as runner,
    ):
        world = World(home, clock, runner)
        monkeypatch.setattr("commands.dispatch.evolve", world.evolve_and_remember)
        try:
            yield world
            world.check_history()
        finally:
            world.stop()
