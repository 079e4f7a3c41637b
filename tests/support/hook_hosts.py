"""Drives the real Claude Code and Codex in a terminal, with a scratch home and the scripted model.

Each gets a cleared environment and a dummy key, and every address but the model's leads to a dead proxy.
"""

import json
import os
import re
import shlex
import subprocess
import sys
import time
import uuid
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

import psutil

from tests.support.deployment import NOWHERE
from tests.support.model import Call, call
from tests.support.programs import missing, require
from tests.support.waiting import PATIENCE_SECONDS, until

ANSWER_FIELD = "Your answer"
DEAF_SECONDS = 0.5
REPEAT_SECONDS = 5
_WRITE_TO_INBOX = """
import json, os, socket, sys, time
inbox = socket.socket(socket.AF_UNIX)
time.sleep(3)
inbox.connect(os.environ["CLAUDE_CODE_MESSAGING_SOCKET"])
auth = {"type": "auth", "token": os.environ["CLAUDE_CODE_MESSAGING_TOKEN"]}
for line in (auth, {"type": "user", "message": {"role": "user", "content": sys.argv[1]}}):
    inbox.sendall(json.dumps(line).encode() + b"\\n")
time.sleep(1)
"""


def kill_tree(parent):
    with suppress(psutil.NoSuchProcess):
        for process in (parent, *parent.children(recursive=True)):
            with suppress(psutil.NoSuchProcess):
                process.kill()


class Terminal:
    """One interactive run of a host, in a folder of its own. `id` is known once the human has said a word."""

    def __init__(self, host, *arguments, cwd=None):
        self.host, self.id, self._name = host, None, uuid.uuid4().hex[:8]
        self.cwd = cwd or host.new_project()
        command = shlex.join([str(host.program), *arguments])
        self._tmux("new", "-d", "-x", "200", "-y", "60", "-c", str(self.cwd), f"exec {command}")
        self.process = psutil.Process(int(self._tmux("display", "-p", "#{pane_pid}")))
        self.shows(host.ready)

    def screen(self):
        return "\n".join(filter(None, map(str.rstrip, self._tmux("capture-pane", "-p", "-J").splitlines())))

    def has(self, text):
        return text in " ".join(self.screen().split())

    def shows(self, text):
        self._wait(lambda: self.has(text), f"{text!r} on the screen")

    def answer(self, dialog, key):
        """Wait for the dialog that shows this text, and close it with this key."""
        self.shows(dialog)
        self.press_in_dialog(key, lambda: not self.has(dialog))

    def press_in_dialog(self, key, taken):
        """Claude Code drops the keys that come just as a dialog opens, and gives no sign of when that ends.

        The key is repeated only after a wait, since one too many would reach the next dialog.
        """
        time.sleep(DEAF_SECONDS)
        self.press(key)
        try:
            until(taken, f"{key} to be taken", seconds=REPEAT_SECONDS)
        except TimeoutError:
            self.press(key)
            self._wait(taken, f"{key} to be taken")

    def read_question(self):
        """Page through a form up to its answer field, and give all that was shown."""
        seen = []

        def at_the_answer():
            seen.append(self.screen())
            if page := re.search(r"Page \d+ of", seen[-1]):
                self.press_in_dialog("Enter", lambda: self.has("❯ Accept"))
                self.press("Enter")
                self._wait(lambda: not self.has(page[0]), "the page to turn")
            return ANSWER_FIELD in seen[-1]

        self._wait(at_the_answer, "the form's last page")
        return " ".join("\n".join(seen).split())

    def resize(self, columns):
        self._tmux("resize-window", "-x", str(columns))

    def press(self, *keys):
        self._tmux("send-keys", *keys)

    def send(self, text):
        """The human types a prompt."""
        self._tmux("set-buffer", text)
        before = self.screen().count(text[-30:])
        self._tmux("paste-buffer", "-p")
        until(lambda: self.screen().count(text[-30:]) > before, "the prompt to be typed")
        self.press("Enter")

    def kill(self):
        kill_tree(self.process)

    def _wait(self, condition, what):
        try:
            until(condition, what)
        except TimeoutError as error:
            raise TimeoutError(f"{error}:\n{self.screen()}") from None

    def _tmux(self, *arguments):
        # A server each, since a shared one may exit with its last terminal just as the next one opens.
        # The socket's name is relative, since a whole path may be too long for one.
        command = [require("tmux"), "-f", os.devnull, "-S", f"{self._name}.tmux", *arguments]
        return subprocess.run(
            command, env=self.host.env, cwd=self.host.root, capture_output=True, text=True, check=True
        ).stdout


class HookHost:
    def __init__(self, ledger, model):
        self.ledger, self.model, self._terminals = ledger, model, []
        self.root = ledger.root
        self.home = Path(ledger.env[self.home_variable])
        for folder in (self.home, self.root / "bin", self.root / "user", self.root / "tmp"):
            folder.mkdir(exist_ok=True)
        self.program = self.root / "bin" / self.kind
        self.program.symlink_to(
            self.find() or missing(f"{self.kind} is not installed. `make test` does that")
        )
        own = ("WAKELEDGER_", "TYPESAFE_", "DSH_HOME", "JEV_GUARD_HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME")
        # The service and `wakeledger` run the host too, so they get the same environment.
        ledger.env = self.env = {
            name: value for name, value in ledger.env.items() if name.startswith(own)
        } | {
            "HOME": str(self.root / "user"),
            "TMPDIR": str(self.root / "tmp"),
            "PATH": f"{self.root / 'bin'}:/usr/bin:/bin",
            "SHELL": "/bin/bash",
            "LANG": "C.UTF-8",
            "TERM": "xterm-256color",
            **dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"), NOWHERE),
            "NO_PROXY": "127.0.0.1,localhost",
            "ANTHROPIC_BASE_URL": model.url,
            "ANTHROPIC_AUTH_TOKEN": "dummy",
            "DUMMY_KEY": "dummy",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_TELEMETRY": "1",
            "DISABLE_AUTOUPDATER": "1",
        }
        self.configure()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close_all()

    def close_all(self):
        while self._terminals:
            self._terminals.pop().kill()

    def new_project(self):
        folder = self.root / "projects" / uuid.uuid4().hex[:8]
        folder.mkdir(parents=True)
        self.trust(folder)
        return folder

    def terminal(self, *arguments, cwd=None):
        self._terminals.append(Terminal(self, *arguments, cwd=cwd))
        return self._terminals[-1]

    def run(self, *arguments, cwd=None):
        """Run the host's program to its end."""
        return subprocess.run(
            [self.program, *arguments],
            env=self.env,
            cwd=cwd or self.new_project(),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=PATIENCE_SECONDS,
        )


class Claude(HookHost):
    kind, home_variable, ready = "claude", "CLAUDE_CONFIG_DIR", "Claude Code v"
    # Claude Code does not let root skip its permissions, so there each tool is allowed by name.
    full_access = (
        ("--permission-mode=dontAsk", "--allowedTools=Bash,Write,Edit,Agent,Monitor")
        if os.name == "posix" and os.getuid() == 0
        else ("--permission-mode=bypassPermissions",)
    )
    asking = ("--permission-mode=default",)
    resuming = ("--resume",)

    def find(self):
        sdk = find_spec("claude_agent_sdk")
        return sdk and Path(sdk.origin).with_name("_bundled") / "claude"

    def configure(self):
        settings = {"skipDangerousModePermissionPrompt": True, "promptSuggestionEnabled": False}
        (self.home / "settings.json").write_text(json.dumps(settings))
        trusted = {str(self.root / "projects"): {"hasTrustDialogAccepted": True}}
        (self.home / ".claude.json").write_text(
            json.dumps({"hasCompletedOnboarding": True, "projects": trusted})
        )

    def trust(self, folder):
        """The trust in the folder of all projects covers it."""

    def install(self, *options):
        return self.ledger.run("claude", "install", *options)

    def headless(self, prompt, cwd=None, options=()):
        return self.run("--print", prompt, *options, *self.full_access, cwd=cwd)

    def shell(self, command, **more):
        return call("Bash", command=command, **more)

    def write(self, path, text):
        return call("Write", file_path=str(path), content=text)

    def prompting_itself(self, words):
        """A command that writes to the session's inbox once the turn is over."""
        script = self.root / "inbox.py"
        script.write_text(_WRITE_TO_INBOX)
        return f"({shlex.join([sys.executable, str(script), words])} >/dev/null 2>&1 &)"

    def choose_grant(self, terminal):
        terminal.press_in_dialog("Right", lambda: terminal.has("◯ Grant"))
        for key, effect in (("Down", "❯ ◯ Grant"), ("Space", "▸ Grant"), ("Enter", "❯ Accept")):
            terminal.press(key)
            terminal.shows(effect)
        terminal.press("Enter")

    def subagent(self, brief):
        return call("Agent", description="A scripted child", prompt=brief, run_in_background=False)

    def ours(self, tool, /, **arguments):
        return call(f"mcp__plugin_wakeledger_wakeledger__{tool}", **arguments)


class Codex(HookHost):
    kind, home_variable, ready = "codex", "CODEX_HOME", "GPT-5.5"
    full_access = ("--no-daemon", "--sandbox=danger-full-access")
    asking = ("--no-daemon", "--sandbox=read-only")
    resuming = ("resume", "--no-daemon")

    def find(self):
        return next(Path(sys.prefix).glob("node_modules/@openai/codex-*/vendor/*/bin/codex"), None)

    def configure(self):
        (self.home / "config.toml").write_text(
            f"""# The user's own settings.
model = "gpt-5.5"
model_provider = "scripted"
check_for_update_on_startup = false
mcp_optional_startup_grace_ms = 30000  # A test types sooner than a human could.
analytics.enabled = false
feedback.enabled = false
notice.model_migrations."gpt-5.5" = "gpt-6-sol"

[features]
apps = false
remote_plugin = false
daemon_updates = false

[model_providers.scripted]
name = "scripted"
base_url = "{self.model.url}/v1"
env_key = "DUMMY_KEY"
"""
        )

    def close_all(self):
        """The daemon and its updater outlive the terminal."""
        super().close_all()
        for file in self.home.glob("app-server-daemon/*.pid"):
            with suppress(psutil.NoSuchProcess, ValueError):
                process = psutil.Process(json.loads(file.read_text())["pid"])
                if process.environ().get("CODEX_HOME") == str(self.home):
                    kill_tree(process)

    def trust(self, folder):
        with (self.home / "config.toml").open("a") as config:
            config.write(f'\n[projects."{folder}"]\ntrust_level = "trusted"\n')

    def install(self, *options):
        return self.ledger.run("codex", "install", "--trust-hooks", *options)

    def headless(self, prompt, cwd=None, options=()):
        return self.run(
            "exec", "--skip-git-repo-check", "--sandbox=danger-full-access", *options, prompt, cwd=cwd
        )

    def shell(self, command, **more):
        return call("exec_command", cmd=command, **more)

    def write(self, path, text):
        added = "".join(f"+{line}\n" for line in text.splitlines())
        return Call("apply_patch", f"*** Begin Patch\n*** Add File: {path}\n{added}*** End Patch\n")

    def prompting_itself(self, words):
        return f"{self.program} queue --thread $CODEX_THREAD_ID --message {shlex.quote(words)}"

    def choose_grant(self, terminal):
        terminal.press_in_dialog("Down", lambda: terminal.has("› 2. Grant"))
        terminal.press("Enter")

    def subagent(self, brief):
        return Call("spawn_agent", {"message": brief}, "multi_agent_v1")

    def ours(self, tool, /, **arguments):
        return Call(tool, arguments, "mcp__wakeledger")
