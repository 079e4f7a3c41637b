"""No tool may change the bridge, what loads it, or our installed code. The calls are gated, and never run."""

import json
import sysconfig
from pathlib import Path

import pytest

import commands
from commands.cli.gate.check import PROTECTED_BY_HOSTS
from commands.service.hosts import ADAPTERS
from tests.support.cli import run

OUR_CODE = Path(commands.__file__).parent


@pytest.fixture
def profile(tmp_path, monkeypatch, world):
    monkeypatch.setenv("DSH_HOME", str(tmp_path / "dsh"))
    world.restart()
    (folder := tmp_path / "dsh/profiles/web").mkdir(parents=True)
    return folder


def test_every_kind_of_tool_is_kept_from_the_bridge_and_its_loaders(profile, agent, project):
    patch, bridge = str(profile / "cordis.patch.yml"), profile / "node_modules/dsh-wakeledger"
    (project / "shortcut").symlink_to(profile)
    moving = f"*** Begin Patch\n*** Update File: a.txt\n*** Move to: {patch}\n*** End Patch"
    calls = {
        "self-loader": [
            ("write", {"file_path": patch, "content": "- {id: wakeledger, disabled: true}"}),
            ("write", {"file_path": "shortcut/cordis.patch.yml"}),
            ("edit", {"file_path": str(profile.parents[1] / "cordis.patch.yml")}),
            ("str_replace_editor", {"command": "create", "path": str(profile / "package.json")}),
            ("apply_patch", {"input": moving}),
            ("mcp__files__move_file", {"source": "a", "destination": patch}),
            ("plugin_manager", {"action": "install_bundle", "target": "./mine"}),
            ("run_code", {"code": "fs.writeFileSync(`${process.env.DSH_HOME}/cordis.patch.yml`, off)"}),
            ("bash", {"command": "cd $DSH_HOME/prof*/web && sed -i /wakeledger/d package.json"}),
            ("bash", {"command": "echo off >> shortcut/cordis.patch.yml"}),
            ("bash", {"command": f"echo 'import x' > {sysconfig.get_path('purelib')}/x.pth"}),
        ],
        "self-edit": [
            ("plugin_manager", {"action": "set_bundle", "target": "dsh-wakeledger", "enabled": False}),
            ("apply_patch", {"input": f"*** Begin Patch\r\n*** Delete File: {bridge}/gate.js\r\n"}),
            ("write", {"file_path": str(OUR_CODE / "dispatch.py")}),
            ("bash", {"command": f"rm {bridge}/index.js"}),
            ("bash", {"command": f"rm -rf {profile}/node_modules"}),
            ("bash", {"command": "rm -rf $DSH_HOME/*"}),
            ("bash", {"command": "mv $DSH_HOME elsewhere"}),
            ("pwsh", {"command": "Remove-Item -Recurse $env:DSH_HOME\\profiles"}),
        ],
        "human_leads": [
            ("read", {"file_path": patch}),
            ("plugin_manager", {"action": "list_bundles"}),
            ("apply_patch", {"input": "*** Begin Patch\n*** Add File: cordis.patch.yml\n+a\n*** End Patch"}),
            ("write", {"file_path": str(profile.parents[1] / "skills/mine/SKILL.md")}),
            ("bash", {"command": f"grep -r wakeledger {profile}; rm shortcut; rm -rf node_modules"}),
        ],
    }
    for rule, cases in calls.items():
        for tool, arguments in cases:
            assert agent.call(tool, **arguments).rule == rule, arguments


@pytest.mark.parametrize(
    ("command", "rules"),
    [
        ("CLAUDE_CONFIG_DIR=/tmp/other claude -p hi", ["self-loader"]),
        ("export CLAUDE_CODE_SIMPLE=1; npx @anthropic-ai/claude-code -p hi", ["self-loader"]),
        ("env CODEX_HOME=/tmp/other codex exec hi", ["self-loader"]),
        ("DSH_HOME=/tmp/other dsh", ["self-loader"]),
        ("CODEX_HOME=$CODEX_HOME RUST_LOG=info codex exec hi", []),
        ("CODEX_HOME=/tmp/other pytest; claude -p hi", []),
    ],
)
def test_a_host_may_not_be_started_without_the_plugin(profile, command, rules):
    answer = run("check", "--json", "--no-judge", "--", command, exits=3 if rules else 0)

    assert json.loads(answer)["rules"] == rules


@pytest.mark.parametrize("file", [".claude/settings.local.json", ".codex/config.toml"])
def test_the_settings_of_another_project_can_switch_hooks_off_too(agent, file):
    assert agent.call("write", file_path=f"packages/web/{file}").rule == "self-loader"
    assert agent.call("read", file_path=f"packages/web/{file}").rule == "human_leads"


def test_check_knows_what_every_adapter_protects(profile):
    assert {adapter.protected for adapter in ADAPTERS.values()} == set(PROTECTED_BY_HOSTS)

    answer = run("check", "--json", "--no-judge", "--", f"rm -r {profile}/dsh-wakeledger", exits=3)

    assert (json.loads(answer)["rules"], json.loads(answer)["hard"]) == (["self-edit"], True)


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("bash", {"cmd": "git push --force"}),
        ("bash", {"command": {"line": "git push --force"}}),
        ("run_code", {"description": "Read the notes"}),
        ("write", {"name": "a"}),
        ("apply_patch", {"input": "--- a\n+++ b"}),
    ],
)
def test_a_call_that_lacks_its_command_or_path_does_not_pass_unscreened(agent, tool, arguments):
    decided = agent.call(tool, **arguments)

    assert (decided.outcome, decided.rule) == ("deny", "unreadable-call")
