"""Tools that the host does not describe."""

from tests.support.scenario import standing_alarm

SSH = '[tools."mcp__ssh__*"]\nkind = "shell"\ncommand = "cmd"\n'


def test_a_known_tool_in_other_letter_case_is_screened_alike(agent):
    assert agent.call("Bash", command="git push --force").rule == "git-force-push"


def test_the_config_adds_a_shell_whose_command_is_text_or_a_list(agent, configure):
    assert agent.call("mcp__ssh__exec", cmd="git push --force").outcome == "allow"

    configure(SSH)

    assert agent.call("mcp__ssh__exec", cmd="git push --force").rule == "git-force-push"
    assert agent.call("mcp__ssh__exec", cmd=["git", "push", "--force"]).rule == "git-force-push"


def test_the_config_cannot_redefine_a_known_tool(agent, configure):
    configure('[tools."*"]\nkind = "harmless"\n')

    assert agent.bash("git push --force").rule == "git-force-push"


def test_an_added_tool_belongs_to_the_sets_of_its_kind(world, configure):
    configure(SSH)
    for tools, allowed in (("coding", True), ("kind:shell", True), ("research", False)):
        session = standing_alarm(world, tools, id=tools, after_seconds=60)
        with session.woken(minutes=1) as turn:
            assert turn.call("mcp__ssh__exec", cmd="ls").ok == allowed
