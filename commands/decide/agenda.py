"""The agenda, on which a tick notes when the next tick is needed."""

from dataclasses import dataclass, field


@dataclass(slots=True)
class Agenda:
    """Compare a moment with the time through `reached`, and the timer comes back when that moment does."""

    now: int
    next: int | None = None  # The earliest moment that is still to come.
    unfinished: bool = False  # The tick left some of what is due, so that the gate gets a turn in between.
    failures: list[str] = field(default_factory=list)  # What the tick could not do, worded for `status`.

    def reached(self, moment: int) -> bool:
        self.note(moment)
        return moment <= self.now

    def note(self, moment: int | None) -> None:
        """Ask for a tick at `moment`, if that is still to come."""
        if moment is not None and self.now < moment and (self.next is None or moment < self.next):
            self.next = moment
