"""Finding the command inside wrappers such as `sudo` and `timeout`, which run their other arguments."""

import re
from collections import deque
from collections.abc import Sequence

from commands.gate.shell.calls import VALUES, WRAPPERS, Scope, program_name
from commands.gate.shell.places import UNKNOWN, resolve

_SOURCE_OPTION = re.compile(r"index|registry|channel|mirror|proxy|find-links|^-[icf]$")
_ENVIRONMENT = re.compile(r"\w+=")
# Wrappers with no effect of their own, so that a harmless command inside them stays harmless.
_PLAIN = {"command", "builtin", "env", "nice", "timeout", "stdbuf"}
# Options whose value is the directory that the command runs in.
_DIRECTORY = {
    ("env", "-C"),
    ("env", "--chdir"),
    ("sudo", "-D"),
    ("sudo", "--chdir"),
    ("uv run", "--directory"),
}
# With these options a wrapper runs no command, so the rules check the wrapper itself.
_NOT_WRAPPING = {("command", "-v"), ("command", "-V"), ("sudo", "-l"), ("sudo", "-e")}
# After these options, the remaining arguments are a shell command line.
_AS_SHELL = {("env", "-S"), ("env", "--split-string"), ("npx", "-c"), ("npm exec", "-c")}
# Given no command, these wrappers start a shell, which runs its standard input.
_OPEN_SHELL = {"sudo", "doas", "chroot", "nsenter", "unshare"}


def unwrap(argv: Sequence[str], outer: Scope) -> tuple[Sequence[str], Scope, bool]:
    """The command inside any wrappers, its scope, and whether the wrappers have no effect of their own."""
    words, scope, plain = deque(argv), outer, True
    while len(words) > 1:
        if words[0] == UNKNOWN:
            # An unknown first word is most likely a variable such as `$SUDO`, which may also be empty.
            words.popleft()
            plain = False
            continue
        name = program_name(words[0])
        wrapper = f"{name} {words[1]}" if f"{name} {words[1]}" in WRAPPERS else name
        if wrapper not in WRAPPERS or (wrapper, words[1]) in _NOT_WRAPPING:
            break
        plain &= words[0] in _PLAIN
        for _ in wrapper.split():
            words.popleft()
        scope = outer.child() if scope is outer and name not in ("builtin", "command") else scope
        operands, options = WRAPPERS[wrapper], []
        while words:
            option, joined, value = words[0].partition("=")
            if (wrapper, option) in _AS_SHELL:
                words.popleft()
                return ["sh", "-c", " ".join([value, *words])], scope, False
            if option.startswith("-"):
                options.append(words.popleft())
                last = option if option.startswith("--") or not option[1:].isalpha() else "-" + option[-1]
                valued = VALUES.get(wrapper, ())
                takes_value = last in valued and (option == last or option[:2] not in valued)
                if not joined and words and (takes_value or _is_index(option, words)):
                    value = words.popleft()
                if (wrapper, option) in _DIRECTORY:
                    scope.cwd = resolve(value, scope.cwd)
            elif _ENVIRONMENT.match(words[0]):
                words.popleft()
                plain, scope.variables[option] = False, value
            elif operands:
                words.popleft()
                operands -= 1
            else:
                break
        if words and words[0].endswith(".py") and wrapper.endswith(" run"):
            words.appendleft("python")
        elif not words:
            return ["sh"] if name in _OPEN_SHELL else [name, *options], scope, plain
    return list(words), scope, plain


def _is_index(option: str, words: deque[str]) -> bool:
    """Whether a URL follows the option to say where packages come from, and is not a script to run."""
    return len(words) > 1 and "://" in words[0] and bool(_SOURCE_OPTION.search(option))
