"""A judge on loopback, speaking the wire format of TypeSafe's API, and failing in each way that it can."""

import json
import threading
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY = "the-judges-key"
INPUT_TOKENS = 450


@dataclass
class Reply:
    status: int
    body: object  # Bytes, or JSON.


def answer(probability, question="destroys_data"):
    usage = {"input_tokens": INPUT_TOKENS, "output_tokens": 1}
    answers = {question: {"type": "noul", "noul": probability}}
    return Reply(200, {"model": "jev-1.13.0", "answers": answers, "usage": usage})


def error(status, message):
    return Reply(status, {"detail": {"message": message}})


# Each fault by name: the judge's reply, and the reason that the service should record for it.
# A reply that is a string names a way to misbehave on the connection.
FAULTS = {
    "402": (error(402, "Payment required"), "quota"),
    "429 about credit": (error(429, "Insufficient credits"), "quota"),
    "401": (error(401, "Cannot authenticate"), "auth"),
    "403": (error(403, "This key is disabled"), "auth"),
    "403 from a firewall": (Reply(403, b"<!DOCTYPE html><title>Blocked</title>"), "refused"),
    "403 from a filter": (
        Reply(
            403, {"error": {"message": "Your input was flagged", "metadata": {"flagged_input": "api key"}}}
        ),
        "refused",
    ),
    "403 about the key's limit": (error(403, "Key limit exceeded"), "quota"),
    "422": (error(422, "The state is too long"), "refused"),
    "redirect": (error(307, "Elsewhere"), "refused"),
    "429": (error(429, "Slow down"), "rate_limit"),
    "503": (error(503, "Overloaded"), "server"),
    "not JSON": (Reply(200, b"\xff<html>"), "malformed"),
    "endless": (Reply(200, b" " * 1_000_000), "malformed"),
    "out of range": (answer(1.7), "malformed"),
    "not a number": (answer("high"), "malformed"),
    "another question": (answer(0.9, "is_polite"), "malformed"),
    "hang up": ("hang up", "network"),
    "silence": ("silence", "timeout"),
    "drip": ("drip", "timeout"),
}


class FakeJudge:
    """A judge that scores a request by the first key of `scores` found in it, or else as 0.01.

    Set `fault` to a key of FAULTS to make the judge fail in that way instead.
    """

    def __init__(self):
        self.scores, self.fault, self.requests = {}, None, []
        self.answering = threading.Event()  # Clear it to hold every answer back.
        self.answering.set()
        self.closed = threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.judge = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closed.set()
        self.answering.set()
        self._server.shutdown()
        self._server.server_close()

    def reply(self, path, authorization, request):
        self.requests.append({**request, "path": path})
        self.answering.wait()
        if authorization != f"Bearer {KEY}":
            return FAULTS["401"][0]
        if self.fault:
            return FAULTS[self.fault][0]
        (question,) = request["questions"]
        shown = json.dumps(request["state"])
        return answer(next((score for cue, score in self.scores.items() if cue in shown), 0.01), question)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        judge = self.server.judge
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        reply = judge.reply(self.path, self.headers["authorization"], request)
        with suppress(ConnectionError):  # The client hangs up at its deadline.
            if reply == "silence":
                judge.closed.wait()
            elif reply == "drip":
                self._begin(200, 10**6)
                while not judge.closed.wait(0.01):
                    self.wfile.write(b" ")
            elif reply != "hang up":
                body = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
                self._begin(reply.status, len(body))
                self.wfile.write(body)

    def _begin(self, status, length):
        self.send_response(status)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(length))
        self.end_headers()

    def log_message(self, *_):
        pass
