"""`import claude` and `import codex`, on transcripts that the real hosts wrote."""

import json
import shutil
from types import SimpleNamespace

import pytest
import zstandard

from tests.support.cli import json_lines, run
from tests.support.deployment import Deployment
from tests.support.hook_hosts import Claude, Codex
from tests.support.model import Call, Failure, Model
from tests.support.waiting import until

TOKENS_PER_REPLY = 10


def continued(host, id, prompt, cwd, fork=False, options=()):
    if host.kind == "claude":
        return host.run(
            "--print", prompt, f"--resume={id}", *["--fork-session"] * fork, *host.full_access, cwd=cwd
        )
    access = ("--skip-git-repo-check", "--sandbox=danger-full-access")
    return host.run("exec", *access, *options, "fork" if fork else "resume", id, prompt, cwd=cwd)


def once_the_subagent_is_done(model):
    def reply(request):
        until(lambda: sum(each.session != request.session for each in model.requests) == 2, "the subagent")
        return "Tidied."

    return reply


@pytest.fixture(scope="module", params=[Claude, Codex])
def past(request, tmp_path_factory):
    """A session that deletes an empty folder of ours and starts a subagent. It is forked, then compacted."""
    root = tmp_path_factory.mktemp("past")
    with Model() as model, Deployment(root) as ledger, request.param(ledger, model) as host:
        cwd = host.new_project()
        (cwd / "src").mkdir()
        first = ["On it.", host.shell("rm -r src"), host.shell("ls nope")]
        rest = (
            host.write(cwd / "a.txt", "hi"),
            host.subagent("Look around"),
            once_the_subagent_is_done(model),
            "Tidied.",  # Codex may ask once more, to pass on the report of the subagent.
        )
        model.on("Tidy up", first, *rest, once=True)
        model.on("Look around", host.shell("ls"), "Nothing.", once=True)
        model.on("In the fork", host.shell("echo fork"), "Forked.", once=True)
        host.headless("Tidy up", cwd)
        id = model.requests[0].session
        continued(host, id, "In the fork", cwd, fork=True)
        replies = len(model.requests)
        model.on("Once more", *[Failure(400)] * 10)
        if host.kind == "claude":
            continued(host, id, "/compact", cwd)
        continued(host, id, "Once more", cwd, options=("-c", "model_auto_compact_token_limit=5"))
    (transcript,) = host.home.rglob(f"*{id}.jsonl")
    assert "compact" in transcript.read_text()
    return SimpleNamespace(
        kind=host.kind, home=host.home, id=id, cwd=cwd, transcript=transcript, replies=replies
    )


@pytest.fixture
def db(home, tmp_path):
    return tmp_path / "past.db"


def events(db, type):
    return json_lines("log", "--db", db, "--type", type)


def told(db):
    return [(each["type"], each["summary"]) for each in json_lines("log", "--db", db)]


def rows_of(transcript):
    return [json.loads(line) for line in transcript.read_text().splitlines()]


def saved(folder, past, rows):
    folder.mkdir(exist_ok=True)
    file = folder / past.transcript.name
    file.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return file


def test_a_newcomer_sees_what_was_done_what_it_cost_and_what_the_gate_would_have_stopped(past, db):
    variable = {"claude": "CLAUDE_CONFIG_DIR", "codex": "CODEX_HOME"}[past.kind]

    printed = run("import", past.kind, "--db", db, env={variable: str(past.home)})

    assert (
        "Imported 3 sessions. Tool calls: 6, of which the gate would have stopped or asked about 1."
        in printed
    )
    assert "Turns: 3, of which 1 broke off. Failed calls: 1." in printed
    assert "“rm -r src”  (delete-tree)" in printed
    # Only Codex writes down what compacting cost.
    assert f"for {(past.replies + (past.kind == 'codex')) * TOKENS_PER_REPLY} tokens." in printed
    assert "unknown" not in printed
    said = [(each["text"]["text"], each["body"]["sender"]) for each in events(db, "message.seen")]
    assert said == [
        ("Tidy up", "human"),
        ("Look around", "parent"),
        ("In the fork", "human"),
        ("Once more", "human"),
    ]
    assert events(db, "gate.decided")[0]["session"] == past.id
    assert {each["body"]["host_kind"] for each in events(db, "session.opened")} == {past.kind}
    assert [
        each["body"]["exit_code"] for each in events(db, "call.ended") if each["body"]["status"] != "ok"
    ] == [2]
    assert "Reply: “Tidied.”" in run("replay", "--db", db)
    assert "No difference" in run("replay", "--check", "--db", db)


def test_the_cost_is_the_one_that_claude_code_worked_out(past, db, tmp_path):
    if past.kind == "codex":
        pytest.skip("Codex gives no cost")
    closing = next(row for row in rows_of(past.transcript) if row["type"] == "cost-state")

    run("import", "claude", past.transcript, "--db", db)

    assert sum(each["body"]["usd"] for each in events(db, "model.replied")) == pytest.approx(
        closing["totalCostUSD"]
    )


def test_nothing_is_added_twice_in_whatever_order_the_files_come(past, db, tmp_path):
    run("import", past.kind, past.home, "--db", tmp_path / "whole.db")
    (fork,) = (file for file in past.transcript.parent.glob("*.jsonl") if "Forked." in file.read_text())

    for place in (fork, past.transcript, past.home):
        run("import", past.kind, place, "--db", db)

    for type in ("model.replied", "gate.decided", "message.seen"):
        assert len(events(db, type)) == len(events(tmp_path / "whole.db", type))
    assert "nothing new" in run("import", past.kind, past.home, "--db", db)


def test_a_transcript_that_is_still_being_written_is_completed_later(past, db, tmp_path):
    whole = saved(tmp_path / "whole", past, rows_of(past.transcript))
    run("import", past.kind, whole, "--db", tmp_path / "whole.db")
    content, growing = whole.read_bytes(), tmp_path / whole.name

    for words in (b"a.txt", b"Look around", b"Tidied.", b"Once more"):
        growing.write_bytes(content[: content.index(words, content.index(b"ls nope"))])
        run("import", past.kind, growing, "--db", db)
    run("import", past.kind, whole, "--db", db)

    assert told(db) == told(tmp_path / "whole.db")


def test_what_older_versions_wrote_reads_the_same(past, db, tmp_path):
    rows = rows_of(past.transcript)
    run("import", past.kind, saved(tmp_path / "new", past, rows), "--db", tmp_path / "new.db")
    older = []
    for row in rows:
        payload = row.get("payload", {})
        for name in ("turnOrigin", "turnPromptId", "ordinal", "turn_attribution", "history_mode"):
            row.pop(name, None), payload.pop(name, None)
        if payload.get("item", {}).get("type") == "UserMessage":
            row["payload"] = {"type": "user_message", "message": payload["item"]["content"][0]["text"]}
        if row["type"] != "token_usage_record" and "item" not in row.get("payload", {}):
            older += [row] * (2 if payload.get("type") == "token_count" else 1)

    run("import", past.kind, saved(tmp_path / "old", past, older), "--db", db)

    assert sorted(told(db)) == sorted(told(tmp_path / "new.db"))


def test_a_damaged_line_is_named_and_the_rest_is_imported(past, db, tmp_path):
    rows = rows_of(past.transcript)
    run("import", past.kind, saved(tmp_path / "clean", past, rows), "--db", tmp_path / "clean.db")
    file = saved(tmp_path / "odd", past, [rows[0], {"type": "of-the-future", "message": 5}, *rows[1:]])
    first, rest = file.read_text().replace("On it.", "On it.\\ud83d").split("\n", 1)
    file.write_bytes(f"\ufeff{first}\n\n{{oops\n[]\n{rest}".replace("\n", "\r\n").encode())

    printed = run("import", past.kind, file, "--db", db, exits=2)

    assert f"{file}: 2 lines could not be read (the first is line 3: it is not JSON" in printed
    assert "of-the-future ×1" in printed
    assert [type for type, _summary in told(db)] == [type for type, _summary in told(tmp_path / "clean.db")]


def test_a_subagent_needs_its_parent(past, db, tmp_path):
    child = next(
        file
        for file in past.home.rglob("*.jsonl")
        if '"text":"Nothing."' in file.read_text()
        and past.id not in file.name
        and "Tidy up" not in file.read_text()
    )

    assert "together with its parent" in run("import", past.kind, child, "--db", db, exits=2)


def test_the_other_hosts_files_make_no_log(past, db):
    other = {"claude": "codex", "codex": "claude"}[past.kind]

    assert "There is no session log of" in run("import", other, past.home, "--db", db, exits=2)
    assert not db.exists()


@pytest.mark.parametrize("kind", [Claude, Codex])
def test_turns_that_the_service_recorded_live_are_left_out(kind, tmp_path):
    with Model() as model, Deployment(tmp_path) as ledger, kind(ledger, model) as host:
        cwd = host.new_project()
        host.headless("Before", cwd)
        host.install()
        model.on("After", host.subagent("Look around"), once_the_subagent_is_done(model), once=True)
        model.on("Look around", host.shell("ls"), "Nothing.", once=True)
        continued(host, model.requests[0].session, "After", cwd)

        printed = ledger.run("import", host.kind, "--db", "past.db")

    assert "that the service recorded live" in printed
    assert [each["text"]["text"] for each in events(tmp_path / "past.db", "message.seen")] == ["Before"]
    assert len(events(tmp_path / "past.db", "model.replied")) == 1


def test_the_calls_of_a_codex_script_are_ruled_on_and_an_archived_session_is_found(db, tmp_path):
    with Model() as model, Deployment(tmp_path / "run") as ledger, Codex(ledger, model) as host:
        cwd = host.new_project()
        (cwd / "src").mkdir()
        patch = json.dumps(host.write("b.txt", "x").arguments)
        script = f'await tools.exec_command({{cmd: "rm -r src"}}); await tools.apply_patch({patch})'
        fork = Call(
            "spawn_agent", {"message": "Go on", "task_name": "kid", "fork_turns": "all"}, "collaboration"
        )
        model.on("Tidy up", Call("exec", script), fork, once=True)
        access = ("--skip-git-repo-check", "--sandbox=danger-full-access")
        host.run("exec", *access, "--model=gpt-6-sol", "Tidy up", cwd=cwd)
    (host.home / "archived_sessions").mkdir()
    for file in host.home.rglob("rollout-*.jsonl"):
        (host.home / "archived_sessions" / f"{file.name}.zst").write_bytes(
            zstandard.compress(file.read_bytes())
        )
    shutil.rmtree(host.home / "sessions")

    run("import", "codex", host.home, "--db", db)

    assert [(each["body"]["tool"], each["body"]["outcome"]) for each in events(db, "gate.decided")] == [
        ("exec_command", "deny"),
        ("apply_patch", "allow"),
        ("spawn_agent", "allow"),
    ]
