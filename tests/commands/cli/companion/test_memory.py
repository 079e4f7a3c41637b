"""Tests of `wakeledger memory` and `wakeledger import aiyayi`, with no service running."""

import json
import sys

import pytest

from commands.cli.companion import import_aiyayi
from eventstore.log import open_log
from projections.folding import fold
from tests.support.aiyayi import EVENING, FILES, write_files
from tests.support.cli import run
from tests.support.postgres import postgres, postgres_url  # noqa: F401


def entries(*options):
    return [json.loads(line) for line in run("memory", "list", "--json", *options).splitlines()]


def texts(*options):
    return {entry["text"]: entry for entry in entries(*options)}


def state(home):
    with open_log(home.log_url) as log:
        return fold(log, log.head().position)


@pytest.fixture
def bring_in(home, tmp_path):
    folder = write_files(tmp_path / "aiyayi", FILES, "utf-8-sig", "\r\n")
    return lambda **options: run("import", "aiyayi", folder, "--tz", "Asia/Shanghai", **options)


@pytest.fixture
def edit(bring_in, tmp_path, monkeypatch):
    """Import, then edit in an editor that makes these replacements and saves as Notepad does."""
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    bring_in()

    def edit(replacements, **options):
        editor = tmp_path / "editor.py"
        editor.write_text(
            f"""import pathlib, re, sys
file = pathlib.Path(sys.argv[1])
text = file.read_text(encoding="utf-8")
for old, new in {replacements!a}.items():
    text = re.sub(old, new, text)
file.write_text(text, encoding="utf-8-sig", newline="\\r\\n")"""
        )
        return run(
            "memory", "edit", env={"VISUAL": f'"{sys.executable}" "{editor}"'}, **{"input": "y", **options}
        )

    return edit


def test_an_import_brings_everything_but_a_grant_and_a_second_run_adds_nothing(home, bring_in, monkeypatch):
    monkeypatch.setattr(import_aiyayi, "BATCH_BYTES", 600)
    bring_in()

    soy, first = texts()["早上只喝豆浆"], state(home)
    assert (soy["path"], soy["kind"], soy["author"]) == ("core", "user", "import")
    assert (soy["time"], soy["source"]) == ("2026-11-08T13:05:00Z", "memory.md:5 [2026-11-08 21:05]")
    assert [entry["kind"] for entry in entries("core")] == ["user", "self", "rule", "rule", "index"]
    assert (first.companion.note.time, list(first.companion.wishes)) == (EVENING, ["w1"])
    assert not (first.grants or first.proposals or first.triggers)

    bring_in()
    assert state(home) == first


def test_a_place_may_be_named_as_it_was_in_the_folder(bring_in):
    bring_in()
    assert list(texts("用户\\口味.md")) == ["一起吃过火锅"]
    assert "早上只喝豆浆" in texts("核心")


def test_an_unreadable_file_stops_the_whole_import(home, tmp_path):
    folder = write_files(tmp_path, FILES | {"wishes.json": "[{"})
    assert "wishes.json" in run("import", "aiyayi", folder, exits=2)
    assert "Shangai" in run("import", "aiyayi", folder, "--tz", "Shangai", exits=2)
    assert not (home.path / "log.db").exists()


def test_an_edit_appends_only_the_difference_and_history_keeps_the_old_wording(home, edit, tmp_path):
    before, position = texts(), state(home).position
    edit({})
    assert state(home).position == position

    edit({"豆浆": "咖啡", "## 用户/口味": "## food\n- [rule] no chilli", r".*说话简短\n": ""})

    after = texts()
    assert after["早上只喝咖啡"]["id"] == before["早上只喝豆浆"]["id"]
    assert (after["一起吃过火锅"]["path"], after["no chilli"]["author"]) == ("food", "human")
    assert "说话简短" not in after
    assert state(home).position == position + 6
    assert before.keys() - texts("--at", position).keys() == {"说话简短"}
    assert not list(tmp_path.glob("memory-*"))


def test_what_was_forgotten_is_off_the_disk_and_stays_out_of_a_later_import(home, edit, bring_in):
    edit({r".*豆浆\n": ""})
    bring_in()
    assert not any("豆浆".encode() in file.read_bytes() for file in home.path.glob("log.db*"))


def test_a_draft_with_a_mistake_changes_nothing_and_can_be_corrected(home, edit, tmp_path):
    position = state(home).position
    assert "is not a heading" in edit({"## core": "## core\nlikes tea"}, exits=2)
    assert state(home).position == position

    (draft,) = tmp_path.glob("memory-*.md")
    draft.write_bytes(draft.read_bytes().replace(b"likes tea", b"- likes tea"))
    run("memory", "edit", draft)
    assert "likes tea" in texts("core")


def test_an_old_export_does_not_undo_what_was_written_since(edit, tmp_path):
    export = tmp_path / "export.md"
    export.write_text(run("memory", "export").replace("豆浆", "咖啡"), encoding="utf-8")
    edit({"## core": "## core\n- likes tea"})
    run("memory", "edit", export)
    assert {"likes tea", "早上只喝咖啡"} <= texts().keys()


def test_a_deletion_is_shown_and_waits_for_a_yes(home, edit, tmp_path):
    shown = edit({r".*豆浆\n": ""}, input="", exits=1)
    assert "user) 早上只喝豆浆" in shown and "Erase 1 entry for good?" in shown
    assert "早上只喝豆浆" in texts()

    run("memory", "edit", "--yes", *tmp_path.glob("memory-*.md"))
    assert "早上只喝豆浆" not in texts()


def test_search_ranks_and_shows_control_codes_as_text(edit):
    edit({"豆浆": "豆浆\x1b[2J"})
    assert run("memory", "search", "早上喝什么").endswith(", user) 早上只喝豆浆\\x1b[2J\n")


def test_accepting_needs_a_terminal(home):
    assert "needs a terminal" in run("memory", "accept", 3, exits=2)


def test_memory_is_found_and_forgotten_on_postgresql_too(home, request, monkeypatch):
    monkeypatch.setenv("WAKELEDGER_DB", request.getfixturevalue("postgres_url"))
    edit = request.getfixturevalue("edit")
    assert "豆浆" in run("memory", "search", "早上喝什么")
    edit({r".*豆浆\n": ""})
    assert "豆浆" not in run("memory", "search", "早上喝什么") + run("log", "--json")
    assert not (home.path / "log.db").exists()
