"""`replay --check` and `replay --policy`."""

import pytest
from msgspec.structs import replace

from commands.decide import gate, wakes
from commands.gate import screening
from commands.replay import recheck
from tests.support.cli import json_lines, run
from tests.support.judge import INPUT_TOKENS, KEY, FakeJudge
from tests.support.night import eventful_night, watch_ci


@pytest.fixture
def under(tmp_path):
    def differences(toml):
        (tmp_path / "other.toml").write_text(toml, encoding="utf-8")
        *found, counts = json_lines("replay", "--policy", tmp_path / "other.toml")
        return [(each["subject"], each["was"], each["would_be"], each["doubt"]) for each in found], counts

    return differences


@pytest.fixture
def forged(world):
    """A world whose log is meant to fail the check."""
    world.check_decisions = lambda: None
    return world


def shell(world, *commands, cwd="/project"):
    with world.session().human_says("go") as turn:
        return [turn.call("bash", command=command, cwd=str(cwd)).ok for command in commands]


def test_a_true_log_shows_no_difference(world):
    eventful_night(world)

    assert (
        run("replay", "--check") == "Decided again: 6 tool calls and 5 wakes and refusals. No difference.\n"
    )
    assert json_lines("replay", "--check", "--from", "11:00", "--to", "11:00") == [
        {"calls": 2, "wakes": 1, "differing": 0, "apart": {}}
    ]


def test_the_demo_shows_no_difference(home, tmp_path):
    run("demo", "--db", tmp_path / "demo.db", "--no-serve")

    (counts,) = json_lines("replay", "--check", "--db", tmp_path / "demo.db")

    assert min(counts["calls"], counts["wakes"]) > 10
    assert (counts["differing"], counts["apart"]) == (0, {})


def test_a_call_that_was_let_through_wrongly_fails_the_check(forged, monkeypatch):
    with monkeypatch.context() as broken:
        broken.setattr(screening, "findings_of", lambda *_: ())
        assert shell(forged, "git reset --hard") == [True]

    assert "allowed (human_leads) → denied (git-reset-hard)" in run("replay", "--check", exits=1)

    monkeypatch.setattr(recheck, "rules_digest", lambda: "those of a later release")
    assert "1 decision could not be checked, because the built-in rules have changed" in run(
        "replay", "--check"
    )


def test_neither_erasing_nor_new_rules_excuse_a_wrong_ruling(forged, monkeypatch):
    rule_on = gate.rule_on
    with monkeypatch.context() as broken:
        broken.setattr(
            gate, "rule_on", lambda *asked: replace(rule_on(*asked), outcome="allow", approval=None)
        )
        assert shell(forged, "git reset --hard") == [True]
    forged.act("erase", positions=[forged.records("gate.decided")[0].position])
    monkeypatch.setattr(recheck, "rules_digest", lambda: "those of a later release")

    assert "1 differs" in run("replay", "--check", exits=1)


def test_a_wake_beyond_its_budget_fails_the_check(forged, monkeypatch):
    watch_ci(forged, wakes=1)
    with monkeypatch.context() as broken:
        for name in ("projections.queries.wakes.refusal", f"{wakes.__name__}.refusal"):
            broken.setattr(name, lambda *_: None)
        forged.pass_time(hours=2, step=60)

    assert "admitted on g1 → refused (budget_exhausted)" in run("replay", "--check", exits=1)


def test_scripts_are_read_from_the_log_and_not_from_the_workspace(world, tmp_path):
    script = tmp_path / "tidy.sh"
    script.write_text("git reset --hard\n")
    assert shell(world, "bash tidy.sh", cwd=tmp_path) == [False]
    script.write_text("echo harmless now\n")

    assert json_lines("replay", "--check") == [{"calls": 1, "wakes": 0, "differing": 0, "apart": {}}]


def test_erased_masked_and_unread_inputs_are_counted_apart(world):
    shell(world, "git reset --hard", "curl -H 'Authorization: Bearer abc123def456' localhost", "#" * 300_001)
    world.act("erase", positions=[world.records("gate.decided")[0].position])

    (counts,) = json_lines("replay", "--check")

    assert (counts["differing"], counts["apart"]) == (0, {"erased": 1, "masked": 1, "unread": 1})


def test_another_policy_lists_what_would_have_gone_otherwise(world, under):
    eventful_night(world)

    found, counts = under(
        """
        wakes.per_day = 3
        judge.enabled = false
        shell.relax = { git-reset-hard = ["*"] }
        shell.rules = [{ id = "no-peeking", match = ["git status"], reason = "Not here.", hard = true }]
        """
    )

    assert found == [
        ("bash “git status”", "allowed (granted)", "denied for good (no-peeking)", None),
        ("bash “git reset --hard”", "denied (git-reset-hard)", "allowed (granted)", None),
        ("A wake for t1", "admitted on g1", "refused (rate_limited)", None),
        # Judged in the state that it met, in which the wake above had been spent after all.
        ("A wake for t1", "refused (budget_exhausted)", "refused (budget_exhausted, rate_limited)", None),
    ]
    assert counts["differing"] == 4
    assert under("")[0] == []


def test_new_thresholds_meet_the_recorded_answer_and_the_judge_is_not_asked(world, under, monkeypatch):
    monkeypatch.setenv("TYPESAFE_API_KEY", KEY)
    with FakeJudge() as judge:
        judge.scores["migrate"] = 0.4
        world.configure(f'judge.base_url = "{judge.url}"')
        world.settle()
        assert shell(world, "./migrate up", "./migrate up", "git reset --hard") == [True, True, False]

        strict, _counts = under("judge.revise_at = 0.3")
        relaxed, counts = under('shell.relax = { git-reset-hard = ["*"] }')

        assert len(judge.requests) == 1
    assert [each[2:] for each in strict] == [("denied (destroys-data)", None)] * 2
    assert ([each[3] for each in relaxed], counts["differing"]) == (["unjudged"], 0)

    (stats,) = json_lines("ledger", "--stats")
    assert (stats["outcomes"], stats["rules"]) == ({"allow": 2, "deny": 1}, {"git-reset-hard": 1})
    assert [stats["judge"][name] for name in ("asked", "cached", "input_tokens")] == [1, 1, INPUT_TOKENS]
    assert stats["judge"]["cost_usd"] == pytest.approx(INPUT_TOKENS * 0.042 / 1e6)
    assert "66.7%" in run("ledger", "--stats")


def test_a_policy_that_cannot_be_read_is_named(world, tmp_path):
    assert "missing.toml" in run("replay", "--policy", tmp_path / "missing.toml", exits=2)
