"""A call that the service did not check does not run, and one that ran in an outage is not forgotten."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx

from tests.support.dsh import Sdk
from tests.support.model import bash, call


@contextmanager
def failing_proxy(ledger):
    """Put a proxy before the service. It fails the gate for `touch HOW`: with a status, or by hanging up."""
    file = ledger.home / "service.json"
    service = json.loads(file.read_bytes())

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["content-length"]))
            how = json.loads(body)["arguments"].get("command", "")[6:] if self.path == "/host/gate" else ""
            if how == "hang-up":
                return
            if how.isdigit():
                status, answer = int(how), b"Not JSON"
            else:
                headers = {"authorization": self.headers["authorization"]}
                passed = client.post(self.path, content=body, headers=headers)
                status, answer = passed.status_code, passed.content
            self.send_response(status)
            self.end_headers()
            self.wfile.write(answer)

        def log_message(self, *_):
            pass

    with (
        httpx.Client(base_url=service["url"], trust_env=False, timeout=60) as client,
        ThreadingHTTPServer(("127.0.0.1", 0), Handler) as proxy,
    ):
        proxy.handle_error = lambda *_: None  # The last poll is cut off when the test ends.
        threading.Thread(target=proxy.serve_forever, args=(0.05,), daemon=True).start()
        file.write_text(json.dumps(service | {"url": f"http://127.0.0.1:{proxy.server_port}"}))
        yield
        proxy.shutdown()


def test_a_call_that_the_service_refuses_or_fails_on_is_denied_and_recorded(own, launch, model):
    own.serve()
    failures = ["400", "401", "404", "429", "500", "hang-up"]
    huge = call("write", file_path=str(own.home / "marker"), content="x" * 17_000_000)
    model.on("Carry on", *(bash(f"touch {how}") for how in failures), bash("touch checked"), huge)

    with failing_proxy(own):
        session = launch(Sdk, full_access=True).session()
        *refused, _checked, too_large = session.say("Carry on").results
        own.wait_for("gate.decided", session, tool="write", rule="service_refused", outcome="deny")

    assert [path.name for path in session.cwd.iterdir()] == ["checked"]
    assert not (own.home / "marker").exists()
    assert all("could not check this call" in result.text for result in refused)
    assert "over its limit" in too_large.text
    assert len(own.events("gate.decided", session, tool="bash", rule="service_refused")) == len(failures)


def test_the_calls_of_an_outage_are_recorded_after_dsh_was_killed(own, launch, model):
    sdk = launch(Sdk, full_access=True)
    own.run("stop")
    session = sdk.session()
    writes = [call("write", content="x" * 3_500_000, file_path=f"big-{number}") for number in range(6)]
    # Once, since DSH then asks the model for a summary, and quotes the prompt.
    model.on("Carry on", [*writes, call("write", content="x", file_path=str(own.home / "marker"))], once=True)
    assert [result.failed for result in session.say("Carry on").results] == [False] * 6 + [True]
    assert not (own.home / "marker").exists()
    sdk.kill()
    (folder,) = (own.home / "late").iterdir()
    assert sum(path.stat().st_size for path in folder.iterdir()) < 100_000
    (folder / "0-damaged.json").write_text("{")

    own.serve()
    sdk.start()

    own.wait_for("gate.decided", session, count=6, layer="outage", outcome="allow")
    assert "big-5" in own.run("log", "--session", session.id)
    assert "0-damaged.json is not recorded yet" in sdk.output()

    own.run("stop")
    for number in range(10_000):
        (folder / f"{number}.json").touch()
    model.on("Carry on", call("write", content="x", file_path="one-too-many"))
    (denied,) = sdk.session().say("Carry on").results
    assert "no more calls can be kept" in denied.text
    assert not (sdk.cwd / "one-too-many").exists()
