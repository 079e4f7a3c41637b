"""A SOCKS5 proxy (RFC 1928) that lets a browser connect only to the permitted addresses.

Checking a page's requests instead would miss its workers and WebSockets. The browser would also resolve
each name a second time, and could get an address that was never checked.
"""

import select
import socket
from contextlib import suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer

from commands.companion.reach.addresses import resolve
from commands.companion.reach.calls import ReachError
from commands.config.companion import ReachSettings
from projections.language import _

NO_AUTHENTICATION = b"\x05\x00"
CONNECT_BY_NAME = b"\x05\x01\x00\x03"  # Chromium sends every host as a name, a numeric one too.
CONNECTED = b"\x05\x00\x00\x01" + bytes(6)
REFUSED = b"\x05\x02\x00\x01" + bytes(6)


class GuardedProxy(ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 64

    def __init__(self, settings: ReachSettings) -> None:
        super().__init__(("127.0.0.1", 0), _Tunnel)
        self.settings = settings
        # The browser is told only that a connection failed. The reasons are kept here, by host name.
        self.failures: dict[str, ReachError] = {}

    def connect(self, host: str, port: int) -> socket.socket:
        for address in resolve(host, self.settings):
            try:
                return socket.create_connection((address, port), timeout=10)
            except OSError as error:
                cause = error
        raise ReachError(_("Can't connect to {host}: {cause}").format(host=host, cause=cause))


class _Tunnel(BaseRequestHandler):
    server: GuardedProxy

    def handle(self) -> None:
        browser: socket.socket = self.request
        # Either side may hang up at any moment; the other then sees its connection close.
        with suppress(OSError), browser.makefile("rb") as incoming:
            incoming.read(int.from_bytes(incoming.read(2)[1:]))
            browser.sendall(NO_AUTHENTICATION)
            if incoming.read(4) != CONNECT_BY_NAME:
                return
            host = incoming.read(int.from_bytes(incoming.read(1))).decode(errors="replace")
            try:
                site = self.server.connect(host, int.from_bytes(incoming.read(2)))
            except ReachError as error:
                self.server.failures[host] = error
                browser.sendall(REFUSED)
                return
            with site:
                browser.sendall(CONNECTED)
                _relay(browser, site)


def _relay(one: socket.socket, other: socket.socket) -> None:
    while True:
        for source in select.select([one, other], [], [])[0]:
            if not (data := source.recv(65536)):
                return
            (other if source is one else one).sendall(data)
