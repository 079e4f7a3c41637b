import asyncio

import msgspec
import pytest

from commands.decide.base import Decision, Fact, Rejected
from commands.dispatch import MAX_QUEUED_COMMANDS, Dispatcher, Overloaded
from commands.idempotency import Key
from eventstore.errors import LogError
from eventstore.events.nodes import BridgeConnected
from eventstore.urls import file_url
from eventstore.writer import open_writer
from projections.folding import FOLD_VERSION, fold
from projections.folds.state import State
from tests.support.logs import sql, tamper
from tests.support.postgres import postgres, postgres_url  # noqa: F401


def connect(state: State, name: str, now: int) -> Decision[int]:
    """Answers how many there are."""
    if name not in state.bridges:
        yield Fact(BridgeConnected(name, "host", "web", "0"), text={"name": str(name)})
    if name == "regretted":
        raise Rejected("on second thought")
    return len(state.bridges)


def together(dispatcher, *names, key=None, request="same"):
    async def submit_all():
        submissions = [
            dispatcher.submit(connect, name, key and Key("action", key, request)) for name in names
        ]
        return await asyncio.gather(*submissions, return_exceptions=True)

    return asyncio.run(submit_all())


def dispatcher_on(writer, node="laptop"):
    return Dispatcher(writer, node, lambda: 1, snapshot_every=4)


@pytest.fixture
def url(tmp_path):
    return file_url(tmp_path / "log.db")


@pytest.fixture
def writer(url):
    with open_writer(url) as opened:
        yield opened


def test_commands_that_arrive_together_share_a_commit_and_see_each_other(writer, monkeypatch):
    commits, append = [], writer.append
    monkeypatch.setattr(writer, "append", lambda entries, answers: commits.append(append(entries, answers)))
    assert together(dispatcher_on(writer), "a", "b", "a", "c") == [1, 2, 2, 3]
    assert len(commits) == 1
    assert [record.batch for record in writer.read()] == [1, 2, 3]


def test_a_retry_gets_the_first_answer_in_the_same_commit_or_after_a_restart(writer):
    assert together(dispatcher_on(writer), "a", "b", key="once") == [1, 1]
    restarted = dispatcher_on(writer)
    together(restarted, "c")
    assert together(restarted, "d", key="once") == [1]
    assert list(restarted.state.bridges) == ["a", "c"]


@pytest.mark.parametrize(
    ("bad", "error"), [("regretted", Rejected), (7, msgspec.ValidationError), ("\ud800", UnicodeError)]
)
def test_a_command_that_fails_is_undone_and_its_neighbours_are_not(writer, bad, error):
    dispatcher = dispatcher_on(writer)
    first, failure, last = together(dispatcher, "a", bad, "b")
    assert (first, last) == (1, 2)
    assert isinstance(failure, error)
    assert list(dispatcher.state.bridges) == ["a", "b"]
    assert (dispatcher.state, dispatcher.failure) == (fold(writer), None)


def test_a_failed_commit_leaves_no_trace_and_its_key_can_be_used_again(writer, url):
    dispatcher = dispatcher_on(writer)
    for name in "abcde":
        together(dispatcher, name)
    sql(url, "ALTER TABLE answers RENAME TO elsewhere")
    (failure,) = together(dispatcher, "f", key="key")
    sql(url, "ALTER TABLE elsewhere RENAME TO answers")
    sql(url, "ALTER TABLE texts RENAME TO elsewhere")
    failures = [failure, *together(dispatcher, "f", "g", key="key"), *together(dispatcher, "h", "i")]
    assert [type(each) for each in failures] == [LogError] * 5
    assert "no such table: texts" in dispatcher.failure
    assert dispatcher.state == fold(writer)

    sql(url, "ALTER TABLE elsewhere RENAME TO texts")
    assert together(dispatcher, "f", key="key") == [6]
    assert dispatcher.failure is None


def test_a_caller_that_gives_up_disturbs_nobody(writer):
    async def story(dispatcher):
        impatient, patient = (asyncio.create_task(dispatcher.submit(connect, name)) for name in "ab")
        await asyncio.sleep(0)
        impatient.cancel()
        return await patient

    assert asyncio.run(story(dispatcher_on(writer))) == 2


def test_a_full_queue_refuses_at_once_and_names_its_limit(writer):
    *accepted, refused = together(dispatcher_on(writer), *"a" * (MAX_QUEUED_COMMANDS + 1))
    assert set(accepted) == {1}
    assert isinstance(refused, Overloaded)
    assert str(MAX_QUEUED_COMMANDS) in str(refused)


def test_damaged_snapshots_are_folded_again_and_replaced(writer, url):
    dispatcher = dispatcher_on(writer)
    for name in "abcdefghi":
        together(dispatcher, name)
    intact = writer.snapshot(FOLD_VERSION)
    assert intact.position == 8
    sql(url, "UPDATE snapshots SET state = substr(state, 2)")
    assert writer.snapshot(FOLD_VERSION) is None
    assert dispatcher_on(writer).state == dispatcher.state
    assert writer.snapshot(FOLD_VERSION) == intact


def test_nothing_is_decided_on_a_history_with_a_gap(writer, url):
    together(dispatcher_on(writer), *"abc")
    tamper(url, "DELETE FROM events WHERE position = 2")
    with pytest.raises(LogError, match="Event 2 is missing"):
        dispatcher_on(writer)


def test_a_snapshot_that_cannot_be_saved_fails_no_command(writer, url, caplog):
    dispatcher = dispatcher_on(writer)
    sql(url, "DROP TABLE snapshots")
    assert together(dispatcher, *"abcd") == [1, 2, 3, 4]
    assert "Could not save a snapshot" in caplog.text


def test_a_machine_decides_on_what_the_others_have_appended(postgres_url):  # noqa: F811
    with open_writer(postgres_url) as ours, open_writer(postgres_url) as theirs:
        east, west = dispatcher_on(ours, "east"), dispatcher_on(theirs, "west")
        together(east, "a")
        together(west, "b")
        assert together(east, "a") == [2]  # Although it appends nothing, and so meets no conflict.
        assert together(west, "c", key="once") == together(east, "d", key="once") == [3]
        assert [record.node for record in ours.read()] == ["east", "west", "west"]


def test_a_commit_whose_reply_was_lost_takes_effect_once(postgres_url):  # noqa: F811
    with open_writer(postgres_url) as writer:
        dispatcher, append = dispatcher_on(writer), writer.append
        # After reconnecting, the store sends the same transaction again.
        writer.append = lambda entries, answers: [append(entries, answers) for _ in range(2)]
        assert together(dispatcher, "a", key="once") == [1]
        assert (dispatcher.state, dispatcher.failure) == (fold(writer), None)
        assert writer.head().position == 1
