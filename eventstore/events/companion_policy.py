"""The `[companion]` and `[updates]` sections of the configuration."""

from typing import Annotated

from msgspec import Meta, Struct


class CompanionPolicy(Struct, frozen=True, forbid_unknown_fields=True):
    persona_file: str = ""  # Absolute, or relative to the home.
    grant_days: Annotated[int, Meta(ge=1, le=3660)] = 365  # What it proposes for its standing grant.


class UpdatesPolicy(Struct, frozen=True, forbid_unknown_fields=True):
    url: Annotated[str, Meta(pattern=r"^(https?://\S+)?\Z")] = ""
