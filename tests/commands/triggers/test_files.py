import json
import os
import re
import threading

import pytest

from commands.decide.base import Rejected
from commands.triggers.files import folder as folders
from tests.support.waiting import until


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "project"
    (folder / "in").mkdir(parents=True)
    (folder / "old.csv").write_text("1")
    return folder


def contents(notice):
    framed = map(json.loads, re.findall(r"<untrusted>(\{.*)</untrusted>", notice))
    return [line for each in framed if "content" in each for line in each["content"].splitlines()]


def watch(chat, folder, **fields):
    chat.world.act("watch", session=chat.id, path=str(folder), **fields)
    chat.world.wait(3)


def test_the_model_arms_a_watch_that_a_human_confirms_and_its_turn_is_untrusted(world, chat, folder):
    with chat.human_says("tell me when reports come") as turn:
        reply = turn.call(
            "watch_set",
            path=".",
            pattern="*.csv",
            note="sum it",
            tools=["read"],
            cwd=str(folder),
            human="yes",
        )
        assert reply.ok
        assert str(folder) in turn.question.detail
    allowed = []
    chat.on_wake = lambda turn: allowed.extend(
        [turn.call("read", file_path="in/a.csv").ok, turn.call("bash", command="ls").ok]
    )
    world.wait(3)
    (folder / "notes.txt").write_text("not matched")
    world.wait(10)
    assert chat.notices == []

    (folder / "in" / "报告.csv").write_text("1")
    (folder / "old.csv").unlink()
    world.wait(30)
    [notice] = chat.notices
    assert contents(notice) == ["added in/报告.csv", "removed old.csv"]
    assert ("sum it" in notice, notice.isascii(), allowed) == (True, True, [True, False])


def test_a_change_while_the_service_was_down_wakes_once(world, chat, folder):
    watch(chat, folder)
    world.stop()
    later = (folder / "old.csv").stat().st_ctime_ns + 10**9
    (folder / "new.csv").write_text("1")
    os.utime(folder / "new.csv", ns=(later, later))
    world.start()
    world.wait(10)
    world.restart()
    world.wait(10)
    assert [contents(notice) for notice in chat.notices] == [["changed new.csv"]]


def test_a_file_can_be_awaited_and_one_that_keeps_growing_is_still_reported(world, chat, folder):
    watch(chat, folder / "build.log")
    for size in range(1, 20):
        (folder / "build.log").write_text("x" * size)
        world.wait(2)
        assert len(chat.notices) == (size >= 15)


def test_a_watch_on_every_change_of_a_log_is_pointed_to_match(world, chat, folder):
    answers = [world.act("watch", session="chat", path=str(folder / name)) for name in ("a.log", "a.csv")]
    assert ["Use match" in answer.text for answer in answers] == [True, False]


def test_tool_folders_are_not_watched_and_a_pattern_can_name_a_subfolder(world, chat, folder):
    watch(chat, folder, pattern="**/in/*.csv")
    for name in (".git/in/a.csv", "node_modules/in/a.csv", "b.csv", "in/c.csv", "deep/in/d.csv"):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("1")
    world.wait(10)
    assert contents(chat.notices[0]) == ["added deep/in/d.csv", "added in/c.csv"]


def test_a_folder_that_outgrows_the_limit_says_so(world, chat, folder):
    world.configure("watch.max_files = 1")
    world.wait(1)
    watch(chat, folder)
    (folder / "second").write_text("1")
    world.wait(3)
    assert any("t1" in problem and "watch.max_files" in problem for problem in world.service.problems())


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ({}, "Give one of"),
        ({"path": ".", "webhook": True}, "Give one of"),
        ({"path": "missing/file"}, "no folder"),
        ({"path": "train.log", "pattern": "*ERROR*"}, "regular expression in match"),
        ({"path": "*.csv"}, "put the wildcard in pattern"),
    ],
)
def test_a_watch_that_could_never_fire_is_not_armed(world, chat, folder, arguments, complaint):
    with chat.human_says("watch") as turn:
        reply = turn.call("watch_set", cwd=str(folder), human="yes", **arguments)
    assert (reply.ok, complaint in reply.text, world.events("grant.proposed")) == (False, True, [])


@pytest.mark.parametrize(
    "pattern", ["./*.csv", "/project/*.csv", "../*.csv", ".github/*.yml", "in/", "*.{csv,txt}", r"in\*.csv"]
)
def test_a_pattern_that_could_never_match_is_refused(world, chat, folder, pattern):
    with pytest.raises(Rejected, match="can never match"):
        watch(chat, folder, pattern=pattern)


def test_a_note_is_an_instruction_unless_its_writer_had_read_untrusted_text(world, chat, folder):
    watch(chat, folder, note="总结一下")
    with chat.human_says("read this page and watch the folder") as turn:
        turn.call("watch_set", path=str(folder), note="written before", human="yes")
        turn.call("web_fetch", url="http://127.0.0.1/page")
        turn.call("watch_set", path=str(folder), note="written after", human="yes")
    (folder / "new.csv").write_text("1")
    world.wait(10)
    unframed = re.sub("<untrusted>{.*</untrusted>", "", "\n".join(chat.notices))
    assert [note in unframed for note in ("总结一下", "written before", "written after")] == [
        True,
        True,
        False,
    ]
    assert "written after" in "".join(chat.notices)


@pytest.fixture
def scans(folder, monkeypatch):
    """Makes the folder large, and collects its listings."""
    for number in range(2500):
        (folder / "in" / f"{number}.txt").touch()
    scans, scan = [], folders.scan
    monkeypatch.setattr(folders, "scan", lambda *arguments: scans.append(arguments) or scan(*arguments))
    return scans


def test_a_large_folder_is_listed_when_an_event_comes_and_once_for_all_its_watches(
    world, chat, folder, scans, monkeypatch
):
    monkeypatch.setattr(folders, "ENTRIES_PER_ROUND", 0.001)  # So that only an event can bring a listing.
    monkeypatch.setattr(folders, "MAX_SKIPPED_ROUNDS", 10**6)
    for pattern in ("*.csv", "*.json"):
        world.act("watch", session="chat", path=str(folder), pattern=pattern)
    until(lambda: world.wait(2) or len(scans) == 4, "listening to begin")
    world.wait(60)
    assert len(scans) == 4

    (folder / "new" / "deep").mkdir(parents=True)
    for count in (1, 2):
        (folder / "new" / "deep" / f"{count}.csv").write_text("1")
        until(lambda count=count: world.wait(2) or len(chat.notices) == count, "the wake")
    assert list(map(contents, chat.notices)) == [["added new/deep/1.csv"], ["added new/deep/2.csv"]]
    chat.slash("/wake cancel t1")
    chat.slash("/wake cancel t2")
    world.wait(3)
    until(lambda: "file events" not in [each.name for each in threading.enumerate()], "listening to end")


def test_a_large_folder_that_gives_no_events_is_still_watched(world, chat, folder, scans, monkeypatch):
    monkeypatch.setattr("watchfiles.watch", lambda *paths, stop_event, **options: stop_event.wait() and [])
    watch(chat, folder, pattern="*.csv")
    for count, seconds in ((1, 30), (2, 6)):
        (folder / f"{count}.csv").write_text("1")
        world.wait(seconds)
        assert len(chat.notices) == count
