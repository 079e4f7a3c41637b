"""What people call each kind of host."""

_NAMES = {"dsh": "DSH", "claude": "Claude Code", "codex": "Codex"}


def host_name(kind: str) -> str:
    return _NAMES.get(kind, kind)
