"""Screening a recorded call again, with neither its workspace nor the judge."""

import shutil

import msgspec
import pytest

from commands.config.settings import Settings
from commands.gate.evidence import screen_again
from commands.hosts.dsh.tools import TOOLS


@pytest.fixture
def again(agent):
    def again(decided, **settings):
        return screen_again(decided, agent.text, msgspec.convert(settings, Settings), TOOLS.get(decided.tool))

    return again


def rules(rescreened):
    return [(each.rule, each.verdict) for each in rescreened.screening.findings], rescreened.missing


def test_every_kind_of_call_comes_back_the_same(world, agent, judged, project):
    judged.scores["purge"] = 0.6
    (project / "package.json").write_text('{"scripts": {"pretest": "sh \\"清理.sh\\"", "test": "ls"}}')
    (project / "清理.sh").write_text("git reset --hard\r\n", encoding="utf-8")
    (project / "notes.md").write_text("Keep this.")
    for command in ("ls", "npm test", "echo > notes.md", "purge", "purge", "git push", "sh absent.sh"):
        agent.bash(command)
    agent.call("read", file_path=str(world.home.path / "tokens/host"))
    agent.call("mcp__technocore__say", room="lobby", text="hello")
    agent.call("bash", command=None)
    judged.fault = "402"
    agent.bash("tidy")
    shutil.rmtree(project)

    records = world.records("gate.decided")
    assert sum(bool(record.event.screening.findings) for record in records) == 6
    for record in records:
        text = world.runtime.log.text(record.position)
        assert screen_again(record.event, text, world.runtime.settings, TOOLS.get(record.event.tool)) == (
            record.event.screening,
            None,
        )


def test_other_thresholds_apply_to_the_recorded_score_but_another_question_has_no_answer(
    agent, judged, again
):
    judged.scores["purge"] = 0.6
    decided = agent.bash("purge")
    assert rules(again(decided, judge={"block_at": 0.6})) == ([("destroys-data", "block")], None)
    assert rules(again(decided, judge={"enabled": False})) == ([], None)
    assert rules(again(decided, judge={"question": {"instructions": "Is it rude?"}})) == ([], "unjudged")


def test_other_rules_apply_to_the_recorded_script(agent, judged, again, project):
    (project / "job.sh").write_text("git reset --hard; tidy")
    decided = agent.bash("sh job.sh")
    relax, rule = {"git-reset-hard": ["*"]}, {"id": "no-tidy", "match": ["tidy"], "reason": "No."}
    assert rules(again(decided, shell={"relax": relax, "rules": [rule]})) == ([("no-tidy", "escalate")], None)
    assert rules(again(decided, shell={"relax": relax})) == ([], "unjudged")


def test_it_says_when_words_were_masked_or_erased(agent, again):
    decided = agent.bash("API_TOKEN=abc123def456 git reset --hard")
    assert rules(again(decided)) == ([("git-reset-hard", "escalate")], "masked")
    agent.text["arguments"] = None
    assert again(decided) == (decided.screening, "erased")


def test_it_says_when_a_script_or_a_command_was_too_long_to_keep(agent, again, project):
    for name in "ab":
        (project / name).write_text("# " + "x" * 200_000)
    assert again(agent.bash("sh a; sh b")).missing == "unread"
    decided = agent.bash("x" * 400_000)
    assert (decided.rule, again(decided).missing) == ("too-large", "unread")
