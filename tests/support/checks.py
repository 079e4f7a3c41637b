"""For tests of checks: what the notices quote, and a page on loopback that a test can change."""

import json
import re
import threading
from contextlib import contextmanager
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def quotations(notice):
    framed = map(json.loads, re.findall(r"<untrusted>(\{.*)</untrusted>", notice))
    return [each for each in framed if "content" in each]


def quoted(chat):
    return [each["content"] for notice in chat.notices for each in quotations(notice)]


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        status, body, headers = self.server.answers.get(self.path, (404, b"", {}))
        tag = f'"{sha256(body).hexdigest()[:8]}"'
        if status == 200 and self.headers["If-None-Match"] == tag:
            status, body = 304, b""
        self.send_response(status)
        for name, value in {"ETag": tag, "Content-Length": len(body), **headers}.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.server.statuses.append(status)
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class Page(ThreadingHTTPServer):
    def __init__(self, port=0):
        super().__init__(("127.0.0.1", port), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/"
        self.answers, self.statuses = {}, []

    def show(self, body="", status=200, path="/", **headers):
        body = json.dumps(body) if isinstance(body, dict) else body
        self.answers[path] = status, body.encode() if isinstance(body, str) else body, headers

    def handle_error(self, *_):
        """A check hangs up on a page that it does not need whole."""


@contextmanager
def serving_page(port=0):
    with Page(port) as page:
        threading.Thread(target=page.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield page
        finally:
            page.shutdown()
