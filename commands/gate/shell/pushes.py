"""Which branches a call would change on a remote. A grant's `branches` are checked against these."""

import re

from commands.gate.shell.calls import Call

# Stands for a change on a remote whose branch the command does not name, such as a merged pull request.
UNNAMED = ""

_REMOTE = re.compile(r"\w[\w.-]*", re.ASCII)  # A remote's name. A URL or a path could lead anywhere.
_BRANCH = re.compile(r"\w[\w./+@#-]*")
# With any other option, a push may go to other branches or another place than its operands say.
_PLAIN_OPTION = re.compile(
    r"-[uqvC]+|--(set-upstream|quiet|verbose|porcelain|atomic|force-with-lease|force-if-includes"
    r"|(no-)?(verify|progress)|no-follow-tags|no-pager)"
)
_ROUTING_SETTING = re.compile(r"(remote|url|push|alias|include|includeif)\.|core\.sshcommand", re.IGNORECASE)
_API_CHANGE = re.compile(r"/merges?\b|/git/refs|/contents/|mergePullRequest|AutoMerge|mergeBranch")


def pushed_branches(call: Call) -> list[str]:
    """The branches that a call pushes to or merges into. Empty if the call does neither."""
    if call.program == "git":
        if call.after("push") is not None:
            return [] if call.has("-n") else _destinations(call)
        return [UNNAMED] if _pushes_otherwise(call) or _reroutes_pushes(call) else []
    if call.program in ("gh", "glab"):
        commands = (("pr", "merge"), ("mr", "merge"), ("mr", "accept"), ("repo", "sync"))
        by_api = call.after("api") is not None and any(map(_API_CHANGE.search, call.args))
        return [UNNAMED] if by_api or any(call.after(*words) is not None for words in commands) else []
    return [UNNAMED] if call.program in ("hg", "jj") and "push" in call.operands else []


def _destinations(call: Call) -> list[str]:
    plain = all(_PLAIN_OPTION.fullmatch(option) for option in call.options)
    configured = any(name.startswith(("GIT_CONFIG", "GIT_SSH")) for name in call.scope.variables)
    match call.operands:
        case ["push", remote, *refspecs] if (
            refspecs and plain and not configured and _REMOTE.fullmatch(remote)
        ):
            return [_destination(refspec) for refspec in refspecs]
    return [UNNAMED]


def _destination(refspec: str) -> str:
    source, colon, target = refspec.rpartition(":")
    name = target.removeprefix("refs/heads/")
    deletes = colon and not source
    # Git reads these as a tag, or as whatever is checked out.
    other_ref = name in ("HEAD", "tag") or name.startswith(("refs/", "heads/", "tags/"))
    return UNNAMED if deletes or other_ref or not _BRANCH.fullmatch(name) else name


def _pushes_otherwise(call: Call) -> bool:
    commands = (("send-pack",), ("http-push",), ("subtree", "push"), ("svn", "dcommit"))
    return any(call.after(*words) is not None for words in commands)


def _reroutes_pushes(call: Call) -> bool:
    """Whether a call changes where a later `git push origin BRANCH` would go."""
    if any(call.after("remote", verb) is not None for verb in ("add", "set-url", "rename")):
        return True
    words = [word for word in call.after("config") or () if not word.startswith("-")]
    return words[:1] != ["get"] and any(map(_ROUTING_SETTING.match, words[:-1]))
