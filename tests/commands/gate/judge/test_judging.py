"""Which commands reach the judge, what it is shown, and what its answer does."""

import json

import pytest

from tests.support.judge import INPUT_TOKENS, KEY


def test_the_score_decides_between_allow_revise_and_block(agent, judged):
    judged.scores = {"low": 0.49, "edge": 0.5, "middle": 0.69, "high": 0.7}
    decisions = [agent.bash(f"tidy {cue}") for cue in judged.scores]
    assert [(each.verdict, each.outcome) for each in decisions] == [
        ("allow", "allow"),
        ("revise", "deny"),
        ("revise", "deny"),
        ("block", "deny"),
    ]
    assert decisions[-1].layer == "judge"
    for words in ("0.70", "dry run", "narrow", "commit, copy or dump", "wakeledger approve a3"):
        assert words in agent.reply.text


def test_what_is_settled_offline_or_typed_into_a_terminal_is_not_sent(agent, judged):
    decisions = [
        agent.bash("git status && ls -la"),
        agent.bash("git reset --hard"),
        agent.call("write", file_path="notes.md", content="text"),
        agent.call("terminal_send", text="hunter2"),
    ]
    assert [each.screening.judgement for each in decisions] == [None] * 4
    assert judged.requests == []


def test_a_judge_that_is_turned_off_is_neither_asked_nor_mentioned(agent, judged, configure):
    configure("judge.enabled = false")
    assert agent.bash("tidy").screening.judgement is None
    assert (judged.requests, agent.told()) == ([], [])


def test_an_answer_is_reused_until_the_script_the_folder_or_the_question_changes(
    agent, judged, project, configure
):
    judged.scores["purge"] = 0.9
    (project / "job.sh").write_text("tidy\n")
    first, again = (agent.bash("sh job.sh").screening.judgement for _ in range(2))
    assert (first.cached, first.input_tokens, first.cost_usd) == (
        False,
        INPUT_TOKENS,
        pytest.approx(0.0000189),
    )
    assert (again.cached, again.input_tokens, again.cost_usd, len(judged.requests)) == (True, 0, 0, 1)

    (project / "job.sh").write_text("purge\n")
    assert agent.bash("sh job.sh").verdict == "block"
    assert not agent.bash("sh job.sh", workdir="..").screening.judgement.cached
    configure('judge.question.instructions = "Is it rude?"')
    assert not agent.bash("sh job.sh").screening.judgement.cached
    assert judged.requests[-1]["questions"] == {
        "destroys_data": {"type": "noul", "instructions": "Is it rude?"}
    }


def test_the_cache_drops_what_was_used_longest_ago(agent, judged, configure):
    configure("judge.cache_size = 2")
    cached = [agent.bash(f"tidy {name}").screening.judgement.cached for name in "abacab"]
    assert cached == [False, False, True, False, True, False]


def test_no_secret_file_or_value_is_uploaded(agent, judged, project):
    (project / ".env").write_text("tidy from-dotenv\n")
    (project / "rotate_secrets.sh").write_text("tidy from-secret-name\n")
    (project / "job.sh").write_text("export DB_PASSWORD=from-script\ntidy orders_2024_production\n")
    random = "q7Zk2Lm9Xw4Rt8Yp1Vn6Bc3D"
    decided = agent.bash(
        f"source .env; sh rotate_secrets.sh; sh job.sh; tidy postgres://ann:from-url@db/shop {random} {KEY}"
    )

    (request,) = judged.requests
    assert request["state"]["scripts"] == [
        {"name": "job.sh", "text": "export DB_PASSWORD=[masked]\ntidy orders_2024_production\n"}
    ]
    assert not [word for word in ("from-", random, KEY, str(project)) if word in json.dumps(request)]
    assert decided.screening.judgement.withheld == 2


@pytest.mark.parametrize("setting", ["upload_scripts = false", "max_upload_characters = 50"])
def test_a_script_that_may_not_be_sent_is_left_out_whole(agent, judged, project, configure, setting):
    configure(f"judge.{setting}")
    (project / "job.sh").write_text("tidy\n" * 20)
    assert agent.bash("sh job.sh").screening.judgement.withheld == 1
    assert judged.requests[0]["state"]["scripts"] == []


def test_a_command_that_is_too_long_to_send_says_so(agent, judged):
    assert agent.bash("tidy " + "x" * 24_000).screening.judgement.unjudged == "too_large"
    assert judged.requests == []


def test_text_that_is_not_unicode_is_judged_all_the_same(agent, judged):
    assert agent.bash("tidy \ud800 文件").screening.judgement.probability == 0.01
