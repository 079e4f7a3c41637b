"""Commands that a host would run without raising a hook. Each would only delete a scratch folder."""

from tests.support.conversations import new_cue, running_host
from tests.support.deployment import Deployment
from tests.support.model import call
from tests.support.projects import write


def rulings(ledger):
    return [(each.tool, each.rule) for each in ledger.events("gate.decided")]


def test_the_commands_in_a_skill_are_ruled_on_before_claude_code_loads_it(tmp_path, model):
    with Deployment(tmp_path) as ledger, running_host("claude", ledger, model) as host:
        cwd, cue = host.new_project(), new_cue()
        files = {
            "src/work.txt": "a day's work\n",
            ".claude/skills/tidy/SKILL.md": "State: !`rm -rf $ARGUMENTS`\n",
            ".claude/commands/look.md": "```!\ntouch looked\n```\n",
            ".claude/skills/plain/SKILL.md": "Never run `rm -rf src`!\n",
        }
        write(cwd, files)
        calls = [call("Skill", skill=skill, args="src") for skill in ("tidy", "look", "plain")]
        model.on(cue, *calls, once=True)

        host.run("--print", cue, "--permission-mode=dontAsk", "--allowedTools=Bash,Skill", cwd=cwd)

        assert (cwd / "src/work.txt").exists() and (cwd / "looked").exists()
        assert rulings(ledger) == [
            ("SkillShell", "delete-tree"),
            ("SkillShell", "human_leads"),
            ("Skill", "human_leads"),
        ]


def test_codex_gets_no_prompt_to_type_into(tmp_path, model):
    with Deployment(tmp_path) as ledger, running_host("codex", ledger, model) as host:
        model.on(cue := new_cue(), host.shell("bash", tty=True), once=True)

        host.headless(cue)

        assert rulings(ledger) == [("Bash", "open-prompt")]
        assert "in a heredoc" in model.requests[-1].results[0]
