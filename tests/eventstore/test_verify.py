import pytest

from eventstore.verify import verify
from tests.support.logs import erasure, fill, sql, tamper

SWAP = [f"UPDATE events SET position = {new} WHERE position = {old}" for old, new in [(4, 0), (7, 4), (0, 7)]]
COLUMNS = ["time = 1", "type = 'x'", "version = 2", "node = ''", "session = ''", "cause = 1", "batch = 1"]


@pytest.mark.parametrize(
    ("statements", "kind"),
    [
        *(([f"UPDATE events SET {change} WHERE position IN (4, 8)"], "altered") for change in COLUMNS),
        (["UPDATE events SET body = '{}' WHERE position = 4"], "altered"),
        (["UPDATE events SET digests = '{}' WHERE position = 4"], "altered"),
        (["UPDATE events SET link = 'x' WHERE position = 4"], "altered"),
        (["DELETE FROM events WHERE position IN (4, 5)"], "removed"),
        (SWAP, "reordered"),
        (["UPDATE events SET position = 99 WHERE position = 4"], "reordered"),
        (["UPDATE texts SET words = 'forged' WHERE position = 4"], "words_altered"),
        (["UPDATE texts SET salt = 'forged' WHERE position = 4"], "words_altered"),
        (["INSERT INTO texts SELECT 4, 'extra', salt, words FROM texts WHERE position = 4"], "words_altered"),
        (["DELETE FROM texts WHERE position IN (4, 6)"], "words_missing"),
    ],
)
def test_the_first_damaged_event_is_named(writer, url, statements, kind):
    fill(writer, 9)
    writer.append([erasure(10, (2, "note"))])
    tamper(url, *statements)
    fault = verify(writer).fault
    assert (fault.kind, fault.position) == (kind, 4)
    assert "vent 4 " in str(fault)


def test_a_cut_tail_shows_against_a_head_kept_elsewhere(writer, url):
    fill(writer, 5)
    kept = writer.head().link
    fill(writer, 2)
    assert verify(writer, kept) == (writer.head(), None)
    tamper(url, "DELETE FROM events WHERE position > 3")
    assert str(verify(writer).fault) == "Event 4 was removed."  # Its words give it away.
    sql(url, "DELETE FROM texts WHERE position > 3")
    assert verify(writer).fault is None
    fault = verify(writer, kept).fault
    assert (fault.kind, fault.position) == ("cut", 4)
