"""Brings the Chinese catalogue up to date with the source: `python -m tests.support.catalogue`."""

import ast
from pathlib import Path

import polib

from commands.gate.shell.rulebook import built_in
from projections.panel import page_messages

ROOT = Path(__file__).parents[2]
CATALOGUE = ROOT / "projections" / "locales" / "zh-CN.po"


def _literals(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        match node:
            case ast.Call(ast.Name("_"), [ast.Constant(message)]):
                yield node.lineno, message, ""
            case ast.Call(ast.Name("ngettext"), [ast.Constant(one), ast.Constant(many), _]):
                yield node.lineno, one, many


def source_messages():
    """Each message with its plural, or with "" if it has none, in the order of the source."""
    found = [
        (message, plural)
        for package in ("commands", "eventstore", "projections")
        for path in sorted((ROOT / package).rglob("*.py"))
        for _line, message, plural in sorted(_literals(path))
    ]
    found += [
        (text, "")
        for rule in built_in().values()
        for text in (rule.reason, rule.safer, *rule.advice.values())
        if text
    ]
    found += [(message, "") for message in page_messages()]
    return list(dict.fromkeys(found))


def load():
    return polib.pofile(str(CATALOGUE), encoding="utf-8", wrapwidth=0)


def update():
    """Adds new messages untranslated, and drops those that the source no longer has."""
    catalogue = load()
    known = {(entry.msgid, entry.msgid_plural): entry for entry in catalogue}
    catalogue[:] = [
        known.get((message, plural))
        or polib.POEntry(msgid=message, msgid_plural=plural, msgstr_plural={0: ""} if plural else {})
        for message, plural in source_messages()
    ]
    catalogue.save(newline="\n")
    return catalogue.untranslated_entries()


if __name__ == "__main__":
    for entry in update():
        print(f"To translate: {entry.msgid}")
