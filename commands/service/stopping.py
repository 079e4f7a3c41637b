"""Obeying the `stopped` marker, by which `wakeledger stop` reaches a service that could not answer it."""

import os
from collections.abc import Callable
from typing import Any

from commands.home import Home


class UnlessStopped:
    """An ASGI wrapper. A service that was suspended must serve no host in the moment after it resumes."""

    def __init__(self, app: Any, home: Home, stop: Callable[[], None]) -> None:
        self._app, self._marker, self._stop = app, str(home.stopped_marker), stop

    def obey(self) -> bool:
        """Stop the service if the marker is there, and say whether it is."""
        if stopped := os.access(self._marker, os.F_OK):
            self._stop()
        return stopped

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        if scope.get("path", "").startswith("/host/") and self.obey():
            headers = [(b"content-type", b"application/json"), (b"connection", b"close")]
            await send({"type": "http.response.start", "status": 503, "headers": headers})
            await send({"type": "http.response.body", "body": b'{"error": "wakeledger was stopped."}'})
        else:
            await self._app(scope, receive, send)
