"""DSH, as the service sees it."""

from commands.hosts.adapter import HostAdapter
from commands.hosts.dsh.events import FORWARDED, message_id_of, read_event, read_message
from commands.hosts.dsh.protected import protected
from commands.hosts.dsh.questions import present
from commands.hosts.dsh.tools import TOOLS
from eventstore.events.nodes import Capabilities

# These profiles have no page on which to ask, and cannot open a session that their client has closed.
_WITHOUT_A_PAGE = {
    "headless": Capabilities(ends_turns=True),  # It exits when its one task is done.
    "sdk": Capabilities(wakes_open=True, ends_turns=True),
    "acp": Capabilities(wakes_open=True, ends_turns=True),
}
_WITH_A_PAGE = Capabilities(asks=True, wakes_open=True, wakes_closed=True, ends_turns=True)

DSH = HostAdapter(
    kind="dsh",
    tools=TOOLS,
    capabilities=lambda profile: _WITHOUT_A_PAGE.get(profile, _WITH_A_PAGE),
    forwarded=FORWARDED,
    read_event=read_event,
    read_message=lambda data, step: read_message(data, step, data.get("job")),
    notice_id=message_id_of,
    protected=protected,
    present=present,
)
