"""How the plugin's programs reach the service, and start it if it is not running."""

import json
import os
import subprocess
import sys
import time
from contextlib import suppress
from http.client import HTTPConnection, HTTPException
from typing import Any

from commands.home import Home

RESTART_PAUSE_SECONDS = 60
RETRY_SECONDS = 0.1
LIST_SECONDS = 10
CANNOT_WRITE_LOG = 503


class Outage(Exception):
    """The service cannot be reached, or cannot write its log."""


class NobodyListens(Outage):
    pass


class Refusal(Exception):
    """The service refused the request, or failed on it."""


def post(home: Home, route: str, body: bytes, seconds: float) -> Any:
    try:
        service = json.loads(home.service_file.read_bytes())
        os.kill(service["pid"], 0)  # Another program may have the port of a service that is gone.
        connection = HTTPConnection(service["url"].removeprefix("http://"), timeout=seconds)
        try:
            connection.request(
                "POST", f"/host/{route}", body, {"Authorization": f"Bearer {home.secret('host')}"}
            )
            response = connection.getresponse()
            answer = json.loads(response.read())
        finally:
            connection.close()
    except TimeoutError as error:
        raise Outage(str(error)) from None
    except (OSError, HTTPException, ValueError, KeyError) as error:
        raise NobodyListens(str(error)) from None
    if response.status != 200:
        raise (Outage if response.status == CANNOT_WRITE_LOG else Refusal)(answer["error"])
    return answer


def post_or_start(home: Home, route: str, body: bytes, seconds: float, start_seconds: float) -> Any:
    """Like `post`. If nobody listens, it starts the service and waits up to `start_seconds` for it."""
    try:
        return post(home, route, body, seconds)
    except NobodyListens:
        if not start_seconds or home.stopped_marker.exists():
            raise
    deadline = _start(home) + start_seconds
    while time.time() < deadline:
        time.sleep(RETRY_SECONDS)
        with suppress(NobodyListens):
            return post(home, route, body, seconds)
    return post(home, route, body, seconds)


def list_tools(home: Home, kind: str, start_seconds: float = 0) -> Any:
    """Our tools, or else the last list of them. A host asks once, maybe before a hook starts the service."""
    last_list = home.path / "plugins" / kind / "tools.json"
    try:
        tools = post_or_start(
            home, "mcp_list", json.dumps({"kind": kind}).encode(), LIST_SECONDS, start_seconds
        )
    except Outage:
        return json.loads(last_list.read_bytes()) if last_list.exists() else []
    home.write(last_list, json.dumps(tools))
    return tools


def _start(home: Home) -> float:
    """Answer with when the service was started. One that fails to come up is not tried again at once."""
    marker = home.path / "starting"
    with suppress(FileNotFoundError):
        started = marker.stat().st_mtime
        came_up = home.service_file.exists() and home.service_file.stat().st_mtime >= started
        if not came_up and 0 <= time.time() - started < RESTART_PAUSE_SECONDS:
            return started
    try:
        home.write(marker, "")
        with (home.path / "service.log").open("ab") as log:
            # The shell exits at once, so the service is no descendant of the host's, and outlives it.
            subprocess.run(
                ["/bin/sh", "-c", '"$@" &', "sh", sys.executable, "-E", "-P", "-m", "commands.cli", "serve"],
                cwd=home.path,
                env=os.environ | {"WAKELEDGER_HOME": str(home.path)},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
    except OSError as error:
        raise Outage(str(error)) from None
    return time.time()
