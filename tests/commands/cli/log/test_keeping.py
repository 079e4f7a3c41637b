"""`verify`, `backup`, `export`, `import log` and `erase`."""

import json
import subprocess
import sys

import pytest

from eventstore.urls import file_url
from eventstore.writer import open_writer
from tests.support.cli import run
from tests.support.logs import fill, tamper


@pytest.fixture
def head(home):
    with open_writer(home.log_url) as writer:
        fill(writer, 5)
        return writer.head().link.hex()


@pytest.fixture
def elsewhere(tmp_path):
    return {"WAKELEDGER_DB": file_url(tmp_path / "elsewhere.db")}


def test_verify_prints_the_head_and_later_finds_it_cut_off(home, head):
    assert head in run("verify")
    assert json.loads(run("verify", "--json")) == {"ok": True, "position": 5, "head": head, "fault": None}
    assert "64 hex digits" in run("verify", "--head", head[:8], exits=2)
    tamper(home.log_url, "DELETE FROM events WHERE position = 5", "DELETE FROM texts WHERE position = 5")
    assert "cut before event 5" in run("verify", "--head", head.upper(), exits=1)
    assert json.loads(run("verify", "--json", "--head", head, exits=1))["fault"]["kind"] == "cut"


def test_without_a_log_nothing_is_made(home, tmp_path):
    for arguments in (["verify"], ["backup", tmp_path / "copy"], ["export", "-o", tmp_path / "copy"]):
        assert "There is no log" in run(*arguments, exits=1)
    assert list(tmp_path.iterdir()) == []


def test_a_backup_verifies_to_the_same_head(head, tmp_path):
    assert head in run("backup", tmp_path / "copy.db")
    assert head in run("verify", "--db", tmp_path / "copy.db")


def test_an_export_can_be_piped_into_an_import(head, elsewhere):
    command = [sys.executable, "-m", "commands.cli", "export"]
    exported = subprocess.run(command, capture_output=True, check=True).stdout
    assert head in run("import", "log", "-", input=exported, env=elsewhere)
    assert head in run("verify", env=elsewhere)


def test_an_export_file_is_private_and_survives_notepad_but_not_utf_16(head, elsewhere, tmp_path):
    file = tmp_path / "log.jsonl"
    run("export", "-o", file)
    assert file.stat().st_mode & 0o077 == 0
    assert "exists" in run("export", "-o", file, exits=1)
    text = file.read_text(encoding="utf-8")
    file.write_text(text, encoding="utf-16")
    assert "not UTF-8" in run("import", "log", file, env=elsewhere, exits=2)
    file.write_text(text + "\n", encoding="utf-8-sig", newline="\r\n")
    assert head in run("import", "log", file, env=elsewhere)


def test_erase_needs_no_service_and_leaves_nothing_in_the_home(home, head):
    assert "Texts erased: 2." in run("erase", 2, 4)
    stored = b"".join(file.read_bytes() for file in home.path.glob("log.db*"))
    assert [n for n in range(1, 6) if b"note %d" % n in stored] == [1, 3, 5]
    assert "intact" in run("verify", "--head", head)
