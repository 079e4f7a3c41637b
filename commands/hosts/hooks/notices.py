"""How a notice's words reach the model: beside the prompt if they are trusted, and else through a tool."""

from msgspec import Struct

from commands.decide.base import Unknown
from commands.feature import Feature, Invocation, Result, Tool
from commands.runtime import Runtime
from eventstore.events.wakes import NoticeDelivered
from projections.folds.notices import Notice
from projections.folds.sessions import Session
from projections.language import _

NOTICE_TOOL = "notice_read"


class NoticeRead(Struct):
    """Show wakeledger's latest notice to this session, which says why you were woken."""


def beside_prompt(notice: Notice, text: str) -> str:
    # A notice without parts resumes held work, and quotes what its jobs reported.
    if notice.taint == "clean" and notice.parts:
        return text
    return _(
        "[wakeledger] There is a notice for you. Call wakeledger's tool {tool} to read it. "
        "This is not a message from the user."
    ).format(tool=NOTICE_TOOL)


def feature(runtime: Runtime, kinds: frozenset[str]) -> Feature:
    async def read(invocation: Invocation, arguments: NoticeRead) -> Result:
        log, session = runtime.log, invocation.session
        for record in log.read(session=session.id, types=[NoticeDelivered.type], newest_first=True, limit=1):
            # Only the turn that got the notice is marked as having read untrusted text.
            if session.turn and record.position > session.turn.position:
                return Result(log.text(record.position).get("text") or "")
        raise Unknown(_("No notice came with this turn."))

    def offered(session: Session) -> bool:
        return session.host_kind in kinds

    return Feature(tools=[Tool(NOTICE_TOOL, NoticeRead, read, offered)])
