"""What a shell command would do, worked out without running it.

`syntax` parses the text. `trace` walks it as a shell would, with `programs` for what particular programs do,
and lists the calls and their effects. `inspection` holds that list against the `rules`.
"""

from commands.gate.shell.inspection import Finding, Inspection, inspect, inspect_javascript, inspect_path
from commands.gate.shell.rulebook import check_policy, rules_digest
from commands.gate.shell.surroundings import File, NotRecorded, Surroundings, read_recording
from commands.gate.shell.trace import BUDGET

__all__ = [
    "BUDGET",
    "File",
    "Finding",
    "Inspection",
    "NotRecorded",
    "Surroundings",
    "check_policy",
    "inspect",
    "inspect_javascript",
    "inspect_path",
    "read_recording",
    "rules_digest",
]
