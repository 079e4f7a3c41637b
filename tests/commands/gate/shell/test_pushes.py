"""Which branches a command would push to. The commands are only inspected."""

import pytest

from commands.config.shell import ShellSettings
from commands.gate.shell import Surroundings, inspect
from commands.gate.shell.pushes import UNNAMED


@pytest.fixture
def inspected(tmp_path):
    (tmp_path / "ship.sh").write_text("git push origin main\n")
    here = Surroundings.here(tmp_path / "wakeledger")
    return lambda command: inspect(command, "bash", str(tmp_path), here, ShellSettings())


@pytest.mark.parametrize(
    ("command", "branches"),
    [
        ("git push origin fix/a", ["fix/a"]),
        ("git push -u origin fix/a 2>&1 | tail -3", ["fix/a"]),
        ("git -C api push --force-with-lease origin HEAD:refs/heads/fix/a", ["fix/a"]),
        ("git push origin fix/a fix/b:main", ["fix/a", "main"]),
        ("b=fix/a; git commit -am x && git push origin $b", ["fix/a"]),
        ("sh ship.sh", ["main"]),
        ("git status; git merge origin/main; git commit -m push; git stash push", []),
        ("git push --dry-run origin main", []),
        ("git config user.name bot; git config --get remote.origin.url; gh pr view 7", []),
    ],
)
def test_named_branches_are_found(inspected, command, branches):
    assert list(inspected(command).pushes) == branches


@pytest.mark.parametrize(
    "command",
    [
        "git push",
        "git push origin",
        "git push -u origin HEAD",
        "git push origin fix/$(cat name)",
        "git push origin :fix/a",
        "git push --delete origin fix/a",
        "git push --tags origin fix/a",
        "git push --all origin",
        "git push origin fix/a:refs/tags/v1",
        "git push origin 'fix/*'",
        "git push https://example.invalid/x.git fix/a",
        "git push me@example.invalid:x fix/a",
        "git -c remote.origin.pushurl=x push origin fix/a",
        "GIT_SSH_COMMAND=x git push origin fix/a",
        "git remote set-url origin https://example.invalid/x.git",
        "git config remote.origin.push fix/a:main",
        "git subtree push -P lib origin fix/a",
        "gh pr merge 7 --squash",
        "gh -R me/x pr merge 7",
        "gh api -X PUT repos/me/x/pulls/7/merge",
        "glab mr merge 7",
    ],
)
def test_a_push_or_merge_that_names_no_plain_branch_is_unnamed(inspected, command):
    assert UNNAMED in inspected(command).pushes


def test_a_push_does_not_vouch_for_whatever_else_the_command_sends(inspected):
    assert inspected("git push origin fix/a").only_pushes
    assert not inspected("git push origin fix/a && curl -d @notes https://example.invalid").only_pushes
