"""When a channel gets what: merging bursts, keeping quiet hours, and backing off after a failure."""

from typing import NamedTuple

from commands.config.notify import NotifySettings
from commands.decide.agenda import Agenda
from eventstore.events.base import HOUR, MINUTE, SECOND
from projections.folds.outbox import QUESTIONS, Channel, Notification
from projections.folds.state import State
from projections.queries.wakes import quiet_until

GATHER = 2 * SECOND  # How long the first of a burst waits for the rest.
FIRST_RETRY = 5 * SECOND
LONGEST_RETRY = 15 * MINUTE
REPEATED_FAILURE = HOUR  # A session that keeps failing is told of this often.
MAX_QUESTIONS = 5  # Messages of their own in one round. Further questions are merged, and lose their buttons.


class Round(NamedTuple):
    """What one channel is to be sent now. Each message tells of one or more notifications."""

    withdrawals: list[int]
    messages: list[list[int]]


def next_round(state: State, channel: Channel, settings: NotifySettings, agenda: Agenda) -> Round | None:
    every = state.outbox.notifications_of(channel.node)
    withdrawals = [each.id for each in every if each.closed and channel.id in each.phones]
    unsent = [each for each in every if channel.id in each.unsent]
    if not (withdrawals or unsent) or not _may_try(channel, agenda):
        return None
    # The human chose the time of a digest, and is waiting for a receipt.
    prompt = [each for each in unsent if each.subject in ("digest", "receipt")]
    paced = [each for each in unsent if each not in prompt and not _repeats_a_failure(each, every, agenda)]
    quiet = settings.quiet(state.policy(channel.node).time_zone)
    if paced and not agenda.reached(
        max(quiet_until(quiet, agenda.now), _merged_at(paced, channel, settings, agenda.now))
    ):
        paced = []
    questions = [each for each in paced if channel.phone and each.subject in QUESTIONS][:MAX_QUESTIONS]
    merged = [each.id for each in paced if each not in questions]
    messages = [*([each.id] for each in (*prompt, *questions)), *([merged] if merged else [])]
    return Round(withdrawals, messages) if withdrawals or messages else None


def _may_try(channel: Channel, agenda: Agenda) -> bool:
    if not channel.failures or agenda.now < channel.failed_at:  # The clock may have been set back.
        return True
    return agenda.reached(
        channel.failed_at + min(FIRST_RETRY << min(channel.failures - 1, 10), LONGEST_RETRY)
    )


def _merged_at(paced: list[Notification], channel: Channel, settings: NotifySettings, now: int) -> int:
    if now < max(paced[0].time, channel.sent_at):  # The clock was set back.
        return now
    gap = round(settings.merge_seconds * SECOND)
    return max(paced[0].time + min(GATHER, gap), channel.sent_at + gap)


def _repeats_a_failure(notification: Notification, every: list[Notification], agenda: Agenda) -> bool:
    if notification.subject != "failure" or notification.sent_at:
        return False
    alike = (each for each in every if (each.subject, each.session) == ("failure", notification.session))
    return not agenda.reached(max(each.sent_at for each in alike) + REPEATED_FAILURE)
