"""Codex's trust in our hooks. It skips a hook that the user has not trusted, and does not say so."""

import json
import os
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from tempfile import TemporaryFile
from threading import Timer
from typing import Any

from commands.decide.base import Rejected
from commands.hosts.codex.dialect import Codex
from commands.hosts.hooks.installation import Installation
from commands.hosts.hooks.plugin import PLUGIN_ID, PROGRAM_SECONDS
from projections.language import _

Request = Callable[[str, dict[str, Any]], Any]


def all_trusted(installed: Installation) -> bool:
    with _app_server(installed) as request:
        request("config/read", {})  # Codex lists no hooks if its settings are broken, and this says why.
        hooks = _our_hooks(request)
    running = [each for each in hooks if each["enabled"] and each["trustStatus"] == "trusted"]
    return len(running) == len(Codex.events)


def trust(installed: Installation) -> None:
    """Trust our own hooks, and no others. Call this only with the user's consent."""
    with _app_server(installed) as request:
        state = {
            each["key"]: {"trusted_hash": each["currentHash"], "enabled": True}
            for each in _our_hooks(request)
        }
        request(
            "config/batchWrite",
            {"edits": [{"keyPath": "hooks.state", "value": state, "mergeStrategy": "upsert"}]},
        )


def forget(installed: Installation) -> None:
    """Take the trust back, which Codex would keep after the plugin is removed."""
    with _app_server(installed) as request:
        edits = [
            {"keyPath": f"hooks.state.{json.dumps(each['key'])}", "value": None, "mergeStrategy": "replace"}
            for each in _our_hooks(request)
        ]
        request("config/batchWrite", {"edits": edits})


def _our_hooks(request: Request) -> list[dict[str, Any]]:
    listed = request("hooks/list", {"cwds": ["/"]})["data"]
    return [hook for folder in listed for hook in folder["hooks"] if hook.get("pluginId") == PLUGIN_ID]


@contextmanager
def _app_server(installed: Installation) -> Iterator[Request]:
    ids = count(1)

    def request(method: str, params: dict[str, Any]) -> Any:
        id, error = next(ids), ""
        if server.stdin and server.stdout:
            line = json.dumps({"id": id, "method": method, "params": params}) + "\n"
            with suppress(BrokenPipeError):  # It has exited, and has printed why.
                os.write(server.stdin.fileno(), line.encode())
            for message in map(json.loads, server.stdout):
                if message.get("id") == id and "result" in message:
                    return message["result"]
                if message.get("id") == id and "error" in message:
                    error = message["error"]["message"]
                    break
        complaints.seek(0)
        error = error or complaints.read().strip() or _("no answer in time")
        raise Rejected(
            _("`{command}` failed: {error}").format(command=f"codex app-server: {method}", error=error)
        )

    with (
        TemporaryFile("w+", encoding="utf-8", errors="replace") as complaints,
        subprocess.Popen(
            [installed.program, "app-server"],
            cwd="/",
            env=installed.environment(Codex()),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=complaints,
            encoding="utf-8",
        ) as server,
    ):
        watchdog = Timer(PROGRAM_SECONDS, server.terminate)
        watchdog.start()
        try:
            request("initialize", {"clientInfo": {"name": "wakeledger", "version": "1"}})
            yield request
        finally:
            watchdog.cancel()
            server.terminate()
