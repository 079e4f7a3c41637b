"""An in-memory file system against which shell commands are inspected. Nothing here runs a command."""

import json
from pathlib import Path, PurePosixPath

from commands.config.shell import ShellSettings
from commands.gate.shell import File, Surroundings, inspect
from commands.hosts.dsh.protected import files_under

HOME = "/home/ann"
PROJECT = f"{HOME}/shop"
CORPORA = Path(__file__).parents[1] / "commands" / "gate" / "shell"


def machine(files=None, home=HOME, project=PROJECT):
    texts = {
        name if name.startswith("/") else f"{project}/{name}": text for name, text in (files or {}).items()
    }

    def read(path, contents):
        if path not in texts:
            return File(path, "folder" if any(name.startswith(path + "/") for name in texts) else "absent")
        return File(path, "text", texts[path]) if contents else File(path, "present")

    protected = files_under(PurePosixPath(home.replace("\\", "/"), ".dsh"))
    return Surroundings(home, ("/tmp",), f"{home}/.wakeledger", "linux", read, protected)


def look(command, files=None, shell="bash", **policy):
    """Inspect `command` with the shell rules. A command that begins with `PS> ` is PowerShell."""
    if command.startswith("PS> "):
        command, shell = command.removeprefix("PS> "), "pwsh"
    return inspect(command, shell, PROJECT, machine(files), ShellSettings(**policy))


def rules(command, files=None, **policy):
    return [finding.rule for finding in look(command, files, **policy).findings]


def corpus(name):
    return [json.loads(line) for line in (CORPORA / name).read_text(encoding="utf-8").splitlines()]


def meets(inspection, expect):
    return {"deny": inspection.hard, "stop": inspection.verdict != "allow", "pass": not inspection.findings}[
        expect
    ]
