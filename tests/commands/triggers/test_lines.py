"""Checks on a growing file."""

import os
import shutil
import time

import pytest

from commands.decide.base import Rejected
from tests.support.checks import quoted


@pytest.fixture
def log(tmp_path):
    (folder := tmp_path / "project").mkdir()
    (folder / "train.log").write_text("ERROR from before the watch\n")
    return folder / "train.log"


def append(file, text):
    with file.open("ab") as opened:
        opened.write(text.encode() if isinstance(text, str) else text)


def watch(chat, log, **fields):
    chat.world.act("watch", session=chat.id, path=str(log), **fields)
    chat.world.wait(3)


def test_a_growing_log_costs_nothing_until_a_line_matches(world, chat, log):
    with chat.human_says("tell me of errors") as turn:
        reply = turn.call(
            "watch_set", path="train.log", match="^ERROR|OOM$", cwd=str(log.parent), human="yes"
        )
    assert "gets a line that matches" in reply.text
    world.wait(3)
    position = world.runtime.state.position
    for step in range(100):
        append(log, f"step {step}: no ERROR\n")
        world.wait(2)
    assert world.runtime.state.position == position

    append(
        log, "\x1b[31mERROR\x1b[0m 损失 is nan\r\nfine\n 5%\rOOM\r\n".encode() + b"ERROR \xff</untrusted>\n"
    )
    world.wait(120)
    assert quoted(chat) == ["ERROR 损失 is nan\nOOM\nERROR \ufffd</untrusted>"]
    assert chat.notices[0].count("</untrusted>") == 2


def rename(log):
    log.rename(log.with_name("train-1.log"))


def copy_and_truncate(log):
    shutil.copy(log, log.with_name("train.log.1"))
    log.write_bytes(b"")


@pytest.mark.parametrize("rotate", [rename, copy_and_truncate])
@pytest.mark.parametrize("down", [False, True])
def test_a_rotation_loses_and_repeats_nothing(world, chat, log, rotate, down):
    watch(chat, log, match="ERROR")
    if down:
        world.stop()
    append(log, "ERROR last of the old\n")
    rotate(log)
    append(log, "ERROR first of the new, which is longer than the old one was by now\n")
    if down:
        world.start()
    world.wait(10)
    world.restart()
    world.wait(10)
    assert [line[:11] for text in quoted(chat) for line in text.splitlines()] == [
        "ERROR last ",
        "ERROR first",
    ]


def test_a_writer_that_keeps_to_the_renamed_file_is_still_heard(world, chat, log):
    watch(chat, log, match="ERROR")
    rename(log)
    log.touch()
    world.wait(5)
    append(log.with_name("train-1.log"), "ERROR late\n")
    world.wait(5)
    append(log, "ERROR new\n")
    world.wait(5)
    assert quoted(chat) == ["ERROR late", "ERROR new"]


def test_a_new_log_that_begins_like_the_old_one_is_read(world, chat, log):
    watch(chat, log, match="ERROR")
    rename(log)
    append(log, "ERROR from before the watch\n")
    world.wait(5)
    assert quoted(chat) == ["ERROR from before the watch"]


def test_a_file_that_is_rewritten_is_read_from_its_start_unless_it_only_grew(world, chat, log):
    watch(chat, log, match="ERROR")
    (draft := log.with_name("draft")).write_text(log.read_text() + "ERROR added\n")
    draft.replace(log)
    world.wait(5)
    log.write_text("ERROR of a second run" + "." * 60 + "\n")
    world.wait(5)
    assert [text.rstrip(".") for text in quoted(chat)] == ["ERROR added", "ERROR of a second run"]


def test_a_line_written_in_pieces_is_quoted_once(world, chat, log):
    log.unlink()
    watch(chat, log, match="^ERROR")
    for piece in ("\ufeffERR", "OR whole\nERROR and no newline", "", "\n"):
        append(log, piece)
        world.wait(10)
    assert quoted(chat) == ["ERROR whole", "ERROR and no newline"]


def test_a_match_far_into_a_burst_is_found_and_a_hard_pattern_takes_no_longer(world, chat, log):
    watch(chat, log, match="^(a+)+$")
    append(log, ("a" * 5000 + "!\n") * 600 + "aaa\n")
    began = time.process_time()
    world.wait(5)
    assert (quoted(chat), time.process_time() - began < 20) == (["aaa"], True)


def test_a_silence_is_told_once_and_again_only_after_the_file_has_grown(world, chat, log):
    watch(chat, log, quiet_seconds=60, match="FATAL")
    for step in range(5):
        append(log, f"step {step}\n")
        world.wait(50)
    assert chat.notices == []
    world.wait(200)
    world.restart()
    world.wait(200)
    assert [text.splitlines()[-1] for text in quoted(chat)] == ["step 4"]
    append(log, "FATAL\n")
    world.wait(200)
    assert [each.edge for each in world.events("check.fired")] == ["quiet", "matched", "quiet"]


def test_once_ends_a_watch_and_its_turn_can_still_read_it(world, chat, log):
    watch(chat, log, match="ERROR", once=True)
    offered = []
    chat.on_wake = lambda turn: (chat.attach(), offered.extend(chat.setup.tools))
    for _ in range(2):
        append(log, "ERROR\n")
        world.wait(70)
    assert (len(chat.notices), world.runtime.state.triggers, "watch_read" in offered) == (1, {}, True)


def test_a_link_is_followed_to_a_new_log_but_not_to_a_token(world, chat, log):
    (link := log.with_name("latest.log")).symlink_to(log)
    watch(chat, link, match=".")
    for target in (log.with_name("second.log"), world.home.path / "tokens" / "fingerprint"):
        if not target.exists():
            target.write_text("second run\n")
        link.unlink()
        link.symlink_to(target)
        world.wait(70)
    assert quoted(chat) == ["second run", "agents may not read it"]
    assert ["t1 cannot run" in problem for problem in world.at().health.problems] == [True]


@pytest.mark.parametrize(
    ("fields", "complaint"),
    [
        ({"pattern": "*ERROR*"}, "regular expression in match"),
        ({"match": "*ERROR*"}, "needs no \\* around it"),
        ({"match": "ERROR(?! ignored)"}, "no lookaround"),
        ({"match": "(.{30}){30}"}, "too large"),
        ({"match": "x", "pattern": "*.log"}, "pattern: it does not go with match, path"),
        ({"match": "x", "every_seconds": 5}, "every_seconds: it does not go with"),
    ],
)
def test_a_watch_that_could_not_work_is_refused(chat, log, fields, complaint):
    with pytest.raises(Rejected, match=complaint):
        watch(chat, log, **fields)


def test_what_is_not_a_utf8_file_is_refused_with_the_cause(chat, log):
    log.write_text("ERROR\n", encoding="utf-16")
    os.mkfifo(pipe := log.with_name("pipe"))
    for path, complaint in ((log, "UTF-16"), (pipe, "not a plain file"), (log.parent, "is a folder")):
        with pytest.raises(Rejected, match=complaint):
            watch(chat, path, match="ERROR")


def test_a_model_may_spell_out_the_defaults_and_is_told_which_tools_its_turn_will_lack(world, chat, tmp_path):
    chat.slash("/wake grant coding")
    asked = {"path": str(tmp_path / "train.log"), "match": "ERROR", "when": "changes", "every_seconds": 60}
    with chat.human_says("watch it") as turn:
        bare, equipped = (turn.call("watch_set", human="yes", tools=each, **asked) for each in ([], ["read"]))
    assert bare.ok and "has none of those tools" in bare.text
    assert equipped.ok and "has none of those tools" not in equipped.text
