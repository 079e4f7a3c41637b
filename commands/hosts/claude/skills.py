"""The shell commands in a skill. Claude Code runs them as it loads the skill, and raises no hook."""

import re
from collections.abc import Iterator
from glob import escape
from pathlib import Path

MAX_BYTES = 1 << 20
_COMMAND = re.compile(r"```!\s(.*?)```|(?<!\S)!`([^`]+)`", re.DOTALL)


def commands_in(skill: str, arguments: str, home: Path, cwd: Path) -> str:
    """The commands of every skill that could be meant, as one script."""
    commands = []
    for file in dict.fromkeys(_files(skill.strip().removeprefix("/"), home, cwd)):
        with file.open(encoding="utf-8-sig", errors="replace") as opened:
            text = opened.read(MAX_BYTES).replace("$ARGUMENTS", arguments)
        text = text.replace("${CLAUDE_SKILL_DIR}", str(file.parent))
        commands += [(block or inline).strip() for block, inline in _COMMAND.findall(text)]
    return "\n".join(commands)


def _files(skill: str, home: Path, cwd: Path) -> Iterator[Path]:
    """A name such as `a:b` is a plugin's skill, or a command in a subfolder."""
    plugin, _, name = escape(skill).rpartition(":")
    folders = [home, *(folder / ".claude" for folder in (cwd, *cwd.parents))]
    folders += home.glob(f"plugins/cache/*/{plugin or '*'}/*/")
    for folder in folders:
        for found in (f"skills/{name}/SKILL.md", f"commands/**/{name}.md"):
            yield from filter(Path.is_file, sorted(folder.glob(found)))
