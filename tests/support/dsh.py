"""Drives the real `dsh`, in a home of its own, against the scripted model.

`Web` has everything: slash commands, a human who answers, presets, waking closed sessions. `Sdk` and
`Headless` are the other two ways that people run it. tests/e2e/conftest.py has them ready as fixtures.
"""

import json
import os
import queue
import re
import subprocess
import sysconfig
import threading
import uuid
from contextlib import contextmanager
from dataclasses import dataclass

import httpx
import zstandard
from websockets.sync.client import connect

from tests.support.programs import require
from tests.support.waiting import PATIENCE_SECONDS, until

# Everything in DSH that would phone home, or call the model behind a test's back.
_OFFLINE = [
    {"id": row, "disabled": True}
    for row in (
        "session-telemetry-otel",
        "session-log-deepseek",
        "plugin-package-inventory-deepseek",
        "session-title-llm",
        "tool-web",
        "web-search-deepseek",
        "web-fetch-http",
        "web-deepseek-api",
    )
]


def _text(message):
    return "\n".join(block["text"] for block in message["content"] if block["type"] == "text")


@dataclass
class Result:
    """A tool call, and what the model was told of it."""

    tool: str
    text: str
    failed: bool


@dataclass
class Turn:
    """One turn, from DSH's own log."""

    events: list

    def data(self, kind):
        return [event["data"] for event in self.events if event["type"] == kind]

    @property
    def messages(self):
        """The user-role messages, each with `id`, `source` and `text`."""
        return [{**message, "text": _text(message)} for message in self.data("user/message")]

    @property
    def results(self):
        tools = {call["callId"]: call["name"] for call in self.data("tool/call")}
        messages = [result["message"] for result in self.data("tool/result")]
        return [
            Result(tools[each["toolCallId"]], _text(each), bool(each.get("isError"))) for each in messages
        ]

    @property
    def ending(self):
        """`completed`, `aborted`, `blocked`, `error` or `interrupted`; None while it runs."""
        return next((end["reason"]["kind"] for end in self.data("turn/end")), None)


class Session:
    """A session, and its `cwd`: a new folder in which to look for side effects."""

    def __init__(self, host, id, cwd):
        self.host, self.id, self.cwd = host, id, cwd

    def send(self, text, **how):
        """The human types a prompt. On web, `mode="steer"` joins the running turn."""
        self.host.prompt(self, text, **how)

    def say(self, text):
        """The human types a prompt. Returns its turn, once that has ended."""
        earlier = sum(turn.ending is not None for turn in self.turns())
        self.send(text)
        return self.turn_with(text, after=earlier)

    def command(self, line):
        """The human types a slash command (web only). Returns the text that they see."""
        done = self.host.rpc("commands/execute", agentId=self.id, line=line, submittedAttachments=[])
        return done["result"]["text"]

    def turn(self, number):
        """Wait for the end of the session's turn of that number, counted from 1."""
        return self.turn_with("", after=number - 1, what=f"turn {number}")

    def turn_with(self, text, after=0, what=None):
        """Wait for the end of the first turn, past `after` of them, in which a message has `text`."""

        def ended():
            for turn in self.turns()[after:]:
                if turn.ending and text in "\n".join(message["text"] for message in turn.messages):
                    return turn
            return None

        return until(ended, what or f"a turn with {text!r}")

    def turns(self):
        turns = []
        for event in self.log():
            if event["type"] == "turn/start":
                turns.append(Turn([]))
            if turns and turns[-1].ending is None:
                turns[-1].events.append(event)
        return turns

    def child(self, index=0):
        """Wait for a subagent of this session."""

        def children():
            return [event["data"]["childId"] for event in self.log() if event["type"] == "subagent/catalog"]

        return Session(self.host, until(lambda: children()[index:], "a subagent")[0], self.cwd)

    @property
    def folder(self):
        return next(self.host.home.glob(f"sessions/*/{self.id}"), None)

    def log(self):
        """What DSH has on disk for this session: a header, then events."""
        for path in self.host.home.glob(f"sessions/*/{self.id}/session.*.zstd"):
            with zstandard.ZstdDecompressor().stream_reader(
                path.open("rb"), read_across_frames=True
            ) as reader:
                *whole_lines, _ = reader.read().split(b"\n")
            return [json.loads(line) for line in whole_lines]
        for path in self.host.home.glob(f"sessions/*/{self.id}/session.*.jsonl"):  # A minimal profile's.
            return [json.loads(line) for line in path.read_bytes().split(b"\n")[:-1]]
        return []


class Host:
    """One profile of DSH under the folder `root`.

    `patches` are further entries for its loader, and `plugins` the sources of ES modules to load as well.
    """

    profile = None

    def __init__(self, root, model, *, full_access=False, patches=(), plugins=(), env=os.environ):
        self.program = require("dsh", path=sysconfig.get_path("scripts"))
        if not full_access:
            require("bwrap")
        self.root, self.model, self.home = root, model, root / "dsh"
        self.patches = [*_OFFLINE, *patches]
        self.process = None
        self.env = {
            **env,
            "DSH_HOME": str(self.home),
            "DSH_AGENTS_HOME": str(root / "agents"),
            "TMPDIR": str(root),  # A killed host leaves its unpacked loader there.
            "DSH_TELEMETRY_DISABLED": "1",
            "DSH_PERMISSION_MODE": "danger-full-access" if full_access else "workspace-write",
            "DEEPSEEK_BASE_URL": model.url,
            "DEEPSEEK_API_KEY": "scripted",
        }
        self._output = root / f"{self.profile}.out"
        self.home.mkdir(parents=True, exist_ok=True)
        for number, source in enumerate(plugins):
            path = root / f"plugin-{number}.mjs"
            path.write_text(source, encoding="utf-8")
            self.patches.append({"insert": [{"id": path.stem, "name": str(path)}]})

    def __enter__(self):
        """Entering does not start the host, so that the bridge can be installed first."""
        return self

    def __exit__(self, *_):
        self.kill()

    def output(self):
        """What this run of DSH has printed, the bridge's warnings included."""
        return self._output.read_text(encoding="utf-8")

    def kill(self):
        """Kill DSH, as `kill -9` does. `start()` brings it back, with its sessions closed."""
        if self.process:
            self.process.kill()
            self.process.communicate()
            self.process = None

    def restart(self):
        self.kill()
        self.start()

    def edit_profile(self, patches):
        """Replace the user's own loader patches. A running web profile applies them within seconds."""
        (self.home / "profiles" / self.profile / "cordis.patch.yml").write_text(json.dumps(patches))

    def _launch(self, *arguments, cwd=None, **pipes):
        patch = self.root / f"{self.profile}.patch.yml"
        patch.write_text(json.dumps(self.patches))
        with self._output.open("wb") as output:
            self.process = subprocess.Popen(
                [self.program, "--profile", self.profile, "--patch", patch, *arguments],
                **{"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output, **pipes},
                env=self.env,
                cwd=cwd or self.root,
            )

    def _workspace(self, name):
        folder = self.root / "work" / name
        folder.mkdir(parents=True, exist_ok=True)
        return folder


def _new_id():
    return f"s-{uuid.uuid4().hex[:8]}"


class Headless(Host):
    profile = "headless"

    def start(self):
        """Start nothing: each `run` is a process of its own."""

    def run(self, task):
        """Run one task to its end, and return its session."""
        cwd = self._workspace(_new_id())
        earlier = len(self.model.requests)
        self._launch(task, cwd=cwd)
        assert self.process.wait(PATIENCE_SECONDS) == 0, self.output()
        return Session(self, self.model.requests[earlier].session, cwd)


class Sdk(Host):
    """DSH's SDK profile. All its sessions share one `cwd`, and nobody can answer a question."""

    profile = "sdk"

    def start(self):
        self._launch(stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self._responses = queue.Queue()
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()
        self.cwd = self._workspace("sdk")
        self.rpc("initialize", cwd=str(self.cwd), provider="deepseek-official", model="deepseek-flash")

    def kill(self):
        if self.process:
            self.process.kill()
            self._reader.join()
        super().kill()

    def session(self):
        return Session(self, _new_id(), self.cwd)

    def prompt(self, session, text):
        self.rpc("session/prompt", sessionId=session.id, contentBlocks=[{"type": "text", "text": text}])

    def rpc(self, method, **params):
        request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        self.process.stdin.write(json.dumps(request).encode() + b"\n")
        self.process.stdin.flush()
        response = self._responses.get(timeout=PATIENCE_SECONDS)
        assert "error" not in response, response
        return response["result"]

    def _read(self):
        for line in self.process.stdout:
            if line.endswith(b"\n") and "id" in (message := json.loads(line)):
                self._responses.put(message)


class Web(Host):
    profile = "web"

    def start(self):
        self._launch("--port", "0", "--no-open")

        def address():
            assert self.process.poll() is None, self.output()
            return re.search(r"dsh web: (http://\S+?)/\?token=\S+(?=\s)", self.output())

        found = until(address, "DSH to print its address")
        self.url = found[1]
        self.cookies = httpx.get(found[0].removeprefix("dsh web: "), trust_env=False).cookies

    def session(self, full_access=False, **request):
        """A new session. `agentPreset=` chooses a preset."""
        id = _new_id()
        cwd = self._workspace(id)
        self.rpc("session/create", request={"sessionId": id, "cwd": str(cwd), **request})
        session = Session(self, id, cwd)
        if full_access:
            session.command("/permission danger-full-access")
        return session

    def fork(self, session):
        return Session(
            self, self.rpc("session/fork", request={"sessionId": session.id})["sessionId"], session.cwd
        )

    def prompt(self, session, text, mode="queue"):
        request = {"requestId": _new_id(), "sessionId": session.id, "mode": mode}
        self.rpc("session/prompt", request={**request, "content": [{"type": "text", "text": text}]})

    def rpc(self, method, **args):
        body = {"type": "client-request", "rpcId": _new_id(), "method": method, "payload": {"args": args}}
        options = {"cookies": self.cookies, "timeout": PATIENCE_SECONDS, "trust_env": False, "verify": False}
        result = httpx.post(f"{self.url}/api/{method}", json=body, **options).json()["result"]
        assert result["ok"], result
        return result.get("value")

    @contextmanager
    def human(self):
        """Act as a human who has the page open during the `with` block, and so can be asked questions."""
        cookie = "; ".join(f"{name}={value}" for name, value in self.cookies.items())
        address = self.url.replace("http", "ws", 1) + "/api/remote.mux"
        with connect(address, additional_headers={"cookie": cookie}, proxy=None, max_queue=None) as socket:
            yield Human(self, socket)


class Human:
    def __init__(self, host, socket):
        self._host, self._socket = host, socket
        opening = {"type": "open", "streamId": "events", "endpoint": "$events", "payload": {"args": {}}}
        socket.send(json.dumps(opening))
        self._client = self._next("ready", PATIENCE_SECONDS)["clientId"]

    def asked(self, seconds=PATIENCE_SECONDS):
        """Wait for the next approval prompt or question."""
        return Prompt(self, self._next("waterfall", seconds))

    def was_left_alone(self):
        try:
            self.asked(seconds=0.2)
        except TimeoutError:
            return True
        return False

    def reply(self, event, value):
        outcome = {"kind": "result", "value": value}
        self._host.rpc("$events/result", clientId=self._client, eventId=event, outcome=outcome)

    def _next(self, kind, seconds):
        while (frame := json.loads(self._socket.recv(seconds)).get("value", {})).get("type") != kind:
            pass
        return frame


class Prompt:
    """An approval prompt (`is_approval`) or a question, with the `text` that it shows."""

    def __init__(self, human, frame):
        self._human, self._event, request = human, frame["eventId"], frame["request"]
        self.is_approval = frame["event"] == "approval/request"
        self._question = None if self.is_approval else {"detail": ""} | request["questions"][0]
        self.text = request["reason"] if self.is_approval else "{question}\n{detail}".format(**self._question)

    def accept(self):
        self._choose("allowed-once", option=0)

    def refuse(self):
        self._choose("rejected", option=1)

    def choose(self, label):
        self._choose(None, [each["label"] for each in self._question["options"]].index(label))

    def _choose(self, outcome, option):
        if not self.is_approval:
            label = self._question["options"][option]["label"]
            outcome = {"answers": [{"id": self._question["id"], "selected": [label]}]}
        self._human.reply(self._event, outcome)
