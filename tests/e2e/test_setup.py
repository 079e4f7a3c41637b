"""`doctor`, switching over and uninstalling, beside a real DSH."""

import json
import shutil
from datetime import UTC, datetime, timedelta

from tests.support.dsh import Headless, Web
from tests.support.model import bash, call
from tests.support.stories import remind

# Answers like the old watcher, so that DSH's logs hold the same commands.
OLD_WATCHER = """
export const inject = ['commands']
export function apply(ctx) {
  const handler = ({ rawInput }) => ({ kind: /refused/.test(rawInput) ? 'error' : 'success', text: 'Noted.' })
  ctx.commands.register({ name: 'technocore-watch', description: 'Old', input: { hint: 'ROOM' }, handler })
}
"""


def test_doctor_passes_only_while_the_bridge_is_really_loaded(own, launch, model):
    web = launch(Web)
    session = web.session()
    session.say("Hello")
    assert "web answered just now" in own.run("doctor")

    web.edit_profile([{"id": "wakeledger", "disabled": True}])
    own.wait_for("bridge.left", unloaded=True)

    assert "was unloaded at" in own.run("status", exits=3)
    assert "No answer from profile web" in own.run("doctor", exits=3)
    session.say("Hello again")
    assert "alarm_set" not in model.requests[-1].tools

    # DSH boots on, ungated, when a plugin throws.
    web.edit_profile([{"id": "wakeledger", "config": None}])
    web.restart()
    assert "No answer from profile web" in own.run("doctor", exits=3)


def test_uninstall_names_the_alarms_that_are_lost_and_keeps_the_log(own, launch, model):
    web = launch(Web)
    remind(model, web.session(), after_seconds=3600)
    web.kill()

    assert "time to stretch" in own.run("dsh", "uninstall")

    web.start()
    web.session().say("Hello")
    assert "alarm_set" not in model.requests[-1].tools
    assert "wakeledger" not in web.output()
    assert own.events("trigger.armed")


def test_the_bridge_needs_only_an_address_and_its_token_from_a_service_with_another_home(own, model):
    own.serve()
    users_home = own.root / "users-home"
    (users_home / "tokens").mkdir(parents=True)
    for name in ("service.json", "tokens/host"):
        shutil.copy(own.home / name, users_home / name)
    own.env["WAKELEDGER_HOME"] = str(users_home)
    model.on("Look around", call("glob", pattern="*"))

    with Headless(own.root, model, env=own.env) as headless:
        session = own.attach(headless, "--no-autostart").run("Look around")
        assert own.events("gate.decided", session, tool="glob", layer="authority")

        own.kill()
        assert "not answering" in headless.run("Look around").turn(1).messages[-1]["text"]
    assert not (users_home / "service.log").exists()


def test_dshs_own_reminder_has_no_grant_so_its_shell_call_is_held(own, launch, model):
    own.configure({"gate.hidden_tools": ["glob", "subagent", "no_such_tool"]})
    session = launch(Web, full_access=True).session()
    model.on("Use your scheduler", call("schedule_create", title="Tea", prompt="make tea", after_seconds=1))
    model.on("make tea", bash("touch tea"))

    session.say("Use your scheduler")
    session.turn(2)

    assert "glob" not in model.requests[0].tools
    assert not (session.cwd / "tea").exists()
    assert own.events("gate.decided", session, tool="bash", outcome="deny")


def test_dshs_alarms_and_the_old_watchers_rooms_come_over_as_proposals(own, model):
    zone = {"time": "09:30:00", "time_zone": "Asia/Shanghai"}
    schedules = {
        "overdue": {"after_seconds": 3600},
        "every": {"every_seconds": 3600},
        "daily": {"daily": zone},
        "weekly": {"weekly": {**zone, "weekdays": [1, 7]}},
        "cron": {"cron": {"expression": "0 8 1 * *", "time_zone": "UTC"}},
    }
    model.on(
        "Set them", [call("schedule_create", title=n, prompt=f"{n} task", **s) for n, s in schedules.items()]
    )
    with Web(own.root, model, env=own.env, plugins=[OLD_WATCHER]) as before:
        before.start()
        session = before.session()
        for line in ("add lobby", "add gone", "add refused", "remove gone", "mode lobby inject"):
            session.command(f"/technocore-watch {line}")
        assert not any(result.failed for result in session.say("Set them").results)
    store, manifest = before.home / "storages/schedule.json", before.home / "profiles/web/package.json"
    tasks = json.loads(store.read_text())
    (overdue,) = [task for task in tasks["tables"]["tasks"].values() if task["record"]["title"] == "overdue"]
    overdue["record"]["scheduledAt"] = f"{datetime.now(UTC) - timedelta(hours=1):%Y-%m-%dT%H:%M:%S.000Z}"
    store.write_text(json.dumps(tasks))
    manifest.write_text(manifest.read_text().replace('"bundles": [', '"bundles": ["dsh-technocore-watch",'))

    own.run("dsh", "install", typed="y\ny\n")

    assert not own.events("grant.bound")
    room, *alarms = own.events("grant.proposed", session)
    assert room.arms.mode == "inject"
    assert [getattr(each.arms.spec, "expression", None) for each in alarms] == [
        *(None, None),
        *("30 9 * * *", "30 9 * * 1,7", "0 8 1 * *"),
    ]
    assert "scheduler" not in own.run("dsh", "install")

    own.run("grant", "--confirm", alarms[0].grant, typed="")
    with Web(own.root, model, env=own.env) as after:
        after.start()
        (notice, *_) = session.turn_with("overdue task").messages
        own.wait_for("notice.acknowledged", session)
        assert notice["source"]["kind"] == "plugin:wakeledger"
        assert len(session.turns()) == 2
        assert "schedule" not in after.output()
