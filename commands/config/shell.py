"""The `[shell]` table. The built-in rules are written in the same form as a user's."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from commands.config.ranges import FilePath

Severity = Literal["revise", "escalate", "block"]
# Refuses a drive letter whose backslash TOML took for an escape: such a pattern would never match.
CallPattern = Annotated[str, Meta(pattern=r"(?s)^(?!.*\b[A-Za-z]:[\x00-\x1f])")]


class ShellRule(Struct, frozen=True, forbid_unknown_fields=True):
    """A rule stops a call that fits one of `match` and none of `unless`. No approval lifts a `hard` rule."""

    id: Annotated[str, Meta(pattern=r"^[a-z0-9][a-z0-9-]*\Z", examples=["no-deploy"])]
    match: Annotated[tuple[CallPattern, ...], Meta(min_length=1)]
    reason: str
    safer: str = ""
    unless: tuple[CallPattern, ...] = ()
    verdict: Severity = "escalate"
    hard: bool = False


class ShellSettings(Struct, frozen=True):
    rules: tuple[ShellRule, ...] = ()
    # By rule id, the patterns of calls that the rule lets through. "*" turns the rule off.
    relax: dict[str, tuple[CallPattern, ...]] = {}
    # More names of files and folders that a build makes again.
    rebuildable: tuple[FilePath, ...] = ()
    # More branches that no approval lets an agent force a push to. Wildcards are allowed.
    protected_branches: tuple[str, ...] = ()
