"""The team rules in force for a folder, for the verbs that work without the service."""

from commands.gate.shell import Surroundings
from commands.gate.teaching.team_rules import TeamRules, project_key, project_of, read_team_rules
from commands.home import Home


def team_rules_for(directory: str, surroundings: Surroundings, home: Home) -> TeamRules | None:
    project = project_of(directory, surroundings)
    rules = read_team_rules(project)
    if rules is None or rules.relaxations is None or _is_trusted(home, project, rules.relaxations):
        return rules
    return rules.untrusted()


def _is_trusted(home: Home, project: str, relaxations: str) -> bool:
    # Imported late, because the database's library takes longer to load than a check takes to run.
    from eventstore.errors import LogError
    from eventstore.log import open_log
    from projections.folding import fold
    from projections.queries.teaching import trust_in

    try:
        with open_log(home.log_url) as log:
            return trust_in(fold(log), project_key(home, project), relaxations) is not None
    except LogError:  # With no log to show that a human trusted them, they are not trusted.
        return False
