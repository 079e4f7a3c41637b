"""Running a check's command: with a bare environment, a deadline and a cap on its output."""

import asyncio
import os
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from fnmatch import fnmatch
from typing import NamedTuple

import psutil

from commands.config.settings import Settings
from commands.gate.shell.calls import Shell
from commands.triggers.probe import CannotRun
from projections.language import _

SHELL: Shell = "pwsh" if sys.platform == "win32" else "bash"
DRAIN_SECONDS = 2

# What programs need to find the user's files, language and network.
_PASSED = (
    *("PATH", "HOME", "USER", "LOGNAME", "SHELL", "TMPDIR", "TZ", "LANG", "LC_*", "XDG_*", "SSH_AUTH_SOCK"),
    *("DBUS_SESSION_BUS_ADDRESS", "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "SSL_CERT_*"),
    *("SYSTEMROOT", "SYSTEMDRIVE", "COMSPEC", "PATHEXT", "TEMP", "TMP", "USERPROFILE", "USERNAME"),
    *("APPDATA", "LOCALAPPDATA", "PROGRAMDATA", "PROGRAMFILES*"),
)


class Ran(NamedTuple):
    code: int
    stdout: str
    stderr: str


class _Collector(asyncio.SubprocessProtocol):
    def __init__(self, most: int) -> None:
        self.room = most
        self.streams = {1: bytearray(), 2: bytearray()}
        self.over = asyncio.Event()  # The command has ended, or has written too much.
        self.drained = asyncio.Event()

    def pipe_data_received(self, fd: int, data: bytes | str) -> None:
        self.room -= len(data)
        if self.room < 0:
            self.over.set()
        elif isinstance(data, bytes):
            self.streams[fd] += data

    def process_exited(self) -> None:
        self.over.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self.drained.set()


async def run(command: str, folder: str, settings: Settings) -> Ran:
    starting = asyncio.create_task(_start(command, folder, settings))
    try:
        # If it were cancelled halfway, asyncio would kill the shell alone, and leave what that has started.
        process, output = await asyncio.shield(starting)
    except asyncio.CancelledError:
        with suppress(CannotRun):
            process, _output = await starting
            _kill_all(process)
            process.close()
        raise
    try:
        async with asyncio.timeout(settings.watch.check_seconds):
            await output.over.wait()
    except TimeoutError:
        raise too_slow(settings) from None
    finally:
        _kill_all(process)
        try:
            with suppress(TimeoutError):  # A process that left the group may still hold the pipes.
                await asyncio.wait_for(output.drained.wait(), DRAIN_SECONDS)
        finally:
            process.close()
    if output.room < 0:
        raise too_long(settings)
    stdout, stderr = (stream.decode("utf-8-sig", "replace") for stream in output.streams.values())
    return Ran(process.get_returncode() or 0, stdout, stderr)


async def _start(
    command: str, folder: str, settings: Settings
) -> tuple[asyncio.SubprocessTransport, _Collector]:
    try:
        return await asyncio.get_running_loop().subprocess_exec(
            lambda: _Collector(settings.watch.check_bytes),
            *_shell(),
            command,
            cwd=folder,
            env=_environment(settings),
            stdin=subprocess.DEVNULL,
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
    except OSError as error:
        raise CannotRun("no_result", str(error)) from None


def too_slow(settings: Settings) -> CannotRun:
    problem = _("It was stopped after {n:g} seconds (watch.check_seconds).")
    return CannotRun("too_slow", problem.format(n=settings.watch.check_seconds))


def too_long(settings: Settings) -> CannotRun:
    problem = _("It was stopped after {n} bytes (watch.check_bytes).")
    return CannotRun("too_long", problem.format(n=settings.watch.check_bytes))


def _shell() -> tuple[str, ...]:
    if SHELL == "pwsh":
        return shutil.which("pwsh") or "powershell", "-NoProfile", "-NonInteractive", "-Command"
    return "bash", "-c"


def _environment(settings: Settings) -> dict[str, str]:
    passed = (*_PASSED, *(name.upper() for name in settings.watch.environment))
    ours = ("WAKELEDGER_*", settings.judge.key_name.upper())
    return {
        name: value
        for name, value in os.environ.items()
        if any(fnmatch(name.upper(), glob) for glob in passed)
        and not any(fnmatch(name.upper(), glob) for glob in ours)
    }


def _kill_all(process: asyncio.SubprocessTransport) -> None:
    """End the command, and whatever it has started."""
    pid, running = process.get_pid(), process.get_returncode() is None
    with suppress(psutil.Error):
        # Programs such as `timeout` start a process group of their own.
        for child in psutil.Process(pid).children(recursive=True) if running else ():
            with suppress(psutil.Error):
                child.kill()
    if sys.platform != "win32":
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(pid, signal.SIGKILL)
