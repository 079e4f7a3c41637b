"""Describing changes for people: as a list of files with counts, and as a patch with its secrets masked."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from typing import Literal, cast

import msgspec

from commands.checkpoints.store.database import Place, Store, opened
from commands.checkpoints.store.entries import Change, Entry, folders_above, is_within, shown
from commands.checkpoints.store.lines import Edit, edits, is_text, line_counts
from eventstore.events.checkpoints import Counts
from eventstore.masking import MASK, mask
from projections.views.checkpoints.shapes import (
    Commit,
    Comparison,
    Details,
    FileChange,
    How,
    RefMove,
    Uncovered,
    UncoveredChange,
)

CONTEXT_LINES = 3

# In these files any value may be a secret, whatever it looks like.
_SECRET_FILES = (
    *(".env", ".env.*", "*.env", ".envrc", ".dev.vars", "*.tfvars", "*.pem", "*.key", "id_rsa", "id_ed25519"),
    *("id_ecdsa", ".netrc", ".npmrc", ".pypirc", ".pgpass", ".git-credentials", ".htpasswd", "credentials"),
    *(
        f"{stem}.{ending}"
        for stem in ("secrets", "credentials")
        for ending in ("json", "toml", "y*ml", "ini")
    ),
)
# The name in an assignment. It is short and something follows it, so it is not a line of base64.
_NAME = re.compile(r"""\s*(?:export )?["']?[A-Za-z_][\w.-]{0,39}["']?\s*(?:=(?![=\s]*$)|: )""")


def describe(
    store: Store, changes: Sequence[Change], commits: Sequence[Commit] = (), refs: Sequence[RefMove] = ()
) -> Comparison:
    parents = {folder for change in changes for folder in folders_above(change.path)}
    files, uncovered = [], []
    for change in changes:
        path, before, after = change
        kinds = [entry.kind for entry in (after, before) if entry]
        how: How = "changed" if before and after else "added" if after else "removed"
        if not change.covered:
            why = next(entry.kind for entry in (before, after) if entry and not entry.covered)
            uncovered.append(UncoveredChange(shown(path), how, cast(Uncovered, why)))
        elif kinds != ["folder"] or path not in parents:
            plus, minus = (
                line_counts(*map(store.content, (before, after))) if "file" in kinds else (None, None)
            )
            kind = cast(Literal["file", "link", "folder"], kinds[0])
            files.append(FileChange(shown(path), how, kind, plus, minus, _mode_change(before, after)))
    tally = Counter(file.how for file in files)
    counts = Counts(
        *(tally["added"], tally["changed"], tally["removed"]),
        lines_added=sum(file.lines_added or 0 for file in files),
        lines_removed=sum(file.lines_removed or 0 for file in files),
        uncovered=len(uncovered),
        commits=len(commits),
        refs=len(refs),
    )
    return Comparison(shown(store.project), counts, Details(files, uncovered, list(commits), list(refs)))


def saved_comparison(store: Store, checkpoint: str) -> Comparison | None:
    result = store.result(checkpoint)
    return None if result is None else msgspec.json.decode(result, type=Comparison)


def all_details(place: Place, checkpoint: str) -> Details:
    """Everything that changed after a checkpoint. The log holds only the first paths."""
    with opened(place) as store:
        saved = saved_comparison(store, checkpoint)
        return saved.details if saved else Details()


def patch(place: Place, checkpoint: str, path: str = "", most: int | None = None) -> tuple[str, bool]:
    """The unified diff of all paths or of one, cut at `most` characters, and whether that is all of it."""
    lines: list[str] = []
    size = 0
    with opened(place) as store:
        for change in store.changes(checkpoint):
            if change.covered and is_within(shown(change.path), path):
                for line in _file_patch(store, change):
                    size += len(line)
                    if most is not None and size > most:
                        return "".join(lines), False
                    lines.append(line)
    return "".join(lines), True


def _mode_change(before: Entry | None, after: Entry | None) -> str | None:
    if before and after and before.kind == after.kind and before.mode != after.mode:
        return f"{before.mode:o} → {after.mode:o}"
    return None


def _file_patch(store: Store, change: Change) -> Iterator[str]:
    old, new = store.content(change.before), store.content(change.after)
    if old == new:
        return
    name = shown(change.path).replace("\n", "\\n")
    old_name = f"a/{name}" if change.before else "/dev/null"
    new_name = f"b/{name}" if change.after else "/dev/null"
    if not is_text(old, new):
        yield f"Binary files {old_name} and {new_name} differ\n"
        return
    yield f"--- {old_name}\n+++ {new_name}\n"
    secret = any(fnmatchcase(name.rpartition("/")[2].lower(), glob) for glob in _SECRET_FILES)
    old_lines, new_lines = old.splitlines(keepends=True), new.splitlines(keepends=True)
    before, after = _Masked(old_lines, secret), _Masked(new_lines, secret)
    shift = 0  # How many lines further on the same line is in the new text.
    for hunk in _hunks(edits(old_lines, new_lines)):
        start, end = max(0, hunk[0].start - CONTEXT_LINES), min(len(old_lines), hunk[-1].end + CONTEXT_LINES)
        growth = sum(len(edit.lines) - (edit.end - edit.start) for edit in hunk)
        yield f"@@ -{_range(start, end - start)} +{_range(start + shift, end - start + growth)} @@\n"
        for edit in hunk:
            yield from before.lines(" ", start, edit.start)
            yield from before.lines("-", edit.start, edit.end)
            yield from after.lines("+", edit.start + shift, edit.start + shift + len(edit.lines))
            start, shift = edit.end, shift + len(edit.lines) - (edit.end - edit.start)
        yield from before.lines(" ", start, end)


def _hunks(found: list[Edit]) -> list[list[Edit]]:
    hunks: list[list[Edit]] = []
    for edit in found:
        if hunks and edit.start - hunks[-1][-1].end <= 2 * CONTEXT_LINES:
            hunks[-1].append(edit)
        else:
            hunks.append([edit])
    return hunks


def _range(start: int, length: int) -> str:
    return f"{start + 1 if length else start},{length}"


class _Masked:
    """A text's lines as a patch shows them. It takes the whole text, since a hunk may begin inside a key."""

    def __init__(self, lines: list[bytes], secret: bool) -> None:
        self._lines, self._secret = lines, secret
        self._in_key: set[int] = set()
        begun = None
        for number, line in enumerate(lines):
            if b"-----END" in line:
                begun = None
            elif b"-----BEGIN" in line and b"PRIVATE KEY" in line:
                begun = number
            elif begun is not None:
                self._in_key.add(number)

    def lines(self, sign: str, start: int, end: int) -> Iterator[str]:
        for number in range(start, end):
            line = self._lines[number]
            text = line.rstrip(b"\r\n").decode(errors="backslashreplace")
            if number in self._in_key:
                text = MASK
            elif self._secret and text.strip():
                named = _NAME.match(text.removeprefix("\ufeff"))
                text = f"{named[0] if named else ''}{MASK}"
            yield f"{sign}{mask(text)}\n"
            if not line.endswith((b"\n", b"\r")):
                yield "\\ No newline at end of file\n"
