"""What people call each kind of host, and which commands its users can be offered."""

import re

_NAMES = {"dsh": "DSH", "claude": "Claude Code", "codex": "Codex"}
HOOK_HOSTS = ("claude", "codex")
_SLASH_THEN_CLI = re.compile(r"`/wake [a-z]+[ \w]*` ?\w{1,2} ?(?=`wakeledger )")
_SLASH = re.compile(r"`/wake (confirm|renew|move)?(?=[a-z ]+\d*`)")


def host_name(kind: str) -> str:
    return _NAMES.get(kind, kind)


def for_host(kind: str, advice: str) -> str:
    return for_terminal(advice) if kind in HOOK_HOSTS else advice


def for_terminal(text: str) -> str:
    """Our texts offer `/wake`, which some hosts lack. Offer the same verb of the command line instead."""
    text = _SLASH_THEN_CLI.sub("", text)
    return _SLASH.sub(lambda found: f"`wakeledger grant --{found[1]}" if found[1] else "`wakeledger ", text)
