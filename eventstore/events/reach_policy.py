"""The `[reach]` table of config.toml: how far the page, browser and document tools may go."""

from ipaddress import ip_network
from typing import Annotated

from msgspec import Meta, Struct


class ReachPolicy(Struct, frozen=True, forbid_unknown_fields=True):
    # Networks that may be reached although they are not public, such as "192.168.1.0/24".
    allow_networks: tuple[str, ...] = ()
    deadline_seconds: Annotated[float, Meta(gt=0, le=600)] = 60
    max_megabytes: Annotated[int, Meta(ge=1, le=2000)] = 200
    # Programs are looked for in the usual places unless they are named here.
    browser: str | None = None
    libreoffice: str | None = None
    browser_sandbox: bool = True
    # The debugging port of the user's own browser on this machine. Without it that browser is never touched.
    user_browser_port: Annotated[int, Meta(ge=1, le=65535)] | None = None

    def __post_init__(self) -> None:
        for network in self.allow_networks:
            ip_network(network)
