"""One test for each thing that a reply can mean. Those that take several reads are in test_watcher.py."""

from msgspec.structs import replace

from commands.triggers.rooms.protocol import Export, Message, Page
from commands.triggers.rooms.reconcile import Need, Progress, give_up, on_export, on_page, start_now
from eventstore.events.watches import Cursor, Gap


def messages(first, last, life="old"):
    return tuple(Message(seq, f"{life} {seq}", "alice", "hello") for seq in range(first, last + 1))


def page(first=1, last=0, *, since, generation=1, life="old", last_seq=None):
    found = messages(first, last, life)
    echo = last if found else since or 0
    return Page(
        room="demo",
        messages=found,
        last_seq=echo if last_seq is None else last_seq,
        generation=generation,
        since=since,
        full=len(found) >= 200,
    )


def at(head, generation=1, handled=None):
    cursor = start_now(page(head, head, since=None, generation=generation))
    return Progress(cursor if handled is None else replace(cursor, handled=handled))


def with_hole():
    """A subscription that was at seq 6 and then read 101 to 300, which leaves a hole between."""
    return on_page(at(6), page(101, 300, since=6))


def backfilled(export, max_records=2000, progress=None):
    progress = progress or with_hole()
    return on_export(progress, export, progress.cursor, max_records)


def test_a_quiet_or_replayed_reply_changes_nothing():
    assert on_page(at(6), page(since=6)) == at(6)
    assert on_page(at(6), page(4, 6, since=3)) == at(6)


def test_only_messages_above_the_head_are_news():
    after = on_page(at(6), page(4, 9, since=3))
    assert (after.news.spans, after.cursor.head, after.cursor.holes) == (((7, 9),), 9, ())


def test_an_empty_replys_last_seq_never_moves_the_head():
    assert on_page(at(6), page(since=6, last_seq=999)) == at(6)


def test_the_tail_is_announced_while_a_hole_waits_for_an_export():
    after = on_page(at(6), page(38, 100, since=6))
    assert after.news.spans == ((38, 100),)
    assert [(hole.first, hole.last) for hole in after.cursor.holes] == [(7, 37)]


def test_an_export_fills_the_hole():
    after = backfilled(Export(messages(1, 300), 1))
    assert (after.news.spans, after.news.gaps, after.cursor.holes) == (((7, 300),), (), ())


def test_what_lies_below_the_oldest_record_is_lost():
    after = backfilled(Export(messages(50, 300), 1))
    assert (after.news.spans, after.news.gaps) == (((50, 300),), (Gap(7, 49, "lost", 1),))


def test_what_lies_beyond_our_bounds_is_not_fetched():
    few_records = backfilled(Export(messages(1, 300), 1), max_records=10)
    assert (few_records.news.spans, few_records.news.gaps) == (((91, 300),), (Gap(7, 90, "not_fetched", 1),))
    few_bytes = backfilled(Export(messages(1, 20), 1, capped=True))
    assert few_bytes.news.spans == ((7, 20), (101, 300))
    assert few_bytes.news.gaps == (Gap(21, 100, "not_fetched", 1),)


def test_an_export_that_ends_early_loses_nothing():
    for export in (Export(messages(1, 60), 1), Export((), 1)):
        after = backfilled(export)
        assert (after.cursor, after.news) == (with_hole().cursor, with_hole().news)


def test_without_an_export_the_hole_is_unreachable():
    after = give_up(with_hole(), with_hole().cursor)
    assert (after.news.spans, after.news.gaps) == (((101, 300),), (Gap(7, 100, "unreachable", 1),))
    assert after.cursor.holes == ()


def test_an_export_of_another_generation_is_discarded():
    assert backfilled(Export(messages(1, 300), 2)) == replace(with_hole(), need=Need.PROBE)


def test_a_rooms_first_creation_is_adopted_silently():
    for before in (Progress(Cursor()), at(6, generation=0)):
        head = before.cursor.head
        after = on_page(before, page(head + 1, head + 1, since=head))
        assert (after.cursor.generation, after.news.change) == (1, None)


def test_a_new_generation_is_probed_before_anything_is_believed():
    assert on_page(at(6), page(7, 8, since=6, generation=2)) == replace(at(6), need=Need.PROBE)


def test_a_recreated_room_keeps_its_cursors_and_names_what_fell_between():
    after = on_page(at(6, handled=2), page(9, 10, since=5, generation=2))
    after = backfilled(Export(messages(9, 10), 2), progress=after)
    assert (after.news.change, after.news.spans) == ("recreated", ((9, 10),))
    assert after.news.gaps == (Gap(7, 8, "lost", 2),)
    assert (after.cursor.generation, after.cursor.restarts, after.cursor.handled) == (2, 0, 2)


def test_a_late_generation_label_repeats_nothing():
    after = on_page(at(6), page(6, 7, since=5, generation=2))
    assert (after.news.change, after.news.spans, after.cursor.generation) == ("recreated", ((7, 7),), 2)


def test_a_restart_turns_the_unread_into_a_gap_and_begins_again():
    after = on_page(at(6, handled=2), page(6, 7, since=5, generation=2, life="new"))
    assert after.cursor == Cursor(generation=2, restarts=1)
    assert (after.news.change, after.news.gaps) == ("restarted", (Gap(3, 6, "restarted", 1),))
    assert on_page(after, page(1, 7, since=0, generation=2, life="new")).news.spans == ((1, 7),)


def test_a_restart_that_only_the_export_shows_repeats_nothing():
    after = on_page(at(6, handled=4), page(101, 300, since=5, life="new"))
    after = backfilled(Export(messages(1, 300, "new"), 1), progress=after)
    assert (after.news.change, after.news.spans) == ("restarted", ((1, 300),))
    assert after.news.gaps == (Gap(5, 6, "restarted", 1),)
    assert (after.cursor.restarts, after.cursor.head, after.cursor.handled) == (1, 300, 0)


def test_an_older_generation_is_believed_only_after_three_replies_and_a_confirmation():
    progress = at(6, generation=3)
    for _ in range(3):
        progress = on_page(progress, page(since=5, generation=0))
        assert progress.cursor == at(6, generation=3).cursor
    assert progress.need is Need.NEWEST
    assert on_page(progress, page(since=None, generation=0)).cursor == Cursor(restarts=1)


def test_one_stale_reply_is_forgotten():
    stale = on_page(at(6, generation=3), page(7, 9, since=6, generation=2))
    assert not stale.news
    assert on_page(stale, page(6, 6, since=5, generation=3)) == at(6, generation=3)


def test_an_empty_reply_below_the_head_asks_for_a_probe():
    assert on_page(at(6), page(since=6, last_seq=2)).need is Need.PROBE


def test_a_probe_finds_a_room_that_began_again_without_a_sign():
    unlabelled = at(6, generation=None)
    doubting = on_page(unlabelled, page(since=5, generation=None))
    assert doubting.need is Need.NEWEST
    assert on_page(doubting, page(2, 2, since=None, generation=None, life="new")).news.change == "restarted"
    assert on_page(unlabelled, page(6, 7, since=5, generation=None, life="new")).news.change == "restarted"


def test_a_room_that_is_gone_keeps_its_head():
    assert on_page(on_page(at(6), page(since=5)), page(since=None)) == at(6)


def test_starting_now_skips_what_the_room_holds():
    cursor = start_now(page(8, 8, since=None))
    assert (cursor.head, cursor.handled) == (8, 8)


def test_starting_in_an_empty_view_reports_no_gap_below_the_first_message():
    empty = Progress(start_now(page(since=None)))
    after = on_page(empty, page(3, 3, since=0))
    assert (after.news.spans, after.cursor.holes, after.cursor.handled) == (((3, 3),), (), 2)

    after = backfilled(Export(messages(3, 232), 1), progress=on_page(empty, page(33, 232, since=0)))
    assert (after.news.spans, after.news.gaps, after.cursor.handled) == (((3, 232),), (), 2)
