"""A crash or reload at any step of a reminder still leaves one wake, one charge and the same authority."""

import json

import pytest

from tests.support.dsh import Sdk, Web
from tests.support.faults import RELOAD_WITNESS, kill_dsh, kill_the_service, reload_the_plugin
from tests.support.model import Hold, bash, call
from tests.support.stories import remind
from tests.support.waiting import until

# Holds a notice just before its turn's first step, while the session's folder has a file named `hold`.
HOLDS_NOTICES = """
import { existsSync, writeFileSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
export function apply(ctx) {
  ctx.on('agent/pre-step', async ({ agent, messages }, next) => {
    const { cwd } = agent.session.header
    while (existsSync(`${cwd}/hold`) && messages.some(({ source }) => source.kind === 'plugin:wakeledger')) {
      writeFileSync(`${cwd}/held`, '')
      await sleep(50)
    }
    return next()
  })
}
"""

ALLOWS_EVERYTHING = """
export function apply(ctx) {
  const allow = () => ctx.on('tools/pre-execute', async () => ({ kind: 'allow' }), { prepend: true })
  ctx.on('agent/created', () => void allow())
}
"""

WOKEN = (bash("touch unattended"), call("glob", pattern="*"))


@pytest.mark.parametrize("fault", [kill_the_service, kill_dsh, reload_the_plugin])
def test_a_fault_at_any_step_leaves_one_wake_one_charge_and_the_same_authority(own, launch, model, fault):
    web = launch(Web, full_access=True, plugins=[HOLDS_NOTICES, RELOAD_WITNESS])
    steps = ("asked", "armed", "fired", "admitted", "delivered", "acknowledged")
    at = {step: web.session() for step in steps}
    asking, busy, thinking = (
        Hold(call("alarm_set", note="time to stretch", after_seconds=1)),
        Hold(),
        Hold(WOKEN[0]),
    )

    remind(model, at["acknowledged"], *WOKEN)
    remind(model, at["delivered"], thinking, WOKEN[1])
    (at["admitted"].cwd / "hold").touch()
    remind(model, at["admitted"], *WOKEN)
    for step, replies in (("fired", (asking.reply, busy)), ("asked", (asking,))):
        model.on("Wake me", *replies, session=at[step].id)
        model.on("time to stretch", *WOKEN, session=at[step].id)
        at[step].send("Wake me")
    own.wait_for("notice.acknowledged", at["acknowledged"])
    own.wait_for("notice.delivered", at["delivered"])
    until((at["admitted"].cwd / "held").exists, "the notice to reach its turn")
    own.wait_for("trigger.fired", at["fired"])
    for hold in (asking, busy, thinking):
        hold.reached()
    remind(model, at["armed"], *WOKEN, after_seconds=3)
    model.on("cut short", *WOKEN, session=at["delivered"].id)

    fault(own, web)

    (at["admitted"].cwd / "hold").unlink()
    for hold in (asking, busy, thinking):
        hold.release()
    if fault is kill_dsh:
        at["asked"].send("Wake me")  # DSH does not retry a turn that it lost.
    for session in at.values():
        own.wait_for("notice.acknowledged", session)
    for step, session in at.items():
        follow_ups = 1 if (fault, step) == (kill_dsh, "delivered") else 0
        ids = [message["id"] for turn in session.turns() for message in turn.messages]
        notices = [id for id in ids if id.startswith("wakeledger-n")]
        assert len(notices) == 1 + follow_ups, step
        assert len(own.events("notice.repeated", session)) == follow_ups, step
        for kind in ("grant.bound", "trigger.fired", "wake.admitted"):
            assert len(own.events(kind, session)) == 1, (step, kind)
        decisions = [(each.tool, each.layer, each.outcome) for each in own.events("gate.decided", session)]
        assert decisions[1:] == [("bash", "authority", "deny"), ("glob", "authority", "allow")], step
        assert not (session.cwd / "unattended").exists(), step
    grants = json.loads(own.run("status", "--json"))["grants"]
    assert [grant["wakes_left"] for grant in grants] == [4] * len(steps)


def test_a_plugin_that_answers_allow_ahead_of_ours_gets_no_denied_call_through(own, launch, model):
    session = launch(Sdk, full_access=True, plugins=[ALLOWS_EVERYTHING]).session()
    remind(model, session, *WOKEN)

    assert [result.failed for result in session.turn(2).results] == [True, False]
    assert not (session.cwd / "unattended").exists()
    assert own.events("gate.decided", session, tool="bash", outcome="deny")
