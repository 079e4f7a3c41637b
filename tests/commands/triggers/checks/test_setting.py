"""What the model and the human are told as a check is set."""

import pytest

from commands.decide.base import Rejected
from tests.support.cli import run


@pytest.mark.parametrize(
    ("terms", "warned"),
    [
        ({"tools": ["coding"]}, True),
        ({"note": "Fix it and push"}, True),
        ({"tools": ["read"]}, False),
        ({"tools": ["coding"], "branches": ["fix/*"]}, False),
        ({"tools": ["coding", "outward"]}, False),
    ],
)
def test_a_watch_that_may_be_meant_to_push_is_told_what_that_needs(chat, terms, warned):
    with chat.human_says("fix CI when it breaks") as turn:
        replies = [turn.call("watch_set", webhook=True, human=human, **terms) for human in (None, "yes")]
    texts = [turn.question.detail, *(reply.text for reply in replies)]
    assert ["cannot push" in text for text in texts] == [warned] * 3


def test_the_verbs_set_each_kind(world, chat, folder, page, process, monkeypatch):
    world.stop()
    monkeypatch.setattr("commands.cli.client.at_a_terminal", lambda: True)
    monkeypatch.chdir(folder)
    for arguments, phrase in (
        (["files", "status", "--match", "fail", "--quiet", "10m"], "“fail” or has not grown for 10 minutes"),
        (
            ["command", "cat status", "--every", "2m", "--once"],
            "once, when the output of “cat status” changes",
        ),
        (["url", page.url, "--when", "fails"], "starts to fail (checked every 1 minute)"),
        (["pid", process.pid], ") ends"),
        (["port", page.server_port, "--when", "closes"], "closes"),
        (["webhook", "--event", "push", "--event", "issues", "--secret"], "for push, issues"),
    ):
        assert phrase in run("watch", *arguments, "--session", "cha", input="a secret\n")
    assert len(run("watch", "status").splitlines()) == 6
    world.start()
    with pytest.raises(Rejected, match="secret: it goes only with webhook"):
        world.act("watch", session="chat", port=1, secret="x")
