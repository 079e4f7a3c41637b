"""The timing of room notices: a session is told soon after its rooms fall quiet, and not too often.

Times in this package are seconds on the event loop's clock, which never steps back.
"""

from dataclasses import dataclass, field
from math import inf

from msgspec.structs import replace

from commands.config.watching import TechnocoreSettings
from commands.triggers.rooms.reconcile import Progress


@dataclass(eq=False)
class Follower:
    """One session's subscription to one room, with the news that it has not been told yet."""

    trigger: str
    room: str
    audience: "Audience"
    progress: Progress | None  # None until the first read has shown where the room ends.
    not_before: float = -inf
    first_news_at: float = inf
    last_news_at: float = -inf
    catching_up: bool = False  # A read is under way whose messages belong in the next notice.

    @property
    def just_restarted(self) -> bool:
        """Whether the room's numbering has restarted, and its first new messages are still to be read."""
        return bool(self.progress and self.progress.news.change and not self.progress.cursor.head)

    def advance(self, progress: Progress, news_at: float) -> None:
        """Adopt new progress. Messages that the session has already read are dropped from the news."""
        progress = replace(progress, news=progress.news.above(progress.cursor.handled))
        if not progress.news:
            self.first_news_at = inf
        elif not self.progress or progress.news != self.progress.news:
            self.first_news_at, self.last_news_at = min(self.first_news_at, news_at), news_at
        self.progress = progress


@dataclass(eq=False)
class Audience:
    """The subscriptions of one session that are announced together, in one notice."""

    settings: TechnocoreSettings
    followers: list[Follower] = field(default_factory=list)
    _told_at: float = -inf
    _told_of: frozenset[str] = frozenset()
    _may_skip_interval: bool = False

    def ready_at(self, follower: Follower) -> float:
        """The earliest time at which this follower's news may be announced.

        After a quiet period, one notice about a different room may skip the minimum interval, so that one
        room does not delay another.
        """
        early = self._may_skip_interval and follower.room not in self._told_of
        return max(follower.not_before, self._told_at + (0 if early else self.settings.min_wake_seconds))

    def due_at(self, now: float) -> float:
        """When to send the next notice or, if that is not yet known, when to call this method again."""
        settings = self.settings
        waiting = [self.ready_at(follower) for follower in self.followers if self._has_news(follower)]
        ready = [follower for follower in self.followers if self.ready_at(follower) <= now]
        if not (news := [follower for follower in ready if self._has_news(follower)]):
            return min(waiting, default=inf)
        quiet = max(follower.last_news_at for follower in news) + settings.quiet_seconds
        overdue = min(follower.first_news_at for follower in news) + settings.max_delay_seconds
        due = max(min(quiet, overdue), min(waiting))
        return due + settings.max_delay_seconds if any(follower.catching_up for follower in ready) else due

    def told(self, followers: list[Follower], now: float) -> None:
        self._may_skip_interval = now - self._told_at >= 2 * self.settings.min_wake_seconds
        self._told_at = now
        self._told_of = frozenset(follower.room for follower in followers)

    def _has_news(self, follower: Follower) -> bool:
        news = follower.progress and follower.progress.news
        return bool(news and (news.spans or self.settings.wake_on_gap))
