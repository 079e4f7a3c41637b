import json
import os
from zoneinfo import ZoneInfo

import pytest

from commands.companion.aiyayi.folder import FolderError, Wish, read_folder
from tests.support.aiyayi import EVENING, FILES, write_files

ZONE = ZoneInfo("Asia/Shanghai")


@pytest.fixture
def read(tmp_path):
    return lambda files, *saved: read_folder(write_files(tmp_path, files, *saved), ZONE)


@pytest.mark.parametrize("saved", [("utf-8", "\n"), ("utf-8-sig", "  \r\n")])
def test_every_file_is_read_as_aiyayi_or_notepad_saves_it(read, saved):
    contents = read(FILES, *saved)
    assert [(note.path, note.kind, note.text, note.time) for note in contents.notes] == [
        ("docs", "event", "docs/202611082105-部署.md\n正文", EVENING),
        ("事情/经验", "event", "部署：\n- [x] 先备份\n再重启（详见 docs/a.md）", EVENING),
        ("用户", "user", "uses ls | wc", EVENING),
        ("用户/口味", "relationship", "一起吃过火锅", EVENING),
        (None, "user", "早上只喝豆浆", EVENING),
        (None, "self", "说话简短", None),
        (None, "rule", "别啰嗦。", None),
        (None, "rule", "半夜别叫他", None),
    ]
    assert contents.index == "- [2026-11-08 21:05] looks like an entry"
    assert (contents.state.text, contents.state.time) == ("聊到一半\n明天继续", EVENING)
    assert contents.wishes == [Wish("问问他的猫", EVENING, done=False)]
    assert (contents.last_visit, contents.remarks) == (EVENING, [])


@pytest.mark.parametrize(
    "stamp",
    ["2026-11-08T21:05:00", "2026/11/8 21:05", "2026.11.08  21:05", "２０２６年11月８日 21：05"],
)
def test_a_date_may_be_spelt_by_hand(read, stamp):
    assert read({"memory.md": f"- [{stamp}] tea"}).notes[0].time == EVENING


@pytest.mark.parametrize("stamp", ["01/02/2026", "2026-02-30 10:00", "x"])
def test_a_stamp_that_is_not_clearly_a_date_stays_in_the_text(read, stamp):
    contents = read({"memory.md": f"- [{stamp}] tea"})
    assert (contents.notes[0].text, contents.notes[0].time) == (f"[{stamp}] tea", None)
    assert contents.remarks[0].startswith(f"memory.md:1: “{stamp}” is not a date")


def test_the_index_file_replaces_the_old_block_unless_it_holds_only_comments(read):
    assert read(FILES | {"index.md": "<!-- 目录 -->\n"}).index.endswith("looks like an entry")
    contents = read(FILES | {"index.md": "<!-- 目录 -->\n<!-- 索引 -->\n- 用户/口味\n<!-- /索引 -->"})
    assert contents.index == "- 用户/口味"
    assert contents.remarks == ["memory.md: left out its index block, since index.md replaces it"]


def test_whatever_is_left_out_is_reported_with_its_place(read):
    contents = read(
        {
            "memory.md": "- [] tea\n- 用户/口味：old index\n- [] tea\n<!-- 索引 -->\n- [] after a marker",
            "memories/a/b/c/d.md": "- [] deep",
            "memories/notes.md.txt": "- [] misnamed",
        }
    )
    assert [note.text for note in contents.notes] == ["deep", "tea", "after a marker"]
    assert contents.remarks == [
        "memories/a/b/c/d.md: not a usable name, so filed under a/b/c-d",
        "memories/notes.md.txt: left out: not one of aiyayi's files",
        "memory.md:2: left out, since it does not begin with “- [date]”: - 用户/口味：old index",
        "memory.md:3 []: left out, since it repeats memory.md:1 []",
        "memory.md:4: left out, since it does not begin with “- [date]”: <!-- 索引 -->",
    ]


def test_an_entry_keeps_its_indented_lines_and_swallows_no_other_entry(read):
    contents = read({"memory.md": "- [] 他妹妹五月搬家，\n  搬去杭州\n - [] 部署（详见 docs/a.md）\n"})
    assert [note.text for note in contents.notes] == ["他妹妹五月搬家，\n搬去杭州", "部署（详见 docs/a.md）"]
    assert contents.remarks == []


def test_a_password_that_the_log_will_mask_is_reported(read):
    assert read({"memory.md": "- [] 家里 WiFi 密码是 Zq7xk2024"}).remarks == [
        "memory.md:1 []: left out a value that looks like a password or a key"
    ]


@pytest.mark.skipif(os.name == "nt", reason="Links need a privilege on Windows")
def test_archives_that_are_linked_in_from_elsewhere_are_read(tmp_path):
    write_files(tmp_path, {"aiyayi/memory.md": "", "synced/food.md": "- [] tea"})
    (tmp_path / "aiyayi" / "memories").symlink_to(tmp_path / "synced")
    assert [note.path for note in read_folder(tmp_path / "aiyayi", ZONE).notes] == ["food"]


def test_a_very_long_document_is_split_and_loses_nothing(read):
    contents = read({"docs/a.md": "长" * 40_000})
    assert [note.text[:5] for note in contents.notes] == ["(1/3)", "(2/3)", "(3/3)"]
    assert sum(note.text.count("长") for note in contents.notes) == 40_000
    assert contents.remarks == ["docs/a.md: long, so split into 3 entries"]


def test_a_moved_folder_is_followed_and_what_stayed_behind_is_not_read(read, tmp_path):
    pointer = json.dumps({"version": 1, "root": str(tmp_path / "moved")})
    contents = read({"location.json": pointer, "memory.md": "- [] stale", "moved/memory.md": "- [] live"})
    assert [note.text for note in contents.notes] == ["live"]


@pytest.mark.parametrize(
    ("files", "encoding", "message"),
    [
        ({"memory.md": "- [] 豆浆"}, "gbk", r"memory\.md is not UTF-8"),
        ({"memory.md": "- [] tea"}, "utf-16-le", r"memory\.md is not UTF-8"),
        ({"wishes.json": '[{"content": "tea"}]'}, "utf-8", r"wishes\.json: .*`done` - at `\$\[0\]`"),
        ({"presence.json": '{"lastVisitAt": 1794143100}'}, "utf-8", r"presence\.json: .*lastVisitAt"),
        ({"location.json": '{"root": "Q:/gone"}', "memory.md": ""}, "utf-8", "there is no such folder"),
        ({"other.txt": ""}, "utf-8", "holds none of aiyayi's files"),
    ],
)
def test_a_file_that_cannot_be_read_stops_the_import_and_is_named(read, files, encoding, message):
    with pytest.raises(FolderError, match=message):
        read(files, encoding)


def test_a_backup_is_not_imported(tmp_path):
    with pytest.raises(FolderError, match="is a backup"):
        read_folder(tmp_path / "aiyayi.old-2026", ZONE)
