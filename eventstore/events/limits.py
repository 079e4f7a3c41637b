"""Limits on unattended work, and going on after one.

A piece of work is all that runs on one authority: a wake or a prompt, with its subagents, its jobs' reports
and its goal's rounds. Its `origin` is that authority's. These events are recorded for the root session.
"""

from typing import Literal

from eventstore.events.base import Event
from eventstore.events.sessions import Authority

Limit = Literal[
    "steps",
    "minutes",
    "subagents",
    "usd",  # Of a grant, or of a piece of work that has none.
    "usd_per_day",
    "repeats",  # Calls in a row that repeat an earlier one, with the same result.
    "denials",  # Denied calls in a row.
]


class LimitReached(Event, frozen=True):
    """A piece of work met a limit. It is stopped until a human continues it."""

    type = "limit.reached"
    authority: Authority
    limit: Limit
    allowed: float
    used: float
    grant: str | None = None  # The grant whose term the limit is. None if it comes from the settings.


class LastStepGiven(Event, frozen=True):
    """The agent got one step without tools, to say where its stopped work stands."""

    type = "limit.last_step"
    origin: int


class WorkContinued(Event, frozen=True):
    """A human renewed the allowance of stopped work. Its cause is their `message.seen`."""

    type = "work.continued"
    origin: int
    grants: tuple[str, ...] = ()  # These may spend their `usd` once more.
    day: bool = False  # What `usd_per_day` has counted so far is set aside.


class ReportHeld(Event, frozen=True):
    """A report, or a goal's round, was kept back by a pause or a limit. Slot: `text`."""

    type = "report.held"
    authority: Authority  # That of the work which is reported on.
    source: str | None  # The job, or the subagent's session. None for a goal's round.


class WorkResumed(Event, frozen=True):
    """A free notice wakes the session to go on with continued work, or to read held reports."""

    type = "work.resumed"
    notice: str
    origin: int
