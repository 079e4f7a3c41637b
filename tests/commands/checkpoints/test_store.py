"""What checkpoints cover, and what undo does about it. Many cases are failures that other tools have had."""

import os
import shutil
import sqlite3
import stat
from contextlib import closing
from pathlib import Path

import pytest

from commands.checkpoints.store import restoring, taking, walk
from commands.checkpoints.store.entries import MAX_FILE_BYTES
from tests.support.projects import Project, commit_all, git, numbered_lines, refusal, stored_bytes, tree_of

BULK = {f"data/{n}.csv": str(n) for n in range(walk.MAX_IGNORED_FILES + 1)}


def make_large(path):
    with path.open("wb") as file:
        file.truncate(MAX_FILE_BYTES + 1)


def test_a_plain_folder_gets_its_changes_counted_and_taken_back(project):
    project.write({"a.txt": numbered_lines(5), "gone.txt": "x\ny\n", "pic": b"\0a", "run.sh": ""})
    (project / "run.sh").chmod(0o644)
    before = project.tree()
    with project.turn():
        project.write({"a.txt": numbered_lines(6, line2="two"), "new/b.txt": "b", "pic": b"\0b"})
        (project / "gone.txt").unlink()
        (project / "empty").mkdir()
        (project / "run.sh").chmod(0o755)

    files = project.comparison.details.files
    assert [(each.path, each.how, each.lines_added, each.lines_removed, each.mode) for each in files] == [
        ("a.txt", "changed", 2, 1, None),
        ("empty", "added", None, None, None),
        ("gone.txt", "removed", 0, 2, None),
        ("new/b.txt", "added", 1, 0, None),
        ("pic", "changed", None, None, None),
        ("run.sh", "changed", 0, 0, "644 → 755"),
    ]
    assert project.undo() == {}
    assert project.tree() == before


def test_undo_writes_only_the_turns_paths_and_spares_what_came_later(project):
    project.write({"same": "1", "edited": "1"})
    with project.turn():
        project.write({"same": "1", "edited": "2", "out/made": "agent"})
    project.write({"out/results": "a week of work", "other": "another session's"})
    untouched = (project / "same").stat()

    assert project.undo() == {"out": "not_empty"}
    assert set(project.tree()) == {"same", "edited", "out", "out/results", "other"}
    assert (project / "same").stat().st_ctime_ns == untouched.st_ctime_ns


def test_an_edit_of_the_same_size_and_time_is_seen(project, monkeypatch):
    monkeypatch.setattr(taking, "FRESH_NANOSECONDS", 0)
    project.write({"f": "one"})
    old = (project / "f").stat()
    with project.turn():
        while (project / "f").stat().st_ctime_ns == old.st_ctime_ns:
            project.write({"f": "two"})
        os.utime(project / "f", ns=(old.st_atime_ns, old.st_mtime_ns))

    assert project.changed() == {"f": "changed"}


def test_what_no_checkpoint_saw_is_not_taken_for_new_when_the_ignore_rules_change(project):
    project.write({".gitignore": "\ufeffdata/\r\n!\r\n[z-a]\r\n", **BULK})
    make_large(project / "model.bin")
    with project.turn():
        project.write({".gitignore": "src\n", "model.bin": "small now"})

    assert project.changed() == {".gitignore": "changed"}
    assert project.uncovered() == {"model.bin": ("changed", "large")}
    assert project.undo() == {"model.bin": "no_copy"}
    assert len(list((project / "data").iterdir())) == len(BULK)


def test_ignore_rules_meet_a_folder_whose_name_is_not_utf8(project):
    project.write({".gitignore": "build\n"})
    with project.turn():
        project.write({os.fsdecode(b"caf\xe9/a"): "1"})

    assert project.changed() == {"caf\\xe9/a": "added"}


def test_a_turn_cannot_hide_its_changes_by_ignoring_or_marking_a_folder(project):
    project.write(BULK)
    before = project.tree()
    with project.turn():
        project.write({".gitignore": "data\n", "data/CACHEDIR.TAG": "", "data/0.csv": "spoilt"})

    assert project.undo() == {}
    assert project.tree() == before


def test_small_ignored_files_and_tracked_ones_in_bulky_folders_are_covered(project):
    project.write({"data/keep.md": "tracked", "data/too.md": "tracked"})
    commit_all(project.path)
    project.write({".gitignore": "data\n.env\nlocal/\n", ".env": "A=1", "local/x": "1", **BULK})
    project.write({"node_modules/p/i.js": "", "env/pyvenv.cfg": "", "__pycache__/a.pyc": ""})
    make_large(project / "video")
    with project.turn():
        project.write({".env": "A=2", "local/x": "2", "data/keep.md": "2", "data/1.csv": "2"})
        for name in ("node_modules", "env", "__pycache__"):
            shutil.rmtree(project / name)
        for name in ("video", "data/too.md"):
            (project / name).unlink()

    assert set(project.changed()) == {".env", "local/x", "data/keep.md", "data/too.md"}
    assert project.uncovered().items() >= {
        ("env", ("removed", "dependencies")),
        ("node_modules", ("removed", "dependencies")),
        ("video", ("removed", "large")),
    }
    project.undo()
    assert [(project / name).read_text() for name in (".env", "data/too.md")] == ["A=1", "tracked"]


def test_a_large_file_in_an_ignored_folder_is_named_and_the_small_ones_beside_it_are_covered(project):
    project.write({".gitignore": "data\n", "data/raw/notes": "old"})
    for name in ("grown", "gone", "same"):
        make_large(project / f"data/raw/{name}")
    with project.turn():
        project.write({"data/raw/notes": "new"})
        os.truncate(project / "data/raw/grown", 30_000_000)
        (project / "data/raw/gone").unlink()

    assert project.changed() == {"data/raw/notes": "changed"}
    assert project.uncovered() == {
        "data/raw/grown": ("changed", "large"),
        "data/raw/gone": ("removed", "large"),
    }


@pytest.mark.parametrize(
    ("path", "told"), [("data/7.csv", True), ("data/deep/er/x", True), ("data/tracked", False)]
)
def test_a_change_inside_an_ignored_folder_with_no_copy_is_told(project, path, told):
    project.write({"data/tracked": "old"})
    commit_all(project.path)
    project.write({".gitignore": "data\n", "data/deep/er/x": "old", **BULK})
    with project.turn():
        project.write({path: "written in place"})

    assert project.uncovered() == ({"data": ("changed", "ignored")} if told else {})


def test_nested_repositories_are_folders_and_a_checkpoint_alters_nothing(project):
    project.write({"a": "1", "inner/b": "1", "unborn/c": "1", "module/.git": "gitdir: ../nowhere"})
    commit_all(project / "inner")
    git(project / "unborn", "init", "-q")
    os.mkfifo(project / "pipe")
    before = project.tree()
    times = {path: (project / path).lstat().st_ctime_ns for path in before}
    with project.turn():
        pass
    assert {path: (project / path).lstat().st_ctime_ns for path in project.tree()} == times

    with project.turn():
        project.write({"inner/b": "2", "unborn/c": "2"})
        shutil.rmtree(project / "module")
    assert project.undo() == {}
    assert project.tree() == before


def test_commits_and_branches_are_reported_and_undo_moves_none(project):
    project.write({"a": "1"})
    first = commit_all(project.path)
    git(project.path, "branch", "old")
    with project.turn():
        project.write({"a": "2"})
        git(project.path, "switch", "-q", "-c", "work")
        second = commit_all(project.path, "Use password=hunter2hunter2")
        git(project.path, "branch", "-D", "old")

    details = project.comparison.details
    assert [(each.id, each.subject) for each in details.commits] == [(second, "Use password=[masked]")]
    assert [(each.ref, each.before, each.after) for each in details.refs] == [
        ("HEAD", "refs/heads/main", "refs/heads/work"),
        ("refs/heads/old", first, None),
        ("refs/heads/work", None, second),
    ]
    repository = tree_of(project / ".git")
    project.undo()
    assert (tree_of(project / ".git"), (project / "a").read_text()) == (repository, "1")


def test_copies_outlive_the_repository_and_even_the_project(project):
    project.write({"src/a": "1"})
    commit_all(project.path)
    with project.turn():
        shutil.rmtree(project.path)

    assert project.undo() == {".git": "no_copy"}
    assert (project / "src/a").read_text() == "1"


def test_the_users_git_setup_runs_nothing_and_converts_nothing(project, tmp_path, monkeypatch):
    project.write({"lf": "a\n", "crlf": "a\r\n", "node_modules/x": ""})
    commit_all(project.path)
    witness = tmp_path / "ran"
    for key in ("core.fsmonitor", "filter.x.clean", "filter.x.smudge", "gpg.program", "core.pager"):
        git(project.path, "config", key, f"touch {witness}")
    git(project.path, "config", "log.showSignature", "true")
    project.write({".gitattributes": "* text eol=crlf filter=x\n", ".git/index.lock": ""})
    (tmp_path / "broken").write_text("[not a config")
    monkeypatch.setenv("GIT_DIR", str(tmp_path / "elsewhere"))
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "broken"))
    before = project.tree()
    with project.turn():
        project.write(
            {"lf": "b", "crlf": "b", ".git/refs/heads/new": (project / ".git/refs/heads/main").read_text()}
        )

    assert [each.ref for each in project.comparison.details.refs] == ["refs/heads/new"]
    project.undo()
    assert project.tree().items() >= before.items()
    assert not witness.exists()


def test_without_git_the_files_are_still_covered(project, monkeypatch):
    project.write({"a": "1"})
    commit_all(project.path)
    monkeypatch.setenv("PATH", "")
    with project.turn():
        project.write({"a": "2"})

    assert project.changed() == {"a": "changed"}


def test_broad_and_oversized_projects_are_refused_before_anything_is_copied(project, monkeypatch):
    project.write({"a": "1234", "b": "", "c": ""})
    request = project.request()
    with monkeypatch.context() as patch:
        patch.setattr(Path, "home", lambda: project / "me")
        for folder in (project / "me", project.path, project.path.anchor):
            assert refusal(taking.begin, request, str(folder), "x") == "broad"
    assert refusal(taking.begin, request._replace(max_bytes=3), str(project.path), "x") == "too_large"
    monkeypatch.setattr(taking, "SPARE_DISK_BYTES", 1 << 60)
    assert refusal(project.begin, "x") == "low_disk"
    monkeypatch.setattr(walk, "MAX_PATHS", 2)
    assert refusal(project.begin, "x") == "too_many"

    assert b"1234" not in stored_bytes(project)
    assert refusal(restoring.preview, project.place, ["x"], ()) == "gone"


def test_a_turn_that_makes_too_many_files_can_still_be_undone_elsewhere(project, monkeypatch):
    monkeypatch.setattr(walk, "MAX_PATHS", 50)
    project.write({"a": "1"})
    with project.turn():
        project.write({"a": "2", **BULK})

    assert project.undo() == {"data": "no_copy"}
    assert (project / "a").read_text() == "1"


def test_the_store_is_owner_only_and_never_copies_itself(tmp_path):
    (tmp_path / "project").mkdir()
    project = Project(tmp_path, home=tmp_path / "project/.wakeledger")
    with project.turn():
        project.write({"a": "1", ".wakeledger/tokens/operator": "do-not-copy"})

    assert (project.changed(), project.uncovered()) == ({"a": "added"}, {})
    assert b"do-not-copy" not in stored_bytes(project)
    modes = [stat.S_IMODE(path.stat().st_mode) for path in (project.place.folder, project.place.file)]
    assert modes == [0o700, 0o600]


def test_nothing_is_restored_through_a_link_that_took_a_folders_place(project, tmp_path):
    project.write({"d/a": "1"})
    with project.turn():
        (project / "d/a").unlink()
    (project / "d").rmdir()
    (tmp_path / "outside").mkdir()
    (project / "d").symlink_to(tmp_path / "outside")

    assert project.undo() == {"d/a": "no_folder"}
    assert tree_of(tmp_path / "outside") == {}


def test_a_night_is_undone_turn_by_turn_so_edits_between_turns_stay(project):
    project.write({"f": numbered_lines(20)})
    with project.turn() as first:
        project.write({"f": numbered_lines(20, line1="agent")})
    project.write({"f": numbered_lines(20, line1="agent", line10="human"), "mine": ""})
    with project.turn() as second:
        project.write({"f": numbered_lines(20, line1="agent again", line10="human", line20="agent")})

    assert project.undo(second, first) == {}
    assert (project / "f").read_text() == numbered_lines(20, line10="human")
    assert (project / "mine").exists()


def test_a_conflict_gives_way_only_when_named_and_can_be_had_back(project):
    project.write({"f": "1"})
    with project.turn() as turn:
        project.write({"f": "2"})
    project.write({"f": "3"})

    assert project.undo(turn) == {"f": "changed_since"}
    assert project.undo(turn, overwrite=["f"]) == {}
    assert (project / "f").read_text() == "1"
    project.undo()
    assert (project / "f").read_text() == "3"


def test_only_what_was_previewed_is_done(project):
    with project.turn() as turn:
        project.write({"a": "1", "b": "1", "c": "1"})
    token = restoring.preview(project.place, [turn], ()).token
    project.write({"a": "edited after the preview"})
    assert restoring.prepare(project.place, [turn], (), token, "u", "chat", 0) is None

    project.prepare_undo(turn)
    project.write({"b": "edited after the confirmation"})
    outcome = restoring.carry_out(project.place, project.last)

    assert [(each.path, each.why) for each in outcome.failed] == [("b", "changed_since")]
    assert set(project.tree()) == {"a", "b"}


def test_what_a_program_writes_to_a_replaced_file_is_kept(project):
    project.write({"log": "1"})
    with project.turn():
        project.write({"log": "2"})
    with (project / "log").open("a") as still_open:
        project.undo()
        still_open.write(" and a late line")

    assert b"2 and a late line" in stored_bytes(project)


def test_a_database_is_left_alone_while_open_and_comes_back_with_its_journal(project):
    with closing(sqlite3.connect(project / "app.db", isolation_level=None)) as database:
        database.executescript(
            "PRAGMA journal_mode = WAL; CREATE TABLE t (n); INSERT INTO t VALUES (1), (2);"
        )
        with project.turn() as turn:
            database.execute("DELETE FROM t")
        assert set(project.undo(turn, overwrite=["app.db"]).values()) == {"database"}

    assert project.undo(turn, overwrite=["app.db"]) == {}
    with closing(sqlite3.connect(project / "app.db")) as database:
        assert database.execute("SELECT n FROM t").fetchall() == [(1,), (2,)]


def test_a_patch_shows_that_secrets_changed_and_not_what_they_are(project):
    key = "-----BEGIN PRIVATE KEY-----\n" + "".join(f"MIIEvQIBADANBg{n}\n" for n in range(20))
    project.write({".env": "PIN=4711\nexport URL=x\n", "notes.md": key + "-----END PRIVATE KEY-----\n"})
    with project.turn():
        project.write(
            {".env": "PIN=4712\nexport URL=x\nc2VjcmV0==\n", "app.py": f"key = 'ghp_{'a1' * 18}'\n"}
        )
        project.write({"notes.md": key.replace("Bg10", "Bg99") + "-----END PRIVATE KEY-----\n"})

    patch = project.patch()
    assert "-PIN=[masked]\n+PIN=[masked]\n export URL=[masked]\n+[masked]\n" in patch
    assert "+key = '[masked]'" in patch
    assert "+++ b/notes.md" in patch
    assert "MIIE" not in patch
