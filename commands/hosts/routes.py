"""The service's side of `commands.hosts.protocol`."""

from collections.abc import Awaitable, Callable
from typing import Any

from commands.hosts.adapter import Parts
from commands.hosts.bridges import Bridges
from commands.hosts.calls import Calls
from commands.hosts.docks import Docks
from commands.hosts.hooks.routes import Hooks
from commands.hosts.questions import Questions
from commands.hosts.sessions import Sessions


class Host:
    """The routes under /host. Each is served by the method of the same name."""

    def __init__(self, service: Parts) -> None:
        self.bridges = bridges = Bridges(service)
        sessions = Sessions(service)
        calls = Calls(service, sessions.setup)
        questions = Questions(service)
        self.hooks = Hooks(service, sessions, calls, questions)
        self.routes: dict[str, Callable[[Any], Awaitable[Any]]] = {
            route.__name__: route
            for route in (
                *(bridges.hello, bridges.goodbye, bridges.poll),
                *(sessions.attach, sessions.observe, sessions.step, sessions.wake),
                *(calls.gate, calls.tool, calls.command, calls.answer, calls.late),
                *(questions.asking, questions.answered),
                Docks(service).dock,
            )
        }
        self.routes |= {route.__name__: route for route in self.hooks.routes}
