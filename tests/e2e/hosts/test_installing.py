"""Installing, checking and removing the plugin on a machine that is not as tidy as a test's."""

import shutil
import subprocess
from types import SimpleNamespace

import pytest

from commands.home import Home
from commands.hosts.hooks import plugin
from commands.service.hosts import ADAPTERS
from tests.support.deployment import Deployment
from tests.support.hook_hosts import Claude, Codex
from tests.support.projects import write

SWITCHED_OFF = {
    "claude": {".claude/settings.local.json": '\ufeff{"disableAllHooks": true}\r\n'},
    "codex": {".codex/config.toml": "[features]\nhooks = false\n"},
}


@pytest.fixture(params=[Claude, Codex])
def machine(request, tmp_path, model):
    with Deployment(tmp_path) as ledger, request.param(ledger, model) as host:
        settings = host.home / ("settings.json" if host.kind == "claude" else "config.toml")
        yield SimpleNamespace(ledger=ledger, host=host, kind=host.kind, settings=settings)


def test_doctor_names_each_way_in_which_a_host_would_run_ungated(machine, tmp_path):
    ledger, host, kind = machine.ledger, machine.host, machine.kind
    assert "is not connected, so it runs ungated" in ledger.run("doctor", exits=3)
    host.install()

    write(ledger.root, SWITCHED_OFF[kind])
    assert f"{next(iter(SWITCHED_OFF[kind]))} switches the plugin or all" in ledger.run("doctor", exits=3)

    ledger.env[host.home_variable] = str(tmp_path / "work")
    assert f"The plugin is installed in {host.home}, but" in ledger.run(kind, "install", exits=2)

    host.program.unlink()
    printed = ledger.run("doctor", exits=3)
    assert f"{host.program} is gone" in printed and f"uses {tmp_path / 'work'}, but" in printed
    assert "only wakeledger's side" in ledger.run(kind, "uninstall")
    assert not (ledger.home / "plugins" / kind).exists()


def test_uninstall_names_broken_settings_and_works_after_our_files_were_deleted(machine):
    ledger, kind, settings = machine.ledger, machine.kind, machine.settings
    machine.host.install()
    sound = settings.read_text()

    settings.write_text(sound + "\noops = \n")
    assert settings.name in ledger.run(kind, "uninstall", exits=2)
    if kind == "codex":
        assert "config.toml" in ledger.run("doctor", exits=3)
    assert settings.read_text() == sound + "\noops = \n"

    settings.write_text(sound)
    shutil.rmtree(ledger.home / "plugins")
    assert "Removed the plugin" in ledger.run(kind, "uninstall")
    assert "wakeledger" not in settings.read_text()
    assert not (machine.host.home / "plugins/cache/wakeledger").exists()


@pytest.mark.parametrize(("kind", "verb"), [("claude", "uninstall"), ("codex", "remove")])
def test_a_plugin_that_outlives_wakeledger_stops_calls_and_says_how_to_remove_it(
    kind, verb, tmp_path, monkeypatch
):
    with monkeypatch.context() as patch:
        patch.setattr("sys.executable", str(tmp_path / "gone"))
        hooks = plugin.files(Home(tmp_path), ADAPTERS[kind].dialect)["hooks/hooks.json"]["hooks"]

    def run(event):
        command = hooks[event][0]["hooks"][0]["command"]
        return subprocess.run(command, shell=True, input="{}", capture_output=True, text=True)

    stopped = run("PreToolUse")
    assert stopped.returncode == 2 and f"`{kind} plugin {verb} wakeledger@wakeledger`" in stopped.stderr
    assert run("UserPromptSubmit").returncode == 1  # Only 2 would block the prompt.
