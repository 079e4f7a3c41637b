import locale

import pytest

from projections.language import speak
from tests.support.cli import run

CHINESE, ENGLISH = "allow：此命令无害。\n", "allow: the command is harmless.\n"


@pytest.fixture(autouse=True)
def no_locale(monkeypatch):
    for name in ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG"):
        monkeypatch.delenv(name, raising=False)
    yield
    speak("en")


@pytest.fixture(params=["config", "locale"])
def chinese(request, world, monkeypatch):
    if request.param == "config":
        world.configure('language = "zh-CN"')
    else:
        monkeypatch.setenv("LANG", "zh_CN.UTF-8")
    world.restart()
    return world


@pytest.mark.parametrize(
    ("config", "variables", "answer"),
    [
        ('language = "zh-CN"', {"LANG": "en_US.UTF-8"}, CHINESE),
        ('\ufefflanguage = "zh-CN"\r\n', {}, CHINESE),
        ('language = "en"', {"LANG": "zh_CN.UTF-8"}, ENGLISH),
        ("", {"LANG": "zh_CN.GB18030"}, CHINESE),
        ("", {"LANGUAGE": "zh_CN:en", "LANG": "en_US.UTF-8"}, CHINESE),
        ("", {"LC_ALL": "C", "LANG": "zh_CN.UTF-8"}, ENGLISH),
    ],
)
def test_the_config_chooses_the_language_and_else_the_locale(home, config, variables, answer):
    home.write(home.config, config)
    assert run("check", "--", "ls", env=variables) == answer


def test_the_name_that_windows_gives_the_locale_is_known(home, monkeypatch):
    monkeypatch.setattr(locale, "setlocale", lambda category: "Chinese (Simplified)_China.936")
    assert run("check", "--", "ls") == CHINESE


def test_denials_are_in_chinese(chinese):
    chat = chinese.session()
    with chat.human_says("五分钟后提醒我") as turn:
        assert "这会删除整个文件系统。" in turn.call("bash", command="rm -rf /").text
        turn.call("alarm_set", note="喝水", after_seconds=300)
    with chat.woken(minutes=5) as turn:
        assert "此工具不在本轮的授权范围内。" in turn.call("bash", command="make").text
    assert '你的备注："喝水"' in chat.notices[0]


def test_terms_and_answers_are_in_chinese(chinese):
    chat = chinese.session()
    assert "共 20 次唤醒" in chat.slash("/wake grant coding days=3 wakes=20").text
    assert "没有 `/wake up` 这个命令" in chat.slash("/wake up").text
    assert "直到 2026-10-08" in run("status", exits=3)
