import asyncio

import msgspec
import pytest

from commands.config.reading import BadConfig
from commands.config.recording import recorded_settings
from commands.service.assembly import open_service
from eventstore.events.nodes import PolicyLoaded
from tests.support.cli import json_lines, run

RULE = '[[shell.rules]]\nid = "deploy"\nmatch = ["{}"]\nreason = "It deploys."\n'


def configured(world, toml):
    world.configure(toml)
    world.settle()
    return world.records("policy.loaded")[-1].position


def stopped(world, command):
    with world.session().human_says("go") as turn:
        return not turn.call("bash", command=command).ok


@pytest.mark.parametrize("url", ["me:hunter2@127.0.0.1:9/", "hunter2@127.0.0.1:9/", "127.0.0.1:9/?k=hunter2"])
def test_a_secret_in_an_address_is_used_and_never_stored(world, url):
    configured(world, f'[updates]\nurl = "http://{url}"')
    assert world.runtime.settings.updates.url == f"http://{url}"
    assert "127.0.0.1:9" in run("log", "--json")
    assert not [file for file in world.home.path.glob("log.db*") if b"hunter2" in file.read_bytes()]


def test_other_settings_can_be_erased_but_not_by_age_while_they_are_in_force(world):
    position = configured(world, '[companion]\npersona_file = "/home/ann/private.md"')
    world.jump(days=2)
    assert f"events {position}." in world.act("erase", older_than="1d").text
    world.act("erase", positions=[position])
    world.restart()
    assert "private.md" not in run("log", "--json")


def test_settings_are_recorded_when_they_change_and_only_then(world):
    first = configured(world, RULE.format("shipit"))
    assert configured(world, "# A comment.\n" + RULE.format("shipit")) == first
    assert configured(world, RULE.format("launch")) > first


def test_a_users_rule_outlives_a_bad_edit_and_a_restart(world):
    configured(world, RULE.format("shipit"))
    world.configure("[oops")
    world.restart()
    assert stopped(world, "shipit")


def test_the_service_does_not_start_on_a_bad_config_once_the_last_good_rules_are_erased(world):
    async def start():
        async with open_service(world.home):
            pass

    world.act("erase", positions=[configured(world, RULE.format("shipit"))])
    world.configure("[oops")
    world.stop()
    with pytest.raises(BadConfig, match="Line 2"):
        asyncio.run(start())
    world.configure("")
    world.start()


def test_a_check_uses_the_rules_of_the_time_and_says_when_they_are_erased(world):
    position = configured(world, RULE.format("shipit"))
    assert stopped(world, "shipit")
    configured(world, "")
    assert json_lines("replay", "--check") == [{"calls": 1, "wakes": 0, "differing": 0, "apart": {}}]

    world.act("erase", positions=[position])
    assert json_lines("replay", "--check")[-1]["apart"] == {"settings_erased": 1}


def test_a_check_says_when_a_rule_was_masked(world):
    configured(world, RULE.format("shipit --password=hunter*"))
    assert stopped(world, "shipit --password=hunter2")
    counts = json_lines("replay", "--check")[-1]
    assert (counts["differing"], counts["apart"]) == (0, {"settings_masked": 1})


def test_recorded_settings_are_read_whatever_this_release_would_refuse(world):
    position = configured(world, "[judge]\ncache_size = 1")
    log = world.runtime.log
    log.text = lambda _position: {"settings": '{"judge": {"cache_size": -1, "mood": 1}, "moon": {}}'}
    assert recorded_settings(log, position).settings.judge.cache_size == -1
    del log.text

    policy = {"wakes": {"per_day": 0, "per_year": 1}, "taint": {"mode": "whisper"}, "moon": {}}
    loaded = msgspec.convert({"policy": policy, "product_version": "9", "rules_digest": ""}, PolicyLoaded)
    assert (loaded.policy.wakes.per_day, loaded.policy.taint.mode) == (0, "whisper")
