import asyncio

import pytest

from commands.gate.judge.keys import store_key
from commands.hosts.protocol import ToolCall
from eventstore.events.gate import JudgeRecovered
from projections.views.sentences import sentence
from tests.support.judge import KEY


def unjudged(decided):
    assert decided.outcome == "allow"
    return decided.screening.judgement.unjudged


def changes(world):
    events = world.events("judge.degraded", "judge.recovered")
    return [each.by if isinstance(each, JudgeRecovered) else each.reason for each in events]


def gated(world, session, command, **fields):
    call = ToolCall(command, session, command, "bash", {"command": command}, "/project", **fields)
    return world.host.routes["gate"](call)


@pytest.mark.parametrize(("fault", "reason", "minutes"), [("402", "quota", 15), ("401", "auth", 30)])
def test_a_pause_outlives_a_restart_and_ends_with_a_probe(world, agent, judged, fault, reason, minutes):
    judged.fault = fault
    assert unjudged(agent.bash("tidy")) == reason
    world.restart()
    world.jump(minutes=minutes, seconds=-1)
    assert unjudged(agent.bash("tidy")) == "paused"
    assert agent.bash("git reset --hard").outcome == "deny"
    assert (len(judged.requests), len(world.at().health.problems)) == (1, 1)

    world.jump(seconds=1)
    assert [unjudged(agent.bash("tidy")) for _ in range(2)] == [reason, "paused"]
    judged.fault = None
    world.jump(minutes=minutes)
    assert unjudged(agent.bash("tidy")) is None
    assert (changes(world), world.at().health.problems) == ([reason, reason, "probe"], [])


def test_one_call_probes_and_nobody_waits_for_it(world, agent, agents, judged):
    agents("other")
    judged.fault = "402"
    agent.bash("tidy")
    judged.fault = None
    world.jump(minutes=15)

    async def meanwhile():
        judged.answering.clear()
        probe = asyncio.create_task(gated(world, "chat", "tidy a"))
        await asyncio.sleep(0)
        assert (await gated(world, "other", "tidy b")).ok
        assert not probe.done()
        judged.answering.set()
        await probe

    world.run(meanwhile())
    assert [unjudged(each) for each in world.events("gate.decided")] == ["quota", "paused", None]


def test_calls_that_fail_together_start_one_pause(world, agent, judged):
    judged.fault = "402"

    async def together():
        await asyncio.gather(*(gated(world, "chat", f"tidy {name}") for name in "abc"))

    world.run(together())
    assert (len(judged.requests), changes(world)) == (3, ["quota"])


def test_earlier_answers_hold_during_a_pause(agent, judged):
    judged.scores["purge"] = 0.9
    agent.bash("purge")
    judged.fault = "402"
    agent.bash("tidy")
    assert agent.bash("purge").verdict == "block"


def test_other_faults_leave_one_call_unjudged_and_become_a_problem_if_they_last(world, agent, judged):
    judged.fault = "503"
    problems = []
    for _ in range(3):
        decided = agent.bash("tidy")
        problems.append(len(world.at().health.problems))
    assert (problems, len(judged.requests)) == ([0, 0, 1], 3)
    assert "The command went unjudged: the judge's server failed." in sentence(decided, agent.text, "UTC")

    judged.fault = None
    assert unjudged(agent.bash("tidy")) is None
    assert (changes(world), agent.told(), world.at().health.problems) == ([], [], [])


def test_each_session_is_told_once_per_change_across_restarts(world, agent, agents, judged):
    judged.fault = "402"
    agent.bash("tidy")
    agent.told()
    world.restart()
    world.jump(minutes=15)
    agent.bash("tidy")
    (paused,) = agent.told()
    assert "out of credit" in paused
    assert len(agents("during").told()) == 1

    assert "asked again" in world.act("resume_judge").text
    agent.told()
    assert agent.told() == [paused, "The judge is checking commands again."]
    assert agents("after").told() == []
    assert "not paused" in world.act("resume_judge").text


def test_a_missing_key_is_mentioned_once_and_counts_as_healthy(world, agent, agents, judged, monkeypatch):
    monkeypatch.delenv("TYPESAFE_API_KEY")
    other = agents("other")
    for _ in range(2):
        assert [unjudged(each.bash("tidy")) for each in (agent, other)] == ["no_key", "no_key"]
        (hint,) = [*agent.told(), *other.told()]
        world.restart()
    assert "wakeledger judge key set" in hint
    assert (judged.requests, world.at().health.problems) == ([], [])

    store_key(world.home, world.runtime.settings.judge, KEY)
    assert unjudged(agent.bash("tidy")) is None
    assert changes(world) == ["no_key", "key"]


def test_the_hosts_key_comes_before_the_environments_and_that_before_the_files(
    world, agent, judged, monkeypatch
):
    store_key(world.home, world.runtime.settings.judge, "stale")
    assert unjudged(agent.bash("tidy a")) is None
    monkeypatch.setenv("TYPESAFE_API_KEY", "stale")
    world.run(gated(world, "chat", "tidy b", credential=KEY))
    assert unjudged(world.events("gate.decided")[-1]) is None
    assert not [file for file in world.home.path.glob("log.db*") if KEY.encode() in file.read_bytes()]


def test_the_user_can_turn_the_rules_off_while_the_judge_is_degraded_but_not_self_protection(
    world, agent, judged, configure
):
    configure('judge.while_degraded = "allow"')
    assert agent.bash("git reset --hard").outcome == "deny"
    judged.fault = "402"
    agent.bash("tidy")
    assert agent.bash("git reset --hard").outcome == "allow"
    assert agent.bash("wakeledger approve a1").outcome == "deny"
