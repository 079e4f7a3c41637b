"""The daily digest: what unattended work did since the last one, what it changed, and what it cost."""

from collections.abc import Iterator

from eventstore.events.base import DAY
from eventstore.events.sessions import ModelReplied, TurnEnded
from eventstore.log import Log
from projections.folds.outbox import Notification
from projections.folds.state import State
from projections.language import _
from projections.queries.limits import waiting_stops
from projections.views.outcomes import lines
from projections.views.outcomes.money import cost_phrase
from projections.views.outcomes.summary import lost_jobs, summarise
from projections.views.phrases import when

LONGEST_SPAN = 7 * DAY


def digest_lines(log: Log, state: State, digest: Notification, zone: str, *, words: bool) -> Iterator[str]:
    """The totals come from the log. Only the turns that live state still has are told singly."""
    earlier = log.get(digest.about) if digest.about else None
    since = max(earlier.time, digest.time - LONGEST_SPAN) if earlier else digest.time - DAY
    after = max(digest.about, log.position_at(since - 1))
    ended, usd, unpriced = 0, 0.0, 0
    for record in log.read(after, digest.id, node=digest.node, types=[TurnEnded.type, ModelReplied.type]):
        if isinstance(event := record.event, ModelReplied) and event.unattended:
            usd, unpriced = usd + (event.usd or 0), unpriced + (event.usd is None)
        ended += isinstance(event, TurnEnded) and bool(event.unattended)
    yield _("Unattended turns since {time}, with subagents': {n}. Cost: {cost}.").format(
        time=when(since, zone), n=ended, cost=cost_phrase(usd, unpriced)
    )
    calls = sum(not approval.approved for approval in state.approvals.values())
    if waiting := calls + len(state.proposals) + len(waiting_stops(state)):
        yield _("Waiting for you: {n}. `wakeledger status` lists them.").format(n=waiting)

    roots = [id for id, each in state.sessions.items() if each.node == digest.node and not each.parent]
    turns = [
        summarise(log, id, turn)
        for id in roots
        for turn in (state.turns[id].kept if id in state.turns else ())
        if turn.unattended and after < (turn.ended or 0) <= digest.id
    ]
    for job in (job for id in roots for job in lost_jobs(log, state, id) if job.position > after):
        yield lines.lost_job_line(job, zone, words=words)
    yield from lines.digest_lines(sorted(turns, key=lambda turn: turn.position), zone, words=words)
    if not words:
        yield from (changes.headline for turn in turns for changes in turn.changes)
