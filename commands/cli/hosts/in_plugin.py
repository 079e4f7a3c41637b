"""The programs that our plugin runs inside a host: `python -m commands.cli.hosts.in_plugin JOB KIND HOME`."""

import json
import os
import sys
import time
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from commands.home import Home

if TYPE_CHECKING:
    from commands.hosts.hooks.dialect import Dialect

POLL_SECONDS = 60
RETRY_SECONDS = 2
START_SECONDS = 20


def main(job: str, kind: str, path: str) -> None:
    home = Home(Path(path))
    if job == "monitor":
        _monitor(home, kind)
        return
    from commands.locales import choose_language_for

    choose_language_for(home)
    dialect: Dialect = getattr(import_module(f"commands.hosts.{kind}.dialect"), kind.title())()
    if job == "tools":
        import asyncio

        from commands.hosts.hooks.mcp_server import ToolServer

        asyncio.run(ToolServer(home, dialect).serve())
    else:
        _fall_back(home, dialect, retry=job == "retry")


def _fall_back(home: Home, dialect: "Dialect", retry: bool) -> None:
    from commands.cli.gate.check import PROTECTED_BY_HOSTS
    from commands.hosts.hooks.outage import Fallback
    from commands.hosts.protected import protected_with

    tools = import_module(f"commands.hosts.{dialect.kind}.tools").TOOLS
    fallback = Fallback(home, dialect, tools, protected_with(each() for each in PROTECTED_BY_HOSTS))
    if output := fallback.answer(sys.stdin.buffer.read(), retry):
        print(json.dumps(output))


def _monitor(home: Home, kind: str) -> None:
    """Print each line that should wake the host's session. Anything else printed would wake it too."""
    import psutil

    from commands.hosts.hooks.link import Outage, Refusal, post_or_start

    settings = home.path / "plugins" / kind / "installation.json"
    body, host = json.dumps({"pid": os.getpid()}).encode(), int(os.environ.get("CLAUDE_PID") or os.getppid())
    while psutil.pid_exists(host):
        try:
            patience = START_SECONDS if json.loads(settings.read_bytes())["autostart"] else 0
            if line := post_or_start(home, "monitor", body, POLL_SECONDS, patience):
                print(line, flush=True)
        except (Outage, Refusal, FileNotFoundError):  # The next prompt's hook tells the user.
            time.sleep(RETRY_SECONDS)


if __name__ == "__main__":
    main(*sys.argv[1:])
