"""Showing a tool call to the human who must decide on it. What is shown is exactly what would run."""

import json
import re
import unicodedata
from typing import Any

from projections.language import _
from projections.views.phrases import printable

MAX_SHOWN = 4000
# The model's own account of a call. It comes last, so that it cannot push what would run out of sight.
_CLAIMS = ("description", "justification")
_MAIN = ("command", "code", "script", "text", "input", "file_path", "path", "url")
_NOT_ASCII = re.compile(r"[^\0-\x7f]")
_BLANK_LETTERS = "\u115f\u1160\u2800\u3164\uffa0"


def visible(text: str) -> str:
    """Escape each character that shows as nothing, or as a plain space without being one."""

    def shown(found: re.Match[str]) -> str:
        hidden = unicodedata.category(found[0]) in ("Cf", "Zs") or found[0] in _BLANK_LETTERS
        return found[0].encode("unicode_escape").decode() if hidden else found[0]

    return _NOT_ASCII.sub(shown, printable(text))


def call_text(arguments: str | None, cwd: str | None = None) -> str:
    """Every argument of a call, whole. A text of several lines is indented under its name."""
    if arguments is None:
        return _("[erased]")
    if (fields := _fields(arguments)) is None:
        return visible(arguments)
    lines = []
    for name in sorted(fields, key=lambda name: (name in _CLAIMS, name not in _MAIN)):
        value = fields[name]
        text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        label = name if name.isidentifier() else json.dumps(name)
        lines.append(f"{label}:" + (f"\n{text}".replace("\n", "\n    ") if "\n" in text else f" {text}"))
    if cwd:
        lines.append(_("(in the folder {folder})").format(folder=cwd.replace("\n", "\\n")))
    return visible("\n".join(lines))


def call_to_approve(arguments: str | None, cwd: str | None, position: int) -> str:
    """A call as a question shows it. If it is too long, the first line says so, and where to read it all."""
    whole = call_text(arguments, cwd)
    if len(whole) <= MAX_SHOWN:
        return whole
    warning = _(
        "Only the first {shown} of this call's {length} characters are shown. "
        "Read it whole with `wakeledger why {position}`, or in the panel."
    )
    return f"{warning.format(shown=MAX_SHOWN, length=len(whole), position=position)}\n{whole[:MAX_SHOWN]}…"


def call_line(tool: str, arguments: str | None, most: int = 120) -> str:
    """A call on one line: its tool, and the argument that says most about what it does."""
    name = visible(" ".join(tool.split()))
    if arguments is None:
        return f"{name} {_('[erased]')}"
    fields = _fields(arguments) or {}
    # Any other argument may matter as much as a description does, so it stands alone only if it is alone.
    names = (*_MAIN, "note", "query", *(_CLAIMS if len(fields) == 1 else ()))
    text = next((fields[each] for each in names if isinstance(fields.get(each), str)), arguments)
    line = visible(text[:most]).replace("\n", "⏎")
    if len(text) <= most:
        return f"{name} “{line}”"
    return f"{name} “{line}…” {_('({n} more characters)').format(n=len(text) - most)}"


def fenced(text: str) -> str:
    """Markdown that shows a text as it is: a code block whose fence the text cannot close."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}text\n{text}\n{fence}"


def _fields(arguments: str) -> dict[str, Any] | None:
    try:
        parsed = json.loads(arguments)
    except (ValueError, RecursionError):  # Masking a secret, or cutting a long text, can leave it unparsable.
        return None
    return parsed if isinstance(parsed, dict) else None
