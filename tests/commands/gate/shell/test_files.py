"""Reading the scripts that a command calls, from a real disk and again from the recording."""

import os

import msgspec
import pytest

from commands.config.shell import ShellSettings
from commands.gate.shell import File, NotRecorded, Surroundings, inspect, read_recording
from tests.support.shell import PROJECT, corpus, look, machine, rules

WIPE = b"git reset --hard\n"


@pytest.fixture
def on_disk(tmp_path):
    def on_disk(command, files):
        for name, content in files.items():
            (tmp_path / name).write_bytes(content)
        surroundings = Surroundings.here(tmp_path / "wakeledger")
        inspection = inspect(command, "bash", str(tmp_path), surroundings, ShellSettings())
        states = {file.path.rpartition("/")[2]: file.state for file in inspection.files}
        return [finding.rule for finding in inspection.findings], states

    return on_disk


def replaying(files):
    return msgspec.structs.replace(machine(), read=read_recording(files))


def test_a_script_saved_on_windows_reads_like_any_other(on_disk):
    script = b"\xef\xbb\xbfgit reset \\\r\n --hard # caf\xe9\r\n"
    assert on_disk("sh a.sh", {"a.sh": script}) == (["git-reset-hard"], {"a.sh": "text"})


@pytest.mark.parametrize(
    ("name", "content", "state"),
    [(".env", WIPE, "secret"), ("big.sh", WIPE * 20_000, "too_large"), ("a.out", b"\x7fELF\0", "unreadable")],
    ids=["secret", "large", "binary"],
)
def test_a_file_that_is_not_looked_into_is_listed_as_such(on_disk, name, content, state):
    assert on_disk(f"source {name}", {name: content}) == ([], {name: state})


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes and links")
def test_a_pipe_is_not_waited_on_and_a_link_does_not_disguise_a_secret(on_disk, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "link").symlink_to(".env")
    assert on_disk("sh pipe; sh link", {".env": WIPE}) == ([], {"pipe": "empty", "link": "secret"})


def test_a_project_inside_the_temp_folder_is_still_a_project(on_disk):
    assert on_disk("rm -rf src", {})[0] == ["delete-tree"]


def test_only_files_that_would_run_are_opened():
    files = {"diary.txt": "Dear diary", "app.db": "rows", "a.sh": "ls"}
    inspection = look("cat diary.txt | wc; date > app.db; cat a.sh | sh", files)
    assert inspection.files == (File(f"{PROJECT}/app.db", "present"), File(f"{PROJECT}/a.sh", "text", "ls"))


def test_scripts_that_call_each_other_are_read_once():
    files = {
        "a.sh": "sh b.sh",
        "b.sh": "sh a.sh; npm run c",
        "package.json": '{"scripts": {"c": "yarn c; make"}}',
    }
    assert rules("sh a.sh", files | {"Makefile": "a: a\n\t$(MAKE) a\n\tgit clean -f"}) == ["git-clean-fdx"]


def test_a_recording_gives_the_same_inspection_without_the_workspace():
    for case in corpus("corpus.jsonl") + corpus("variations.jsonl"):
        first = look(case["command"], case.get("files"), case["shell"])
        stored = msgspec.json.decode(msgspec.json.encode(first.files), type=list[File])
        assert inspect(case["command"], case["shell"], PROJECT, replaying(stored), ShellSettings()) == first


@pytest.mark.parametrize("recorded", [[], [File(f"{PROJECT}/a.sh", "present")]])
def test_a_recording_tells_when_it_is_asked_for_what_was_never_read(recorded):
    with pytest.raises(NotRecorded, match=r"shop/a\.sh"):
        inspect("sh a.sh", "bash", PROJECT, replaying(recorded), ShellSettings())
