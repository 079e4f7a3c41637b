"""A scripted model on loopback, speaking the wire formats of DSH, Claude Code and Codex.

    model.on("remind me", call("alarm_set", note="stretch", after_seconds=1), "I will.")
    model.on("stretch", pause := Hold(bash("touch x")))

When a session's newest user text contains a cue, that session plays the replies, one per request, and
then says "Done." A subagent is scripted by a cue in its brief. A reply is text, a `call`, a list of
those, a `Failure`, a `Hold`, or a function from the `Request` to any of them.
"""

import json
import threading
import uuid
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.waiting import until

_SESSION_HEADERS = ("x-claude-code-agent-id", "x-claude-code-session-id", "thread-id")


@dataclass
class Call:
    tool: str
    arguments: dict
    namespace: str | None = None  # For Codex.


def call(tool, /, **arguments):
    return Call(tool, arguments)


def bash(command, **more):
    return call("bash", command=command, description="A scripted command", **more)


def subagent(brief, **more):
    return call("subagent", description="A scripted child", prompt=brief, **more)


@dataclass
class Failure:
    """An HTTP error. DSH gives up at once on 402, and retries 429 and 5xx."""

    status: int
    message: str = "scripted failure"


@dataclass
class Hold:
    """Keeps a turn running: the model goes on thinking until `release()`, then gives `reply`."""

    reply: object = "Done."
    request: "Request | None" = None
    released: threading.Event = field(default_factory=threading.Event)

    def reached(self):
        """Wait until the model is thinking, and return the request."""
        return until(lambda: self.request, "the held model request")

    def release(self):
        self.released.set()


def _text(content):
    if isinstance(content, str):
        return content
    return "\n".join(block["text"] for block in content if block["type"] == "text")


@dataclass
class Request:
    session: str
    body: dict

    @property
    def news(self):
        """The user-role messages since the model last spoke."""
        messages = self.body["messages"]
        spoke = max((i for i, message in enumerate(messages) if message["role"] == "assistant"), default=-1)
        return [message for message in messages[spoke + 1 :] if message["role"] == "user"]

    @property
    def text(self):
        """The new prompts, notices and host context."""
        return "\n".join(_text(message["content"]) for message in self.news)

    @property
    def asides(self):
        """What was put beside them in the system's or the developer's role."""
        messages = self.body["messages"]
        spoke = max((i for i, message in enumerate(messages) if message["role"] == "assistant"), default=-1)
        return "\n".join(_text(each["content"]) for each in messages[spoke + 1 :] if each["role"] == "system")

    @property
    def results(self):
        """The text of each new tool result."""
        blocks = [block for message in self.news for block in message["content"] if isinstance(block, dict)]
        return [_text(block["content"]) for block in blocks if block["type"] == "tool_result"]

    @property
    def tools(self):
        return [tool["name"] for tool in self.body.get("tools", [])]

    @property
    def system(self):
        later = [message["content"] for message in self.body["messages"] if message["role"] == "system"]
        return "\n".join(map(_text, [self.body.get("system", ""), *later]))


@dataclass
class _Script:
    cue: str
    replies: tuple
    session: str | None
    once: bool


class Model:
    def __init__(self):
        self.requests = []
        self._scripts = []
        self._playing = {}
        self._holds = []
        self._ended = set()
        self._lock = threading.RLock()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.model = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.forget()
        self._server.shutdown()
        self._server.server_close()

    def on(self, cue, *replies, session=None, once=False):
        """Play `replies` whenever `cue` is seen, or `once`; in any session, or one. The latest match wins."""
        with self._lock:
            self._scripts.insert(0, _Script(cue, replies, session, once))

    def forget(self):
        """Drop all scripts and requests."""
        with self._lock:
            for hold in self._holds:
                hold.release()
            for kept in (self.requests, self._scripts, self._playing, self._holds):
                kept.clear()

    def end_test(self):
        """Make ready for the next test, which must not see requests from this one's unfinished turns."""
        with self._lock:
            self._ended.update(request.session for request in self.requests)
            self.forget()

    def answer(self, request):
        reply = self._next_reply(request)
        while isinstance(reply, Hold) or callable(reply):
            if callable(reply):
                reply = reply(request)
            else:
                self._holds.append(reply)
                reply.request = request
                reply.released.wait()
                reply = reply.reply
        return reply

    def _next_reply(self, request):
        with self._lock:
            if request.session in self._ended:
                return "Done."
            self.requests.append(request)
            for script in self._scripts:
                if script.cue in request.text + request.asides and script.session in (None, request.session):
                    self._playing[request.session] = iter(script.replies)
                    if script.once:
                        self._scripts.remove(script)
                    break
            return next(self._playing.get(request.session, iter(())), "Done.")


def _frames(parts, model):
    usage = {"input_tokens": 9, "output_tokens": 0}
    message = {"id": f"msg_{uuid.uuid4().hex}", "role": "assistant", "content": [], "usage": usage}
    yield "message_start", {"message": message | ({"model": model} if model else {})}
    for index, part in enumerate(parts):
        if isinstance(part, Call):
            block = {
                "type": "tool_use",
                "id": f"call_{uuid.uuid4().hex[:12]}",
                "name": part.tool,
                "input": {},
            }
            delta = {"type": "input_json_delta", "partial_json": json.dumps(part.arguments)}
        else:
            block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": part}
        yield "content_block_start", {"index": index, "content_block": block}
        yield "content_block_delta", {"index": index, "delta": delta}
        yield "content_block_stop", {"index": index}
    stop = "tool_use" if any(isinstance(part, Call) for part in parts) else "end_turn"
    yield "message_delta", {"delta": {"stop_reason": stop}, "usage": {"output_tokens": 1}}
    yield "message_stop", {}


def _codex_frames(parts):
    id = uuid.uuid4().hex
    yield "response.created", {"response": {"id": id}}
    for part in parts:
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": part}]}
        if isinstance(part, Call) and part.tool == "web_search":  # The provider runs this one.
            item = {
                "type": "web_search_call",
                "id": f"ws_{id}",
                "action": {"type": "search", **part.arguments},
            }
        elif isinstance(part, Call):
            item = {"name": part.tool, "call_id": f"call_{uuid.uuid4().hex[:12]}"}
            item |= {"namespace": part.namespace} if part.namespace else {}
            if isinstance(part.arguments, str):
                item |= {"type": "custom_tool_call", "input": part.arguments}
            else:
                item |= {"type": "function_call", "arguments": json.dumps(part.arguments)}
        yield "response.output_item.done", {"item": item}
    usage = {"input_tokens": 9, "output_tokens": 1, "total_tokens": 10}
    yield "response.completed", {"response": {"id": id, "usage": usage}}


def _from_codex(item):
    """One item of Codex's input, as a message of the other hosts' format."""

    def blocks(content):
        parts = [{"text": content}] if isinstance(content, str) else content
        return [{"type": "text", "text": part.get("text", "")} for part in parts]

    if "output" in item:
        return {"role": "user", "content": [{"type": "tool_result", "content": blocks(item["output"])}]}
    role = item.get("role", "assistant")
    return {"role": "system" if role == "developer" else role, "content": blocks(item.get("content") or [])}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        if is_codex := "input" in body:
            body["messages"] = [*map(_from_codex, body["input"])]
        dsh = self.headers["x-deepseek-harness-session-id"]
        session = dsh or next(filter(None, map(self.headers.get, _SESSION_HEADERS)), "")
        # A request without tools is the host's own, such as one for a title.
        has_tools = body.get("tools") or any("tools" in item for item in body.get("input", ()))
        own = not dsh and (not has_tools or "format" in (body.get("text") or {}))
        reply = "Done." if own else self.server.model.answer(Request(session, body))
        if isinstance(reply, Failure):
            self._send(reply.status, "application/json", json.dumps({"error": {"message": reply.message}}))
            return
        parts = reply if isinstance(reply, list) else [reply]
        frames = _codex_frames(parts) if is_codex else _frames(parts, None if dsh else body["model"])
        stream = (f"event: {kind}\ndata: {json.dumps({'type': kind, **data})}\n\n" for kind, data in frames)
        self._send(200, "text/event-stream", "".join(stream))

    def _send(self, status, content_type, text):
        # The host hangs up on a reply when its turn is cancelled or it is killed.
        with suppress(ConnectionError):
            self.send_response(status)
            self.send_header("content-type", content_type)
            self.end_headers()
            self.wfile.write(text.encode())

    def log_message(self, *_):
        pass
