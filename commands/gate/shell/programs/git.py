"""Git: the commands that it runs for others, and whether a call that discards work has any to discard."""

import re
from fnmatch import fnmatchcase

from commands.gate.shell.calls import Call, Excuse, Scope
from commands.gate.shell.changes import Stash, reaches, within
from commands.gate.shell.losses import disk_is_sure, landing
from commands.gate.shell.patterns import CallFacts
from commands.gate.shell.places import UNKNOWN, resolve
from commands.gate.shell.rulebook import is_listed
from commands.gate.shell.trace import Trace, handles

_ON_FILES = {"reset", "restore", "checkout", "switch", "clean", "rm", "read-tree", "checkout-index"}
_ON_REFS = {"branch", "stash", "reflog", "gc", "prune", "update-ref"}
# With these options or variables, git acts on something other than the repository that it is run in.
_ELSEWHERE = ("--git-dir", "--work-tree", "--recurse-submodules", "--config-env")
_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
_PLAIN_SETTINGS = ("user.", "advice.", "color.", "commit.", "init.", "core.pager", "core.editor")
_DELETES_BRANCH = {"-D", "-d", "--delete", "-f", "--force", "-q", "--quiet"}
_WHOLE_TREE = ":/"
# An option that is added to a forced push, for the rules to see, if it names only unprotected branches.
_NAMED = "--named-branch"
_PUSHES_MORE = (
    "--all",
    "--branches",
    "--mirror",
    "--tags",
    "--repo",
    "--receive-pack",
    "--recurse-submodules",
)
_BRANCH = re.compile(r"(?!HEAD$|tag$|refs/|tags/)\w[\w./+@#-]*")
_PROTECTED = re.compile(
    r"main|master|trunk|default|dev(elop(ment)?)?|next|prod(uction)?|staging|stable|live"
    r"|releases?([/-].*)?|v?\d+(\.[\dx]+)*",
    re.IGNORECASE,
)


@handles("git")
def git(trace: Trace, call: Call) -> str | None:
    scope = call.scope.child(cwd=call.resolve("/".join(call.before().values("-C"))))
    if (line := _line_to_run(call)) is not None:
        return trace.run(["sh", "-c", line], scope)
    workspace, changes = trace.workspace, trace.workspace.changes
    # The subcommand with its own arguments, as if it were a program.
    own = Call("git", call.rest(), scope, None)
    is_here = not (call.before().has(*_ELSEWHERE) or any(name in scope.variables for name in _VARIABLES))
    is_here &= all(setting.startswith(_PLAIN_SETTINGS) for setting in call.before().values("-c"))
    call.options.pop(_NAMED, None)
    if is_here and own.operands and own.operands[0] in _ON_FILES | _ON_REFS:
        call.excuse = _excuse(trace, own)
    match own.operands:
        case ["checkout", *names] if not scope.remote:
            # The name may be a branch, or a file whose changes would be lost. Only the disk can tell.
            for path in map(own.resolve, names[:8]):
                if workspace.state(path) not in ("absent", "unreadable"):
                    trace.effect(call, "@checkout", *call.options, path, excuse=call.excuse)
        case ["clone", address]:
            _make_repository(trace, own, _clone_name(address))
        case ["clone", *_, folder]:
            # An option's value, as in `--depth 1 URL`, looks like one more operand.
            _make_repository(trace, own, _clone_name(folder) if re.search("://|@.*:", folder) else folder)
        case ["init", folder]:
            _make_repository(trace, own, folder)
        case ["init"]:
            changes.repositories.add(scope.cwd)
        case ["mv", _source, _destination] if own.has("-f", "--force"):
            trace.run(["mv", "--", *own.operands[1:]], scope)
        case ["worktree", "remove", folder] if is_here:
            call.excuse = _is_own_worktree(trace, own, landing(trace, own, folder))
        case ["mv", *sources, destination]:
            for source in sources:
                changes.move(own.resolve(source), own.resolve(destination))
        case ["stash" | "commit", *_] if is_here and not scope.remote:
            _save(trace, own)
        case ["push", *_] if is_here and _forces_only_named_branches(trace, own):
            call.options[_NAMED] = []
        case ["apply", *_] if not own.has("--check", "--stat", "--cached"):
            _undo_changes(trace, call, own)
        case ["ls-files", *_]:
            return "./**/?*\n"
        case ["rev-parse"] if call.has("--show-toplevel"):
            return _root(trace, scope)
    return None


@handles("patch")
def patch(trace: Trace, call: Call) -> None:
    if not call.has("-b", "--backup", "-o", "--output"):
        _undo_changes(trace, call, call)


def _undo_changes(trace: Trace, call: Call, own: Call) -> None:
    """`git diff | git apply -R` is `git restore` by another name. A patch in a file can be applied again."""
    is_piped = call.stdin is not None or any(name.startswith("/dev/fd/") for name in own.args)
    for diff in trace.calls[-2:-1] if is_piped else ():
        names = diff.after("diff") if diff.program == "git" else None
        if names is None or diff.has("-R") == own.has("-R", "--reverse"):
            continue
        names = [name for name in names if not name.startswith("-")]
        paths = [name for name in names if trace.workspace.state(own.resolve(name)) != "absent"]
        commits = [name for name in names if name not in paths]
        if len(commits) < 2 and ".." not in "".join(commits):
            restore = Call("git", ["restore", "--", *paths], own.scope, None)
            trace.effect(call, "@checkout", excuse=_excuse(trace, restore))


@handles("hg")
def mercurial(trace: Trace, call: Call) -> None:
    saves, shelf = trace.workspace.changes.saves, Stash(f"hg:{call.cwd}", frozenset({"changed"}))
    if call.args == ["shelve"]:
        saves.append(shelf)
    elif call.operands[:1] == ["unshelve"]:
        trace.workspace.changes.forget_stashes()
    elif call.operands[:1] in (["revert"], ["update"], ["up"]) and not call.has(
        "-R", "--repository", "--cwd"
    ):
        call.excuse = (lambda: True) if shelf in saves else None


def _is_own_worktree(trace: Trace, own: Call, folder: str) -> Excuse:
    workspace, is_sure = trace.workspace, disk_is_sure(trace, own, itself=False)
    facts, is_filled = workspace.places.facts, any(reaches(folder, path) for path in workspace.changes.moved)
    # Git also finds a worktree by the end of its path, so an absent folder proves nothing.
    return lambda: (
        not (is_filled or facts.holds("absent", folder)) and is_sure() and facts.holds("own", folder)
    )


def _clone_name(address: str) -> str:
    return re.split("[/:]", address.rstrip("/"))[-1].removesuffix(".git")


def _make_repository(trace: Trace, own: Call, name: str) -> None:
    workspace = trace.workspace
    for paths in (workspace.made, workspace.changes.folders, workspace.changes.repositories):
        paths.add(own.resolve(name))


def _line_to_run(call: Call) -> str | None:
    if words := call.after("submodule", "foreach") or call.after("bisect", "run"):
        return " ".join(word for word in words if word not in ("--recursive", "--quiet"))
    if call.after("rebase") and (lines := call.values("-x", "--exec")):
        return lines[0]
    for name, _, meaning in (setting.partition("=") for setting in call.values("-c")):
        if name.startswith("alias.") and (rest := call.after(name.removeprefix("alias."))) is not None:
            return " ".join([meaning[1:] if meaning.startswith("!") else f"git {meaning}", *rest])
    return None


def _root(trace: Trace, scope: Scope) -> str:
    made = [folder for folder in trace.workspace.changes.repositories if within(scope.cwd, folder)]
    found = "" if scope.remote else trace.workspace.places.facts.ask("repository", scope.cwd)
    return max([*made, found], key=len) or scope.cwd


def _forces_only_named_branches(trace: Trace, own: Call) -> bool:
    forced = [spec for spec in own.operands[2:] if spec.startswith("+") or own.has("-f", "--force")]
    branches = [re.sub("^(refs/)?heads/", "", spec.lstrip("+").rpartition(":")[2]) for spec in forced]
    if not branches or own.has(*_PUSHES_MORE) or UNKNOWN in "".join(own.args):
        return False
    places = trace.workspace.places
    return all(
        _BRANCH.fullmatch(branch)
        and not _PROTECTED.fullmatch(branch)
        and not any(fnmatchcase(branch, glob) for glob in places.settings.protected_branches)
        and not places.facts.holds("guarded", own.cwd, branch)
        for branch in branches
    )


def _save(trace: Trace, own: Call) -> None:
    changes, root = trace.workspace.changes, _root(trace, own.scope)
    if own.has("-k", "--keep-index", "-p", "--patch", "-S", "--staged", "--dry-run", "--pathspec-from-file"):
        return
    match own.operands:
        case ["commit"] if own.has("-a", "--all") or _added_all(trace, root):
            changes.saves.append(Stash(root, frozenset({"changed"}), keeps_commits=False))
        case ["stash", "list" | "show" | "create", *_]:
            pass
        case ["stash", "pop" | "apply" | "drop" | "clear" | "branch" | "store", *_]:
            changes.forget_stashes()
        case ["stash", *words]:
            kinds = {"changed"}
            kinds |= {"untracked"} if own.has("-u", "--include-untracked") else set()
            kinds |= {"untracked", "ignored"} if own.has("-a", "--all") else set()
            names = [] if words[:1] == ["save"] else words[words[:1] == ["push"] :]
            stash = Stash(root, frozenset(kinds), tuple(map(own.resolve, names)))
            (changes.stashes if changes.is_sure_to_run else changes.saves).append(stash)


def _added_all(trace: Trace, root: str) -> bool:
    """Whether the call before this one staged every change."""
    return any(
        call.program == "git"
        and call.operands[:1] == ["add"]
        and within(call.cwd, root)
        and set(call.options) <= {"-A", "--all", "-u", "--update"}
        and [call.resolve(name) for name in call.operands[1:]] in ([root], *[[]] * bool(call.options))
        for call in trace.calls[-2:-1]
    )


def _excuse(trace: Trace, own: Call) -> Excuse:
    workspace, changes = trace.workspace, trace.workspace.changes
    facts, is_sure, earlier = (
        workspace.places.facts,
        disk_is_sure(trace, own, itself=False),
        len(trace.calls) - 1,
    )
    root = _root(trace, own.scope)
    trace.spend(8 * (len(changes.moved) + len(changes.saves) + len(changes.stashes)))
    # Something that was moved into the repository is in no stash, and is not yet on disk to be seen.
    is_filled = any(reaches(root, path) for path in changes.moved)
    is_new, real = root in changes.repositories, landing(trace, own, root)
    stashes = [s for s in (*changes.stashes, *changes.saves) if isinstance(s, Stash) and s.folder == root]

    loss = _loss(own)
    paths = [root if name.startswith(":") else resolve(name, own.cwd) for name in loss[1]] if loss else []
    is_copied = bool(paths) and all(map(changes.copy_of, paths))

    def is_scratch() -> bool:
        # A linked worktree, whose `.git` is a file, shares its branches and stashes with the main one.
        if own.operands[0] in _ON_REFS and workspace.state(f"{root}/.git") == "present":
            return False
        if workspace.places.kinds(real) == {"temp"} or (is_new and workspace.is_made_by_command(root)):
            return True
        return not facts.holds("absent", real) and facts.holds("own", real)

    def is_kept(*branches: str) -> bool:
        # The disk does not show what the command has done to the refs, or to HEAD, on its way here.
        moves_refs = (
            is_listed("moves-refs", CallFacts(call, workspace.places)) for call in trace.calls[:earlier]
        )
        return not any(moves_refs) and facts.holds("kept", own.cwd, *branches)

    def deletes_kept_branches() -> bool:
        names, is_plain = own.operands[1:], set(own.options) <= _DELETES_BRANCH
        if not (
            is_plain and own.has("-D", "-d", "--delete") and names and all(map(_BRANCH.fullmatch, names))
        ):
            return False
        return all(_leaves_files_alone(trace, call) for call in trace.calls[:earlier]) and is_kept(*names)

    def loses_nothing() -> bool:
        if own.operands[0] == "branch":
            return deletes_kept_branches()
        if loss is None or is_copied:
            return is_copied
        kinds, names, leaves_commits = loss
        for stash in stashes:
            covers = not stash.paths or all(any(within(p, saved) for saved in stash.paths) for p in paths)
            needed = kinds - {"untracked"} if "changed" in kinds else kinds
            if covers and needed <= stash.kinds and (stash.keeps_commits or not leaves_commits):
                return True
        if not all(_leaves_files_alone(trace, call) for call in trace.calls[:earlier]):
            return False
        found = set(facts.ask("status", own.cwd, *names).split())
        return "known" in found and not found & kinds and (not leaves_commits or is_kept())

    return lambda: not is_filled and is_sure() and (is_scratch() or loses_nothing())


def _loss(own: Call) -> tuple[set[str], list[str], bool] | None:
    """What a call discards: which kinds of file, under which pathspecs, and whether it leaves commits behind.

    Taking files from another commit can also replace untracked ones. None if the call discards other things.
    """
    subcommand, *names = own.operands
    if own.has("--recurse-submodules", "--pathspec-from-file", "-B", "-C") or UNKNOWN in "".join(own.args):
        return None
    match subcommand:
        case "reset" if names in ([], ["HEAD"], ["@"]):
            return {"changed"}, [_WHOLE_TREE], False
        case "reset":
            return {"changed", "untracked"}, [_WHOLE_TREE], True
        case "clean":
            return {"untracked", *["ignored"] * own.has("-x", "-X")}, names or ["."], False
        case "restore" | "rm":
            sources = own.values("-s", "--source")
            return {"changed", *["untracked"] * bool(sources)}, names or [_WHOLE_TREE], False
        case "checkout" if "--" in own.args and own.args[-1] != "--":
            paths = list(own.args[own.args.index("--") + 1 :])
            return {"changed", *["untracked"] * (names not in (paths, ["HEAD", *paths]))}, paths, False
        case "checkout" if names and not own.has("-f", "--force"):
            return {"changed", *["untracked"] * (len(names) > 1)}, names, False
        case "checkout" | "switch":
            return {"changed", "untracked"}, [_WHOLE_TREE], False
    return None


def _leaves_files_alone(trace: Trace, call: Call) -> bool:
    facts = CallFacts(call, trace.workspace.places)
    trace.spend(0)
    return any(is_listed(name, facts, strict=True) for name in ("read-only", "harmless", "adds-no-changes"))
