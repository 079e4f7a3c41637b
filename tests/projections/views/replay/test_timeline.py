"""The timeline's lanes, and the bounds that keep its cost independent of the length of the log."""

from datetime import UTC

from eventstore.events.base import HOUR, MINUTE
from projections.queries.schedules import to_instant
from projections.views.replay import timeline as view


def drawn(world, span=12 * HOUR):
    now = to_instant(world.clock().replace(tzinfo=UTC))
    return view.timeline(world.runtime.log, world.runtime.state.position, now - span, now, "UTC")


def test_a_lane_shows_who_opened_each_turn_and_marks_what_was_stopped(world):
    chat = world.session()
    with chat.human_says("remind me") as turn:
        turn.call("web_fetch", url="https://example.com/")
        turn.call("alarm_set", note="stretch", after_seconds=3600)
        turn.spawn("child").end()
    with chat.woken(hours=1) as turn:
        turn.call("write", file_path="notes.md")
        lane, child = drawn(world).lanes

    assert (lane.title, child.parent) == ("remind me", "chat")
    assert [(turn.lead, turn.taint, turn.end is None) for turn in lane.turns] == [
        ("human", "exposed", False),
        ("wake", "exposed", True),
    ]
    assert [(mark.kind, mark.count) for mark in lane.marks] == [("granted", 2), ("denied", 1)]
    assert "notes.md" in lane.marks[1].summary


def test_a_turn_that_began_before_the_span_is_drawn_from_its_edge(world):
    world.session().human_says("a long job")
    world.jump(hours=2)

    shown = drawn(world, 30 * MINUTE)

    assert [(turn.start, turn.end) for turn in shown.lanes[0].turns] == [(shown.start, None)]


def test_a_crowded_span_is_cut_and_says_so(world, monkeypatch):
    for name in "abc":
        world.jump(hours=1)
        chat = world.session(name)
        for _ in range(3):
            chat.human_says("hello").end()
    monkeypatch.setattr(view, "MAX_EVENTS", 15)
    monkeypatch.setattr(view, "MAX_LANES", 1)

    shown = drawn(world)

    assert (shown.position - shown.after, f"{shown.start:%H:%M}") == (15, "10:00")
    assert ([lane.session for lane in shown.lanes], shown.lanes_left_out) == (["c"], 1)
    assert [turn.count for turn in shown.lanes[0].turns] == [3]
