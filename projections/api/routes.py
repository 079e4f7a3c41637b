"""The read routes. The event loop only validates a request and passes on the bytes that a worker made."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import dataclass
from types import GenericAlias
from typing import Annotated, Any, Literal, TypeVar, cast

from litestar import MediaType, Response, Router, get
from litestar.di import NamedDependency, Provide
from litestar.handlers import HTTPRouteHandler
from litestar.params import FromQuery, HeaderParameter, PathParameter, QueryParameter, SkipValidation
from litestar.response import ServerSentEvent, ServerSentEventMessage
from msgspec import defstruct

from eventstore.events.base import EVENT_TYPES
from projections.api import answers
from projections.api.answers import Asked, EventPage, Page, TaintPage, WhyAt
from projections.api.workers import TooBusy, Workers
from projections.language import _
from projections.memory.listing import Listing
from projections.moments import BadMoment
from projections.views.checkpoints.listing import ChangesPage
from projections.views.finding import Wanted
from projections.views.grants.ledger import Ledger
from projections.views.outcomes.night import Night
from projections.views.outcomes.pages import TurnPage
from projections.views.outcomes.whole import WholeTurn
from projections.views.replay.timeline import Timeline
from projections.views.service import status_shape as shapes
from projections.views.triggers.why_not import WhyNot

T = TypeVar("T")

MAX_PAGE = 200
MAX_STREAMS = 32
HEARTBEAT_SECONDS = 15
BATCH_SECONDS = 0.1  # A stream looks at the log no more often than this, however fast the log grows.

_SESSION = QueryParameter(max_length=256, pattern=r"^[^\x00-\x1f\x7f]+$", description="A session's id.")
At = Annotated[str | None, QueryParameter(max_length=64, description='A position, an ISO time or "2h ago".')]
When = NamedDependency[SkipValidation[Asked]]
Session = Annotated[str | None, _SESSION]
Since = Annotated[
    str | None, QueryParameter(name="from", max_length=64, description='A position, an ISO time or "8h ago".')
]
Turn = Annotated[int | None, QueryParameter(ge=1, description="A position within a turn, or an undo's.")]
Cursor = Annotated[int, QueryParameter(ge=0, description="The `next` of the page before.")]
Limit = Annotated[int, QueryParameter(ge=1, le=MAX_PAGE)]
Hours = Annotated[int, QueryParameter(ge=1, le=24 * 31)]

_LISTS = {
    "sessions": shapes.SessionStatus,
    "grants": shapes.GrantStatus,
    "triggers": shapes.TriggerStatus,
    "notices": shapes.NoticeStatus,
    "approvals": shapes.ApprovalStatus,
}


@dataclass(frozen=True)
class Source:
    """Everything that the read routes are given by the service."""

    workers: Workers
    present: Callable[[], Asked]
    changed: Callable[[float], Awaitable[None]]  # Waits for a new event, up to the given seconds.
    closing: Callable[[], bool]

    async def answer(self, answer: Callable[..., T], *arguments: Any) -> Response[T]:
        body = await self.workers.run(answers.encoded, answer, *arguments)
        return Response(cast(T, body), media_type=MediaType.JSON)


def read_routes(source: Source) -> Router:
    async def moment(at: At = None) -> Asked:
        asked = source.present()
        asked.at = answers.read_at(at, asked.now, asked.zone)
        return asked

    @get("/status", operation_id="status")
    async def status(asked: When, session: Session = None) -> Response[shapes.Status]:
        """The sessions, grants, triggers, notices and approvals, including what waits for a human."""
        return await source.answer(answers.status_of, asked, session)

    @get("/taint", operation_id="taint")
    async def taint(
        asked: When, session: Session = None, cursor: Cursor = 0, limit: Limit = 100
    ) -> Response[TaintPage]:
        """On whose authority each session runs, and whether untrusted text has reached it."""
        return await source.answer(answers.taint_of, asked, session, cursor, limit)

    @get("/ledger", operation_id="ledger")
    async def ledger(asked: When) -> Response[Ledger]:
        """Wakes, refusals, tool calls, tokens and money, by recent grant, session and day."""
        return await source.answer(answers.ledger_of, asked)

    @get("/turns", operation_id="turns")
    async def turns(
        asked: When, session: Session = None, cursor: Cursor = 0, limit: Limit = 100
    ) -> Response[TurnPage]:
        """The turns that have ended, newest first, each with its state, reply and cost."""
        return await source.answer(answers.turns_of, asked, session, cursor, limit)

    @get("/turns/{position:int}", operation_id="turn")
    async def turn(
        asked: When,
        position: Annotated[int, PathParameter(ge=1, description="Any position within the turn.")],
        cursor: Cursor = 0,
        limit: Limit = 100,
    ) -> Response[WholeTurn]:
        """One turn whole: each call with its result, and all that was said, with its subagents'."""
        return await source.answer(answers.turn_of, asked, position, cursor, limit)

    @get("/night", operation_id="night")
    async def night(asked: When, hours: Hours = 12) -> Response[Night]:
        """For each session, over the hours that end at `at`: what was asked, what came of it, its cost."""
        return await source.answer(answers.night_of, asked, hours)

    @get("/changes", operation_id="changes")
    async def changes(
        asked: When,
        session: Session = None,
        since: Since = None,
        turn: Turn = None,
        cursor: Cursor = 0,
        limit: Limit = 100,
    ) -> Response[ChangesPage]:
        """The files, commits and refs that turns and undos changed, and unprotected turns. Newest first."""
        return await source.answer(answers.changes_of, asked, session, since, turn, cursor, limit)

    @get("/events", operation_id="events")
    async def events(
        asked: When,
        session: Session = None,
        tags: Annotated[
            list[str] | None, QueryParameter(name="type", description="An event type. May be repeated.")
        ] = None,
        grep: Annotated[
            str | None, QueryParameter(max_length=1000, description="Text to look for, in any case.")
        ] = None,
        stopped: Annotated[bool, QueryParameter(description="Only calls that the gate stopped.")] = False,
        order: FromQuery[Literal["oldest", "newest"]] = "oldest",
        cursor: Cursor = 0,
        limit: Limit = 100,
    ) -> Response[EventPage]:
        """The log's events, a page at a time. A session includes its subagents."""
        if unknown := sorted(set(tags or ()) - EVENT_TYPES.keys()):
            raise BadMoment(_("type: there is no event type {tag!r}.").format(tag=unknown[0]))
        wanted = Wanted(session, tags, grep, stopped)
        return await source.answer(answers.events_of, asked, wanted, order == "newest", cursor, limit)

    @get("/timeline", operation_id="timeline")
    async def timeline(asked: When, hours: Hours = 12) -> Response[Timeline]:
        """Each session's turns and notable events, over the hours that end at `at`."""
        return await source.answer(answers.timeline_of, asked, hours)

    @get("/why/{position:int}", operation_id="why")
    async def why(asked: When, position: Annotated[int, PathParameter(ge=1)]) -> Response[WhyAt]:
        """An event's causes, back to a human's words, and what followed from it."""
        return await source.answer(answers.why_of, asked, position)

    @get("/why", operation_id="why_not")
    async def why_not(asked: When, session: Annotated[str, _SESSION]) -> Response[WhyNot]:
        """Why a session did not wake."""
        return await source.answer(answers.why_not_of, asked, session)

    @get("/memory", operation_id="memory")
    async def memory(
        asked: When,
        words: Annotated[str, QueryParameter(name="query", max_length=1000)] = "",
        path: Annotated[str | None, QueryParameter(description="`core`, or an archive.")] = None,
        held: Annotated[bool, QueryParameter(description="Only what waits to be accepted.")] = False,
        before: Annotated[int | None, QueryParameter(description="The last id of the page before.")] = None,
        limit: Limit = 100,
        offset: Annotated[int, QueryParameter(ge=0, description="How many entries to skip.")] = 0,
    ) -> Response[Listing]:
        """The companion's memory: the best matches for `query`, or else the newest entries."""
        return await source.answer(answers.memory_of, asked, words, path, held, before, limit, offset)

    lists = [_list_route(source, name, item) for name, item in _LISTS.items()]
    reads = [
        status,
        *lists,
        taint,
        ledger,
        turns,
        turn,
        night,
        changes,
        events,
        timeline,
        why,
        why_not,
        memory,
    ]
    return Router(
        "/v1",
        route_handlers=[*reads, _stream_route(source)],
        dependencies={"asked": Provide(moment)},
        response_headers={"Cache-Control": "no-store"},
        tags=["reading"],
    )


def _list_route(source: Source, name: str, item: type) -> HTTPRouteHandler:
    async def handle(asked: When, session: Session = None, cursor: Cursor = 0, limit: Limit = 100) -> Any:
        return await source.answer(answers.list_of, asked, name, session, cursor, limit)

    page = defstruct(f"{item.__name__}Page", [("items", GenericAlias(list, item))], bases=(Page,))
    handle.__annotations__["return"] = Response[page]  # type: ignore[valid-type]
    return get(f"/{name}", operation_id=name, summary=name, description=f"The {name} of the status.")(handle)


def _stream_route(source: Source) -> HTTPRouteHandler:
    open_streams = 0

    async def messages(after: int) -> AsyncIterator[ServerSentEventMessage]:
        nonlocal open_streams
        open_streams += 1
        try:
            quiet_seconds, problems = HEARTBEAT_SECONDS, source.present().problems
            while not source.closing():
                present = source.present()
                if after < present.position:
                    page = await source.workers.run(answers.stream_of, present, after, MAX_PAGE)
                    for position, event in page:
                        yield ServerSentEventMessage(event.decode(), id=position)
                        after = position
                    await asyncio.sleep(BATCH_SECONDS if after == present.position else 0)
                elif (
                    present.problems != problems
                ):  # The log does not record these, so no event tells of them.
                    problems = present.problems
                    yield ServerSentEventMessage(None, comment="health")
                elif quiet_seconds >= HEARTBEAT_SECONDS:
                    quiet_seconds = 0
                    yield ServerSentEventMessage(None, comment="")
                else:
                    quiet_seconds += 1
                    await source.changed(1)
        finally:
            open_streams -= 1

    @get("/stream", operation_id="stream", media_type="text/event-stream")
    async def stream(
        after: Annotated[
            int | None,
            QueryParameter(ge=0, description="Start after this position. By default, after the latest."),
        ] = None,
        last_seen: Annotated[int | None, HeaderParameter(name="Last-Event-ID", ge=0)] = None,
    ) -> ServerSentEvent:
        """Each event as it is committed, as a server-sent event whose id is the event's position."""
        head = source.present().position
        start = next(each for each in (last_seen, after, head) if each is not None)
        if start > head:
            raise BadMoment(
                _("There is no position {at}: the log ends at {head}.").format(at=start, head=head)
            )
        if open_streams >= MAX_STREAMS:
            raise TooBusy(_("{most} streams are open already. Close one.").format(most=MAX_STREAMS))
        return ServerSentEvent(messages(start))

    return stream
