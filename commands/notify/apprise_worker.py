"""The process that reads one Apprise URL, and sends one message to it as plain text."""

import logging
import re
import sys
from contextlib import redirect_stdout
from logging.handlers import BufferingHandler
from urllib.parse import unquote

import apprise
import msgspec
from apprise.conversion import text_to_markdown

from commands.notify.apprise_process import Job, Outcome

# Apprise escapes text for the services that it knows to take markup. It sends these text as it is, and yet
# they read it as Markdown.
_READ_MARKDOWN = ("Discord", "Guilded", "Mattermost", "Revolt", "ServerChan", "Zulip")
# The places where a mention, a tag or a link begins. A chat fetches a link for its preview, so an agent that
# may not upload could put what it has read into one.
_LIVE = re.compile(
    r"(?<![A-Za-z0-9])@(?=\S)|@(?=(?:everyone|here|all|channel|room)\b)|<(?=[@!#/A-Za-z])|\](?=\()|:(?=//)",
    re.IGNORECASE,
)


def inert(text: str) -> str:
    """Break each mention, tag and link with a space of no width. No escape works in every service."""
    return _LIVE.sub("\\g<0>\u200b", text)


def carry_out(job: Job) -> Outcome:
    complaints = BufferingHandler(capacity=1000)
    complaints.setLevel(logging.WARNING)
    logging.getLogger("apprise").addHandler(complaints)

    def detail() -> str:
        return _without(job.url, " ".join(each.getMessage() for each in complaints.buffer[:2]))

    service = apprise.Apprise.instantiate(job.url)
    if service is None or not service.enabled:
        return Outcome(None, "no_address", detail=detail())
    name = str(service.service_name)
    if not job.body:
        return Outcome(name)
    if service.overflow_mode == apprise.OverflowMode.UPSTREAM:
        service.overflow_mode = apprise.OverflowMode.TRUNCATE  # Or a long message would be refused for ever.
    body = inert(job.body)
    if name in _READ_MARKDOWN and service.resolve_format("text") == apprise.NotifyFormat.TEXT:
        body = text_to_markdown(body)  # type: ignore[no-untyped-call]
    if apprise.Apprise(service).notify(body, job.title, body_format=apprise.NotifyFormat.TEXT):
        return Outcome(name)
    said = " ".join(each.getMessage() for each in complaints.buffer)
    if status := re.search(r"error=([1-5]\d\d)\b", said):
        return Outcome(name, "refused", int(status[1]), detail())
    return Outcome(name, "unreachable" if "connection error" in said.lower() else "failed", detail=detail())


def _without(url: str, text: str) -> str:
    """Apprise's complaints quote parts of the URL, and any part may be the secret one."""
    parts = set(re.findall(r"\w{4,}", f"{url} {unquote(url)}".replace(url.partition("://")[0] + "://", "")))
    return re.sub(r"\w{4,}", lambda word: "…" if word[0] in parts else word[0], text)[:300]


if __name__ == "__main__":
    with redirect_stdout(sys.stderr):
        outcome = carry_out(msgspec.json.decode(sys.stdin.buffer.read(), type=Job))
    sys.stdout.buffer.write(msgspec.json.encode(outcome))
