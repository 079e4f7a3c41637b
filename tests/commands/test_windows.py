"""What can be shown about Windows on any system."""

import os
import subprocess
from pathlib import PureWindowsPath
from types import SimpleNamespace

import pytest
from sqlalchemy import make_url

from commands.cli import main
from commands.cli.pasting import pasteable
from eventstore.urls import file_url
from tests.support.programs import require

QUOTED = {
    r"C:\Users\李雷\night.db": r"C:\Users\李雷\night.db",
    r"C:\Users\Li Lei\night.db": r"'C:\Users\Li Lei\night.db'",
    r"C:\Users\O'Neil\it’s.db": r"'C:\Users\O''Neil\it’’s.db'",
    r"D:\$work (old)\a;b&c`#50%.db": r"'D:\$work (old)\a;b&c`#50%.db'",
    r"\\nas\logs\night.db": r"'\\nas\logs\night.db'",
    "-night.db": "'-night.db'",
}


@pytest.mark.parametrize(("path", "quoted"), QUOTED.items())
def test_a_path_is_quoted_for_powershell(path, quoted):
    assert pasteable(PureWindowsPath(path), "win32") == quoted


def test_a_posix_shell_reads_a_quoted_path_back():
    line = " ".join(["printf '%s\\n'", *(pasteable(path, "linux") for path in QUOTED)])
    printed = subprocess.run([require("sh"), "-c", line], capture_output=True, encoding="utf-8", check=True)
    assert printed.stdout.splitlines() == list(QUOTED)


@pytest.mark.parametrize("path", QUOTED)
def test_a_windows_path_survives_as_the_address_of_a_log(path):
    assert make_url(file_url(PureWindowsPath(path))).database == path


def test_an_argument_is_not_expanded_as_a_wildcard(home, monkeypatch, capsys):
    monkeypatch.setattr("click.core.os", SimpleNamespace(**vars(os) | {"name": "nt"}))
    monkeypatch.setattr("sys.argv", ["wakeledger", "rules", "*.toml"])
    with pytest.raises(SystemExit):
        main()
    assert "No rule or family is called '*.toml'." in capsys.readouterr().err
