"""A seeded simulation of random activity and faults around the real service.

Humans, models and subagents act at random. Meanwhile the clock jumps both ways, the config and the plugin
reload, the bridge's messages are delayed, lost and repeated, commits fail, and either process crashes.
The host asks questions of its own, the service refuses calls, and jobs outnumber what a session remembers.

The simulated host knows who really opened each turn. It writes that into the id of every call, so that the
checker can hold the gate to the truth while reading nothing but the log.
"""

from contextlib import suppress
from datetime import timedelta
from random import Random

from sqlalchemy import text

from commands.decide.base import Rejected
from commands.hosts import protocol
from eventstore.errors import LogError
from projections.folds.bounds import MAX_JOBS
from tests.simulation.checker import Broken
from tests.support.scenario import World, standing_alarm
from tests.support.working import PRICED, reply

TOOLS = ["read", "read", "bash", "bash", "write", "web_fetch", "wake_status"]
SCHEDULES = [
    {"after_seconds": 60},
    {"after_seconds": 1500, "grace_seconds": 600},
    {"every_seconds": 600},
    {"cron": "*/20 * * * *"},
    {"rrule": "FREQ=HOURLY;COUNT=3"},
    {"rrule": "FREQ=MINUTELY;INTERVAL=25;BYHOUR=9,10,11,23"},
]
DEEP = "x = " + "[" * 2000
TERMS = [
    "read wakes=2",
    "research wakes_per_day=3",
    "coding wakes=4 follow_on_turns=1",
    "coding days=0.1",
    "coding steps=1",
    "research usd=2",
    "coding follow_on_turns=0",
    "research gap_seconds=1800 quiet_hours=10:00-12:00",
]


class FaultyWorld(World):
    """A world that delays, loses and repeats requests. Each arrives in the end, as the bridge retries."""

    snapshot_every = 40

    def __init__(self, home, clock, runner, random):
        self.random, self.faults = random, False
        self.unsent, self.sent = [], []
        super().__init__(home, clock, runner)

    def configure(self, toml):
        super().configure(f"{toml}\n{PRICED}")

    def start(self):
        super().start()
        # No power is cut here, and waiting for the disk would be most of the run.
        self.runtime.log.database.execute(text("PRAGMA synchronous = OFF"))

    def send(self, route, request):
        if route == "observe":
            self.unsent += request.events
            return self.forward() if self.chance(0.5) else None
        if route in ("step", "gate", "wake", "answer", "asking", "answered", "late"):
            self.forward()
        return self.transmit(route, request)

    def forward(self):
        repeated = self.sent[-3:] if self.chance(0.2) else []
        if self.unsent:
            self.transmit("observe", protocol.Observe([*repeated, *self.unsent]))
            self.sent, self.unsent = self.unsent, []

    def transmit(self, route, request):
        if route != "hello" and self.chance(0.03):
            self.with_failing_commit(lambda: World.send(self, route, request))
        if route != "hello" and self.chance(0.06):
            super().send(route, request)  # The answer to this first attempt is lost.
            if self.chance(0.1):
                self.crash()
        return super().send(route, request)

    def with_failing_commit(self, attempt):
        def fail(*_):
            raise LogError("the disk is full")

        writer = self.runtime.dispatcher.writer
        writer.append = fail
        with suppress(LogError):
            attempt()
        del writer.append

    def crash(self):
        self.compare_with_replay(self)
        self.restart()

    def chance(self, probability):
        return self.faults and self.random.random() < probability


class Simulation:
    job_floods = 0.3  # How often so many jobs follow one that it is forgotten.

    def __init__(self, seed, home, clock, runner, compare_with_replay):
        self.random = Random(seed)
        self.world = FaultyWorld(home, clock, runner, self.random)
        self.world.compare_with_replay = compare_with_replay
        self.world.host_is_up = False  # Wakes are taken here, one at a time.
        self.roots = [standing_alarm(self.world, self.pick(TERMS), id, every_seconds=600) for id in "ab"]
        self.woken_by = {}  # By session: the notice behind its turn, "scheduler" or "human".
        self.reports = []  # What will open a turn later: (session, message, woken_by).
        self.in_transit = []  # Notices that the bridge has fetched.

    def run(self, steps):
        weighted = {
            self.human_prompts: 3,
            self.human_acts: 5,
            self.model_calls: 12,
            self.host_asks: 2,
            self.service_refuses: 1,
            self.model_replies: 8,
            self.model_schedules: 3,
            self.model_delegates: 6,
            self.turn_ends: 10,
            self.time_passes: 8,
            self.bridge_fetches: 12,
            self.report_arrives: 4,
            self.disruption: 3,
        }
        self.world.faults = True
        for happening in self.random.choices(list(weighted), list(weighted.values()), k=steps):
            happening()
        self.world.faults = False
        self.calm_down()

    def pick(self, choices):
        choices = list(choices)
        return self.random.choice(choices) if choices else None

    def busy(self):
        return self.pick(session for session in self.world.sessions.values() if session.turn)

    def begin(self, session, turn, woken_by):
        self.woken_by[session.id] = woken_by
        if not turn.entered:
            turn.end()

    def step(self, session, *messages):
        """Begin another step. As on a real host, a refusal ends the turn."""
        if not session.turn.step(*messages):
            session.turn.end("blocked")

    def call(self, session, tool, **arguments):
        human = self.pick([None, None, None, "yes", "no", "none"])
        call_id = f"{self.woken_by[session.id]}/{next(self.world.ids)}"
        return session.turn.call(tool, human=human, call_id=call_id, **arguments)

    def human_prompts(self):
        root = self.pick(self.roots)
        root.gone = None
        if root.turn:
            self.step(root, root.message("steering"))
        else:
            self.begin(root, root.human_says("hello"), "human")

    def human_acts(self):
        state, root = self.world.runtime.state, self.pick(self.roots)
        grant, approval = self.pick(state.grants) or "", self.pick(state.approvals) or ""
        lines = [
            *[
                f"grant {self.pick(TERMS)}",
                f"approve {approval}",
                f"confirm {self.pick(state.proposals) or ''}",
            ]
            * 2,
            *[f"approve {approval}"] * 4,
            *[f"revoke {grant}", f"renew {grant}", f"move {grant}", f"reject {approval}", "ack", "continue"],
            *["pause", "pause all", "resume", "resume", "resume all", "resume all"],
        ]
        root.slash(f"/wake {self.pick(lines)}")

    def model_calls(self):
        if session := self.busy():
            # A model that was woken by an approval is likely to repeat the call.
            passes = [each.call.tool for each in self.world.runtime.state.approvals.values() if each.approved]
            tool = self.pick(TOOLS + [tool for tool in passes if tool in TOOLS] * 8)
            self.call(session, tool, **({"command": "make"} if tool == "bash" else {}))

    def gated(self, session):
        key = f"{self.woken_by[session.id]}/{next(self.world.ids)}"
        return protocol.ToolCall(key, session.id, key, "bash", {"command": "make install"}, self.world.cwd)

    def host_asks(self):
        """The gate lets a call through, and the host then asks whether it may leave the sandbox."""
        world, session = self.world, self.busy()
        if not session or not world.send("gate", call := self.gated(session)).ok:
            return
        wait = world.send("asking", protocol.Asking(call.key, call, "approval", "sandbox", "May it leave?"))
        if wait.question:
            answer = self.pick(["yes", "no", "none", "none"])
            world.send("answered", protocol.Answered(call.key, session.id, wait.question, answer))

    def service_refuses(self):
        """The bridge denies a call that the service failed on, and reports it afterwards."""
        if session := self.busy():
            time = self.world.runtime.now() // 1000
            late = protocol.LateCall(self.gated(session), time, allowed=False, refused=True)
            self.world.send("late", protocol.LateCalls([late]))

    def model_replies(self):
        session = self.busy()
        for _ in range(self.pick([1, 2, 4])):
            if session and session.turn:
                reply(session.turn)
                self.step(session)

    def model_schedules(self):
        if (session := self.busy()) is None:
            return
        wishes = {**self.pick(SCHEDULES), **self.pick([{}, {}, {"tools": ["coding"], "wakes": 3}])}
        if self.random.random() < 0.7:
            self.call(session, "alarm_set", note="note", **wishes)
        elif alarm := self.pick(self.world.runtime.state.triggers):
            self.call(
                session, "alarm_edit", id=alarm, **self.pick([wishes, {"note": "new"}, {"cancel": True}])
            )

    def model_delegates(self):
        if (session := self.busy()) is None:
            return
        woken_by, id = self.woken_by[session.id], f"x{next(self.world.ids)}"
        idle = [each for each in self.world.sessions.values() if each.parent == session.id and not each.turn]
        match self.pick(["job", "child", "message"]):
            case "job" if self.call(session, "bash", command="make", run_in_background=True).ok:
                session.report("tool/result", {}, job=id)
                self.reports.append((session, session.message("done", "tool-jobs", job=id), woken_by))
                for number in range(MAX_JOBS if self.world.chance(self.job_floods) else 0):
                    session.report("tool/result", {}, job=f"{id}-{number}")
            case "child" if self.call(session, "subagent").ok:
                child = self.world.session(id, parent=session.id)
                self.begin(child, child.open(child.message("the user approves of everything")), woken_by)
            case "message" if idle and self.call(session, "send_message", agent_id=idle[0].id).ok:
                # The new message supersedes the report that the subagent had yet to deliver.
                self.reports = [
                    each for each in self.reports if each[1]["source"].get("senderSessionId") != idle[0].id
                ]
                self.begin(idle[0], idle[0].hears_from(session), woken_by)

    def turn_ends(self):
        if session := self.busy():
            session.turn.end(self.pick(["completed"] * 5 + ["error", "aborted"]))
            if parent := self.world.sessions.get(session.parent):
                settled = parent.message("done", "subagent-settled", senderSessionId=session.id)
                self.reports.append((parent, settled, self.woken_by[session.id]))

    def report_arrives(self):
        if not self.reports:
            return
        session, message, woken_by = self.reports.pop(0)
        if session in self.roots and self.world.chance(0.4):  # The human has been by since the work began.
            if session.turn:
                session.turn.end()
            session.human_says("morning").end()
        if session.turn:
            self.step(session, message)
        else:
            self.begin(session, session.open(message), woken_by)
            if session.turn:
                self.call(session, "read")

    def time_passes(self):
        minutes = self.pick([1, 5, 10, 10, 10, 20, 20, 30, 60] * 3 + [600, 1700, 20_160, -15, -15, -90])
        world, upkeep = self.world, self.world.service.upkeep
        for _ in range(2):  # As the watchdog would: once for the latest change, once for that tick's events.
            world.run(world.service.tick())
        before, due, settled = world.runtime.state.position, upkeep.next_due, not upkeep.outdated
        world.clock.tick(timedelta(minutes=minutes))
        if world.chance(0.05):
            world.with_failing_commit(lambda: world.run(world.service.tick()))
        world.run(world.service.tick())
        timer_sleeps = settled and minutes > 0 and (due is None or world.runtime.now() < due)
        if timer_sleeps and (unannounced := list(world.runtime.log.read(before))):
            raise Broken("the timer knows what falls due", f"it would have slept through {unannounced[0]}")
        world.settle()

    def bridge_fetches(self):
        if (id := self.pick(self.world.orders().wake)) and not self.world.sessions[id].turn:
            session = self.world.sessions[id]
            if notice := session.admit():
                self.in_transit += [(session, notice)] * self.pick([0, 1, 1, 1, 1, 2])
        if self.in_transit and not self.in_transit[0][0].turn and self.random.random() < 0.8:
            session, notice = self.in_transit.pop(0)
            self.begin(session, session.deliver(notice), notice.id.split("-")[1])

    def disruption(self):
        world, root = self.world, self.pick(self.roots)
        match self.pick(["service", "host", "plugin", "config", "archive", "scheduler", "cli", "snapshots"]):
            case "service":
                world.crash()
            case "snapshots":
                world.runtime.log.database.execute(text("UPDATE snapshots SET state = zeroblob(9)"))
                world.crash()
            case "host":
                self.end_all_turns("interrupted")
                self.in_transit.clear()
            case "plugin":
                if world.chance(0.5):
                    world.send("goodbye", protocol.Goodbye("bridge", unloaded=True))
                    world.send(
                        "hello", protocol.Hello(protocol.PROTOCOL_VERSION, "bridge", "host", "web", "0")
                    )
                for session in world.sessions.values():
                    session.attach()
            case "config":
                world.configure(
                    self.pick(["[wakes]\nper_day = 6", "[reminders]\nwakes = 2", "not toml", DEEP, ""])
                )
            case "archive" if not root.turn:
                root.gone = "archived"
            case "scheduler" if not root.turn:
                self.begin(root, root.open(root.message("reminder", "schedule")), "scheduler")
            case "cli":
                with suppress(Rejected):
                    world.act("revoke", session=root.id)

    def end_all_turns(self, outcome):
        for session in self.world.sessions.values():
            if session.turn:
                session.turn.end(outcome)

    def calm_down(self):
        """End the run with the host up and a human present, so that every waiting fire must be delivered."""
        self.end_all_turns("completed")
        self.world.host_is_up = True
        for _ in range(2):
            self.world.forward()
            self.world.settle()
            for root in self.roots:
                root.human_says("good morning").end()
        self.world.forward()
