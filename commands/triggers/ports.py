"""Checks on a TCP port of this machine. Connecting is the one way to tell that needs no privilege."""

import asyncio

from commands.decide.base import Rejected
from commands.runtime import Runtime
from commands.triggers.probe import CannotRun, Finding, Probe, Slots
from commands.triggers.source import Source, Validated, Validator, WatchRequest
from eventstore.events.checks import Reading
from eventstore.events.triggers import PortCheck
from projections.folds.triggers import Trigger
from projections.folds.watches import CheckProgress
from projections.language import _

CONNECT_SECONDS = 5  # Windows takes two to refuse.


async def _is_open(port: int) -> bool:
    """Raises TimeoutError if the port neither accepts nor refuses."""
    for host in ("127.0.0.1", "::1"):
        try:
            _reader, writer = await asyncio.wait_for(asyncio.open_connection(host, port), CONNECT_SECONDS)
        except TimeoutError:
            raise
        except OSError:
            continue
        # The system may pick the very same port for our end, and the socket then connects to itself.
        itself = writer.get_extra_info("sockname") == writer.get_extra_info("peername")
        writer.close()
        if not itself:
            return True
    return False


class PortProbe(Probe):
    def __init__(self, runtime: Runtime, spec: PortCheck) -> None:
        super().__init__(runtime)
        self._spec = spec

    async def look(self, slots: Slots, recorded: CheckProgress) -> Finding | None:
        spec = self._spec
        try:
            now = Reading(await _is_open(spec.port))
        except TimeoutError:
            raise CannotRun("too_slow", _("The port neither accepts nor refuses connections.")) from None
        if now == (recorded.seen or Reading(spec.was_open)):
            return None
        wanted = spec.when in ("changes", "opens" if now.ok else "closes")
        return Finding(now, ("opened" if now.ok else "closed") if wanted else None)


async def _validate(runtime: Runtime, request: WatchRequest) -> Validated:
    watch = request.watch
    port, when = watch.port or 0, watch.when or "changes"
    if when == "succeeds" or when == "fails":
        raise Rejected(_("when: for a port, use opens, closes or changes."))
    try:
        was_open = await _is_open(port)
    except TimeoutError:
        raise Rejected(_("The port neither accepts nor refuses connections.")) from None
    return Validated(PortCheck(port, when, was_open, request.trusted_note, watch.once), {})


def _advice(runtime: Runtime, trigger: Trigger) -> str | None:
    match trigger.armed.spec:
        case PortCheck(when="opens", was_open=True):
            return _("The port is open already. This fires only after it has closed and opened again.")
        case PortCheck(when="closes", was_open=False):
            return _("The port is closed already. This fires only after it has opened and closed again.")
    return None


SOURCE = Source(validator=Validator("port", _validate, ("when",)), probe=PortProbe, advice=_advice)
