"""An idempotency key stands for one request."""

import httpx
import pytest
from litestar import Litestar

from commands.dispatch import KeyReused
from commands.hosts import protocol
from commands.service.app import build_app
from eventstore.log import PAGE
from eventstore.records import Answer
from tests.support.logs import sql


@pytest.fixture(autouse=True)
def _plugins_loaded():
    """Litestar imports its plugins on first use, and one of them cannot be imported under a frozen clock."""
    Litestar(logging_config=None)


@pytest.fixture
def post(world):
    def post(action, key, **body):
        app = build_app(world.service, world.host, lambda: None)
        client = httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://127.0.0.1")
        return world.run(client.post(f"/v1/actions/{action}", json=body, headers={"Idempotency-Key": key}))

    return post


def stored_keys(world):
    return [key for (key,) in sql(world.home.log_url, "SELECT key FROM answers ORDER BY key")]


def test_a_key_that_resumed_cannot_claim_to_pause(world, post):
    assert post("resume", "k").is_success
    world.restart()
    refused = post("pause", "k")
    assert (refused.status_code, world.runtime.state.paused) == (400, False)
    assert "already used for a different request" in refused.json()["error"]


def test_a_key_is_bound_to_its_action_and_its_fields(world, post):
    world.session()
    first = post("grant", "k", session="chat", wakes=3)
    world.jump(minutes=1)
    assert post("grant", "k", wakes=3, session="chat").json() == first.json()
    others = [
        post("grant", "k", session="chat", wakes=4),
        post("pause", "k"),
        post("room_status", "k", session="chat"),
    ]
    assert [each.status_code for each in others] == [400] * 3
    assert (list(world.runtime.state.grants), stored_keys(world)) == (["g1"], ["action:api-k"])


def test_an_erasure_is_bound_to_its_key_too(world, post):
    world.session().human_says("one").end()
    (said,) = world.records("message.seen")
    answers = [post("erase", "k", positions=[said.position]).json() for _ in range(2)]
    assert answers[0] == answers[1] == {"text": "Texts erased: 1.", "ids": []}
    assert post("erase", "k", session="chat").status_code == 400


def test_a_ruling_is_not_lent_to_another_call_or_a_slash_command_to_another(world):
    def gate(command):
        return world.send(
            "gate", protocol.ToolCall("k", "chat", "c", "bash", {"command": command}, "/project")
        )

    world.session().human_says("look around")
    assert gate("ls").ok and gate("ls").ok
    with pytest.raises(KeyReused):
        gate("git push --force")
    assert world.send("command", protocol.Slash("chat", "k", "wake", "resume")).ok
    assert "different request" in world.send("command", protocol.Slash("chat", "k", "wake", "pause")).text
    assert stored_keys(world) == ["gate:k", "slash:k"]


def test_old_answers_are_forgotten_but_those_of_an_import_never(world, post):
    now = world.runtime.now()
    many = {f"gate:{number}": Answer(b"null", "", now) for number in range(PAGE + 1)}
    world.runtime.dispatcher.writer.append([], many | {"import:1": Answer(b"null")})
    post("pause", "k")
    world.jump(days=29)
    world.settle()
    assert stored_keys(world) == ["action:api-k", "import:1"]
    world.jump(days=2)
    assert stored_keys(world) == ["import:1"]


def test_a_key_that_format_1_stored_is_honoured(world, post):
    world.session()
    world.act("grant", session="chat")
    world.runtime.dispatcher.writer.append([], {"give:api-k": Answer(b'"g1"')})
    assert post("grant", "k", session="chat").json()["ids"] == list(world.runtime.state.grants) == ["g1"]
