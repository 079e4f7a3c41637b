"""The `[judge]` section of the configuration."""

from msgspec import Struct


class JudgePolicy(Struct, frozen=True, forbid_unknown_fields=True):
    enabled: bool = True
