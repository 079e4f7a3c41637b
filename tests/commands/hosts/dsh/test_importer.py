"""`import dsh`, on logs that the real DSH wrote with no bridge in it."""

import json
import shutil

import pytest
import zstandard

from commands.hosts.dsh.session_logs import open_session_log, session_files
from tests.support.cli import json_lines, run
from tests.support.dsh import Web
from tests.support.model import Model, bash, call, subagent
from tests.support.waiting import until

DAY_MS = 86_400_000


@pytest.fixture(scope="module")
def past(tmp_path_factory):
    """A session that deletes an empty folder of ours and starts a subagent, and a fork of it."""
    with Model() as model, Web(tmp_path_factory.mktemp("past"), model, full_access=True) as web:
        web.start()
        session = web.session()
        (session.cwd / "app" / "src").mkdir(parents=True)
        model.on(
            "Tidy", call("working_directory", cd="app"), bash("rm -r src"), subagent("Look around"), "Done."
        )
        model.on("Look around", bash("ls"), "Nothing.")
        session.say("Tidy up")
        session.turn_with("Nothing.")
        session.fork = web.fork(session)
        session.fork.say("And in the fork?")
        until(lambda: session.child().turns()[-1].ending, "the subagent to end")
    return session


@pytest.fixture
def db(home, tmp_path):
    return tmp_path / "past.db"


def write(folder, lines, version=4):
    folder.mkdir(parents=True, exist_ok=True)
    file = folder / f"session.v{version}.jsonl"
    file.write_text("".join(json.dumps(line) + "\n" for line in lines), encoding="utf-8")
    return file


def told(db):
    """The log, but for fingerprints, which are random."""
    return [(event["type"], event["time"], event["summary"]) for event in json_lines("log", "--db", db)]


def test_a_newcomer_sees_what_the_gate_would_have_stopped(past, db):
    printed = run("import", "dsh", past.host.home, "--db", db)

    assert (
        "Imported 3 sessions. Tool calls: 4, of which the gate would have stopped or asked about 1."
        in printed
    )
    (asked,) = (each for each in json_lines("log", "--db", db) if each["body"].get("outcome") == "ask")
    assert asked["text"]["cwd"] == str(past.cwd / "app")
    assert "Would have asked about bash “rm -r src”" in run("replay", "--db", db)
    said = json_lines("log", "--db", db, "--type", "message.seen")
    # Neither a subagent's brief nor the fork's copy of its parent's history is a human's message.
    assert [each["text"]["text"] for each in said if each["body"]["sender"] == "human"] == [
        "Tidy up",
        "And in the fork?",
    ]
    assert "No difference" in run("replay", "--check", "--db", db)
    assert "intact" in run("verify", "--db", db)


def test_importing_twice_adds_nothing(past, db):
    run("import", "dsh", past.host.home, "--db", db)
    head = run("verify", "--db", db)

    assert "nothing new" in run("import", "dsh", "--db", db, env={"DSH_HOME": str(past.host.home)})
    assert run("verify", "--db", db) == head


@pytest.mark.parametrize("compressed", [True, False])
def test_a_log_that_a_crash_cut_short_is_read_and_later_completed(past, db, tmp_path, compressed):
    whole = next(past.folder.glob("*.zstd")) if compressed else write(tmp_path / "plain", past.log())
    cut, content = tmp_path / whole.name, whole.read_bytes()
    run("import", "dsh", whole, "--db", tmp_path / "whole.db")
    lengths = []

    for share in (0.9, 0.94, 0.97, 1):
        cut.write_bytes(content[: int(len(content) * share)])
        run("import", "dsh", cut, "--db", db)
        lengths.append(len(told(db)))

    assert lengths[0] < lengths[-1]
    assert told(db) == told(tmp_path / "whole.db")


def test_format_3_reads_like_format_4(past, db, tmp_path):
    header, *events = lines = past.log()
    run("import", "dsh", write(tmp_path / "v4", lines), "--db", tmp_path / "v4.db")
    for event in events:
        data = event["data"]
        if event["type"] == "tool/result":
            result = data["message"]
            block = {"type": "tool-result", "toolCallId": result["toolCallId"], "content": result["content"]}
            data["message"] = {"role": "user", "source": result["source"], "content": [block]}
        elif event["type"] == "user/message" and data["source"].get("form") == "snapshot":
            data["source"] = {
                "kind": "plugin",
                "plugin": "@deepseek-ai/dsh-system-prompt",
                "form": "snapshot",
            }

    run("import", "dsh", write(tmp_path / "v3", [header | {"version": 3}, *events], 3), "--db", db)

    assert told(db) == told(tmp_path / "v4.db")
    write(tmp_path / "v3", lines)
    assert [open_session_log(file).header.version for file in session_files(tmp_path / "v3")] == [4]


def turn(number, time, *calls, source="user"):
    message = {
        "id": f"m{number}",
        "source": {"kind": source},
        "content": [{"type": "text", "text": "go \ud83d"}],
    }
    events = [
        ("turn/start", {"turn": number}),
        ("step/start", {"step": 1}),
        ("user/message", message),
        *calls,
    ]
    events.append(("turn/end", {"turn": number, "reason": {"kind": "completed"}}))
    return [
        {"type": type, "seq": 20 * number + seq, "time": time, "data": data}
        for seq, (type, data) in enumerate(events)
    ]


def header(id, **more):
    return {"type": "session", "version": 4, "id": id, "createdAt": DAY_MS, "cwd": "/project", **more}


def test_nothing_is_granted_and_every_kind_of_call_is_ruled_on(db, tmp_path):
    alarm = (
        "tool/call",
        {"callId": "1", "name": "alarm_set", "arguments": '{"note": "x", "after_seconds": 5}'},
    )
    garbled = ("tool/call", {"callId": "2", "name": "bash", "arguments": '{"command": '})
    nested = (
        "tool/ptc-dispatch-start",
        {"subCallId": "3:ptc:1", "name": "bash", "arguments": {"command": "rm -r src"}},
    )
    listing = ("tool/call", {"callId": "4", "name": "bash", "arguments": '{"command": "ls"}'})
    lines = [*turn(1, DAY_MS, alarm, garbled, nested), *turn(2, DAY_MS, listing, source="schedule")]

    run("import", "dsh", write(tmp_path / "s", [header("s"), *lines]), "--db", db)

    calls = json_lines("log", "--db", db, "--type", "gate.decided")
    assert [(each["body"]["outcome"], each["body"]["rule"]) for each in calls] == [
        ("allow", "human_leads"),
        ("ask", "unreadable-call"),
        ("ask", "delete-tree"),
        ("deny", "no_grant"),
    ]
    assert json_lines("log", "--db", db, "--type", "grant,trigger,wake") == []


def test_sessions_are_merged_by_time_and_an_idle_one_leaves_live_state(db, tmp_path):
    write(tmp_path / "all" / "a", [header("a"), *turn(1, DAY_MS), *turn(2, 9 * DAY_MS)])
    write(tmp_path / "all" / "b", [header("b"), *turn(1, 5 * DAY_MS)])

    run("import", "dsh", tmp_path / "all", "--db", db)

    assert [scene["session"] for scene in json_lines("replay", "--db", db)] == ["a", "b", "a"]
    assert [each["id"] for each in json_lines("status", "--db", db)[0]["sessions"]] == ["a"]


def test_what_cannot_be_read_is_named_and_the_rest_is_imported(past, db, tmp_path):
    folder = tmp_path / "all"
    write(folder / "good", [header("good"), *turn(1, DAY_MS)])
    write(folder / "future", [header("future", version=5)], 5)
    write(folder / "odd", [header("odd"), {"type": "turn/start", "seq": 7, "time": 1, "data": {}}])
    write(folder / "damaged", [header("damaged"), *turn(1, DAY_MS), ["what?"]])
    packed = zstandard.compress(write(folder / "zeroed", [header("zeroed"), *turn(1, DAY_MS)]).read_bytes())
    (folder / "zeroed" / "session.v4.jsonl.zstd").write_bytes(packed + bytes(512))
    shutil.copytree(past.child().folder, folder / "orphan")

    printed = run("import", "dsh", folder, "--db", db, exits=2)

    for problem in ("format 5", "event 7", "jsonl, line 6", "zstd, line 6", "together with its parent"):
        assert problem in printed
    assert {scene["session"] for scene in json_lines("replay", "--db", db)} == {"good", "damaged", "zeroed"}


def test_a_services_log_is_never_imported_into(world, tmp_path):
    file = write(tmp_path / "s", [header("s"), *turn(1, DAY_MS)])
    run("backup", tmp_path / "copy.db")

    for log in (world.home.path / "log.db", tmp_path / "copy.db"):
        assert "a service's log" in run("import", "dsh", file, "--db", log, exits=2)


def test_with_nothing_to_read_no_log_is_made(db, tmp_path):
    assert "no session log" in run("import", "dsh", tmp_path, "--db", db, exits=2)
    assert "line 1" in run("import", "dsh", write(tmp_path / "s", [{"some": "json"}]), "--db", db, exits=2)
    assert not db.exists()
