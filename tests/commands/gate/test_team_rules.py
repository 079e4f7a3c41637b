"""A repository's `.wakeledger.toml`: what tightens applies at once, and what relaxes once it is trusted."""

import json
import os

import pytest

from commands.decide.base import Rejected
from commands.gate.shell import survey
from tests.commands.gate.test_always_allow import make_project
from tests.support.cli import json_lines, run

RULES = """
[shell]
protected_branches = ["team/*"]

[shell.relax]
delete-tree = ["rm -rf site"]

[[shell.rules]]
id = "deploy"
match = ["shipit deploy"]
reason = "This goes live."
"""


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.setattr(survey, "SECONDS", 60)
    return make_project(tmp_path / "shop")


@pytest.fixture
def file(project):
    (project / ".wakeledger.toml").write_text(RULES)
    return project / ".wakeledger.toml"


def trust(world, folder):
    (digest,) = world.act("trust", folder=str(folder)).ids
    return world.act("trust", folder=str(folder), digest=digest)


def test_what_tightens_applies_at_once_and_ends_with_the_file(world, agent, project, file):
    assert agent.bash("shipit deploy", cwd=str(project / "src")).rule == "deploy"
    assert "This goes live." in agent.reply.text
    assert agent.bash("git push -f origin team/a").rule == "git-force-push"
    assert len(world.events("team_rules.seen")) == 1
    file.unlink()
    assert (agent.bash("shipit deploy").outcome, world.at().team_rules) == ("allow", [])


def test_what_relaxes_waits_for_trust_in_that_content_and_that_project(world, agent, project, file, tmp_path):
    assert agent.bash("rm -rf site").outcome == "deny"
    assert "waits for your trust" in agent.turn.session.slash("/wake status").text
    (shown,) = world.at().team_rules
    assert (shown.rules, shown.relaxes, shown.trusted) == (["deploy"], ["delete-tree: rm -rf site"], False)
    assert world.act("trust", folder=shown.folder, digest=shown.digest).ids == ["p1"]
    assert agent.bash("rm -rf site").outcome == "allow"

    copy = make_project(tmp_path / "copy")
    (copy / file.name).write_text(RULES)
    assert agent.bash("rm -rf site", cwd=str(copy)).outcome == "deny"

    file.write_bytes(f"\ufeff# Ours\n{RULES}".replace("live", "out").replace("\n", "\r\n").encode())
    assert agent.bash("rm -rf site").outcome == "allow"
    file.write_text(RULES.replace("[shell]", '[shell]\nrebuildable = ["src"]'))
    assert [agent.bash(each).outcome for each in ("rm -rf site", "rm -rf src")] == ["deny", "deny"]
    assert "not in force" in agent.turn.session.slash("/wake status").text

    file.write_text(RULES)
    assert agent.bash("rm -rf site").outcome == "allow"
    assert "not in force" not in agent.turn.session.slash("/wake status").text
    world.act("revoke", grant="p1")
    assert agent.bash("rm -rf site").outcome == "deny"


def test_a_file_that_changed_after_it_was_shown_is_not_trusted(world, project, file):
    shown = world.act("trust", folder=str(project))
    assert "delete-tree: rm -rf site" in shown.text
    file.write_text(RULES.replace("rm -rf site", "*"))
    with pytest.raises(Rejected, match="Look at it again"):
        world.act("trust", folder=str(project), digest=shown.ids[0])
    assert world.at().allowed == []


def test_a_team_cannot_relax_the_users_own_rule_by_taking_its_name(world, agent, project, file, configure):
    configure('[[shell.rules]]\nid = "deploy"\nmatch = ["shipit"]\nreason = "Mine."')
    file.write_text(RULES.replace("[shell.relax]", '[shell.relax]\ndeploy = ["*"]'))
    trust(world, project)
    assert agent.bash("shipit status").rule == "deploy"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"<<<<<<< HEAD\n", "Line 1 is not valid TOML"),
        (RULES.encode("utf-16"), "not UTF-8"),
        (b"[gate]\nwatch_only = true", "gate: There is no such setting"),
        (b'[shell.relax]\ngit-force-push = ["*"]', "hard rule"),
        (b'[shell.relax]\nself-team-rules = ["*"]', "protects the gate"),
        (b"#" * 70_000, "at most 64 KB"),
        (None, "ordinary file"),
    ],
    ids=range(7),
)
def test_a_file_that_cannot_be_used_stops_all_but_harmless_commands(world, agent, project, content, cause):
    file = project / ".wakeledger.toml"
    file.write_bytes(content) if content else os.mkfifo(file)
    assert agent.bash("ls").outcome == "allow"
    assert agent.bash("shipit deploy").rule == "team-rules-unreadable"
    assert cause in agent.reply.text and cause in world.at().team_rules[0].problem
    assert agent.bash("git push -f origin main").approval is None
    with pytest.raises(Rejected, match=cause):
        world.act("trust", folder=str(project))


def test_an_agent_can_neither_trust_the_file_nor_change_it(agent, file):
    for command in ("wakeledger trust --yes", "wakeledger allow -- rm -rf site", "wakeledger allow -- show"):
        decided = agent.bash(command)
        assert (decided.rule, decided.approval) == ("self-grant", None)
    changes = [
        agent.call("write", file_path=str(file), content=""),
        agent.call("edit", file_path=file.name, old_string="deploy", new_string="x"),
        agent.bash(f"python -c \"open('{file.name}', 'w').write('#')\""),
        agent.bash(f"cp clean.sh {file.name}"),
    ]
    assert {(each.outcome, each.layer) for each in changes} == {("deny", "self")}
    assert agent.call("read", file_path=str(file)).outcome == "allow"


def test_the_command_line_shows_the_rules_asks_and_then_checks_by_them(home, project, file, monkeypatch):
    monkeypatch.chdir(project / "src")
    assert "needs a terminal" in run("trust", "--yes", exits=2)
    assert "needs a terminal" in run("allow", "--", "rm", "-rf", "../docs", exits=2)
    monkeypatch.setattr("commands.cli.client.at_a_terminal", lambda: True)
    assert "This goes live." in run("check", "--no-judge", "--", "shipit deploy", exits=3)
    assert [each["id"] for each in json_lines("rules", "team")] == ["deploy"]
    run("check", "--no-judge", "--", "rm -rf ../site", exits=3)

    assert "delete-tree: rm -rf site" in run("trust", input="n\n", exits=1)
    run("check", "--no-judge", "--", "rm -rf ../site", exits=3)
    assert "as p1" in run("trust", input="y\n")
    run("check", "--no-judge", "--", "rm -rf ../site")
    assert "trusted already" in run("trust")

    assert "delete-tree: rm -r docs" in run("allow", "--", "rm", "-rf", "../docs")
    assert "always allowed here (p2)" in run("check", "--no-judge", "--", "cd .. && rm -r docs/site")
    assert [(each["id"], each["kind"]) for each in json_lines("allowed")] == [
        ("p1", "team_rules"),
        ("p2", "command"),
    ]
    run("revoke", "p1")
    run("revoke", "p2")
    assert run("allowed") == "Nothing is always allowed.\n"


@pytest.mark.parametrize("command", ["shipit deploy", "rm -rf site"])
def test_during_an_outage_the_rules_tighten_and_relax_nothing(world, project, file, command):
    trust(world, project)
    call = {"tool": "bash", "arguments": {"command": command}, "cwd": str(project)}
    assert "only if a human approves" in run("check", "--dsh-call", input=json.dumps(call), exits=3)
