"""Keeping the log abreast of each project's team rules, so that a replay knows which ones were in force."""

from typing import NamedTuple

import msgspec

from commands.decide.teaching import Seen, note_team_rules
from commands.gate.teaching.team_rules import TeamRules, project_key, read_team_rules
from commands.runtime import Runtime
from eventstore.events.gate import TeamRulesUsed
from eventstore.events.teaching import TeamRulesSeen
from projections.queries.teaching import trust_in


class Team(NamedTuple):
    rules: TeamRules | None = None  # Those in force, so without the relaxations unless they are trusted.
    used: TeamRulesUsed | None = None


async def team_of(runtime: Runtime, project: str) -> Team:
    rules = read_team_rules(project)
    if rules is None and not runtime.state.teaching.team_files:
        return Team()
    key = project_key(runtime.home, project)
    seen = TeamRulesSeen(key, rules.content, rules.relaxations) if rules else TeamRulesSeen(key, None)
    known = runtime.state.teaching.team_files.get(key)
    position = known.position if known else None
    if (known.seen.content if known else None) != seen.content:
        text = {"project": project} | ({"rules": msgspec.json.encode(rules).decode()} if rules else {})
        position = await runtime.submit(note_team_rules, Seen(seen, text))
    if rules is None or position is None:
        return Team()
    trusted = trust_in(runtime.state, key, rules.relaxations) is not None
    return Team(rules if trusted else rules.untrusted(), TeamRulesUsed(position, trusted))
