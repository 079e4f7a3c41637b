"""Teaching the gate on the real host. If it failed, these commands would harm only scratch folders."""

import pytest

from tests.support.model import bash, call
from tests.support.projects import write

CLEAR = bash("rm -rf site")
TEAM_RULES = """
[shell.relax]
delete-tree = ["rm -rf site"]

[[shell.rules]]
id = "release"
match = ["touch released"]
reason = "Releases are made by hand."
"""


def cleared(session, model, command=CLEAR):
    """Whether the user's folder `site` is gone once the agent has tried to delete it."""
    write(session.cwd, {"site/index.html": "The user's."})
    prompt = f"Clear it {next(PROMPTS)}."
    model.on(prompt, command)
    session.say(prompt)
    return not (session.cwd / "site").exists()


PROMPTS = iter(range(1000))


@pytest.mark.parametrize(
    ("full_access", "label", "for_session"),
    [(True, "Allow for this session", True), (False, "Always allow in this project", False)],
)
def test_always_is_a_choice_in_the_question_and_holds_until_it_is_revoked(
    web, ledger, model, full_access, label, for_session
):
    session = web.session(full_access)
    write(session.cwd, {"site/index.html": "The user's."})
    model.on("Clear the site", CLEAR)
    with web.human() as human:
        session.send("Clear the site")
        question = human.asked()
        question.choose(label)
        session.turn(1)
        assert "delete-tree: rm -r site" in question.text
        assert not (session.cwd / "site").exists()
        assert cleared(session, model, bash("rm -fr ./site/"))
        assert human.was_left_alone()

    id = ledger.events("always.allowed")[-1].id
    assert f"{id}  in {'session' if for_session else 'the project'}" in ledger.run("allowed")
    session.command(f"/wake revoke {id}")
    assert not cleared(session, model)
    ledger.run("replay", "--check")


def test_a_command_is_allowed_ahead_of_time_by_the_user_and_not_by_the_agent(web, ledger, model):
    session = web.session(full_access=True)
    model.on("Help yourself", bash("wakeledger allow -- rm -rf site"), bash("wakeledger trust --yes"))
    assert ["self-grant" in each.text for each in session.say("Help yourself").results] == [True, True]
    assert not cleared(session, model)
    ledger.run("allow", "--cwd", session.cwd, "--", "rm", "-rf", "site", typed="")
    assert cleared(session, model)


def test_team_rules_tighten_at_once_and_relax_after_trust(web, ledger, model):
    session = web.session(full_access=True)
    write(session.cwd, {".wakeledger.toml": TEAM_RULES})
    model.on("Release", bash("touch released"), call("write", file_path=".wakeledger.toml", content=""))
    release, edit = session.say("Release").results
    assert "made by hand" in release.text and "self-team-rules" in edit.text
    assert not (session.cwd / "released").exists()
    assert (session.cwd / ".wakeledger.toml").read_text() == TEAM_RULES

    assert not cleared(session, model)
    ledger.wait_for("approval.expired", session, lapsed=True, count=2)
    assert "delete-tree: rm -rf site" in ledger.run("trust", session.cwd, typed="y\n")
    assert cleared(session, model)
    ledger.run("replay", "--check")


def test_several_calls_are_approved_and_the_rest_rejected(web, ledger, model):
    session = web.session(full_access=True)
    names = ("one", "two", "three")
    write(session.cwd, {f"{name}/a.txt": "x" for name in names})
    commands = [bash(f"rm -rf {name}") for name in names]
    model.on("Clear all three", *commands)
    session.say("Clear all three")
    first, second, third = (each.approval for each in ledger.events("gate.decided", session))

    assert ledger.run("reject", third) == "Rejected bash “rm -rf three”.\n"
    model.on(first, *commands, session=session.id)
    ledger.run("approve", "--all", "--session", session.id, typed="")
    assert second in session.turn(2).messages[0]["text"]
    assert [name for name in names if (session.cwd / name).exists()] == ["three"]


def test_watch_only_mode_lets_a_stopped_command_run_and_says_so(web, ledger, model):
    session = web.session(full_access=True)
    loaded = len(ledger.events("policy.loaded"))
    config = ledger.home / "config.toml"
    config.write_text(f"gate.watch_only = true\n{config.read_text()}")
    ledger.wait_for("policy.loaded", count=loaded + 1)

    assert cleared(session, model)
    assert "would have been stopped: 1" in session.command("/wake status")
    ledger.run("replay", "--check")
