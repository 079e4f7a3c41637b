"""What only a log in a file has: its lock, its permissions and its bytes."""

import random
import re
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from sqlalchemy import text

from eventstore.errors import Locked, LogError, NoLog
from eventstore.log import open_log
from eventstore.urls import file_url
from eventstore.verify import verify
from eventstore.writer import open_writer
from tests.support.logs import entry, erasure, fill, read_only, sql


@pytest.fixture
def url(sqlite_url):
    return sqlite_url


def files(folder):
    # In another process: closing a file here would drop the locks that SQLite holds on it.
    script = (
        "import sys, pathlib; print({p.name: p.read_bytes() for p in pathlib.Path(sys.argv[1]).iterdir()})"
    )
    return python(script, folder)


def python(script, *arguments, prefix=()):
    command = [*prefix, sys.executable, "-c", script, *arguments]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def test_a_second_writer_is_refused_until_the_first_closes(url):
    with open_writer(url), pytest.raises(Locked, match="wakeledger stop"):
        open_writer(url)
    open_writer(url).close()


def test_files_are_private_and_commits_are_synced(tmp_path):
    home = tmp_path / "家 100% #1?"
    with open_writer(file_url(home / "log.db")) as writer:
        fill(writer, 1)
        modes = {path.name: path.stat().st_mode & 0o077 for path in [home, *home.iterdir()]}
        assert modes == dict.fromkeys([home.name, "log.db", "log.db-wal", "log.db-shm", "log.db.lock"], 0)
        settings = text("SELECT * FROM pragma_journal_mode, pragma_synchronous")
        assert writer.database.query(settings) == [("wal", 2)]


def test_reading_and_refusing_leave_the_folder_as_it_was(url, tmp_path):
    with pytest.raises(NoLog):
        open_log(url)
    assert list(tmp_path.iterdir()) == []
    with open_writer(url) as writer:
        fill(writer, 3)
    before = files(tmp_path)
    with open_log(url) as log:
        assert verify(log).head.position == 3
    assert files(tmp_path) == before
    sql(url, "UPDATE alembic_version SET version_num = '99'")
    before = files(tmp_path)
    with pytest.raises(LogError, match="newer"):
        open_writer(url)
    assert files(tmp_path) == before


def test_a_reader_follows_writers_that_come_and_go(url):
    open_writer(url).close()
    with open_log(url) as log:
        for position in (300, 600):
            assert log.get(position) is None
            with open_writer(url) as writer:
                fill(writer, 300)
            assert log.head().position == position


@pytest.mark.parametrize(
    "names", [["log.db"], ["log.db", "log.db-wal"], ["log.db", "log.db-wal", "log.db-shm"]]
)
def test_a_copy_in_a_read_only_folder_can_be_read(url, tmp_path, names):
    with open_writer(url) as writer:
        fill(writer, 2)
    folder = tmp_path / "copy"
    folder.mkdir()
    with open_writer(url) as writer:
        fill(writer, 1)
        for name in names:
            python("import shutil, sys; shutil.copy(*sys.argv[1:])", tmp_path / name, folder)
    script = "import sys, eventstore.log; print(eventstore.log.open_log(sys.argv[1]).head().position)"
    with read_only(folder) as prefix:
        assert int(python(script, file_url(folder / "log.db"), prefix=prefix)) == (3 if names[1:] else 2)


def test_a_file_that_is_not_a_database_is_named_and_kept(url, tmp_path):
    (tmp_path / "log.db").write_text("my notes\n" * 100)
    with pytest.raises(LogError, match=r"log\.db: file is not a database"):
        open_writer(url)
    assert (tmp_path / "log.db").read_text() == "my notes\n" * 100


def test_a_log_that_is_deleted_under_its_writer_takes_no_more(writer, tmp_path):
    (tmp_path / "log.db").unlink()
    with pytest.raises(LogError, match="moved, replaced or deleted"):
        fill(writer, 1)


def test_a_full_disk_fails_the_append_and_not_the_log(writer):
    writer.database.query(text("PRAGMA max_page_count = 40"))
    with pytest.raises(LogError, match=r"disk is full\. Free some space"):
        writer.append([entry(1, note="word " * 100_000)])
    fill(writer, 1)
    assert verify(writer) == (writer.head(), None)


def test_verify_names_an_event_whose_words_are_no_longer_text(writer, url):
    fill(writer, 5)
    sql(url, "UPDATE texts SET words = CAST(x'ff' AS TEXT) WHERE position = 4")
    with pytest.raises(LogError, match="Event 4 is unreadable"):
        verify(writer)


def test_alembic_is_not_loaded_for_a_log_that_is_up_to_date(url):
    script = f"import sys, eventstore.writer as w; w.open_writer({url!r}); print('alembic' in sys.modules)"
    assert [python(script).strip() for _ in range(2)] == ["True", "False"]


def test_erased_words_are_nowhere_in_the_files(writer, tmp_path):
    """Erasing at random, round after round, is what makes SQLite strand copies of rows it moves."""
    rng, kept = random.Random(0), set()
    for _ in range(60):
        first = writer.head().position + 1
        new = range(first, first + 100)
        kept.update(new)
        gone = rng.sample(sorted(kept), len(kept) // 3)
        kept.difference_update(gone)
        writer.append([entry(at, note=f"<{at}词>" * rng.choice([1, 2, 5, 20, 60, 60, 500])) for at in new])
        writer.append([erasure(new.stop, *((at, "note") for at in gone))])
    assert {int(at) for at in re.findall(r"<(\d+)\\xe8\\xaf\\x8d>", files(tmp_path))} == kept


def test_a_reader_in_mid_transaction_delays_the_scrub_but_not_appends(writer, tmp_path):
    writer.append([entry(1, note="my diagnosis")])
    with closing(sqlite3.connect(tmp_path / "log.db")) as reader:
        reader.execute("BEGIN").execute("SELECT * FROM texts").fetchall()
        writer.append([erasure(2, (1, "note"))])
        fill(writer, 1)
        assert not writer.scrub()
        assert "my diagnosis" in files(tmp_path)
        reader.rollback()
        fill(writer, 1)
        assert "my diagnosis" not in files(tmp_path)
        assert writer.scrub()
