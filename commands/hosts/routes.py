"""The service's side of `commands.hosts.protocol`."""

from collections.abc import Awaitable, Callable
from typing import Any

from commands.hosts.bridges import Bridges
from commands.hosts.calls import Calls
from commands.hosts.sessions import Sessions
from commands.service.assembly import Service


class Host:
    """Each route is the method of its name."""

    def __init__(self, service: Service) -> None:
        self.bridges = bridges = Bridges(service)
        sessions = Sessions(service)
        calls = Calls(service, sessions.setup)
        self.routes: dict[str, Callable[[Any], Awaitable[Any]]] = {
            route.__name__: route
            for route in (
                *(bridges.hello, bridges.goodbye, bridges.poll),
                *(sessions.attach, sessions.observe, sessions.step, sessions.wake),
                *(calls.gate, calls.tool, calls.command, calls.answer, calls.late),
            )
        }
