"""The shell rules: they work out what a command would do, without running it.

`syntax` parses the text. `trace` walks the result as a shell would and lists the calls and their effects,
using `programs` for what particular programs do. `inspection` checks that list against the `rules`.
"""

from commands.gate.shell.facts import NotRecorded
from commands.gate.shell.inspection import Inspection, inspect, inspect_javascript, inspect_path
from commands.gate.shell.objections import Violation
from commands.gate.shell.rulebook import check_rules, rules_digest
from commands.gate.shell.surroundings import File, Protected, Surroundings, read_recording
from commands.gate.shell.trace import BUDGET

__all__ = [
    "BUDGET",
    "File",
    "Inspection",
    "NotRecorded",
    "Protected",
    "Surroundings",
    "Violation",
    "check_rules",
    "inspect",
    "inspect_javascript",
    "inspect_path",
    "read_recording",
    "rules_digest",
]
