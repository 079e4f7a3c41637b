"""wakeledger as a user has it: a home, the command line, and a service that the bridge starts."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager, suppress

import psutil

from eventstore.errors import NoLog
from eventstore.log import open_log
from eventstore.urls import file_url
from tests.support.programs import missing
from tests.support.waiting import PATIENCE_SECONDS, until

# An address where nothing listens, so that no test can reach a hosted service by forgetting a setting.
NOWHERE = "http://127.0.0.1:9"
_SETTINGS = {
    "language": "en",
    "service.port": 0,
    "wakes.min_period_seconds": 1,
    "technocore.origin": NOWHERE,
}


class Deployment:
    """One installation under `root`, beside the DSH home. `settings` are dotted keys of config.toml."""

    def __init__(self, root, settings=None, program=(sys.executable, "-P", "-m", "commands.cli")):
        self.root, self.home, self.program = root, root / "wakeledger", program
        self.home.mkdir(parents=True)
        self.env = {name: value for name, value in os.environ.items() if not _is_developers_setting(name)} | {
            "WAKELEDGER_HOME": str(self.home),
            "DSH_HOME": str(root / "dsh"),
            "CLAUDE_CONFIG_DIR": str(root / "claude"),
            "CODEX_HOME": str(root / "codex"),
            "JEV_GUARD_HOME": str(root / "jev-guard"),
            "TYPESAFE_BASE_URL": NOWHERE,
            "WAKELEDGER_NTFY": NOWHERE,
        }
        self._served = None
        self.configure(settings or {})

    def __enter__(self):
        return self

    def __exit__(self, *_):
        (self.home / "stopped").touch()
        self.kill()
        if self._served:
            self._served.kill()
            self._served.wait()

    def configure(self, settings):
        lines = (f"{key} = {json.dumps(value)}\n" for key, value in (_SETTINGS | settings).items())
        (self.home / "config.toml").write_text("".join(lines), encoding="utf-8")

    def run(self, *arguments, exits=0, typed=None):
        """Run `wakeledger ...` and return what it prints. With `typed`, stdin is a terminal."""
        with _stdin(typed) as stdin:
            done = subprocess.run(
                [*self.program, *map(str, arguments)],
                env=self.env,
                cwd=self.root,
                stdin=stdin,
                capture_output=True,
                encoding="utf-8",
                timeout=PATIENCE_SECONDS,
            )
        assert done.returncode == exits, done.stdout + done.stderr
        return done.stdout + (done.stderr if exits else "")

    def attach(self, host, *install_options):
        """Install the bridge in the host's profile, start the host, and wait until the bridge connects."""
        self.run("dsh", "install", "--profile", host.profile, *install_options)
        met = len(self.events("bridge.connected"))
        host.start()
        if host.process:
            self.wait_for("bridge.connected", count=met + 1)
        return host

    def serve(self):
        """Start the service by hand."""
        self._served = subprocess.Popen([*self.program, "serve"], env=self.env, stdout=subprocess.DEVNULL)
        until(self.service, "the service to listen")

    def service(self):
        """The running service's process, if any."""
        with suppress(FileNotFoundError, psutil.NoSuchProcess, psutil.AccessDenied):
            process = psutil.Process(json.loads((self.home / "service.json").read_text())["pid"])
            if process.environ().get("WAKELEDGER_HOME") == str(self.home):
                return process
        return None

    def kill(self):
        """Kill the service, as `kill -9` does. A running bridge then starts another."""
        if process := self.service():
            process.kill()

    def records(self, session=None):
        """The log so far. Each record has `position`, `cause` and its `event`."""
        with suppress(NoLog), open_log(file_url(self.home / "log.db")) as log:
            return list(log.read(session=session and session.id))
        return []

    def events(self, kind, session=None, **fields):
        """The events of one type whose fields have the given values."""
        events = (record.event for record in self.records(session) if record.event.type == kind)
        return [event for event in events if all(getattr(event, key) == fields[key] for key in fields)]

    def wait_for(self, kind, session=None, count=1, **fields):
        """Wait until there are `count` such events, and return event number `count`."""
        return until(lambda: self.events(kind, session, **fields)[count - 1 :], f"{kind} {fields}")[0]


def _is_developers_setting(variable):
    return variable.startswith(("WAKELEDGER_", "TYPESAFE_", "OPENROUTER_", "JEV_GUARD_", "DSH_", "AIYAYI_"))


@contextmanager
def _stdin(typed):
    if typed is None:
        yield subprocess.DEVNULL
        return
    if not hasattr(os, "openpty"):
        missing("this system has no pseudo-terminals")
    keyboard, terminal = os.openpty()
    try:
        os.write(keyboard, typed.encode())
        yield terminal
    finally:
        os.close(keyboard)
        os.close(terminal)
