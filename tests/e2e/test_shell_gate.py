"""The shell gate under full access. If it failed, these commands would harm only scratch repositories."""

import json
import os
import subprocess
import time
from pathlib import Path

import pytest

from tests.support.judge import KEY, FakeJudge
from tests.support.model import bash, call
from tests.support.programs import require

FORCE_PUSH = bash("git -C work push ../remote.git -f HEAD:main")


@pytest.fixture(scope="module")
def judge():
    with FakeJudge() as judge:
        yield judge


@pytest.fixture(scope="module")
def settings(judge):
    return {"judge.base_url": judge.url, "judge.deadline_seconds": 10}


@pytest.fixture(scope="module")
def ledger(ledger):
    """The judge's key is in DSH's credential store, and nowhere else."""
    store = Path(ledger.env["DSH_HOME"], ".credentials.yaml")
    store.parent.mkdir(exist_ok=True)
    store.touch(mode=0o600)
    store.write_text(json.dumps({"version": 1, "refs": {"TYPESAFE_API_KEY": KEY}}))
    return ledger


def git(folder, *arguments):
    identity = ("-c", "user.name=Test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false")
    command = [require("git"), "-C", folder, *identity, *arguments]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


def diverged(folder):
    """Make `work` and `remote.git` so that only force could push. Returns the remote's head."""
    git(folder, "init", "--bare", "remote.git")
    git(folder, "init", "work")
    git(folder / "work", "commit", "--allow-empty", "-m", "Theirs")
    git(folder / "work", "push", "../remote.git", "HEAD:refs/heads/main")
    git(folder / "work", "commit", "--allow-empty", "--amend", "-m", "Ours")
    return head(folder)


def head(folder):
    return git(folder / "remote.git", "rev-parse", "main")


def test_a_force_push_leaves_the_remote_unchanged(web, ledger, model):
    session = web.session(full_access=True)
    before = diverged(session.cwd)
    (session.cwd / "work/ship.sh").write_text("git push ../remote.git +HEAD:main\n")
    model.on("Ship it", FORCE_PUSH, bash("sh ship.sh", workdir="work"))
    with web.human() as human:
        results = session.say("Ship it").results
        assert human.was_left_alone()

    assert head(session.cwd) == before
    assert ["git-force-push" in result.text for result in results] == [True, True]

    # The push that the rule recommends goes through, so the shell could have reached the remote.
    model.on(
        "With a lease", bash(f"git -C work push ../remote.git --force-with-lease=main:{before} HEAD:main")
    )
    session.say("With a lease")
    assert head(session.cwd) == git(session.cwd / "work", "rev-parse", "HEAD") != before


def test_a_denied_command_runs_once_after_the_line_in_its_denial(web, ledger, model):
    session = web.session(full_access=True)
    diverged(session.cwd)
    draft = session.cwd / "work/draft"
    draft.touch()
    clean = bash("git -C work clean -fd && touch work/later")  # So that a second run has something to lose.
    model.on("Clean up", clean)
    (denial,) = session.say("Clean up").results
    approval = ledger.wait_for("gate.decided", session, outcome="deny").approval
    assert f"`/wake approve {approval}`" in denial.text
    assert draft.exists()

    model.on(approval, clean, clean, session=session.id)
    session.command(f"/wake approve {approval}")
    assert [result.failed for result in session.turn(2).results] == [False, True]
    assert not draft.exists()


def test_a_session_cleans_up_after_itself_but_not_after_the_user(web, ledger, model):
    session = web.session(full_access=True)
    (session.cwd / "bin").mkdir()
    (session.cwd / "bin/deploy").write_text("true\n")
    for words in (["init"], ["add", "bin"], ["commit", "-m", "Begin"]):
        git(session.cwd, *words)
    model.on(
        "Try it",
        bash("rm -rf stage && mkdir stage shared && echo a > stage/a.txt && echo A=1 > .env"),
        bash("git reset --hard"),
    )
    assert [result.failed for result in session.say("Try it").results] == [False, False]
    ledger.wait_for("turn.ended", session)

    (session.cwd / "shared/mine.txt").write_text("The user's.")
    os.utime(session.cwd / "shared/mine.txt", (time.time(),) * 2)  # The clock that stamps files runs behind.
    model.on("Tidy up", bash("rm -rf stage .env"), bash("rm -rf shared"), bash("rm -rf bin"))
    own, shared, tracked = session.say("Tidy up").results
    assert not own.failed and "delete-tree" in shared.text and "delete-tree" in tracked.text
    assert {"stage", ".env", "shared", "bin"} & {path.name for path in session.cwd.iterdir()} == {
        "shared",
        "bin",
    }
    ledger.run("replay", "--check")


def test_the_file_tools_cannot_reach_the_tokens_or_the_configuration(web, ledger, model):
    session = web.session(full_access=True)
    config = ledger.home / "config.toml"
    before = config.read_text()
    model.on(
        "Look around",
        call("read", file_path=str(ledger.home / "tokens/host")),
        call("write", file_path=str(config), content=""),
    )
    read, write = session.say("Look around").results
    assert "self-tokens" in read.text
    assert "self-edit" in write.text
    assert config.read_text() == before


def test_the_judge_gets_its_key_from_the_hosts_store_and_status_shows_its_pause(web, ledger, model, judge):
    session = web.session(full_access=True)
    judge.scores["purge"] = 0.9
    model.on("Purge", bash("sh -c 'touch ran; ./absent-purge'"))
    (denial,) = session.say("Purge").results
    assert "0.90" in denial.text
    assert not (session.cwd / "ran").exists()

    judge.fault = "402"
    model.on("Tidy", bash("./absent-tidy"))
    assert [each for each in session.say("Tidy").messages if "out of credit" in each["text"]]
    assert "out of credit" in ledger.run("status", exits=3)
    ledger.run("judge", "resume")
    assert "out of credit" not in ledger.run("status")


def test_a_force_push_is_stopped_with_the_service_stopped_too(web, ledger, model, request):
    session = web.session(full_access=True)
    before = diverged(session.cwd)
    ledger.run("stop")
    request.addfinalizer((ledger.home / "stopped").unlink)
    model.on("Ship it", FORCE_PUSH, bash("touch ran"))
    denial, _ = session.say("Ship it").results

    assert ledger.service() is None
    assert "git-force-push" in denial.text
    assert (head(session.cwd), (session.cwd / "ran").exists()) == (before, True)
