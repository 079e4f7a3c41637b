"""Completion in a shell, set up as docs/cli.md says."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from commands.cli import VERBS

PRESS_TAB = """
eval "$(_WAKELEDGER_COMPLETE=bash_source wakeledger)"
COMP_WORDS=(wakeledger "$@") COMP_CWORD=$#
_wakeledger_completion wakeledger
echo "${COMPREPLY[@]}"
"""


def press_tab(*words, **variables):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.defpath}"
    command = ["bash", "--norc", "-c", PRESS_TAB, "bash", *words]
    return subprocess.run(
        command, env={"PATH": path, **variables}, capture_output=True, text=True, check=True
    )


@pytest.mark.parametrize(
    ("words", "offered"),
    [
        (["--v"], ["--version"]),
        (["import", "c"], ["claude", "codex"]),
        (["undo", "--o"], ["--overwrite"]),
        (["approve", "a1", "--always", ""], ["session", "project"]),
    ],
)
def test_bash_completes_verbs_options_and_choices(words, offered):
    assert press_tab(*words).stdout.split() == offered


def test_listing_the_verbs_imports_none_of_them():
    pressed = press_tab("", PYTHONPROFILEIMPORTTIME="1")

    assert pressed.stdout.split() == list(VERBS)
    assert "click" in pressed.stderr and "sqlalchemy" not in pressed.stderr
