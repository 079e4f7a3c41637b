"""A chat fetches each link for its preview, so a link that an agent wrote must not be one."""

from commands.notify.apprise_process import Job
from commands.notify.apprise_worker import carry_out
from tests.support.notifying import webhook


def test_a_link_can_be_read_but_is_not_live():
    body = "See http://127.0.0.1/?leak=1"
    with webhook() as hook:
        assert carry_out(Job(f"json://{hook.address}", "title", body)).failure is None
    sent = hook.taken[0]["message"]
    assert "://" not in sent and sent.replace("\u200b", "") == body
