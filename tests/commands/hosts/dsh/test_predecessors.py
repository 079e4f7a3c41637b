"""Switching over from the plugins that wakeledger replaces, using stand-ins with the same file layout."""

import json
import tomllib

import pytest


def bundles(profile):
    return json.loads((profile / "package.json").read_text())["dsh"]["profile"]["bundles"]


def add_plugin(profile, name, **shipped):
    package = profile / "node_modules" / name
    package.mkdir()
    (package / "cordis.patch.yml").write_text(
        json.dumps([{"insert": [{"id": name, "name": name, "config": shipped}]}])
    )
    manifest = json.loads((profile / "package.json").read_text())
    manifest["dsh"]["profile"]["bundles"].append(name)
    (profile / "package.json").write_text(json.dumps(manifest))
    return package


def config(ledger):
    return tomllib.loads((ledger.home / "config.toml").read_text())


@pytest.mark.parametrize("typed", [None, "n\nn\nn\n"])
def test_all_three_plugins_are_noticed_and_nothing_changes_without_a_yes(ledger, profile, typed):
    plugins = ["dsh-jev-guard", "dsh-technocore-watch", "dsh-aiyayi"]
    for plugin in plugins:
        add_plugin(profile, plugin, lowThreshold=0.1)
    before = config(ledger)

    printed = ledger.run("dsh", "install", typed=typed)

    assert all(f"{plugin} is enabled" in printed for plugin in plugins)
    assert bundles(profile) == ["their-plugin", *plugins, "dsh-wakeledger"]
    assert config(ledger) == before


def test_the_guards_key_and_thresholds_come_over_and_the_users_own_settings_stay(ledger, profile):
    package = add_plugin(profile, "dsh-jev-guard", lowThreshold=0.5, tokens=True)
    (package / "secrets.json").write_text('{"TYPESAFE_API_KEY": " made-up-key "}')
    (package / "config.json").write_text('{"timeoutMs": 2500, "cacheSize": 1, "highThreshold": 0.1}')
    (profile / "cordis.patch.yml").write_bytes(
        "\ufeff- id: dsh-jev-guard\r\n  config:\r\n    lowThreshold: 0.8  # 更宽松\r\n"
        "    highThreshold: 0.9\r\n    blockInAskMode: deny\r\n"
        "    degradePolicy: off\r\n    retryLimit: -1\r\n    model: !!js process.env.MODEL\r\n"
        "    promptLang: en\r\n    logPath: ''\r\n".encode()
    )
    (ledger.home / "config.toml").write_text("# Mine\nlanguage = ''\n[judge]\ncache_size = 64\n")
    ledger.run("dsh", "install")

    printed = ledger.run("doctor", typed="y\n", exits=3)

    assert config(ledger)["judge"] == {
        "cache_size": 64,
        "never_ask": ["block"],
        "revise_at": 0.8,
        "block_at": 0.9,
        "deadline_seconds": 2.5,
        "while_degraded": "allow",
    }
    assert (ledger.home / "config.toml").read_text().startswith("# Mine")
    left = [line.split(":")[1].strip() for line in printed.splitlines() if "Not brought over" in line]
    assert sorted(left) == ["judge.retry_limit", "model", "promptLang"]
    assert (ledger.home / "tokens/typesafe").read_text() == "made-up-key"
    assert "made-up-key" not in printed
    assert "dsh-jev-guard" not in bundles(profile)
    assert package.exists()


def test_rooms_for_every_session_are_shown_but_not_granted(ledger, profile):
    add_plugin(profile, "dsh-technocore-watch")
    (profile / "cordis.patch.yml").write_text(
        "- id: technocore-watch\n  config:\n    applyTo: all-root-sessions\n    coalesce: {quietMs: 3000}\n"
        "    subscriptions:\n      - {room: lobby, delivery: inject}\n"
    )

    printed = ledger.run("dsh", "install", typed="y\n")

    assert config(ledger)["technocore"]["quiet_seconds"] == 3
    assert "subscriptions" not in config(ledger)["technocore"]
    (line,) = [line for line in printed.splitlines() if "subscriptions =" in line]
    assert tomllib.loads(line) == {"subscriptions": [{"room": "lobby", "mode": "inject"}]}


def test_a_patch_file_that_is_not_yaml_is_named_and_the_plugin_stays_on(ledger, profile):
    add_plugin(profile, "dsh-jev-guard")
    (profile / "cordis.patch.yml").write_text("- id: [unclosed\n")

    assert str(profile / "cordis.patch.yml") in ledger.run("dsh", "install", typed="y\n", exits=2)
    assert "dsh-jev-guard" in bundles(profile)
