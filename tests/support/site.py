"""A small web server on loopback."""

from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread


class Site(ThreadingHTTPServer):
    """A web server that notes the paths it was asked for."""

    def __init__(self, host):
        super().__init__((host, 0), Handler)
        self.url = f"http://{host}:{self.server_port}"
        self.pages, self.seen = {}, []

    def page(self, path, body="", status=200, **headers):
        body = body.encode() if isinstance(body, str) else body
        self.pages[path] = status, {"content_type": "text/html; charset=utf-8"} | headers, body
        return self.url + path


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.seen.append(self.path)
        status, headers, body = self.server.pages.get(self.path, (404, {}, b"No such page"))
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@contextmanager
def serving(host="127.0.0.1", tls=None):
    with Site(host) as site:
        if tls:
            site.socket = tls.wrap_socket(site.socket, server_side=True)
        Thread(target=site.serve_forever, args=[0.01], daemon=True).start()
        yield site
        site.shutdown()
