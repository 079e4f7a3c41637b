"""What a human can ask for: the bodies of `POST /v1/actions/<name>`."""

from typing import Annotated

from msgspec import Meta, Struct

from commands.config.ranges import Budget
from commands.decide.teaching import Reach
from commands.feature import Id
from commands.grants.terms import Days, Wakes, Wanted


class Request(Struct, kw_only=True, forbid_unknown_fields=True):
    pass


class NewGrant(Wanted, kw_only=True):
    """A standing grant: the session may set its own alarms within these terms."""

    session: Id


class GrantChoice(Request):
    """Name the grant, or a session in which only one could be meant."""

    grant: Id | None = None
    session: Id | None = None


class Renewal(GrantChoice):
    """With a session, the grant goes on there."""

    days: Days | None = None
    wakes: Wakes | None = None
    usd: Budget | None = None
    wakes_per_day: Annotated[int, Meta(ge=1, le=10_000)] | None = None


class SessionChoice(Request):
    """Leave the session out to mean all."""

    session: Id | None = None


class StopChoice(Request):
    """Name a session to mean its latest stop, or a stop's position. With only one stop, neither is needed."""

    session: Id | None = None
    position: int | None = None


class ApprovalChoice(Request):
    """Name one call, several or `all`. A session narrows `all`, and by itself means its only waiting call."""

    approval: Id | None = None
    approvals: Annotated[list[Id], Meta(max_length=1000)] = []
    all: bool = False
    session: Id | None = None


class Approval(ApprovalChoice):
    """With `always`, the calls' patterns are kept too. `all` leaves out calls that untrusted text led to."""

    always: Reach | None = None


class NoticeChoice(Request):
    """Leave the notice out to mean all whose turns have ended."""

    notice: Id | None = None
    session: Id | None = None


class TriggerChoice(Request):
    trigger: Id
    session: Id | None = None
