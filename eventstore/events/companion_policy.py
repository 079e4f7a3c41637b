"""The `[companion]` and `[updates]` sections of the configuration."""

from typing import Annotated

from msgspec import Meta, Struct


class CompanionPolicy(Struct, frozen=True, forbid_unknown_fields=True):
    persona_file: str = ""  # Absolute, or relative to the home.
    # What it proposes for its standing grant. Each report of a worker or a retriever takes a turn.
    grant_days: Annotated[int, Meta(ge=1, le=3660)] = 365
    follow_on_turns: Annotated[int, Meta(ge=0, le=1000)] = 12


class UpdatesPolicy(Struct, frozen=True, forbid_unknown_fields=True):
    url: Annotated[str, Meta(pattern=r"^(https?://\S+)?\Z")] = ""
