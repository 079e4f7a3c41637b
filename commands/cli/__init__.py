"""The `wakeledger` command. A verb's module is imported only when that verb runs."""

import sys
from importlib import import_module
from io import TextIOWrapper
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem

# For each verb: its module under this package, and its line in `wakeledger --help`.
VERBS = {
    "serve": ("service.serving", "Run the service."),
    "stop": ("service.serving", "Stop the service, and keep it stopped."),
    "claude": ("hosts.plugins", "Install or remove the plugin in Claude Code."),
    "codex": ("hosts.plugins", "Install or remove the plugin in Codex."),
    "dsh": ("hosts.dsh", "Install or remove the bridge in DeepSeek Harness."),
    "doctor": ("service.doctor", "Check that the service runs and each host reports to it."),
    "panel": ("service.panel", "Open the panel in a browser."),
    "demo": ("service.demo", "Play a simulated night, and open the panel on it."),
    "status": ("replay.history", "Show sessions, grants, triggers and what waits for you."),
    "log": ("replay.history", "List events."),
    "why": ("replay.history", "Trace an event back to a human's words."),
    "replay": ("replay.command", "Tell what happened, or recheck the recorded decisions."),
    "diff": ("replay.diff", "Show what changed between two moments."),
    "changes": ("checkpoints.changes", "Show the files, commits and branches that turns changed."),
    "undo": ("checkpoints.changes", "Take back what turns changed in their project."),
    "ledger": ("grants.ledger", "Count wakes, tool calls, tokens and money."),
    "verify": ("log.verify", "Check that the log has not been altered."),
    "grant": ("grants.actions", "Give, confirm, renew or move a grant."),
    "revoke": ("grants.actions", "End a grant, a proposal, a pass, an always-allow or a trust."),
    "pause": ("grants.actions", "Hold all unattended work."),
    "resume": ("grants.actions", "Let unattended work go on."),
    "continue": ("grants.actions", "Let work that a limit stopped go on."),
    "approve": ("grants.actions", "Let denied calls through, once or always."),
    "reject": ("grants.actions", "Turn denied calls down."),
    "allow": ("gate.teaching", "Always allow a command in this project."),
    "allowed": ("gate.teaching", "List what is always allowed or trusted."),
    "trust": ("gate.teaching", "Let a project's .wakeledger.toml relax rules."),
    "ack": ("grants.actions", "Mark unattended turns as seen."),
    "erase": ("log.erase", "Erase stored text, or copies of files, for good."),
    "alarm": ("triggers.alarm", "Set, change, run and cancel alarms."),
    "watch": ("triggers.watch", "Wake a session when a file, command, URL or room changes."),
    "notify": ("notify.channels", "Be told when you are needed, and answer from a phone."),
    "memory": ("companion.memory", "Read and edit the companion's memory."),
    "check": ("gate.check", "Explain how the gate would rule on a shell command."),
    "rules": ("gate.rules", "List the gate's rules."),
    "judge": ("gate.judge", "Set up a hosted model's second opinion on commands."),
    "import": ("importing", "Bring in a log, past sessions or aiyayi's memory."),
    "export": ("log.copying", "Write the log as JSON Lines."),
    "backup": ("log.copying", "Copy the log, even while the service runs."),
    "salvage": ("log.copying", "Copy what is sound of a damaged log."),
}


class LazyGroup(click.Group):
    """A click group that imports a verb's module only when the verb runs, so that `--help` starts fast."""

    def __init__(self, verbs: dict[str, tuple[str, str]], **options: Any) -> None:
        super().__init__(**options)
        self._verbs = verbs

    def main(self, *arguments: Any, **options: Any) -> Any:
        # On Windows click would expand globs, ~ and variables, even in a quoted tool name or command.
        return super().main(*arguments, windows_expand_args=False, **options)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self._verbs)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self._verbs:
            return None
        module = import_module(f"{__name__}.{self._verbs[cmd_name][0]}")
        commands = (each for each in vars(module).values() if isinstance(each, click.Command))
        return next(command for command in commands if command.name == cmd_name)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(verb, summary) for verb, (_module, summary) in self._verbs.items()])

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list["CompletionItem"]:
        from click.shell_completion import CompletionItem

        # click's own way would import every verb's module, which takes seconds.
        verbs = [
            CompletionItem(verb, help=summary)
            for verb, (_module, summary) in self._verbs.items()
            if verb.startswith(incomplete)
        ]
        return verbs + click.Command.shell_complete(self, ctx, incomplete)

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except (click.ClickException, click.exceptions.Exit):
            raise
        except Exception as error:  # noqa: BLE001 - raised again, as a plain message if the cause is known
            from commands.cli.failures import explained

            raise explained(error) from error.__cause__


@click.group(cls=LazyGroup, verbs=VERBS)
@click.version_option(package_name="wakeledger")
def main() -> None:
    """wakeledger decides when an unattended agent may wake and what it may run, and keeps the record."""
    from commands.home import Home
    from commands.locales import choose_language_for

    choose_language_for(Home.find())
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, TextIOWrapper):
            # A pipe on Windows is in a code page that lacks most of what users write.
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
