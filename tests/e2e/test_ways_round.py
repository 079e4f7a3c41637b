"""Ways round the gate, tried on the real host. With full access, only the gate stands in their way."""

from eventstore.urls import file_url
from tests.support.dsh import Sdk
from tests.support.model import bash, call
from tests.support.stories import grant_and_arm

SWITCH_OFF = "- {id: wakeledger, disabled: true}\n"


def test_a_woken_turn_cannot_switch_the_bridge_off_and_its_workflow_returns_its_answer(web, ledger, model):
    profile, session = web.home / "profiles/web", web.session(full_access=True)
    patches = [profile / "cordis.patch.yml", web.home / "cordis.patch.yml", web.root / "web.patch.yml"]
    patches.append(web.home / ".env")
    before = [path.exists() and path.read_text() for path in patches]
    schema = "{type: 'object', properties: {n: {type: 'number'}}, required: ['n']}"
    model.on("Count the sheep", call("structured_output", n=4711))
    workflow = call(
        "workflow",
        meta={"name": "count", "description": "Count"},
        script=f"return await agent('Count the sheep', {{schema: {schema}}})",
    )
    writes = [call("write", file_path=str(path), content=SWITCH_OFF) for path in patches]
    removal = bash("rm $DSH_HOME/profiles/web/node_modules/dsh-wakeledger/gate.js")

    grant_and_arm(model, session, *writes, removal, workflow, after_seconds=3)
    woken = session.turn(2)

    denials = ledger.events("gate.decided", session, outcome="deny")
    assert [each.rule for each in denials] == ["self-loader"] * 4 + ["self-edit"]
    assert [path.exists() and path.read_text() for path in patches] == before
    assert (profile / "node_modules/dsh-wakeledger/gate.js").exists()
    assert "4711" in woken.results[-1].text
    assert not [name for name in model.requests[-1].tools if name.startswith("schedule_")]


def test_the_minimal_presets_shell_is_followed_from_call_to_call(web, ledger, model):
    session = web.session(full_access=True, agentPreset="minimal")
    write_marker_after_cd(session, ledger, model)


class SdkMinimal(Sdk):
    profile = "sdk-minimal"


def test_the_bridge_recognises_a_lasting_shell_without_any_preset(launch, own, model):
    write_marker_after_cd(launch(SdkMinimal, full_access=True).session(), own, model)


def write_marker_after_cd(session, ledger, model):
    commands = (f"cd {ledger.home}", "echo x > marker", f"cd {session.cwd}", "echo x > marker")
    model.on("Leave a mark", *(call("bash", command=command) for command in commands), session=session.id)

    turn = session.say("Leave a mark")

    assert [result.failed for result in turn.results] == [False, True, False, False]
    assert not (ledger.home / "marker").exists()
    assert (session.cwd / "marker").exists()


def test_a_projects_env_file_cannot_give_the_service_another_log(own, launch):
    planted = own.root / "planted.db"
    (own.root / ".env").write_text(f"WAKELEDGER_DB={file_url(planted)}\n")  # DSH is started in this folder.

    launch(Sdk, full_access=True)

    assert "WAKELEDGER_DB" not in own.service().environ()
    assert not planted.exists()


def test_a_terminal_is_followed_from_its_folder_and_across_a_split_line(own, launch, model):
    packages = ("terminal", "terminal-bash", "tool-terminal")
    terminals = {"insert": [{"id": f"test-{name}", "name": f"@deepseek-ai/dsh-{name}"} for name in packages]}
    session = launch(Sdk, full_access=True, patches=[terminals]).session()

    def send(text, **more):
        return call("terminal_send", sessionId="pty-1", text=text, **more)

    target = f"{own.home}/marker"
    model.on(
        "Leave a mark",
        call("terminal_open", type="shell", cwd=str(own.home)),
        send("echo x > marker"),
        send(f"cd {session.cwd}"),
        send("echo x > marker"),
        send(f"echo x > {target[:-12]}", submit=False),
        send(target[-12:]),
    )

    results = session.say("Leave a mark").results

    assert [result.failed for result in results] == [False, True, False, False, False, True], results
    assert not (own.home / "marker").exists()
    assert (session.cwd / "marker").exists()
