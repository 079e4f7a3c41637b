import json
import threading

import pytest

from eventstore.errors import LogError
from eventstore.log import PAGE, open_log
from eventstore.schema import SPAN
from eventstore.transfer import backup, export_lines, import_lines
from eventstore.urls import file_url
from eventstore.verify import verify
from eventstore.writer import open_writer
from tests.support.logs import entry, erasure, fill


def exported(log):
    return [line.decode() for line in export_lines(log)]


@pytest.fixture
def lines(tmp_path):
    with open_writer(file_url(tmp_path / "source.db")) as source:
        fill(source, 4)
        return exported(source)


def test_a_log_moves_to_postgres_and_back_unchanged(sqlite_url, postgres_url, tmp_path):
    with (
        open_writer(sqlite_url) as first,
        open_writer(postgres_url) as second,
        open_writer(file_url(tmp_path / "back.db")) as third,
    ):
        first.append([entry(1, session="会话", note='line\n\u2028"\\ 🌅', gone="x"), erasure(2, (1, "gone"))])
        fill(first, SPAN)
        assert import_lines(second, exported(first)) == first.head()
        assert import_lines(third, exported(second)) == first.head()
        assert exported(third) == exported(first)
        assert second.text(1) == {"note": 'line\n\u2028"\\ 🌅', "gone": None}
        assert second.position_at(55) == 5
        fill(second, 1)
        assert verify(second, first.head().link).fault is None


def test_words_erased_during_an_export_stay_erased(writer, tmp_path):
    fill(writer, PAGE + 9)
    stream = export_lines(writer)
    early = next(stream)
    writer.append([erasure(PAGE + 10, (1, "note"), (PAGE + 1, "note"))])
    with open_writer(file_url(tmp_path / "copy.db")) as copy:
        import_lines(copy, map(bytes.decode, [early, *stream]))
        assert copy.text(1) == copy.text(PAGE + 1) == {"note": None}


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda lines: lines[:3], "stops short, after event 3"),
        (lambda lines: [*lines[:3], lines[3][:40]], "Line 4 is not an event"),
        (lambda lines: [], "holds no events"),
        (lambda lines: lines[1:], "Event 1 was removed"),
        (lambda lines: [lines[0], lines[2], lines[1], lines[3]], "Event 2 was moved"),
        (lambda lines: [line.replace('"number":3', '"number":9') for line in lines], "Event 3 was altered"),
        (lambda lines: [line.replace("note 3", "note 9") for line in lines], "words of event 3 were altered"),
        (lambda lines: [line.replace("test.counted", "from.tomorrow") for line in lines], "1 was altered"),
        (lambda lines: [json.dumps({**json.loads(lines[0]), "link": "zz"})], "Line 1 is not an event"),
    ],
)
def test_a_spoilt_export_imports_nothing(writer, lines, spoil, message, monkeypatch):
    monkeypatch.setattr("eventstore.transfer.PAGE", 2)
    with pytest.raises(LogError, match=message):
        import_lines(writer, spoil(lines))
    assert writer.head().position == 0
    assert import_lines(writer, lines).position == 4


def test_a_log_with_events_is_not_imported_into(writer, lines):
    fill(writer, 1)
    with pytest.raises(LogError, match="already holds events"):
        import_lines(writer, lines)


def test_a_backup_under_load_is_one_whole_private_file(writer, url, tmp_path):
    fill(writer, 600)
    before, done = writer.head(), threading.Event()
    path = tmp_path / "backups" / "copy.db"
    path.parent.mkdir()

    def keep_appending():
        while not done.wait(0.002):
            fill(writer, 3)

    load = threading.Thread(target=keep_appending)
    load.start()
    try:
        with open_log(url) as log:
            head = backup(log, path)
    finally:
        done.set()
        load.join()
    with open_log(file_url(path)) as copy:
        assert verify(copy, before.link) == (head, None)
    assert head == writer.head(head.position)
    assert head.position % 3 == 0
    assert list(path.parent.iterdir()) == [path]
    assert path.stat().st_mode & 0o077 == 0


def test_a_backup_overwrites_nothing_and_names_a_missing_folder(writer, tmp_path):
    (tmp_path / "taken").write_text("mine")
    with pytest.raises(LogError, match="already exists"):
        backup(writer, tmp_path / "taken")
    with pytest.raises(LogError, match="No such file or directory"):
        backup(writer, tmp_path / "nowhere" / "copy.db")
    assert (tmp_path / "taken").read_text() == "mine"
