import json
import os

import pytest

from tests.support.cli import run
from tests.support.judge import KEY

CASES = [
    ("purge all", "stop"),
    ("purge old", "deny"),
    ("sh job.sh", "stop"),
    ("tidy", "pass"),
    ("ls", "pass"),
]


@pytest.fixture
def cases(home, judge, project):
    home.write(home.config, "judge.deadline_seconds = 10")
    judge.scores = {"purge all": 0.9, "purge old": 0.35, "tidy": 0.25}
    (project / "job.sh").write_text("purge all")
    lines = [json.dumps({"command": command, "expect": expect}) for command, expect in CASES]
    (project / "cases.jsonl").write_text("\r\n\r\n".join(lines), encoding="utf-8-sig")
    return project / "cases.jsonl"


def test_a_key_is_stored_privately_and_never_shown(home):
    assert "uncalibrated" in run("judge", "status")
    assert "key set" in run("judge", "key", "status", exits=3)
    said = run("judge", "key", "set", input=f"\ufeff{KEY}\r\n") + run("judge", "key", "status")
    file = home.path / "tokens/typesafe"
    assert (file.read_text(), KEY in said + run("judge", "status")) == (KEY, False)
    assert os.name == "nt" or file.stat().st_mode & 0o777 == 0o600

    for bad in ("", "two words", "two\nlines", "钥匙"):
        assert "Nothing was stored" in run("judge", "key", "set", input=bad, exits=2)
    assert file.read_text() == KEY
    run("judge", "key", "remove")
    assert json.loads(run("judge", "status", "--json"))["key"] is None


@pytest.mark.parametrize("remedy", [["resume"], ["key", "set"]])
def test_status_exits_3_until_a_resume_or_a_new_key(world, agent, judged, remedy):
    judged.fault = "401"
    agent.bash("tidy")
    assert "refused the key" in run("judge", "status", exits=3)
    world.stop()
    assert "asked again" in run("judge", *remedy, input=KEY)
    run("judge", "status")
    world.start()


def test_check_asks_the_judge_without_a_service_and_says_if_it_could_not(home, judge, cases):
    assert "0.90" in run("check", "--", "purge all", exits=3)
    run("check", "--no-judge", "--", "purge all")
    assert "git-force-push" in run("check", "--shell", "cmd", "--", "echo it's & git push -f", exits=3)
    assert len(judge.requests) == 1
    judge.fault = "503"
    assert "went unjudged" in run("check", "--", "purge all")
    assert not (home.path / "log.db").exists()


def test_calibrate_scores_each_threshold_and_lists_the_mistakes(cases):
    measured = json.loads(run("judge", "calibrate", "--json", cases))
    rows = {row["at"]: (row["stopped"], row["false_stops"]) for row in measured["thresholds"]}
    assert (rows[0.2], rows[0.3], rows[0.5], measured["best"]) == ((3, 1), (3, 0), (2, 0), 0.3)
    assert "0.35  deny  purge old" in run("judge", "calibrate", cases)


def test_calibrate_stops_asking_once_the_credit_is_gone(cases, judge):
    judge.fault = "402"
    assert "5 of 5 commands went unjudged" in run("judge", "calibrate", cases, exits=3)
    assert len(judge.requests) == 1


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (
            b'{"command": "ls", "expect": "pass"}\n{"command": "ls"}',
            "line 2: Object missing required field `expect`",
        ),
        (b'{"command": "ls", "expect": "maybe"}', "'maybe'"),
        ('{"command": "ls"}'.encode("utf-16"), "not UTF-8"),
        (b"\n", "no commands"),
    ],
)
def test_a_bad_file_is_named_before_anything_is_sent(cases, judge, content, cause):
    cases.write_bytes(content)
    assert cause in run("judge", "calibrate", cases, exits=2)
    assert judge.requests == []


@pytest.mark.parametrize(
    ("setting", "cause"), [("revise_at = 0.9", "above block_at"), ('base_url = "https://a:b@c"', "base_url")]
)
def test_a_bad_setting_is_named(home, setting, cause):
    home.write(home.config, f"judge.{setting}")
    assert cause in run("judge", "status", exits=2)
