"""The `[companion]` and `[updates]` sections of the configuration."""

from msgspec import Struct


class CompanionPolicy(Struct, frozen=True, forbid_unknown_fields=True):
    persona_file: str = ""


class UpdatesPolicy(Struct, frozen=True, forbid_unknown_fields=True):
    url: str = ""
