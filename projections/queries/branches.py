"""The branches to which a grant lets a turn push."""

from collections.abc import Iterable
from fnmatch import fnmatchcase

from eventstore.events.sessions import Authority
from projections.folds.state import State
from projections.queries.allowances import bounding_grants


def granted_branches(state: State, authority: Authority) -> set[str]:
    """The globs of the turn's grants. With none, pushes are treated like any other command."""
    return {glob for grant in bounding_grants(state, authority.grants) for glob in grant.terms.branches}


def covering(branches: Iterable[str], globs: set[str]) -> tuple[str, ...]:
    """The globs that cover these branches, with "" for any branch that is unnamed or not covered."""
    found = (
        min((glob for glob in globs if branch and fnmatchcase(branch, glob)), default="")
        for branch in branches
    )
    return tuple(dict.fromkeys(found))
