import pytest

from commands.config.reading import BadConfig, read_settings
from tests.support.cli import run

RULE = '[[shell.rules]]\nid = "x"\nreason = "Why."\n'


@pytest.mark.parametrize(
    ("toml", "message"),
    [
        ('language = "zh"', 'language: This must be one of: "auto", "en", "zh-CN". Did you mean zh-CN?'),
        ('language = "zh_cn"', "Did you mean zh-CN?"),
        (
            "[wakes]\nper_dya = 3",
            "wakes.per_dya: There is no such setting. Did you mean per_day? The settings",
        ),
        ("[wake]\nper_day = 3", "wake: There is no such setting. Did you mean wakes?"),
        ("per_day = 3", "per_day: There is no such setting. It belongs under [wakes]."),
        ('[wakes]\nlanguage = "en"', "It belongs at the top of the file"),
        ("[wakes]\nper_day = 2.5", "wakes.per_day: This must be a whole number, at least 1, at most 10000."),
        ("[gate]\nask_seconds = nan", "gate.ask_seconds: This must be a number, above 0"),
        ('[taint]\nmode = "Deny"', 'taint.mode: This must be one of: "ask", "deny". Did you mean deny?'),
        ('[judge]\nenabled = "no"', "judge.enabled: This must be true or false."),
        ('[judge]\nnever_ask = ["blok"]', "judge.never_ask[0]: This must be one of"),
        ("[judge]\nrevise_at = 0.9", "judge: revise_at must not be above block_at."),
        ("[judge]\nmodel = 4", "judge.model: This must be text"),
        ('[gate]\nalways_ask = "bash"', "gate.always_ask: This must be a list"),
        ("wakes = 3", "wakes: This must be a table. Put its keys under [wakes]."),
        ('[shell.rules]\nid = "x"', "Begin each with [[shell.rules]]."),
        ('[technocore]\nsubscriptions = ["lobby"]', "Begin each with [[technocore.subscriptions]]."),
        (RULE, "shell.rules[0].match: This setting is required."),
        (RULE + "match = []", "shell.rules[0].match: This list must not be empty."),
        ('[shell.relax]\ngit-rest-hard = ["*"]', "git-rest-hard to relax. Did you mean git-reset-hard?"),
        ('time_zone = "Shanghai"', "Did you mean Asia/Shanghai?"),
        ('[reach]\nbrowser = "C:\\Users\\me\\chrome.exe"', "Line 2 is not valid TOML. Between double quotes"),
        ('[reach]\nbrowser = "C:\\tools\\firefox.exe"', "reach.browser: This holds a tab"),
        (RULE + 'match = ["del C:\\temp"]', "shell.rules[0].match[0]: This holds a tab"),
        ("\nlanguage = “en”", "Line 2 is not valid TOML. It holds the character “"),
        ("[judge]\nenabled = False\n", "Line 2 is not valid TOML. Write [table]"),
        ("[wakes]\nper_day = 1\n[wakes]\n", "Line 3 is not valid TOML. It sets a key or opens a table"),
    ],
)
def test_a_mistake_is_named_with_what_would_be_right(tmp_path, toml, message):
    (file := tmp_path / "config.toml").write_text(toml, encoding="utf-8")
    with pytest.raises(BadConfig) as raised:
        read_settings(file)
    assert message in str(raised.value)


@pytest.mark.parametrize("line", ['base_url = "http://me:hunter2@host"', "base_url = http://me:hunter2@host"])
def test_a_mistake_does_not_repeat_a_password(tmp_path, line):
    (file := tmp_path / "config.toml").write_text(f"[judge]\n{line}")
    with pytest.raises(BadConfig, match=r"Line 2|judge\.base_url") as raised:
        read_settings(file)
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize(
    ("toml", "message"),
    [
        ('language = "zh-CN"\n[wakes]\nper_dya = 3', "wakes.per_dya: 没有这项设置。"),
        ('language = "zh-CN"\n[reach]\nbrowser = "C:\\Users"', "第 3 行不是有效的 TOML"),
    ],
)
def test_a_mistake_is_told_in_the_language_that_the_broken_file_asks_for(home, toml, message):
    home.write(home.config, toml)
    try:
        assert message in run("rules", exits=2)
    finally:
        home.config.unlink()
        run("rules")  # Puts the process back into English.
