"""Codex raises no hook for what its model types into a running command. These commands are never run."""

import pytest

from commands.config.settings import Settings
from commands.gate.examination import examine, subject_of
from commands.gate.shell import Protected, Surroundings
from commands.service.hosts import TOOLS_BY_HOST


def rules_broken(host, command, folder):
    subject = subject_of(TOOLS_BY_HOST[host]["Bash"], {"command": command}, str(folder))
    examined = examine(subject, Surroundings.here(folder / "home", Protected()), Settings())
    return [each.rule for each in examined.inspection.findings]


@pytest.mark.parametrize(
    "command",
    [
        *("bash", "cd src && exec zsh -l", "sudo -i", "python3 -q", "uv run python", "node"),
        *("docker exec -it db sh", "ssh -p 2222 prod", "psql -h db shop", "sqlite3 app.db", "redis-cli"),
    ],
)
def test_codex_may_not_open_a_prompt(command, tmp_path):
    assert rules_broken("codex", command, tmp_path) == ["open-prompt"]
    assert rules_broken("claude", command, tmp_path) == []


@pytest.mark.parametrize(
    "command",
    [
        *("bash -c ls", "python -m pytest", "python --version", "python - <<E\nprint(1)\nE", "node app.js"),
        *("echo 1 | python", "which bash", "ssh prod uptime", "psql -c 'select 1'", "psql --version"),
        *("sqlite3 app.db .tables", "redis-cli ping", "npm run dev", "git ls-files | xargs python"),
    ],
)
def test_a_program_that_is_given_its_commands_runs(command, tmp_path):
    assert rules_broken("codex", command, tmp_path) == []
