"""The words for counts of changes, and for the reasons why something has no copy or is left alone."""

from eventstore.events.checkpoints import Counts, Unprotected
from projections.language import _, ngettext
from projections.views.checkpoints.shapes import How, Kept, Uncovered
from projections.views.phrases import excerpt, printable


def path_phrase(path: str, kind: str = "file") -> str:
    """A path on one line. An agent chooses file names, so a name must not pass for a line of ours."""
    return printable(path).replace("\n", "\\n").replace("\t", "\\t") + ("/" if kind == "folder" else "")


def how_phrase(how: How) -> str:
    return {"added": _("added"), "changed": _("changed"), "removed": _("removed")}[how]


def counts_phrase(counts: Counts) -> str:
    parts = []
    if counts.files:
        kinds = {
            _("{n} added"): counts.added,
            _("{n} changed"): counts.changed,
            _("{n} removed"): counts.removed,
        }
        files = ", ".join(wording.format(n=n) for wording, n in kinds.items() if n)
        parts.append(_("Files: {counts}").format(counts=files))
    if counts.lines_added or counts.lines_removed:
        parts.append(_("+{plus} -{minus} lines").format(plus=counts.lines_added, minus=counts.lines_removed))
    if n := counts.uncovered:
        parts.append(ngettext("{n} unprotected path", "{n} unprotected paths", n).format(n=n))
    if n := counts.commits:
        parts.append(ngettext("{n} new commit", "{n} new commits", n).format(n=n))
    if n := counts.refs:
        parts.append(ngettext("{n} git ref moved", "{n} git refs moved", n).format(n=n))
    return " · ".join(parts) or _("No file changed")


def failure_phrase(reason: Unprotected, error: str | None = None) -> str:
    wording = {
        "late": _("the checkpoint was not ready in time for the first write"),
        "broad": _("the project is a home folder, the temporary folder or the root of a drive"),
        "too_many": _("the project has more than 100,000 files"),
        "too_large": _("the project is larger than checkpoints.max_megabytes"),
        "low_disk": _("the disk is full, or nearly"),
        "outage": _("the turn wrote while the service was away"),
        "gone": _("the copies were erased, have expired, or are on another machine"),
        "failed": _("the copies could not be made or read"),
    }[reason]
    return f"{wording} ({excerpt(error, 300)})" if error else wording


def unprotected_phrase(reason: Unprotected, error: str | None = None) -> str:
    return _("Unprotected: {reason}").format(reason=failure_phrase(reason, error))


def uncovered_phrase(why: Uncovered) -> str:
    return {
        "large": _("over 10 MB"),
        "unreadable": _("could not be read"),
        "busy": _("a database that was being written to"),
        "ignored": _("a large folder that is ignored or new"),
        "dependencies": _("installed dependencies"),
        "repository": _("a git repository's own data"),
        "cache": _("a cache"),
        "special": _("not an ordinary file"),
        "own": _("wakeledger's home"),
        "erased": _("erased from the store"),
    }[why]


def kept_phrase(kept: Kept) -> str:
    return {
        "no_copy": _("there is no copy of it"),
        "changed_since": _("it has changed since, and the changes cannot be merged"),
        "no_folder": _("its folder is gone"),
        "not_empty": _("it holds files that are not this undo's to remove"),
        "database": _("part of a database that is open, or has changed since"),
        "failed": excerpt(kept.error),
    }[kept.why]
