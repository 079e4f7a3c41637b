"""What a later release wrote asks for an upgrade, and is never called damage."""

import msgspec
import pytest

from commands.dispatch import Dispatcher
from eventstore.errors import UnknownEvent
from eventstore.transfer import export_lines
from eventstore.writer import open_writer
from projections.history import state_at
from tests.support.cli import json_lines, run
from tests.support.logs import entry, fill, sql, tamper

UPGRADE = "was written by a newer wakeledger; upgrade"


def from_tomorrow(tag, version, **body):
    """An event as a later release would append it. This release registers no type for it."""
    names = {"type": tag, "version": version}
    return msgspec.defstruct("Later", [(name, object) for name in body], namespace=names)(**body)


ARMED = {"trigger": "t1", "grant": "g1", "words": 1, "spec": {"kind": "moonrise"}}
LATER = {
    "type": from_tomorrow("moon.rose", 1),
    "version": from_tomorrow("text.erased", 9, everything=True),
    "value": from_tomorrow("message.seen", 1, message_id="m", sender="martian", channel="prompt"),
    "trigger kind": from_tomorrow("trigger.armed", 1, **ARMED),
}


@pytest.mark.parametrize("later", LATER.values(), ids=LATER)
def test_every_reader_asks_for_an_upgrade(home, url, writer, later, monkeypatch, tmp_path):
    fill(writer, 1)
    running = Dispatcher(writer, "older", lambda: 1)
    writer.append([entry(2, later)])
    fill(writer, 1)
    monkeypatch.setenv("WAKELEDGER_DB", url)

    for read in (running.catch_up, lambda: state_at(url)):
        with pytest.raises(UnknownEvent, match=f"Event 2 .* {UPGRADE}"):
            read()
    for verb in ("status", "log", "replay"):
        assert UPGRADE in run(verb, exits=1)
    verified = run("verify", exits=3)
    assert UPGRADE in verified and "intact" not in verified
    (report,) = json_lines("verify", exits=3)
    assert (report["position"], report["fault"]["kind"], report["fault"]["position"]) == (3, "newer", 2)

    monkeypatch.delenv("WAKELEDGER_DB")
    assert UPGRADE in run("import", "log", "-", input=b"".join(export_lines(writer)), exits=2)
    with open_writer(home.log_url) as imported:
        assert imported.head().position == 0


def test_a_newer_event_hides_no_damage_and_may_have_erased_words(writer, url, monkeypatch):
    fill(writer, 1)
    writer.append([entry(2, LATER["version"])])
    fill(writer, 2)
    monkeypatch.setenv("WAKELEDGER_DB", url)

    sql(url, "DELETE FROM texts WHERE position = 1")
    assert UPGRADE in run("verify", exits=3)
    assert "cut before event 5" in run("verify", "--head", "ab" * 32, exits=1)
    tamper(url, "UPDATE events SET time = 1 WHERE position = 3")
    assert "Event 3 was altered" in run("verify", exits=1)
