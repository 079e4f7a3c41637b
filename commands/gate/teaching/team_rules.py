"""Team rules: the `[shell]` table of a `.wakeledger.toml` at the top of a project.

Whoever can commit to the repository writes that file. So what it tightens applies at once, and what it
relaxes only after a human has trusted those very relaxations in that project.
"""

import hashlib
import os
from functools import lru_cache
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from commands.config.checking import Checker, Mistake
from commands.config.reading import problem_with, table_in
from commands.config.shell import ShellSettings
from commands.gate.digests import digest_with
from commands.gate.shell import Surroundings, Violation, check_rules
from commands.gate.shell.places import Places, resolve
from commands.gate.shell.survey import DiskSurvey
from commands.home import Home
from projections.language import _
from projections.views.gate.team_file import TEAM_FILE, relaxation_lines
from projections.views.phrases import excerpt

MAX_BYTES = 64 * 1024
UNREADABLE_RULE = "team-rules-unreadable"


class _File(Struct, frozen=True):
    shell: ShellSettings = ShellSettings()


class TeamRules(Struct, frozen=True, omit_defaults=True):
    """What a file says, or the `problem` that keeps it from being read."""

    shell: ShellSettings = ShellSettings()
    problem: str = ""

    @property
    def content(self) -> str:
        return _digest(self)

    @property
    def relaxations(self) -> str | None:
        """A digest of all that needs trust. Comments, layout and the stricter rules can change under it."""
        return _digest((self.shell.relax, self.shell.rebuildable)) if self.relaxation_lines() else None

    def relaxation_lines(self) -> list[str]:
        return relaxation_lines(self.shell.relax, self.shell.rebuildable)

    def untrusted(self) -> "TeamRules":
        return replace(self, shell=replace(self.shell, relax={}, rebuildable=()))

    def added_to(self, own: ShellSettings) -> ShellSettings:
        """A user's own rules are theirs alone to relax, even if the team has a rule of the same name."""
        team, relax = self.shell, dict(own.relax)
        for rule in team.relax.keys() - {each.id for each in own.rules}:
            relax[rule] = (*relax.get(rule, ()), *team.relax[rule])
        return ShellSettings(
            (*own.rules, *team.rules),
            relax,
            (*own.rebuildable, *team.rebuildable),
            (*own.protected_branches, *team.protected_branches),
        )

    def violation(self, command: str) -> Violation:
        """The stop for a command that the file's rules might have stopped, had it been readable."""
        reason = _("The project's {file} cannot be used, so its rules are not known. {problem}")
        reason = reason.format(file=TEAM_FILE, problem=excerpt(self.problem, 400))
        safer = _("Ask the user to correct the file.")
        return Violation(UNREADABLE_RULE, "escalate", False, reason, safer, command[:200], "")


def project_of(directory: str, surroundings: Surroundings) -> str:
    """The project of a command that starts in `directory`, as the rules see it, or "" if it has none."""
    surveyed = replace(surroundings, survey=DiskSurvey(lenient=False))
    return Places(resolve(directory, "/"), surveyed, ShellSettings()).project_folder


def real(folder: str) -> str:
    """One name for a folder, by whichever links it was reached."""
    return os.path.realpath(folder) if folder.isprintable() and Path(folder).is_absolute() else folder


def project_key(home: Home, project: str) -> str:
    """What stands for a project in an event's body, which holds no path."""
    return digest_with(home)(real(project))


def read_team_rules(project: str) -> TeamRules | None:
    """None if the project has no such file."""
    file = Path(project, TEAM_FILE)
    if not (project and os.path.lexists(file)):
        return None
    try:
        if not file.is_file() or file.stat().st_size > MAX_BYTES:  # Reading a pipe could hang.
            return TeamRules(problem=_("It must be an ordinary file of at most 64 KB."))
        return _rules_in(file.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError, RecursionError) as error:
        return TeamRules(problem=problem_with(error))


def strict_team_rules(directory: str, surroundings: Surroundings) -> TeamRules | None:
    """The rules that apply when there is no log to say what a human has trusted."""
    rules = read_team_rules(project_of(directory, surroundings))
    return rules.untrusted() if rules else None


@lru_cache(maxsize=32)
def _rules_in(text: str) -> TeamRules:
    shell: ShellSettings = Checker(_File).checked(table_in(text)).shell
    try:
        check_rules(shell)
    except ValueError as error:
        raise Mistake("shell", str(error)) from None
    if own := next((rule for rule in shell.relax if rule.startswith("self-")), None):
        raise Mistake("shell", _("{id} protects the gate, so a repository cannot relax it.").format(id=own))
    return TeamRules(shell)


def _digest(value: object) -> str:
    return hashlib.sha256(msgspec.json.encode(value, order="sorted")).hexdigest()[:32]
