"""What a running session is told about its triggers."""

from commands.feature import Remark, UpcomingStep
from projections.folds.cancellations import cancelled_meanwhile
from projections.folds.state import State
from projections.language import _
from projections.queries.wakes import LATE, in_flight
from projections.views.phrases import when


def trigger_remarks(state: State, upcoming: UpcomingStep, now: int, zone: str) -> list[Remark]:
    remarks, session = [], upcoming.session.id
    if ids := ", ".join(cancelled_meanwhile(state, session)):
        text = _("[wakeledger] The user cancelled {ids}. Do not set it again unless they ask you to.")
        remarks.append(Remark(text.format(ids=ids), "cancelled triggers", ids))
    # A notice is written when its wake is admitted, and the host may then keep it for hours.
    notice = in_flight(state, session) if upcoming.step == 1 and not upcoming.human else None
    if notice and notice.stage == "queued" and now > notice.time + LATE:
        text = _("[wakeledger] This notice comes late. It was written at {then}, and it is now {now}.")
        remarks.append(Remark(text.format(then=when(notice.time, zone), now=when(now, zone))))
    return remarks
