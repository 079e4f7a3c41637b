"""`wakeledger rules`: list the shell rules in force."""

from pathlib import Path

import click

from commands.cli.failures import BadInput
from commands.cli.gate.taught import Taught
from commands.cli.output import echo_json, json_option
from commands.config.reading import read_settings
from commands.config.shell import ShellRule
from commands.gate.shell import Surroundings
from commands.gate.shell.rulebook import BuiltInRule, built_in
from commands.home import Home
from projections.language import _
from projections.views.gate.team_file import TEAM_FILE
from projections.views.phrases import printable


@click.command()
@json_option
@click.argument("name", required=False)
def rules(as_json: bool, name: str | None) -> None:
    """List the gate's rules. With the NAME of a rule or a family, show their patterns too."""
    home = Home.find()
    own = read_settings(home.config).shell
    team = Taught(home, Surroundings.here(home.path)).team_rules(str(Path.cwd()))
    if team and team.problem:
        raise BadInput(printable(f"{TEAM_FILE}: {team.problem}"))
    settings = team.added_to(own) if team else own

    def family(rule: ShellRule) -> str:
        return rule.family if isinstance(rule, BuiltInRule) else "config" if rule in own.rules else "team"

    chosen = [
        rule for rule in (*built_in().values(), *settings.rules) if name in (None, rule.id, family(rule))
    ]
    if not chosen:
        raise BadInput(_("No rule or family is called {name!r}.").format(name=name))
    for rule in chosen:
        verdict, relaxed = "block" if rule.hard else rule.verdict, settings.relax.get(rule.id, ())
        reason, safer = _(rule.reason), rule.safer and _(rule.safer)
        patterns = {"match": rule.match, "unless": rule.unless, "relax": relaxed}
        if as_json:
            facts = {"id": rule.id, "family": family(rule), "verdict": verdict, "hard": rule.hard}
            echo_json(facts | {"reason": reason, "safer": safer} | patterns)
            continue
        strength = "hard" if rule.hard else "off" if "*" in relaxed else "relaxed" if relaxed else verdict
        lines = [f"{family(rule):<11}{rule.id:<27}{strength:<10}{reason}"]
        if name:
            lines += [f"  {key:<9}{text}" for key, texts in patterns.items() for text in texts]
            lines += [f"  {'safer':<9}{safer}"] * bool(safer)
        click.echo(printable("\n".join(lines)))
