"""The dock that a bridge puts in its host's own page."""

from msgspec import Struct

from commands.arguments import checked
from commands.feature import Id
from commands.hosts.adapter import Parts
from projections.language import _
from projections.views.service.glance import Glimpse, glance


class DockWanted(Struct):
    session: Id
    link: bool = False  # A human has clicked. Send this only for a page that could run `/wake panel` too.


class Dock(Struct):
    parts: list[Glimpse]
    button: str
    link: str | None  # A one-time link to the panel.


class Docks:
    def __init__(self, service: Parts) -> None:
        self._service = service

    async def dock(self, wanted: DockWanted) -> Dock:
        runtime, panel = self._service.runtime, self._service.actions["panel"]
        link = (await panel.perform(checked({}, panel.request), "command")).ids[0] if wanted.link else None
        return Dock(
            glance(runtime.log, runtime.state, wanted.session, runtime.now()), _("Open the panel"), link
        )
