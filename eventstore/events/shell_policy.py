"""The `[shell]` table of the config. Built-in rules are written in the same form as a user's."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

Severity = Literal["revise", "escalate", "block"]


class ShellRule(Struct, frozen=True, forbid_unknown_fields=True):
    """Stops a call that fits a pattern in `match` and none in `unless`. No approval lifts a `hard` rule."""

    id: Annotated[str, Meta(pattern=r"^[a-z0-9][a-z0-9-]*$")]
    match: Annotated[tuple[str, ...], Meta(min_length=1)]
    reason: str
    safer: str = ""
    unless: tuple[str, ...] = ()
    verdict: Severity = "escalate"
    hard: bool = False


class ShellPolicy(Struct, frozen=True, forbid_unknown_fields=True):
    rules: tuple[ShellRule, ...] = ()
    # By rule id, the patterns of calls that the rule lets through; "*" turns it off.
    relax: dict[str, tuple[str, ...]] = {}
    # More names of files and folders that a build makes again.
    rebuildable: tuple[str, ...] = ()
