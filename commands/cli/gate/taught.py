"""What a human has taught the gate, for the verbs that work without the service."""

from functools import cached_property
from typing import TYPE_CHECKING

import click

from commands.gate.digests import digest_with
from commands.gate.examination import Examination
from commands.gate.shell import Surroundings
from commands.gate.teaching.patterns import offer_for
from commands.gate.teaching.team_rules import TeamRules, project_key, project_of, read_team_rules
from commands.home import Home
from eventstore.errors import LogError, NoLog
from projections.language import _
from projections.queries.teaching import lesson_with, lessons_for_rules, trust_in
from projections.views.phrases import printable

if TYPE_CHECKING:
    from projections.folds.state import State


class Taught:
    """The log is opened only if it could change a verdict."""

    def __init__(self, home: Home, surroundings: Surroundings) -> None:
        self._home, self._surroundings = home, surroundings

    def team_rules(self, directory: str) -> TeamRules | None:
        project = project_of(directory, self._surroundings)
        rules = read_team_rules(project)
        if rules is None or rules.relaxations is None:
            return rules
        trusted = self._state and trust_in(self._state, project_key(self._home, project), rules.relaxations)
        return rules if trusted else rules.untrusted()

    def allowing(self, examination: Examination) -> tuple[str, ...]:
        """The ids of the project's lessons that let a command run which the rules or the judge stopped."""
        if examination.inspection.hard or not (self._state and self._state.teaching.lessons):
            return ()
        project = project_of(examination.subject.directory, self._surroundings)
        if (offer := offer_for(examination, project, digest_with(self._home))) is None:
            return ()
        if rules := [each.rule for each in examination.inspection.findings]:
            return lessons_for_rules(self._state, None, offer.patterns, rules)
        same = lesson_with(self._state, None, [offer.patterns.command])
        return (same.id,) if same else ()

    @cached_property
    def _state(self) -> "State | None":
        if not self._home.node_file.exists():  # Nothing has ever been recorded from this home.
            return None
        # Imported late, because the database's library takes longer to load than a check takes to run.
        from eventstore.log import open_log
        from projections.folding import fold

        try:
            with open_log(self._home.log_url) as log:
                return fold(log)
        except NoLog:
            return None
        except LogError as error:
            problem = _("The log cannot be read, so nothing counts as allowed or trusted. {error}")
            click.echo(printable(problem.format(error=error)), err=True)
            return None
