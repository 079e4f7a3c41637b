"""What a human who is away should hear of, worked out from the state alone.

The outbox follows this list: a matter that appears is queued, and one that is gone is closed. So no event
has to be caught as it happens, and a restart misses nothing.
"""

from collections.abc import Iterator
from datetime import timedelta

from commands.config.notify import NotifySettings, minute_of_day
from commands.decide.agenda import Agenda
from commands.decide.notifications import Matter, Update
from eventstore.events.base import DAY, MINUTE, SECOND
from eventstore.events.notifications import NotificationClosed, Subject
from projections.folds.approvals import Approval
from projections.folds.limits import working_since
from projections.folds.outbox import Notification
from projections.folds.state import State
from projections.folds.turns import TurnFacts
from projections.queries.attendance import is_unattended
from projections.queries.limits import resumable, waiting_stops
from projections.queries.outcomes import state_of
from projections.queries.schedules import to_datetime, to_instant
from projections.queries.wakes import admissible, host_present, is_paused
from projections.views.grants.expiry import running_out, warned_from

HOST_RESTART = MINUTE  # A host that is back within this time was only restarting.
ABANDON_AFTER = 3 * DAY
MAX_OUTLIVING = 200  # Unsent notifications whose matter has left live state.
_OF_TURNS: tuple[Subject, ...] = ("failure", "reminder", "report")


def changes(state: State, node: str, settings: NotifySettings, agenda: Agenda) -> Update:
    """What must be queued and closed, for the outbox to match the state."""
    known = state.outbox.notifications_of(node)
    current = {
        (matter.subject, matter.key): matter
        for matter in _matters(state, node, settings, agenda)
        if matter.subject not in settings.skip and agenda.reached(matter.due)
    }
    queued = {(each.subject, each.key): each for each in known if not each.closed}
    gone = [each for name, each in queued.items() if name not in current]
    outliving = [each for each in gone if _outlives_its_matter(state, each, settings)]
    closed = [NotificationClosed(each.id) for each in gone if each not in outliving]
    undelivered = [*outliving, *(each for each in known if each.closed)]
    closed += [
        NotificationClosed(each.id, abandoned=True)
        for index, each in enumerate(undelivered)
        if index < len(outliving) - MAX_OUTLIVING or agenda.reached(_abandoned_at(state, each))
    ]
    return Update(node, [matter for name, matter in current.items() if name not in queued], closed)


def _abandoned_at(state: State, notification: Notification) -> int:
    """A question can stand for longer than ABANDON_AFTER. Its withdrawal must still get a first attempt."""
    untried = any(not state.outbox.channels[id].failures for id in notification.phones)
    return (state.time if untried else notification.time) + ABANDON_AFTER


def _outlives_its_matter(state: State, notification: Notification, settings: NotifySettings) -> bool:
    """Whether it is unsent news. Live state keeps only a few turns, and one that it drops is still news."""
    if not notification.unsent or notification.subject in settings.skip:
        return False
    if notification.subject in _OF_TURNS:
        # Answering a turn's questions marks it as seen, but a phone showed only those, and not its reply.
        turns = _turns(state, notification.session)
        return not any(turn.ended == notification.about and not turn.answered for turn in turns)
    return notification.subject in ("digest", "receipt")


def _matters(state: State, node: str, settings: NotifySettings, agenda: Agenda) -> Iterator[Matter]:
    if not (channels := state.outbox.channels_of(node)):
        return
    of_sessions = [
        *_questions(state),
        *_ended_turns(state, after=channels[0].position),
        *_grants(state, agenda),
        *_absent_hosts(state, agenda.now),
        *(_running(state, settings) if any(channel.phone for channel in channels) else ()),
    ]
    yield from (each for each in of_sessions if state.sessions[each.session or ""].node == node)
    if settings.digest:
        yield from _digests(state, node, settings, agenda.now)


def _questions(state: State) -> Iterator[Matter]:
    # What was asked once stays asked, even when its turn has left live state.
    asked = {each.key for each in state.outbox.notifications.values() if each.open_question}
    for call in state.approvals.values():
        if not call.approved and (call.id in asked or _made_unattended(state, call)):
            yield Matter("call", call.id, call.session, call.position)
    for each in state.proposals.values():
        if each.id in asked or _left_unattended(state, each.session, each.id, each.time):
            yield Matter("proposal", each.id, each.session, each.position)
    for work, stop in waiting_stops(state):
        yield Matter("limit", str(stop.position), work.session, stop.position)


def _made_unattended(state: State, call: Approval) -> bool:
    return call.authority.kind == "wake" or _left_unattended(state, call.session, call.id, call.time)


def _left_unattended(state: State, session: str, id: str, time: int) -> bool:
    return any(
        turn.unattended or (turn.ended is None and is_unattended(state, state.sessions[session], time))
        for turn in _turns(state, session)
        if id in turn.waits_for
    )


def _turns(state: State, session: str | None) -> list[TurnFacts]:
    return state.turns[session].kept if session in state.turns else []


def _ended_turns(state: State, after: int) -> Iterator[Matter]:
    told = {
        each.about: each.subject for each in state.outbox.notifications.values() if each.subject in _OF_TURNS
    }
    for session, turns in state.turns.items():
        for turn in turns.kept:
            is_new = turn.news and turn.ended and turn.ended > after
            if is_new and (subject := told.get(turn.ended or 0) or _worth_telling(state, turn)):
                yield Matter(subject, str(turn.position), session, turn.ended or 0)


def _worth_telling(state: State, turn: TurnFacts) -> Subject | None:
    outcome = state_of(turn)
    if outcome == "limit" or turn.rejection in ("paused", "limit_reached"):
        return None  # A limit has a message of its own, and a pause is the human's doing.
    cancelled = turn.outcome == "aborted" and not turn.rejection
    if outcome == "failed" or turn.claim == "failed" or (outcome == "cut_short" and not cancelled):
        return "failure"
    # The calls and proposals that it left have messages of their own.
    needs_you = (turn.claim == "needs_you" or turn.unanswered_question) and not turn.waits_for
    if needs_you or (turn.noted and turn.claim != "nothing_to_do"):
        return "report"
    if turn.waits_for and not turn.reply:
        return None
    notice = state.notices.get(turn.notice or "")
    grants = (state.grants.get(id) for id in (notice.grants if notice else ()))
    return "reminder" if any(grant and grant.basis == "reminder" for grant in grants) else None


def _grants(state: State, agenda: Agenda) -> Iterator[Matter]:
    for grant in state.grants.values():
        if grant.live(agenda.now):
            agenda.note(warned_from(state, grant))
    for grant in running_out(state, agenda.now):
        yield Matter("grant", grant.id, grant.session, grant.position)


def _absent_hosts(state: State, now: int) -> Iterator[Matter]:
    """One matter for each session whose unattended work cannot begin or go on."""
    waiting: list[tuple[str, int, int]] = []  # Each session, the event that it waits on, and since when.
    for trigger in admissible(state, now):
        if fires := trigger.waiting:
            # `due` is that of the latest fire, and a trigger that keeps firing would put it off for ever.
            waiting.append((trigger.session, fires.first, fires.due if fires.count == 1 else 0))
    waiting += [(n.session, n.position, n.time) for n in state.notices.values() if n.stage == "queued"]
    waiting += [(work.session, work.continued or work.held[0], 0) for work in resumable(state, now)]
    for id, session in state.sessions.items():
        if session.turn and not session.parent and is_unattended(state, session, session.active_at):
            waiting.append((id, session.turn.position, session.active_at))
    for id, about, since in sorted(waiting, key=lambda each: -each[2]):
        if not (state.sessions[id].gone or host_present(state, state.sessions[id])):
            yield Matter("host", id, id, about, since + HOST_RESTART)


def _running(state: State, settings: NotifySettings) -> Iterator[Matter]:
    for session in (state.sessions[id] for id in state.limits.turns):
        origin = session.authority.origin
        since = working_since(state, session.root, origin)
        opened = session.turn and (session.turn.opener or session.turn.followed_on)
        if since is not None and opened and host_present(state, session) and not is_paused(state, session):
            due = since + round(settings.running_seconds * SECOND)
            yield Matter("running", str(origin), session.root, origin, due)


def _digests(state: State, node: str, settings: NotifySettings, now: int) -> Iterator[Matter]:
    """Today's and tomorrow's. Each is about the one before it, where its own story begins."""
    midnight = to_datetime(now, state.policy(node).time_zone).replace(
        hour=0, minute=0, second=0, microsecond=0
    )
    for days in (0, 1):
        moment = midnight + timedelta(days=days, minutes=minute_of_day(settings.digest))
        if (due := to_instant(moment)) > state.outbox.channels_of(node)[0].time:
            yield Matter("digest", moment.date().isoformat(), None, state.outbox.digests.get(node, 0), due)
