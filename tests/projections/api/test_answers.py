"""The functions behind the read routes, called directly."""

from projections.api import answers
from projections.views.finding import Wanted


def test_a_search_for_a_rare_event_in_a_long_session_goes_page_by_page(world, monkeypatch):
    chat = world.session()
    for _ in range(3):
        chat.human_says("hello").end()
    monkeypatch.setattr(answers, "MAX_SEARCHED", 6)
    asked = answers.Asked(None, world.runtime.state.position, 0, "UTC", [])

    def page(cursor):
        return answers.events_of(
            world.runtime.log, asked, Wanted("chat", ["session.opened"]), True, cursor, 10
        )

    first = page(0)

    assert first.items == []
    assert [event.type for event in page(first.next).items] == ["session.opened"]
