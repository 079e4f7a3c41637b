"""Showing a tool call to the human who must decide on it. What is shown is exactly what would run."""

import json

from projections.language import _
from projections.views.phrases import CLAIMS, MAIN_ARGUMENTS, argument_fields, visible

MAX_SHOWN = 4000


def call_text(arguments: str | None, cwd: str | None = None) -> str:
    """Every argument of a call, whole. A text of several lines is indented under its name."""
    if arguments is None:
        return _("[erased]")
    if (fields := argument_fields(arguments)) is None:
        return f"{_('(This is the call as it was stored, which may be cut short.)')}\n{visible(arguments)}"
    lines = []
    # The model's account of the call comes last, and long values after short ones, so that neither can push
    # a path or a command out of sight.
    for name in sorted(
        fields, key=lambda n: (n in CLAIMS, len(str(fields[n])) > 200, n not in MAIN_ARGUMENTS)
    ):
        value = fields[name]
        text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        label = name if name.isidentifier() else json.dumps(name)
        lines.append(f"{label}:" + (f"\n{text}".replace("\n", "\n    ") if "\n" in text else f" {text}"))
    if cwd:
        lines.append(_("(in the folder {folder})").format(folder=cwd.replace("\n", "\\n")))
    return visible("\n".join(lines))


def call_to_approve(arguments: str | None, cwd: str | None, position: int, most: int = MAX_SHOWN) -> str:
    """A call as a question shows it. If it is too long, the first line says so, and where to read it all."""
    whole = call_text(arguments, cwd)
    if len(whole) <= most:
        return whole
    warning = _(
        "Only the first {shown} of this call's {length} characters are shown. "
        "Read it whole with `wakeledger why {position}`, or in the panel."
    )
    return f"{warning.format(shown=most, length=len(whole), position=position)}\n{whole[:most]}…"


def fits_its_summary(arguments: str | None) -> bool:
    """Whether `call_summary` shows all that a call would do."""
    values = [value for name, value in (argument_fields(arguments or "") or {}).items() if name not in CLAIMS]
    return arguments in (None, "{}") or (len(values) == 1 and len(str(values[0])) <= 120)
