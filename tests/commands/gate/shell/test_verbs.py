import json
import subprocess
import sys

import pytest
from click.testing import CliRunner

from commands.cli import main
from tests.support.judge import KEY, FakeJudge

pytestmark = pytest.mark.usefixtures("home")

CONFIG = """
[[shell.rules]]
id = "deploy"
match = ["shipit deploy"]
reason = "This goes live."

[shell.relax]
git-reset-hard = ["*"]
"""


def run(*args, stdin=None):
    return CliRunner().invoke(main, args, input=stdin, catch_exceptions=False)


def test_check_explains_a_verdict_and_leaves_nothing_behind(home, tmp_path):
    (tmp_path / "ship.sh").write_text("git push -f '\x1b[2J'")
    result = run("check", "--no-judge", "--cwd", str(tmp_path), "--", "sh ship.sh")
    assert result.exit_code == 3
    for part in ("hard rule", "git-force-push: git push -f \\x1b[2J", "ship.sh", "--force-with-lease"):
        assert part in result.output
    assert not home.path.exists()


def test_check_takes_a_command_as_separate_words():
    assert run("check", "--no-judge", "--", "echo", "a; git push -f").exit_code == 0
    result = run("check", "--json", "--no-judge", "--", "psql", "-c", "drop table a")
    assert (result.exit_code, json.loads(result.output)["rules"]) == (3, ["drop-database"])


def test_check_answers_every_line_and_names_a_bad_one():
    lines = (
        '\ufeff{"command": "ls"}\r\n\n{"cmd": "ls"}\n{"command": "ri -r C:/", "shell": "pwsh", "cwd": "/a"}\n'
    )
    result = run("check", "--jsonl", "--no-judge", stdin=lines.encode())
    first, bad, last = map(json.loads, result.stdout.splitlines())
    assert first == {"verdict": "allow", "hard": False, "rules": []}
    assert last == {"verdict": "block", "hard": True, "rules": ["ps-remove-item-drive-root"]}
    assert (bad["verdict"], result.exit_code) == ("escalate", 2)
    assert "Line 3: Object missing required field `command`" in result.stderr


def test_check_asks_the_judge_about_what_no_rule_settles(home, monkeypatch):
    monkeypatch.setenv("TYPESAFE_API_KEY", KEY)
    with FakeJudge() as judge:
        judge.scores["tidy"] = 0.9
        home.write(home.config, f'[judge]\nbase_url = "{judge.url}"')
        assert run("check", "--no-judge", "--", "tidy --all").exit_code == 0
        assert run("check", "--", "ls tidy").exit_code == 0
        assert judge.requests == []
        result = run("check", "--json", "--", "tidy --all")
    assert (result.exit_code, json.loads(result.output)["rules"]) == (3, ["destroys-data"])


def test_an_offline_check_starts_without_the_database_layer_or_the_judge():
    program = (
        "import sys; from commands.cli import main;"
        "main(['check', '--no-judge', '--', 'ls'], standalone_mode=False);"
        "print({'sqlalchemy', 'asyncio', 'httpx'} & set(sys.modules))"
    )
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    assert result.stdout.splitlines() == ["allow: the command is harmless.", "set()"]


def test_check_needs_a_command():
    result = run("check")
    assert result.exit_code == 2
    assert "Give either a command" in result.stderr


def test_both_verbs_follow_the_config(home):
    home.write(home.config, CONFIG)
    result = run("check", "--json", "--no-judge", "--", "git reset --hard && shipit deploy")
    assert json.loads(result.output)["rules"] == ["deploy"]
    listed = {line.split()[1]: line.split()[2] for line in run("rules").output.splitlines()}
    assert (listed["deploy"], listed["git-reset-hard"], listed["mkfs"]) == ("escalate", "off", "hard")
    assert json.loads(run("rules", "--json", "config").output)["match"] == ["shipit deploy"]
