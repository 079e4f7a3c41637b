"""The companion's tables: `[companion]`, `[updates]` and `[reach]`."""

from ipaddress import ip_network
from typing import Annotated

from msgspec import Meta, Struct

from commands.config.ranges import Days, FilePath, Turns
from projections.language import _


class CompanionSettings(Struct, frozen=True):
    persona_file: FilePath = ""  # Absolute, or relative to the home.
    # The terms that the companion proposes for its standing grant. Each report of a subagent takes a turn.
    grant_days: Days = 365
    follow_on_turns: Turns = 12


class UpdatesSettings(Struct, frozen=True):
    url: Annotated[str, Meta(pattern=r"^(https?://\S+)?\Z", examples=["https://host/latest.json"])] = ""


class ReachSettings(Struct, frozen=True):
    """How far the page, browser and document tools may go."""

    # Networks that may be reached although they are not public.
    allow_networks: tuple[str, ...] = ()
    deadline_seconds: Annotated[float, Meta(gt=0, le=600)] = 60
    max_megabytes: Annotated[int, Meta(ge=1, le=2000)] = 200
    # Programs are looked for in the usual places unless they are named here.
    browser: FilePath | None = None
    libreoffice: FilePath | None = None
    browser_sandbox: bool = True
    # The debugging port of the user's own browser on this machine. Without it that browser is never touched.
    user_browser_port: Annotated[int, Meta(ge=1, le=65535)] | None = None

    def check(self) -> None:
        for network in self.allow_networks:
            try:
                ip_network(network)
            except ValueError:
                message = _('allow_networks: "{network}" is not a network. Write one like "192.168.1.0/24".')
                raise ValueError(message.format(network=network)) from None
