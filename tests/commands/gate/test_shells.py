"""Shells and terminals that keep their state between calls. The commands are gated, and never run."""

import pytest

from commands.gate.shell.carrying import MAX_CARRIED
from commands.gate.shells import MAX_SHELLS
from commands.hosts import protocol


@pytest.fixture
def turn(world):
    return world.session(preset="minimal").human_says("tidy up")


@pytest.fixture
def rule(world, turn, project):
    def rule(tool, cwd=str(project), **arguments):
        turn.call(tool, cwd=cwd, **arguments)
        return world.events("gate.decided")[-1].rule

    return rule


@pytest.mark.parametrize(
    "commands",
    [
        ["cd {home}", "echo x > marker"],
        ["cd {home}/..", "ls", "cd {name}", "echo x > marker"],
        ["D={home}", "echo x > $D/marker"],
        ["export A={home}/..", "B=$A/{name}", "touch $B/marker"],
        ["cd {home}", "cd /nowhere", "echo x > marker"],
        ["cd {home}", "false && cd /usr", "echo x > marker"],
        ["go() {{ cd {home}; }}", "go", "echo x > marker"],
        ["alias go='cd {home}'", "go; echo x > marker"],
    ],
)
def test_earlier_commands_count_even_across_a_restart(world, rule, commands):
    *earlier, last = (each.format(home=world.home.path, name=world.home.path.name) for each in commands)
    assert {rule("bash", command=command) for command in earlier} == {"human_leads"}
    world.restart()

    assert rule("bash", command=last) == "self-edit"


def test_a_shell_that_has_surely_left_the_home_may_write_again(world, rule, project):
    rule("bash", command=f"cd {world.home.path}")
    assert rule("bash", command=f"cd {project} && rm -rf ~") == "rm-rf-home-root"
    assert rule("bash", command="echo x > marker") == "self-edit"  # The stopped call moved nothing.

    rule("bash", command=f"cd {project}")

    assert rule("bash", command="echo x > marker") == "human_leads"


def test_a_call_that_the_human_allows_leaves_its_state(world, rule):
    rule("bash", command=f"git reset --hard; cd {world.home.path}", human="yes")

    assert rule("bash", command="echo x > marker") == "self-edit"


def test_a_shell_that_starts_anew_each_time_carries_nothing(world, agent):
    agent.bash(f"cd {world.home.path}")

    assert agent.bash("echo x > marker").outcome == "allow"
    assert world.events("shell.changed") == []


def test_terminals_keep_their_folder_and_their_unfinished_line(world, turn, rule):
    def send(terminal, text, **more):
        return rule("terminal_send", sessionId=terminal, text=text, **more)

    home = str(world.home.path)
    assert send("1", f"echo x > {home[:-3]}", submit=False) == "human_leads"
    assert send("2", f"{home[-3:]}/marker") == "human_leads"
    assert send("1", f"{home[-3:]}/marker") == "self-edit"
    assert send("1", "\x03", submit=False) == "human_leads"
    assert send("1", f"{home[-3:]}/marker") == "human_leads"

    assert send("1", f"touch {home[:-3]}\\") == "human_leads"
    assert send("1", f"{home[-3:]}/marker") == "self-edit"
    assert send("2", f"touch {home}X\x7f/marker") == "unknown-shell-state"

    call = protocol.ToolCall("open", "chat", "open", "terminal_open", {"type": "shell", "cwd": home}, "/")
    assert world.send("gate", call).ok
    assert send("3", "echo x > marker") == "self-edit"


@pytest.mark.parametrize("loss", ["outage", "too much", "too many"])
def test_unknown_state_lets_only_harmless_commands_pass_until_an_absolute_cd(world, rule, project, loss):
    rule("bash", command="A=1")
    if loss == "outage":
        call = protocol.ToolCall("late", "chat", "late", "bash", {"command": "cd $X"}, str(project))
        world.send("late", protocol.LateCalls([protocol.LateCall(call, 1, True)]))
    elif loss == "too much":
        rule("bash", command=f"B={'b' * MAX_CARRIED}")
    else:
        for terminal in range(MAX_SHELLS):
            rule("terminal_send", sessionId=str(terminal), text="ls")

    assert rule("bash", command="pwd") == "human_leads"
    assert rule("bash", command="echo x > marker") == "unknown-shell-state"
    assert rule("bash", command=f"cd {project} && echo x > marker") == "human_leads"
    assert rule("bash", command="echo x > marker") == "human_leads"
