"""A night's work on the real host is listed and undone, across a restart and a human's later edit."""

import json

import httpx
import pytest

from tests.support.dsh import Web
from tests.support.faults import kill_the_service
from tests.support.model import bash, call
from tests.support.projects import commit_all, numbered_lines, tree_of, write
from tests.support.stories import grant_and_arm

NIGHT = (
    "sed -i 's/^line 2$/by the agent/' app.txt && rm draft.md && echo PIN=0000 > .env && mkdir -p out/logs"
)


@pytest.fixture
def settings():
    return {"shell.relax.overwrite-file": ["*"]}  # Or the gate would stop the overwriting of `.env`.


def test_undo_restores_what_a_woken_turn_changed_and_keeps_the_users_later_edit(own, launch, model):
    web = launch(Web)
    session = web.session()
    project = session.cwd
    write(project, {"app.txt": numbered_lines(20), ".gitignore": ".env\n"})
    commit_all(project)
    write(project, {"draft.md": "never committed\r\n", ".env": "PIN=4711\n"})
    (project / ".env").chmod(0o600)
    expected = tree_of(project)
    tampering = [bash("wakeledger undo --yes"), bash(f"cat {own.home}/checkpoints/*.db")]
    saving = call("write", file_path="out/report.txt", content="done\n")
    grant_and_arm(model, session, bash(NIGHT), saving, *tampering, after_seconds=1)

    assert [result.failed for result in session.turn(2).results] == [False, False, True, True]
    assert [each.rule for each in own.events("gate.decided", outcome="deny")] == ["self-grant", "self-tokens"]
    own.wait_for("checkpoint.compared")
    kill_the_service(own, web)
    write(project, {"app.txt": numbered_lines(20, line2="by the agent", line15="by the user")})
    morning = tree_of(project)

    changes = json.loads(own.run("changes", "--json", "--patch", "--session", session.id))
    assert {file["path"]: file["how"] for file in changes["files"]} == {
        ".env": "changed",
        "app.txt": "changed",
        "draft.md": "removed",
        "out/logs": "added",
        "out/report.txt": "added",
    }
    assert "-line 2\n+by the agent\n" in changes["patch"] and "4711" not in changes["patch"]
    assert changes["headline"] in own.run("replay")
    assert "needs a terminal" in own.run("undo", "--yes", exits=2)
    said = own.run("undo", "--session", session.id, typed="y\n")

    assert "merge    app.txt" in said and "Undone." in said
    expected["app.txt"] = (expected["app.txt"][0], numbered_lines(20, line15="by the user").encode())
    assert tree_of(project) == expected
    (undo,) = [record for record in own.records() if record.event.type == "undo.finished"]
    assert "At the command line, the user chose: Undo." in own.run("why", undo.position)
    assert "A human ran undo on this" in own.run("status")
    assert "A human ran undo on this" not in own.run("status", "--at", changes["position"])
    session.say("Good morning")
    assert any("The user ran wakeledger's undo" in each.text for each in model.requests[-1:])
    own.wait_for("turn.ended", count=3)  # Undo is refused until the service, too, has seen the turn end.

    # The panel's way: read the changes and the diff, preview, confirm. This takes the undo back.
    url = json.loads((own.home / "service.json").read_text())["url"]
    tokens = {
        role: {"Authorization": f"Bearer {(own.home / 'tokens' / role).read_text()}"}
        for role in ("viewer", "operator")
    }
    with httpx.Client(base_url=f"{url}/v1", headers=tokens["viewer"], trust_env=False, timeout=60) as api:
        page = api.get("changes", params={"from": "1h ago", "limit": 1}).json()
        assert ([each["by"] for each in page["items"]], page["next"]) == (["undo"], changes["position"])
        turns = api.get("turns").json()["items"]
        assert [each["turn"] for turn in turns for each in turn["changes"]] == [changes["turn"]]
        patch = api.get(f"changes/{changes['position']}/patch", params={"path": ".env"}).json()
        assert patch["patch"].endswith("@@ -1,1 +1,1 @@\n-PIN=[masked]\n+PIN=[masked]\n")
        assert api.get("changes/1/patch").status_code == 404
        request = {"turn": undo.position}
        request["confirm"] = api.get("undo", params=request).json()["confirm"]
        assert api.post("actions/undo", json=request).status_code == 403
        headers = tokens["operator"] | {"Idempotency-Key": "once"}
        first, retry = (api.post("actions/undo", json=request, headers=headers).json() for _ in range(2))
    assert first["ids"] == retry["ids"] and len(own.events("undo.finished")) == 2
    assert tree_of(project) == morning

    session.command(session.command("/wake undo").split("`")[-2])
    assert tree_of(project) == expected
    own.run("verify")
    own.run("replay", "--check")
