"""Tracing: walking a script as its shell would, to list the calls that it would make. Nothing is run.

Each method that walks part of a script returns the text that the part would print, so that pipes and
substitutions pass on whatever can be known.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from fnmatch import fnmatchcase
from functools import partial

from commands.gate.shell import losses
from commands.gate.shell.calls import DOWNLOAD, ITEM, Call, Excuse, Scope, Shell, program_name
from commands.gate.shell.chains import statements
from commands.gate.shell.expansion import Expander
from commands.gate.shell.outputs import names_to_make
from commands.gate.shell.places import UNKNOWN
from commands.gate.shell.surroundings import MAX_BYTES
from commands.gate.shell.syntax import tree
from commands.gate.shell.syntax.bash import DECLARING, Bash
from commands.gate.shell.syntax.cmd import Cmd
from commands.gate.shell.syntax.powershell import PowerShell
from commands.gate.shell.syntax.tree import MAX_DEPTH, TooLarge
from commands.gate.shell.workspace import Workspace
from commands.gate.shell.wrappers import unwrap

Handler = Callable[["Trace", Call], str | None]
HANDLERS: dict[str, Handler] = {}
# Keys in HANDLERS for a file run by its path, and for a program with no handler of its own. No real program
# can have these names.
ANY_SCRIPT, ANY_PROGRAM = "/script", "/program"

_PARSERS: dict[Shell, type[tree.Parser]] = {"bash": Bash, "pwsh": PowerShell, "cmd": Cmd}
# Work is counted in characters handled, so that the same command always stops at the same point.
BUDGET = 16 * MAX_BYTES
_STEP = 20
# Installed programs are checked by their names. Their files are not read.
_INSTALLED = re.compile(r"^/(usr|bin|sbin|opt/homebrew)/|/(node_modules/\.bin|\.?venv/(bin|Scripts))/|\.exe$")
_SCRIPT = re.compile(r"[/\\]|\.(ps1|bat|cmd)$", re.IGNORECASE)
_MAX_ROUNDS = 32
# These wrappers may run a command with another home or root folder.
_ELSEWHERE = ("sudo", "doas", "chroot", "nsenter", "firejail")
_COMPLETION = re.compile(r"-{0,2}([a-z]+[-_]){0,3}completions?([-_=]\w+)?|complete-\w+")
_SETS_UP_SHELL = {"init", "hook", "activate", "env", "shellenv", "shell.powershell", "docker-env"}
_PRINTERS = {":", "true", "false", "echo", "echo.", "printf", "cat", "type", "write-output", "get-content"}
_FILTERS = {"awk", "cat", "cut", "grep", "head", "iconv", "jq", "sed", "sort", "tail", "uniq", "yq"}


def handles(programs: str) -> Callable[[Handler], Handler]:
    """Register a handler that traces these programs. It returns their output, or None if that is unknown."""

    def register(handler: Handler) -> Handler:
        HANDLERS.update(dict.fromkeys(programs.split(), handler))
        return handler

    return register


class Trace:
    """The calls and effects found so far in one command, and the budget of work that is left."""

    def __init__(self, workspace: Workspace, budget: int) -> None:
        self.workspace = workspace
        self.calls: list[Call] = []
        self._launcher: Call | None = None
        # False once something was assumed or left unread. The command cannot then be proved harmless.
        self.certain = True
        # Programs that are most likely the project's own: run by path, as a module or by a package manager.
        self.local: set[str] = set()
        self._budget = budget
        self._depth = -1
        self._running: list[object] = []
        self._pipe_start: int | None = None  # The index in `calls` of the present pipeline's first call.

    def spend(self, characters: int) -> None:
        """Count work against the budget, and raise `TooLarge` once the budget is used up."""
        self._budget -= characters + _STEP
        if self._budget < 0:
            raise TooLarge

    @contextmanager
    def inside(self, what: object = None) -> Iterator[bool]:
        """Go one level deeper. Yields false if `what` is running already, so that recursion ends."""
        if self._depth >= MAX_DEPTH:
            raise TooLarge
        fresh = what is None or what not in self._running
        self._depth += 1
        self._running.append(what)
        yield fresh
        self._running.pop()
        self._depth -= 1

    def effect(self, origin: Call, name: str, *args: str, excuse: Excuse | None = None) -> None:
        """Record an effect, such as `@delete`, that the call `origin` would have."""
        self.spend(sum(map(len, args)) + 8 * _STEP)
        self.calls.append(Call(name, args, origin.scope, None, origin.origin))
        self.calls[-1].excuse, self.calls[-1].launcher = excuse, self._launcher

    def read(self, call: Call, name: str, opens: bool = True) -> str:
        """The text of a file, as far as it can be known. `-` is the call's standard input.

        A file on disk is opened only if its text would be run. With `opens=False` the result is a
        placeholder, which `opened` replaces with the contents if they turn out to be needed.
        """
        if name in ("-", "/dev/stdin"):
            text = UNKNOWN if call.stdin is None else call.stdin
        else:
            self.effect(call, "@read", call.resolve(name))
            text = self.workspace.text(call.resolve(name), call.scope.remote)
        self.spend(len(text))
        return self.opened(text) if opens else text

    def opened(self, text: str) -> str:
        return self.workspace.opened(text, self.spend)

    def write(
        self, call: Call, name: str, text: str = UNKNOWN, append: bool = False, follows: bool = True
    ) -> None:
        """Record a write. Unless the call `follows` it, a link of that name is replaced."""
        losses.write(self, call, name, text, append, follows)

    def delete(self, call: Call, name: str, recursive: bool) -> None:
        losses.delete(self, call, name, recursive)

    def repeated(self, item: str, walk: Callable[[], str]) -> str:
        """Trace one round of a loop. If `item` stands for many files, a second shows moves that collide."""
        moves, output = self.workspace.changes.moves, walk()
        if self.workspace.changes.moves > moves and ("*" in item or UNKNOWN in item):
            walk()
        return output

    def script(self, text: str, scope: Scope, stdin: str | None = None) -> str:
        self.spend(4 * len(text))
        if UNKNOWN in text:
            self.certain = False
        parser = _PARSERS[scope.shell](text, self._depth + 1)
        output = self.block(parser.script(), scope, stdin)
        if parser.errors:
            self.certain = False
            if not scope.script:
                self.effect(Call(scope.shell, [text], scope, None), "@unparsable")
        return output

    def block(self, body: tree.Block, scope: Scope, stdin: str | None) -> str:
        with self.inside():
            nodes = statements(body, self.workspace.changes, is_outermost=not self._depth)
            return "".join([self._node(node, scope, stdin) for node in nodes])

    def run(self, argv: Sequence[str], scope: Scope, stdin: str | None = None) -> str:
        """Trace a command whose words are already expanded, and return what it would print."""
        self.spend(sum(map(len, argv)) + len(argv) + len(scope.cwd) // 4)
        if not argv:
            return ""
        name = argv[0].lower() if scope.shell == "pwsh" else argv[0]
        if name in scope.functions and name not in self._running:
            return self._call_function(name, argv[1:], scope, stdin)
        (path, *args), scope, plain = unwrap(argv, scope)
        program = program_name(path, scope.shell)
        if program == "docker-compose":
            program, args = "docker", ["compose", *args]
        elif program.startswith("git-") and program != "git-filter-repo":
            program, args = "git", [program.removeprefix("git-"), *args]
        call = Call(program, args, scope, stdin)
        call.argv, call.launcher = argv, self._launcher
        self._launcher = call.launcher or call
        try:
            return self._launch(call, path, plain)
        finally:
            self._launcher = call.launcher

    def _launch(self, call: Call, path: str, plain: bool) -> str:
        program, args, argv, scope, stdin = call.program, call.args, call.argv, call.scope, call.stdin
        if not scope.remote:
            self.workspace.outputs.update(map(call.resolve, names_to_make(call)))
        self.workspace.changes.paths_are_sure &= argv[0] not in _ELSEWHERE
        self.calls.append(call)
        self.certain &= plain and not _SCRIPT.search(path.removeprefix("/usr").removeprefix("/bin/"))
        if path != argv[0] and argv[1] == "run":
            self.local.add(program)
        handler = HANDLERS.get(program, HANDLERS[ANY_PROGRAM])
        if DOWNLOAD in path:
            self.effect(call, "@run-download")
        elif _SCRIPT.search(path) and not _INSTALLED.search(call.resolve(path)):
            self.local.add(program)
            HANDLERS[ANY_SCRIPT](self, Call(program, [path, *args], scope, stdin))
        output = handler(self, call)
        if output is None and _prints_own_setup(call):
            return "@setup\n"
        if output is None:
            return DOWNLOAD if stdin and DOWNLOAD in stdin else UNKNOWN
        self.spend(len(output))
        return output

    def _call_function(self, name: str, arguments: Sequence[str], scope: Scope, stdin: str | None) -> str:
        outer, scope.arguments = scope.arguments, arguments
        with self.inside(name):
            output = self.block(scope.functions[name], scope, stdin)
        scope.arguments = outer
        return output

    def _node(self, node: tree.Node, scope: Scope, stdin: str | None) -> str:
        self.spend(0)
        expander = Expander(self, scope, stdin)
        match node:
            case tree.Command():
                return self._command(node, expander)
            case tree.Pipeline(stages):
                outer, self._pipe_start = self._pipe_start, len(self.calls)
                for stage in stages:
                    isolated = scope.shell == "bash" and not isinstance(stage, tree.Group)
                    walk = partial(self._node, stage, scope.child() if isolated else scope, stdin)
                    stdin = self.repeated(stdin or "", walk) if scope.shell == "pwsh" else walk()
                self._pipe_start = outer
                return stdin or ""
            case tree.Group():
                return self._group(node, expander)
            case tree.Loop(name, values, body):
                outputs = []
                for scope.variables[name] in expander.fields(values) or [UNKNOWN]:
                    self.spend(16 * _STEP)
                    walk = partial(self.block, body, scope, stdin)
                    outputs.append(self.repeated(scope.variables[name], walk))
                return "".join(outputs)
            case tree.Case():
                return self._case(node, expander)
            case tree.Function(name, body):
                self.certain = False
                scope.functions[name] = body
                if _calls_in(body).count([[name]]) > 1:
                    self.effect(Call(name, [], scope, None), "@fork-bomb")
                return ""
            case tree.Link():
                return ""

    def _command(self, command: tree.Command, expander: Expander) -> str:
        scope = expander.scope
        if scope.shell == "pwsh" and expander.stdin is not None:
            scope.variables["_"] = scope.variables["PSITEM"] = expander.stdin.strip().replace("\n", ITEM)
        argv = expander.fields(command.words)
        if command.assignments:
            self.certain = False
            if argv and argv[0] not in DECLARING:
                scope = scope.child()
            else:
                self.workspace.changes.assignments += 1
            for assignment in command.assignments:
                scope.variables[assignment.name] = ITEM.join(map(expander.text, assignment.values))
        if not command.redirects:
            return self.run(argv, scope, expander.stdin)
        origin = Call(program_name(argv[0], scope.shell) if argv else ":", argv[1:], scope, None)
        output = self.run(argv, scope, self._input(command.redirects, origin, expander))
        return self._output(command.redirects, origin, expander, output)

    def _group(self, group: tree.Group, expander: Expander) -> str:
        scope = expander.scope.child() if group.kind == "subshell" else expander.scope
        origin = Call("{}", [], scope, None)
        stdin = self._input(group.redirects, origin, expander)
        for _ in range(_MAX_ROUNDS if group.kind == "while" else 1):
            before = scope.arguments
            items = stdin or "" if group.kind == "while" else ""
            output = self.repeated(items, partial(self.block, group.body, scope, stdin))
            # One round shows what a loop does, unless it is working through the script's arguments.
            if not scope.arguments or scope.arguments == before:
                break
        return self._output(group.redirects, origin, expander, output)

    def _case(self, case: tree.Case, expander: Expander) -> str:
        subject = expander.text(case.subject)
        outputs = []
        for patterns, body in case.arms:
            globs = [expander.text(pattern) for pattern in patterns]
            known = UNKNOWN not in subject and all(len(glob) < 100 and UNKNOWN not in glob for glob in globs)
            if not known or any(fnmatchcase(subject, glob) for glob in globs):
                outputs.append(self.block(body, expander.scope, expander.stdin))
                if known:
                    break
            self.spend(len(subject))
        return "".join(outputs)

    def _input(self, redirects: list[tree.Redirect], origin: Call, expander: Expander) -> str | None:
        stdin = expander.stdin
        for redirect in redirects:
            if redirect.operator == "<<":
                stdin = expander.text(redirect.target)
            elif redirect.operator == "<":
                stdin = self.read(origin, expander.text(redirect.target), opens=False)
        return stdin

    def _output(self, redirects: list[tree.Redirect], origin: Call, expander: Expander, output: str) -> str:
        for redirect in redirects:
            if redirect.operator in (">", ">>"):
                text, output = (output, "") if redirect.is_stdout else (UNKNOWN, output)
                if origin.program not in _PRINTERS:
                    # Any other program may print more than its handler predicts.
                    text += "\n" + UNKNOWN
                for name in expander.fields([redirect.target]):
                    if origin.program == "git" and redirect.operator == ">":
                        self._restore_if_shown(origin, name)
                    # The shell empties the file before the command gets to read it.
                    is_input = self._is_input(name, origin, redirects)
                    self.write(origin, name, "" if is_input else text, append=redirect.operator == ">>")
        return output

    def _restore_if_shown(self, origin: Call, name: str) -> None:
        """`git show HEAD:a > a` is `git restore a` by another name."""
        if any(operand.endswith(f":{name}") for operand in origin.operands):
            start = len(self.calls)
            self.run(["git", "restore", "--", name], origin.scope)
            self.calls[start].origin = origin

    def _is_input(self, name: str, origin: Call, redirects: list[tree.Redirect]) -> bool:
        """Whether a call, or the pipeline that feeds it, reads the file."""
        start = self._pipe_start if origin.scope.shell == "bash" else None
        readers = [origin] if start is None else [origin, *self.calls[start : start + 1]]
        return any(name in call.operands and call.program in _FILTERS for call in readers) or any(
            each.operator == "<" and each.target == [name] for each in redirects
        )


def _prints_own_setup(call: Call) -> bool:
    """Whether the call prints the completions or the prompt hook that its program ships with."""
    subcommands = call.operands[: 1 + sum(call.may_be_value[:1])]
    sets_up = call.scope.shell == "pwsh" and not _SETS_UP_SHELL.isdisjoint(subcommands)
    sets_up |= call.program == "register-python-argcomplete"
    if not (sets_up or any(map(_COMPLETION.fullmatch, call.args[:2]))):
        return False
    return not any(DOWNLOAD in text or "://" in text for text in (call.stdin or "", *call.args))


def _calls_in(body: tree.Block) -> list[list[tree.Word]]:
    stages = (
        stage for node in body for stage in (node.stages if isinstance(node, tree.Pipeline) else [node])
    )
    return [stage.words for stage in stages if isinstance(stage, tree.Command)]
