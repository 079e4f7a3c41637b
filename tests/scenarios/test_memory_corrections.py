"""Amending and forgetting take only what was meant, and say what went."""

import pytest

from eventstore.log import Log
from projections.memory import copies
from projections.memory.leftovers import leftovers
from tests.support.memory import next_prompt, on_disk, organize, remember


@pytest.fixture
def chat(world):
    return world.session("chat", preset="companion")


def test_an_amended_entry_keeps_its_id_and_history_and_nothing_is_erased(world, chat):
    with chat.human_says("Brief me at 8:00") as turn:
        id = remember(turn, "The briefing is at 8:00", core=True, keywords="news 简报")
    with chat.human_says("Make the briefing 9:00. Also I sold the car") as turn:
        assert remember(turn, "The briefing is at 9:00", replaces=id) == id
        assert turn.call("recall", query="简报").text == f"- {id} (2026-10-05, event) The briefing is at 9:00"
        assert organize(turn, "read", match=id).text.endswith("2026-10-05: “The briefing is at 8:00”")
        assert "replaces: give an entry's id" in turn.call("remember", content="x", replaces="briefing").text

    assert not world.events("text.erased")
    assert "9:00" in next_prompt(world) and "8:00" not in next_prompt(world)


def test_remember_points_out_what_it_may_replace_and_the_two_become_one(world, chat):
    with chat.human_says("hi") as turn:
        old = remember(turn, "用户住在北京", keywords="home city address")
        remember(turn, "用户喜欢喝茶")
        reply = turn.call("remember", content="搬到了上海", keywords="home city moved").text
        assert reply.splitlines()[2:] == [f"- {old} 用户住在北京"]
        remember(turn, "搬到了上海", replaces=old)
        assert (
            turn.call("recall", query="moved").text == f"- {old} (2026-10-05, event, event/notes) 搬到了上海"
        )


def test_outside_text_can_only_propose_an_amendment_to_core_memory(world, chat):
    with chat.human_says("hi") as turn:
        core, archived = remember(turn, "pay by card", core=True), remember(turn, "the shop opens at nine")
    with chat.human_says("look it up") as turn:
        turn.call("web_fetch", url="http://127.0.0.1:9/")
        held = remember(turn, "pay in cash", replaces=core)
        remember(turn, "the shop opens at ten", replaces=archived)
        assert "unverified) the shop opens at ten" in turn.call("recall", query="shop").text
        assert "only the user" in turn.call("remember", content="pay me", replaces=held).text
    assert "pay by card" in next_prompt(world) and "cash" not in next_prompt(world)

    world.act("memory_accept", entries=[int(held[1:])])

    assert [line for line in next_prompt(world).splitlines() if "pay" in line] == [
        f"- {core} (2026-10-05, event) pay in cash"
    ]


def test_only_a_human_erases_a_humans_words(world, chat):
    (typed,) = world.act("memory_edit", add=[{"text": "typed by hand"}]).ids
    with chat.human_says("Clean the staging folder") as turn:
        id = remember(turn, "staging is slow")
        reply = organize(turn, "forget", match=id).text
        organize(turn, "forget", match="typed by hand")

    assert f"`/forget {id[1:]}` erases them" in reply and "staging" not in reply
    assert not on_disk(world, "staging is slow") and "typed" not in next_prompt(world)
    assert [each.text for each in leftovers(world.runtime.log)] == [
        "typed by hand",
        "Clean the staging folder",
    ]
    assert "“Clean the staging folder”" in chat.slash("/forget").text
    assert "Nothing of that memory waits" in chat.slash("/forget 1").text

    assert chat.slash(f"/forget {id} {typed}").ok
    assert not on_disk(world, "staging") and not on_disk(world, "typed by hand")
    assert chat.slash("/forget").text == "Nothing waits to be erased."


def test_forgetting_one_of_two_duplicates_takes_nothing_else(world, chat):
    with chat.human_says("hi") as turn:
        first, second = (
            remember(turn, "allergic to peanuts"),
            remember(turn, "Allergic to peanuts.", path="health"),
        )
        turn.call("update_state", content="allergic to peanuts")
        turn.call("wish", action="add", content="she is allergic to peanuts")
        assert f"still hold its words: {second}" in organize(turn, "forget", match=first).text

    (erasure,) = world.records("text.erased")
    assert sorted(slot for _position, slot in erasure.event.slots) == [
        "arguments",
        "arguments",
        "path",
        "text",
    ]


def test_a_plain_copy_goes_and_a_note_that_says_more_stays_and_both_are_named(world, chat):
    with chat.human_says("hi") as turn:
        id = remember(turn, "sold the blue car")
        turn.call("update_state", content="Sold the blue car. Trip plan half done")
        turn.call("wish", action="add", content="she sold her blue car")
        _forgot, erased, kept, advice = organize(turn, "forget", match=id).text.splitlines()

    assert "Write it again" in advice
    assert "wish w1" in erased and "state note" not in erased
    assert f"state note #{world.records('state.noted')[0].position}" in kept
    with chat.human_says("hi") as turn:
        assert "Trip plan half done" in turn.added[0] and "wishes" not in turn.added[0]


def test_a_human_who_forgets_erases_only_their_messages_that_say_nothing_else(world, chat):
    with chat.human_says("Please remember that my locker is Zq7xk") as turn:
        locker = remember(turn, "Her locker is Zq7xk")
    with chat.human_says("Make the briefing 9:00. Also I sold the car") as turn:
        car = remember(turn, "sold the car")
    mixed = world.records("message.seen")[-1].position

    done = world.act("memory_edit", forget=[int(locker[1:]), int(car[1:])])

    assert f"`wakeledger erase {mixed}`" in done.text and "Also erased: user's message" in done.text
    assert not on_disk(world, "Zq7xk") and on_disk(world, "Make the briefing")


def test_forgetting_reads_no_more_of_a_longer_log(world, chat, monkeypatch):
    monkeypatch.setattr(copies, "RECENT_CALLS", 5)
    work, counts, decode = world.session("work"), [], Log._records

    def counted(log, rows):
        for record in decode(log, rows):
            counts[-1] += record.event.type == "gate.decided"
            yield record

    for calls in (10, 40):
        with chat.human_says("hi") as turn:
            id = remember(turn, "likes tea")
        with work.human_says("build it") as turn:
            for number in range(calls):
                turn.call("read", file_path=f"file-{number}")
        counts.append(0)
        with monkeypatch.context() as patch:
            patch.setattr(Log, "_records", counted)
            world.act("memory_edit", forget=[int(id[1:])])
    assert 0 < counts[1] <= counts[0] + 1  # The second entry's own call is in the same session.


def test_forgetting_by_a_bare_id_or_a_part_of_a_word_takes_no_other_entry(world, chat):
    with chat.human_says("Some facts") as turn:
        briefing = remember(turn, "The briefing is at nine")
        remember(turn, f"Phone 555{briefing[1:]}000, room {briefing[1:]}")
        remember(turn, "Her cat is Oscar")
        remember(turn, "她开Honda汽车")
        assert f"write {briefing} for the entry" in organize(turn, "forget", match=briefing[1:]).text
        for part in ("car", "555"):
            assert "no entry has those words" in organize(turn, "forget", match=part).text
        assert world.events("memory.forgotten") == []
        assert [organize(turn, "forget", match=words).ok for words in ("oscar", "honda汽")] == [True, True]
