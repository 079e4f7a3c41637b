"""Ending a turn through Codex's daemon, which runs the sessions of its terminal unless told not to."""

import asyncio
import json
import logging
from pathlib import Path

from websockets.asyncio.client import unix_connect
from websockets.exceptions import WebSocketException

ANSWER_SECONDS = 3

logger = logging.getLogger(__name__)


async def interrupt(home: Path, thread: str, turn: str) -> None:
    """The daemon refuses if the turn is over, or runs in another process. The gate then holds it alone."""
    socket = (home / "app-server-control" / "app-server-control.sock").resolve()
    if not socket.exists():
        return
    requests = {
        "initialize": {"clientInfo": {"name": "wakeledger", "version": "1"}},
        "turn/interrupt": {"threadId": thread, "turnId": turn},
    }
    try:
        async with asyncio.timeout(ANSWER_SECONDS), unix_connect(str(socket), compression=None) as daemon:
            for method, params in requests.items():
                await daemon.send(json.dumps({"id": method, "method": method, "params": params}))
                while json.loads(await daemon.recv()).get("id") != method:
                    pass
    except (OSError, WebSocketException) as error:
        logger.warning("Codex's daemon could not be asked to end a turn of %s: %r", thread, error)
